"""GPUs, by the names that people type and that nvidia-smi prints."""

import difflib
import re
from functools import cache

from builder.model.errors import InputError
from builder.model.gpu import Gpu
from builder.system import resources

_OTHER_VENDORS = re.compile(r"\b(amd|radeon|rx ?\d{3,4}|vega|intel|arc|iris|uhd|directml|apple)", re.IGNORECASE)
_ARCHITECTURE = re.compile(r"(?:sm|compute|cc)[ _-]?(\d{1,2})\.?(\d)a?|(\d{1,2})\.(\d)", re.IGNORECASE)
_NOISE = re.compile(
    r"\b(nvidia|geforce|tesla|quadro|laptop|notebook|mobile|gpu|with|max[ -]?q|design|generation|blackwell"
    r"|workstation|server|edition|founders|fe|oc|lhr|sff|nvl|pcie|sxm\d?|hbm\d\w?|dgxs|\d+ ?gb?)\b"
)


def find_gpu(name: str) -> Gpu:
    if gpu := match_gpu(name):
        return gpu
    cards = _cards()
    near = dict.fromkeys(cards[key].name for key in difflib.get_close_matches(_key(name), cards, n=5, cutoff=0.6))
    suggestion = f"Did you mean {' or '.join(list(near)[:3])}? " if near else ""
    raise InputError(
        f"Unknown GPU {name!r}.", f"{suggestion}An architecture such as sm_86 works too, and so does none."
    )


def match_gpu(name: str) -> Gpu | None:
    if found := _ARCHITECTURE.fullmatch(name.strip()):
        capability = int("".join(digits for digits in found.groups() if digits))
        return Gpu(f"sm_{capability}", capability)
    if _OTHER_VENDORS.search(name):
        return Gpu(name.strip(), None)
    return _cards().get(_key(name))


def _key(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", _NOISE.sub(" ", name.lower().replace("_", " ")))


@cache
def _cards() -> dict[str, Gpu]:
    cards = {_key(name): Gpu(name, int(sm)) for sm, names in resources.table("gpus").items() for name in names}
    without_series = {re.sub(r"^(rtx|gtx|gt)", "", key): gpu for key, gpu in cards.items()}
    return without_series | cards

"""GPUs, by the names that people type and that nvidia-smi prints."""

import difflib
import re
from functools import cache

from builder.model.errors import InputError
from builder.model.gpu import Gpu
from builder.resources import read_table

_OTHER_VENDORS = re.compile(r"\b(amd|radeon|rx ?\d{3,4}|vega|intel|arc|iris|uhd|directml|apple)", re.IGNORECASE)
_NAMED_ARCHITECTURE = re.compile(r"(?:sm|compute|cc)[ _-]?(?P<major>\d{1,2})\.?(?P<minor>\d)a?", re.IGNORECASE)
_BARE_ARCHITECTURE = re.compile(r"(?P<major>\d{1,2})\.(?P<minor>\d)")
_SERIES = re.compile(r"^(rtx|gtx|gt)")
# These words do not change a card's architecture.
_NOISE = re.compile(
    r"\b(nvidia|geforce|tesla|quadro|laptop|notebook|mobile|gpu|with|max[ -]?q|design|generation|blackwell"
    r"|workstation|server|edition|founders|fe|oc|lhr|sff|nvl|pcie|sxm\d?|hbm\d\w?|dgxs|\d+ ?gb?)\b"
)
_MOST_SUGGESTIONS = 3
_MOST_CLOSE_KEYS = 5
"""It is more than the suggestions, since most cards have two keys."""


def find_gpu(name: str) -> Gpu:
    """Returns the card or architecture of this name, and refuses an unknown one with suggestions."""
    if gpu := match_gpu(name):
        return gpu
    hint = "An architecture such as sm_86 works too, and so does none."
    if similar := _similar_cards(name):
        hint = f"Did you mean {' or '.join(similar)}? {hint}"
    raise InputError(f"Unknown GPU {name!r}.", hint)


def match_gpu(name: str) -> Gpu | None:
    """Returns the card or architecture of this name, or None if it is unknown."""
    name = name.strip()
    architecture = _NAMED_ARCHITECTURE.fullmatch(name) or _BARE_ARCHITECTURE.fullmatch(name)
    if architecture:
        capability = int(architecture["major"] + architecture["minor"])
        return Gpu(f"sm_{capability}", capability)
    if _OTHER_VENDORS.search(name):
        return Gpu(name, None)
    return _cards().get(_key(name))


def _similar_cards(name: str) -> list[str]:
    cards = _cards()
    keys = difflib.get_close_matches(_key(name), cards, n=_MOST_CLOSE_KEYS)
    names = dict.fromkeys(cards[key].name for key in keys)
    return list(names)[:_MOST_SUGGESTIONS]


def _key(name: str) -> str:
    """Returns what all spellings of a card's name have in common, such as rtx3070ti."""
    words = name.lower().replace("_", " ")
    telling_words = _NOISE.sub(" ", words)
    return re.sub(r"[^a-z0-9]", "", telling_words)


@cache
def _cards() -> dict[str, Gpu]:
    """Returns each card by its key, and also by that key without the series, since people often leave it out."""
    cards = {}
    for capability, names in read_table("gpus", dict[int, list[str]]).items():
        for name in names:
            cards[_key(name)] = Gpu(name, capability)
    without_series = {_SERIES.sub("", key): gpu for key, gpu in cards.items()}
    return without_series | cards

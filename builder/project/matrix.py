"""A matrix file: the TensorFlow versions and GPUs to publish images for. docs/formats.md describes it."""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from builder.catalog.gpus import find_gpu
from builder.catalog.releases import find_release
from builder.model.errors import InputError
from builder.system.files import read_yaml

FORMAT = 1
MOST_IMAGES = 100
_HINT = "Write it as `tensorflow: [2.15, 2.19]` and `gpus: [sm_86, none]`; docs/formats.md lists the rest."


@dataclass(frozen=True)
class Cell:
    tensorflow: str
    gpu: str
    python: str | None = None
    cuda: str | None = None
    cudnn: str | None = None


def read_matrix(path: Path) -> list[Cell]:
    """Every name is checked here, so that a slip in the last row costs no build."""
    document = read_yaml(path)
    try:
        if int(document.get("format", FORMAT)) > FORMAT:
            raise InputError(f"it has format {document['format']}, and this envbuild reads {FORMAT}.", "Upgrade it.")
        if unknown := document.keys() - {"format", "tensorflow", "gpus", "include"}:
            raise InputError(f"unknown key {min(unknown)}.", _HINT)
        versions, gpus = _listed(document.get("tensorflow", [])), _listed(document.get("gpus", []))
        if bool(versions) != bool(gpus):
            raise InputError("`tensorflow` and `gpus` go together; a target is never detected.", _HINT)
        crossed = itertools.islice(itertools.product(versions, gpus), MOST_IMAGES + 1)
        cells = [*itertools.starmap(Cell, crossed), *(Cell(**row) for row in _listed(document.get("include", [])))]
        if not 0 < len(cells) <= MOST_IMAGES:
            raise InputError(f"a matrix holds 1 to {MOST_IMAGES} images.", _HINT)
        return list(dict.fromkeys(map(_checked, cells)))
    except InputError as error:
        raise InputError(f"{path}: {error.message}", error.hint) from None
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a matrix: {str(error).removeprefix('Cell.__init__() ')}.", _HINT) from None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _checked(cell: Cell) -> Cell:
    find_release(cell.tensorflow)
    if cell.gpu.lower() not in ("none", "cpu"):
        find_gpu(cell.gpu)
    for version in filter(None, (cell.python, cell.cuda, cell.cudnn)):
        if not re.fullmatch(r"\d+(\.\d+)+", version):
            raise InputError(f"{version!r} is not a version.", "Write it like 3.11.")
    return cell

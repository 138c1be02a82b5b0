"""Reading a matrix file that the user has."""

from pathlib import Path

from builder.catalog.gpus import find_gpu
from builder.catalog.releases import find_release
from builder.model.errors import InputError
from builder.model.formats.matrix import parse_matrix
from builder.model.matrix import Cell
from builder.system.files import read_yaml

_NO_GPU = ("none", "cpu")


def read_matrix(path: Path) -> list[Cell]:
    """Returns the images to publish. Every name is checked here, so that a slip in the last row costs no build."""
    cells = parse_matrix(read_yaml(path), str(path))
    try:
        for cell in cells:
            find_release(cell.tensorflow)
            if cell.gpu.lower() not in _NO_GPU:
                find_gpu(cell.gpu)
    except InputError as error:
        raise InputError(f"{path}: {error.message}", error.hint) from None
    return cells

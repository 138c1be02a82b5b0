"""Finding the files that ship with envbuild, and reading the tables of `envs/`.

The other files are the templates, and the programs that envbuild runs inside environments and containers.
"""

from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

PACKAGE = Path(__file__).resolve().parent
PROBE = PACKAGE / "probe"
PROBE_LOADER = PROBE / "site" / "sitecustomize.py"
BYTECODE_COMPILER = PACKAGE / "image" / "compile_bytecode.py"
PREFIX_INSTALLER = PACKAGE / "store" / "install_prefix.py"
T = TypeVar("T")


class Fields(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base class for a table or one of its rows. A misspelt field is an error, so it cannot go unnoticed."""


def folder(name: str) -> Path:
    """Finds `envs` or `templates`, which are inside the package in a wheel and beside it in a checkout."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent / name


@cache
def table(name: str) -> Any:
    """Reads a file of `envs/`. Every scalar is read as text, so that 2.10 never becomes 2.1."""
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    return yaml.load((folder("envs") / f"{name}.yaml").read_text(encoding="utf-8"), loader)


def read_table(name: str, shape: type[T]) -> T:
    """Reads `envs/<name>.yaml`. Its scalars are all text, and become numbers and dates where the shape says so."""
    return msgspec.convert(table(name), shape, strict=False)

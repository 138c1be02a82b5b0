"""The data that ships with envbuild."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

PACKAGE = Path(__file__).resolve().parent.parent
PROBE = PACKAGE / "probe"
PROBE_LOADER = PROBE / "site" / "sitecustomize.py"
BYTECODE_COMPILER = PACKAGE / "image" / "compile_bytecode.py"
PREFIX_INSTALLER = PACKAGE / "store" / "install_prefix.py"


def folder(name: str) -> Path:
    """Finds `envs` or `templates`, which are inside the package in a wheel and beside it in a checkout."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent / name


@cache
def table(name: str) -> Any:
    """Reads a file of `envs/`. Every scalar is read as text, so that 2.10 never becomes 2.1."""
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    return yaml.load((folder("envs") / f"{name}.yaml").read_text(encoding="utf-8"), loader)

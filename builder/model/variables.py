"""The names of envbuild's own environment variables, and merging sets of variables."""

import re
from collections.abc import Mapping

VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
IMPORT_PATH = "ENVBUILD_IMPORT_PATH"
"""This variable lists the project's own folders, which probe/site/sitecustomize.py makes importable."""
XLA_OFF = "ENVBUILD_XLA_OFF"
"""With this variable, an environment of envbuild's ignores jit_compile=True. It means nothing anywhere else."""

_SEPARATORS = {"PATH": ":", "LD_LIBRARY_PATH": ":", "PYTHONPATH": ":", "XLA_FLAGS": " "}
"""The variables that hold lists, each with its separator."""


def combined(*layers: Mapping[str, str]) -> dict[str, str]:
    """Merges sets of variables. A later value replaces an earlier one, or in a list such as PATH goes before it."""
    variables: dict[str, str] = {}
    for layer in layers:
        for name, value in layer.items():
            if name in _SEPARATORS and variables.get(name):
                variables[name] = value + _SEPARATORS[name] + variables[name]
            else:
                variables[name] = value
    return variables

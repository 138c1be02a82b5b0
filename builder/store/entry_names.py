"""The names of the store entries that a lock uses, and the files that turn XLA off, which a venv's name covers."""

import re
from enum import Enum

from builder import resources
from builder.model.fingerprint import fingerprint
from builder.model.formats import as_data
from builder.model.lock import Lock, Prefix
from builder.model.variables import XLA_OFF

_LAYOUT = 2
"""The layout's version, which is part of every name. Raise it when what an earlier envbuild installed must not be
used, at the price of downloading everything again."""
SHARED_WHEELS = f"wheels-shared-{_LAYOUT}"
_XLA_OFF_MODULE = "envbuild_xla_off"
# Python runs this line at start-up. The variable can still turn the switch off for one run.
_START_UP_LINE = f"import os; os.environ.get('{XLA_OFF}') == '1' and __import__('{_XLA_OFF_MODULE}')\n"


class Role(Enum):
    """What an entry is to a lock. The name of a prefix's entry starts with its role's value."""

    PYTHON = "python"
    CUDA = "cuda"
    CUDNN = "cudnn"
    FRAMEWORK_WHEEL = "framework wheel"
    """The cache of one wheel of the framework. Those take most of the space, so each can be dropped alone."""
    OTHER_WHEELS = "other wheels"
    """The one cache that holds the other wheels of all locks."""
    BYTECODE = "bytecode"
    """The cache of what one Python has compiled, for all venvs and images."""
    VENV = "venv"


def prefixes_of(lock: Lock) -> dict[Role, Prefix]:
    prefixes = {Role.PYTHON: lock.python}
    if lock.cuda:
        prefixes[Role.CUDA] = lock.cuda
    if lock.cudnn:
        prefixes[Role.CUDNN] = lock.cudnn
    return prefixes


def entry_names(lock: Lock) -> dict[Role, str]:
    names = {role: prefix_name(role, prefix) for role, prefix in prefixes_of(lock).items()}
    names[Role.FRAMEWORK_WHEEL] = _framework_wheel_name(lock)
    names[Role.OTHER_WHEELS] = SHARED_WHEELS
    names[Role.BYTECODE] = f"bytecode-{fingerprint(names[Role.PYTHON])}"
    packages = [as_data(package) for package in lock.packages]
    names[Role.VENV] = f"env-{fingerprint([names[Role.PYTHON], packages, xla_off_files(lock)])}"
    return names


def prefix_name(role: Role, prefix: Prefix) -> str:
    return f"{role.value}-{prefix.version}-{fingerprint([_LAYOUT, as_data(prefix)])}"


def release_in(name: str, framework: str) -> str | None:
    """Returns the framework's version in the name of its wheel's entry. That of its CPU build does not count."""
    found = re.match(rf"{re.escape(framework)}-(\d[^-]*)-", name)
    return found[1] if found else None


def xla_off_files(lock: Lock) -> dict[str, str]:
    """Returns the text of the files that turn XLA off, by their names in site-packages, if the lock has that switch."""
    if XLA_OFF not in lock.variables:
        return {}
    source = (resources.PROBE / "scripts" / "xla_off.py").read_text(encoding="utf-8")
    return {f"{_XLA_OFF_MODULE}.py": source, f"{_XLA_OFF_MODULE}.pth": _START_UP_LINE}


def _framework_wheel_name(lock: Lock) -> str:
    package = lock.framework_package
    name = package.name if package.name == lock.framework.cpu_build else lock.framework.name
    return f"{name}-{package.version}-{fingerprint([_LAYOUT, as_data(package)])}"

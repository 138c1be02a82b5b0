"""The names of the store entries that a lock uses."""

from enum import Enum

from builder import resources
from builder.model.fingerprint import fingerprint
from builder.model.formats import as_data
from builder.model.lock import Lock, Prefix
from builder.model.variables import XLA_OFF

_LAYOUT = 2
"""It is part of every name. Raise it when what an earlier envbuild installed must not be used, at the price of
downloading everything again."""
_SHARED_WHEELS = f"wheels-shared-{_LAYOUT}"
_MODULE = "envbuild_xla_off"
# Python runs this line at start-up. The variable can still turn the switch off for one run.
_START_UP_LINE = f"import os; os.environ.get('{XLA_OFF}') == '1' and __import__('{_MODULE}')\n"


class Role(Enum):
    """What an entry is to a lock. The name of a prefix's entry starts with its role's value."""

    PYTHON = "python"
    CUDA = "cuda"
    CUDNN = "cudnn"
    FRAMEWORK_WHEEL = "framework wheel"
    """The framework's wheel takes most of the space, so each has a cache of its own that can be dropped alone."""
    OTHER_WHEELS = "other wheels"
    """One cache holds the other wheels of all locks."""
    BYTECODE = "bytecode"
    """One cache holds what a Python has compiled, for all venvs and images."""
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
    names[Role.OTHER_WHEELS] = _SHARED_WHEELS
    names[Role.BYTECODE] = f"bytecode-{fingerprint(names[Role.PYTHON])}"
    packages = [as_data(package) for package in lock.packages]
    names[Role.VENV] = f"env-{fingerprint([names[Role.PYTHON], packages, xla_off_files(lock)])}"
    return names


def prefix_name(role: Role, prefix: Prefix) -> str:
    return f"{role.value}-{prefix.version}-{fingerprint([_LAYOUT, as_data(prefix)])}"


def _framework_wheel_name(lock: Lock) -> str:
    package = lock.framework_package
    return f"{lock.framework.name}-{package.version}-{fingerprint([_LAYOUT, as_data(package)])}"


def release_in(name: str, framework: str) -> str | None:
    """Reads the framework's version back from the name above. Returns None for the name of any other entry."""
    return name.removeprefix(framework).split("-")[1] if name.startswith(f"{framework}-") else None


def xla_off_files(lock: Lock) -> dict[str, str]:
    """Returns the text of each file by its name in site-packages. A lock without the switch needs none."""
    if XLA_OFF not in lock.variables:
        return {}
    source = (resources.PROBE / "scripts" / "xla_off.py").read_text(encoding="utf-8")
    return {f"{_MODULE}.py": source, f"{_MODULE}.pth": _START_UP_LINE}

"""Write a source package's metadata as its setup.py gives it on Linux x86-64 with a certain Python.

    python run_setup.py PYTHON_VERSION OUTPUT_FOLDER

It runs in the package's folder, in a sandbox, and needs setuptools alone. Many a setup.py chooses its
requirements by `sys.platform` or `sys.version_info`. The package's own code is therefore told about the environment,
while setuptools and the standard library still see the machine that they really run on.
"""

import builtins
import os
import platform
import re
import runpy
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import setuptools

_TOOL_THAT_ADDS_NO_METADATA = re.compile(r"\s*(setuptools|wheel|pytest[-_]runner|nose)(?![\w.-])", re.IGNORECASE)


class _VersionInfo(NamedTuple):
    major: int
    minor: int
    micro: int
    releaselevel: str = "final"
    serial: int = 0


class _Disguised:
    """A stand-in for a module, with other values for some of its names."""

    def __init__(self, module: ModuleType, **values: object) -> None:
        vars(self).update(values, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._module, name, value)


def _disguised_modules(python: str) -> dict[str, _Disguised]:
    major, minor, micro = map(int, python.split("."))
    return {
        "sys": _Disguised(
            sys,
            platform="linux",
            version=f"{python} (default)",
            version_info=_VersionInfo(major, minor, micro),
            hexversion=int.from_bytes(bytes([major, minor, micro, 0xF0]), "big"),
        ),
        "os": _Disguised(os, name="posix"),
        "platform": _Disguised(
            platform,
            system=lambda: "Linux",
            machine=lambda: "x86_64",
            processor=lambda: "x86_64",
            platform=lambda **_: "Linux-5.10-x86_64",
            python_version=lambda: python,
            python_version_tuple=lambda: tuple(python.split(".")),
        ),
    }


def _disguise_for_code_in(folder: Path, python: str) -> None:
    modules = _disguised_modules(python)
    plain_import = builtins.__import__

    def disguising_import(
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        module = plain_import(name, globals, locals, fromlist or (), level)
        importing_file = (globals or {}).get("__file__")
        if isinstance(importing_file, str) and Path(importing_file).is_relative_to(folder):
            return modules.get(getattr(module, "__name__", ""), module)
        return module

    builtins.__import__ = disguising_import


def _fetch_no_tools(_distribution: object, requirements: str | Sequence[str]) -> list[object]:
    """Replaces the download of `setup_requires`. Exits for a tool such as pbr, which would decide the metadata."""
    lines = requirements.splitlines() if isinstance(requirements, str) else requirements
    for line in lines:
        if not _TOOL_THAT_ADDS_NO_METADATA.match(line):
            sys.exit(f"This setup.py needs {line}.")
    return []


def main() -> None:
    python, output = sys.argv[1:]
    folder = Path.cwd()
    setuptools.Distribution.fetch_build_eggs = _fetch_no_tools
    sys.path[0] = str(folder)
    sys.argv = ["setup.py", "--quiet", "egg_info", "--egg-base", output]
    _disguise_for_code_in(folder, python)
    runpy.run_path(str(folder / "setup.py"), run_name="__main__")


if __name__ == "__main__":
    main()

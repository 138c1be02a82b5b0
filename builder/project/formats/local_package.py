"""A package in one of the user's folders, as its pyproject.toml, setup.cfg and setup.py describe it together."""

import os
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from builder.model.errors import InputError
from builder.project.formats.package_file import PackageFile
from builder.project.formats.pyproject import read_pyproject
from builder.project.formats.setup_cfg import read_setup_cfg
from builder.project.formats.setup_py import read_setup_py

PACKAGE_FILES = ("pyproject.toml", "setup.cfg", "setup.py")


@dataclass(frozen=True)
class LocalPackage:
    folder: Path
    name: str | None
    version: str | None
    code_folders: tuple[Path, ...]
    """What `pip install -e` would add to the module search path."""
    has_extensions: bool
    is_described: bool
    """Whether a file in the folder describes a package."""


def read_package_file(path: Path) -> PackageFile:
    if path.suffix.lower() == ".py":
        return read_setup_py(path)
    if path.suffix.lower() == ".cfg":
        return read_setup_cfg(path)
    return read_pyproject(path)


def package_files(folder: Path) -> list[Path]:
    return [folder / name for name in PACKAGE_FILES if os.path.isfile(folder / name)]


def local_package(folder: Path) -> LocalPackage:
    """Returns the folder's package. One with no readable files gets no name and the usual layout."""
    files = _readable_files(folder)
    name = next((file.name for file in files if isinstance(file.name, str)), None)
    version = next((file.version for file in files if isinstance(file.version, str)), None)
    declared = [folder / part for file in files for part in file.code_folders]
    # A `src` with an __init__.py is itself the package.
    if not declared and not (folder / "src" / "__init__.py").is_file():
        declared.append(folder / "src")
    code_folders = [path.resolve() for path in declared if os.path.isdir(path)]
    if not any(file.code_folders for file in files):
        code_folders.append(folder.resolve())
    return LocalPackage(
        folder=folder.resolve(),
        name=canonicalize_name(name) if name else None,
        version=version,
        code_folders=tuple(dict.fromkeys(code_folders)),
        has_extensions=any(file.has_extensions for file in files),
        is_described=any(file.describes_package for file in files),
    )


def _readable_files(folder: Path) -> list[PackageFile]:
    """A damaged file is reported when its requirements are wanted. It must not stop a run from a lock."""
    files = []
    for path in package_files(folder):
        try:
            files.append(read_package_file(path))
        except (InputError, AttributeError, KeyError, TypeError, ValueError):
            continue
    return files

"""Telling by their names which files in a folder may list a project's packages."""

import os
import re
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from builder.project.formats.local_package import PACKAGE_FILES
from builder.project.markers import is_for_another_platform
from builder.system import host
from builder.system.results_folder import ResultsFolder


class FileKind(Enum):
    LOCK = auto()
    LIST = auto()
    PACKAGE = auto()
    VARIANT = auto()
    """A list with a less usual name, such as requirements-gpu.txt. It is used only if it names TensorFlow."""


_USUAL_NAMES = {
    **dict.fromkeys(["uv.lock", "poetry.lock", "pylock.toml", "pipfile.lock"], FileKind.LOCK),
    **dict.fromkeys(["requirements.txt", "environment.yml", "environment.yaml", "pipfile"], FileKind.LIST),
    **dict.fromkeys(PACKAGE_FILES, FileKind.PACKAGE),
}
_VARIANT_NAME = re.compile(r".*requirements?.*\.(txt|in)|(conda|env).*\.ya?ml|pylock\..+\.toml")
_VARIANT_SUFFIXES = (".txt", ".in", ".yml", ".yaml", ".toml")
_FOR_DEVELOPERS = re.compile(r"(?<![a-z])(dev|develop|development|tests?|testing|docs?|lint)(?![a-z])")


@dataclass(frozen=True)
class FoundFile:
    path: Path
    kind: FileKind

    @property
    def shown(self) -> Path:
        return host.relative(self.path)


def files_in(folder: Path) -> list[FoundFile]:
    """Returns the files in the order in which to read them: those with the usual names, and then the variants."""
    by_name = {name.lower(): folder / name for name in _file_names(folder)}
    found = [FoundFile(by_name[name], kind) for name, kind in _USUAL_NAMES.items() if name in by_name]

    variants = [path for name, path in by_name.items() if name not in _USUAL_NAMES and _VARIANT_NAME.fullmatch(name)]
    variants += [folder / "requirements" / name for name in _file_names(folder / "requirements")]
    variants.sort(key=lambda path: is_for_another_platform(path.name))
    for path in variants:
        if path.suffix in _VARIANT_SUFFIXES and not _FOR_DEVELOPERS.search(path.name.lower()):
            found.append(FoundFile(path, FileKind.VARIANT))
    return [file for file in found if not was_written_by_envbuild(file.path)]


def looks_like_a_root(folder: Path) -> bool:
    return any(name.lower() in _USUAL_NAMES for name in _file_names(folder))


def was_written_by_envbuild(path: Path) -> bool:
    """Such a file, like the requirements.txt of `--out .`, says nothing about the project."""
    return ResultsFolder(path.parent).wrote(path.name)


def _file_names(folder: Path) -> list[str]:
    try:
        return sorted(entry.name for entry in os.scandir(folder) if entry.is_file())
    except OSError:
        return []

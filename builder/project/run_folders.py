"""Choosing the user's folders that a run must be able to see, and naming paths as the run sees them."""

import os
import re
import sys
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from builder.model.errors import InputError
from builder.system import host

_SYSTEM_FOLDERS = {"bin", "boot", "dev", "etc", "lib", "lib64", "opt", "proc", "run", "sbin", "sys", "usr", "var"}
_SHARED_PARENTS = ("/", "/home", "/tmp", "/mnt", "/media", "/Users")
_LEADS_OUTSIDE = re.compile(r"/[^/]|\.\.[/\\]|~/|[A-Za-z]:[/\\]")
"""It matches the start of a path that is absolute, leads upwards, or is in the home folder."""
_PLACEHOLDER = re.compile(r"[*{%]")


def project_folders(directory: Path, given: Iterable[Path], named: Iterable[str]) -> tuple[Path, ...]:
    """Returns the folders that a run needs, none inside another.

    The working folder comes first, then the `given` ones, and then those that hold data: what a link in the working
    folder leads to, and what any of the `named` strings turns out to be a path of.
    """
    if directory == Path(directory.anchor):
        raise InputError(
            "The working folder is the root of the file system.", "Run envbuild from your project's folder."
        )
    links = [entry.path for entry in os.scandir(directory) if entry.is_symlink()]
    data_folders = set()
    for text in (*named, *links):
        if folder := data_folder(directory, text):
            data_folders.add(folder)
    return without_inner_folders([directory, *(folder.resolve() for folder in given), *sorted(data_folders)])


def without_inner_folders(folders: Sequence[Path]) -> tuple[Path, ...]:
    """Replaces each folder with the outermost of those around it, and keeps their order."""
    outermost = [_outermost_around(folder, folders) for folder in folders]
    return tuple(dict.fromkeys(outermost))


def argument_inside(word: str) -> str:
    """Returns an argument with any path that was typed on Windows as the container sees it."""
    option, equals, value = word.rpartition("=")
    if sys.platform != "win32" or not os.path.exists(value):
        return word
    path = Path(value)
    inside = host.inside(path) if path.is_absolute() else path.as_posix()
    return f"{option}{equals}{inside}"


def _outermost_around(folder: Path, folders: Collection[Path]) -> Path:
    for parent in reversed(folder.parents):
        if parent in folders:
            return parent
    return folder


def data_folder(directory: Path, text: str) -> Path | None:
    """Returns the folder of the user's that a string names, or that holds the file or the pattern that it names."""
    if not _LEADS_OUTSIDE.match(text):
        return None
    fixed_part = _PLACEHOLDER.split(text)[0]
    try:
        path = (directory / Path(fixed_part).expanduser()).resolve()
        folder = path if path.is_dir() else path.parent
        if folder.is_dir() and not _holds_more_than_data(folder):
            return folder
    except (OSError, ValueError, RuntimeError):  # The string only looked like a path.
        pass
    return None


def _holds_more_than_data(folder: Path) -> bool:
    is_system = len(folder.parts) > 1 and folder.parts[1] in _SYSTEM_FOLDERS
    return is_system or str(folder) in _SHARED_PARENTS or folder == Path.home()

"""The user's paths as a run sees them: which folders it gets, and how a path typed on Windows is rewritten."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from builder.model.errors import InputError
from builder.system import host

_SYSTEM_FOLDERS = {"bin", "boot", "dev", "etc", "lib", "lib64", "opt", "proc", "run", "sbin", "sys", "usr", "var"}
_WINDOWS_SYSTEM_FOLDERS = {"program files", "program files (x86)", "programdata", "windows"}
_SHARED_PARENTS = ("/home", "/media", "/mnt", "/private/tmp", "/tmp", "/Users", "/Volumes", "C:/Users")
_LEADS_OUTSIDE = re.compile(r"/[^/]|\.\.[/\\]|~/|[A-Za-z]:[/\\]")
"""The start of a path that is absolute, leads upwards, or is in the home folder."""
_PLACEHOLDER = re.compile(r"[*{%]")
_FIELD = re.compile(r"(\{[^}]*\}|%[\d.]*[a-z]|\*)+")
_MOST_MATCHES = 100
_ON_A_DRIVE = re.compile(r"([A-Za-z]):([\\/][^:]*)")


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
    return outermost([directory, *(folder.resolve() for folder in given), *sorted(data_folders)])


def outermost(folders: Iterable[Path]) -> tuple[Path, ...]:
    """Replaces each folder that lies inside another by that one, and keeps the order."""
    known = dict.fromkeys(folders)
    found = []
    for folder in known:
        around = [parent for parent in folder.parents if parent in known]
        found.append(around[-1] if around else folder)
    return tuple(dict.fromkeys(found))


def data_folder(directory: Path, text: str) -> Path | None:
    """Returns the folder of the user's that a string names, or that holds the file or the pattern that it names."""
    try:
        named = _path_named(directory, text)
        if not named:
            return None
        path = named.resolve()
        folder = path if path.is_dir() else path.parent
        if folder.is_dir() and not _holds_more_than_data(folder):
            return folder
    except (OSError, ValueError, RuntimeError):  # The string only looked like a path.
        pass
    return None


def further_paths(directory: Path, named: Iterable[str]) -> tuple[Path, ...]:
    """Returns the user's files and folders that the strings name, with any links in their paths left in place.

    Unlike `project_folders`, this takes a single file from a folder that holds much else, and it is no part of a
    program's identity.
    """
    found: set[Path] = set()
    for text in named:
        with suppress(OSError, ValueError, RuntimeError):  # The string only looked like a path.
            found.update(_paths_named(directory, text))
    return tuple(sorted(found))


def is_shared_parent(folder: Path) -> bool:
    """Tells whether a folder is one that holds the folders of many users or programs, as the root of a drive does."""
    return folder == folder.parent or folder in map(Path, _SHARED_PARENTS)


def _path_named(directory: Path, text: str) -> Path | None:
    """Returns the path outside the folder that a string names in a run, up to its first placeholder."""
    if not _LEADS_OUTSIDE.match(text) or host.is_container_only(text):
        return None
    fixed_part = _PLACEHOLDER.split(text)[0]
    return directory / host.outside(fixed_part).expanduser()


def _paths_named(directory: Path, text: str) -> list[Path]:
    path = _path_named(directory, text.removeprefix("./"))
    if not path and directory == host.home() and not host.is_container_only(text):
        # A container never gets the whole home, so there even the paths inside the working folder count.
        path = directory / _PLACEHOLDER.split(text)[0]
    if not path:
        return []
    is_pattern = bool(_PLACEHOLDER.search(text))
    if _is_system_path(Path(os.path.normpath(path))) and not path.is_relative_to(Path.home()):
        return []
    if not is_pattern and path.is_file():
        return [path]
    folder = path if path.is_dir() else path.parent
    if not folder.is_dir():
        return []
    real = folder.resolve()
    if not (is_shared_parent(real) or host.home().is_relative_to(real) or directory.is_relative_to(real)):
        return [folder]
    return _files_matching(folder, Path(text).name) if is_pattern else []


def _files_matching(folder: Path, name: str) -> list[Path]:
    """Returns the first files whose names fit a pattern or a template. One that could fit any name fits none."""
    pattern = _FIELD.sub("*", name)
    if not re.search(r"\w", pattern):
        return []
    return list(islice(filter(Path.is_file, folder.glob(pattern)), _MOST_MATCHES))


def _holds_more_than_data(folder: Path) -> bool:
    return _is_system_path(folder) or is_shared_parent(folder) or host.home().is_relative_to(folder)


def _is_system_path(path: Path) -> bool:
    if len(path.parts) < 2:
        return False
    if path.drive:
        return path.parts[1].lower() in _WINDOWS_SYSTEM_FOLDERS
    return path.parts[1] in _SYSTEM_FOLDERS


def argument_inside(word: str) -> str:
    """Returns an argument as a run sees it. Only a Windows path changes, also after `=` as in `--data=D:\\images`."""
    whole = path_inside(word)
    if whole != word:
        return whole
    option, equals, value = word.partition("=")
    return option + equals + path_inside(value)


def path_inside(text: str) -> str:
    """Returns a Windows path as a run sees it on Linux, and any other text unchanged.

    Only the drive and the backslashes change, since a last slash or a wildcard may mean something to the script.
    """
    if sys.platform != "win32":
        return text
    on_a_drive = _ON_A_DRIVE.fullmatch(text)
    if on_a_drive and os.path.isdir(text[:3]):
        letter, rest = on_a_drive.groups()
        return f"/mnt/{letter.lower()}" + rest.replace("\\", "/")
    # A file that the script is to write is not there yet, but its folder is. A regular expression has no folder.
    is_relative = not text.startswith(("\\", "/"))
    if is_relative and os.path.isdir(os.path.dirname(text)):
        return text.replace("\\", "/")
    return text

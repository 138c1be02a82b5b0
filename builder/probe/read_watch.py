"""Seeing which of the user's files a run reads. inotify shows native code's reads too, such as tf.data's and HDF5's."""

import contextlib
import ctypes
import os
import struct
import sys
import time
from typing import Dict, List

from .paths import Consulted, listing_of

assert sys.platform == "linux"

MOST_FOLDERS = 2000
LISTING_SECONDS = 0.2
"""Folders are watched from the top down, as many as can be found in this time."""
IN_CLOSE_NOWRITE = 0x10
IN_ISDIR = 0x40000000
_EVENT = struct.Struct("iIII")
"""An event starts with its watch, its kind, a cookie and the length of the name that follows."""


class ReadWatch:
    def __init__(self, roots: List[str], consulted: Consulted) -> None:
        libc = ctypes.CDLL(None)
        self._consulted = consulted
        self._descriptor = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._folders: Dict[int, str] = {}
        for folder in _folders_below(roots):
            watch = libc.inotify_add_watch(self._descriptor, os.fsencode(folder), IN_CLOSE_NOWRITE)
            if watch >= 0:
                self._folders.setdefault(watch, folder)

    def collect(self) -> None:
        """Adds what was read since the last call."""
        with contextlib.suppress(OSError):  # Nothing is left to read, or the system has no watches to spare.
            while True:
                self._add(os.read(self._descriptor, 2**16))

    def _add(self, events: bytes) -> None:
        start = 0
        while start < len(events):
            watch, kind, _, length = _EVENT.unpack_from(events, start)
            start += _EVENT.size + length
            name = os.fsdecode(events[start - length : start].rstrip(b"\0"))
            if not name or watch not in self._folders:
                continue
            path = os.path.join(self._folders[watch], name)
            if not kind & IN_ISDIR:
                self._consulted.add(self._consulted.pattern_for_file(path))
            elif not os.path.exists(os.path.join(path, "__init__.py")):  # Python lists each package that it imports.
                self._consulted.add(listing_of(path))


def _folders_below(roots: List[str]) -> List[str]:
    deadline = time.monotonic() + LISTING_SECONDS
    folders = list(roots)
    for folder in folders:
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if len(folders) >= MOST_FOLDERS or time.monotonic() > deadline:
                    return folders
                if entry.is_dir() and not _holds_no_data(entry.path):
                    folders.append(entry.path)
    return folders


def _holds_no_data(folder: str) -> bool:
    name = os.path.basename(folder)
    is_environment = os.path.exists(os.path.join(folder, "pyvenv.cfg"))
    return name.startswith(".") or name == "__pycache__" or is_environment

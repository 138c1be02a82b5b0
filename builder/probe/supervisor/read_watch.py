"""Seeing which of the user's files a run opens. inotify shows native code's too, such as tf.data's and SQLite's."""

import contextlib
import ctypes
import errno
import os
import struct
import sys
import time
from typing import Dict, List, Set, Tuple

from ..paths import MOST_PATTERNS, Consulted, listing_of

assert sys.platform == "linux"

MOST_FOLDERS = 2000
LISTING_SECONDS = 0.5
"""The time allowed for finding folders to watch. They are taken from the top down, the hidden ones last."""
IN_CLOSE_WRITE = 0x8
IN_CLOSE_NOWRITE = 0x10
IN_Q_OVERFLOW = 0x4000
IN_ISDIR = 0x40000000
_HOLD_NO_DATA = (".git", ".envbuild", "envbuild-trials", "__pycache__")
_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_EVENT = struct.Struct("iIII")
"""An event starts with its watch, its kind, a cookie and the length of the name that follows."""


class ReadWatch:
    def __init__(self, roots: List[str], consulted: Consulted) -> None:
        libc = ctypes.CDLL(None, use_errno=True)
        self._consulted = consulted
        self._descriptor = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._watched: Dict[int, str] = {}
        self._written: Set[str] = set()
        self._replaced: Set[str] = set()
        paths, self.is_complete = _paths_to_watch(roots)
        for path in paths:
            watch = libc.inotify_add_watch(self._descriptor, os.fsencode(path), IN_CLOSE_NOWRITE | IN_CLOSE_WRITE)
            if watch >= 0:
                self._watched.setdefault(watch, path)
            elif ctypes.get_errno() not in (errno.ENOENT, errno.EACCES):
                self.is_complete = False

    def collect(self) -> None:
        """Adds what was read since the last call."""
        with contextlib.suppress(OSError):  # Nothing is left to read, or the system has no watches to spare.
            while True:
                self._take_events(os.read(self._descriptor, 2**16))

    def note_replaced(self, path: str) -> None:
        """Notes a file that the script emptied as it opened it, so that what it held before does not matter."""
        if len(self._replaced) < MOST_PATTERNS:
            self._replaced.add(path)

    def finish(self) -> None:
        """Adds the files that were open for writing. They may have been read too, as a database is."""
        self.collect()
        for path in sorted(self._written - self._replaced):
            self._consulted.add(self._consulted.pattern_for_file(path))

    def _take_events(self, events: bytes) -> None:
        start = 0
        while start < len(events):
            watch, kind, _, length = _EVENT.unpack_from(events, start)
            start += _EVENT.size + length
            name = os.fsdecode(events[start - length : start].rstrip(b"\0"))
            if kind & IN_Q_OVERFLOW:
                self.is_complete = False
            elif watch in self._watched and kind & (IN_CLOSE_NOWRITE | IN_CLOSE_WRITE):
                self._take(self._watched[watch], name, kind)

    def _take(self, watched: str, name: str, kind: int) -> None:
        """Records one event. An event with no name is about the watched path itself."""
        path = os.path.join(watched, name) if name else watched
        if kind & IN_ISDIR:
            # Python lists each package that it imports.
            if name and not os.path.exists(os.path.join(path, "__init__.py")):
                self._consulted.add(listing_of(path))
        elif kind & IN_CLOSE_WRITE and len(self._written) < MOST_PATTERNS:
            self._written.add(path)
        else:
            self._consulted.add(self._consulted.pattern_for_file(path))


def _paths_to_watch(roots: List[str]) -> Tuple[List[str], bool]:
    """Returns the folders and the links to files, whose targets may lie elsewhere, and whether that is all of them."""
    deadline = time.monotonic() + LISTING_SECONDS
    visible = list(roots)
    hidden: List[str] = []
    for paths in (visible, hidden):
        for path in paths:
            with contextlib.suppress(OSError), os.scandir(path) as entries:
                for entry in entries:
                    if len(visible) + len(hidden) >= MOST_FOLDERS or time.monotonic() > deadline:
                        return visible + hidden, False
                    if (entry.is_symlink() or entry.is_dir()) and not _holds_no_data(entry.path):
                        (hidden if entry.name.startswith(".") else paths).append(entry.path)
    return visible + hidden, True


def _holds_no_data(folder: str) -> bool:
    is_environment = any(os.path.exists(os.path.join(folder, mark)) for mark in _MARKS_OF_AN_ENVIRONMENT)
    return os.path.basename(folder) in _HOLD_NO_DATA or is_environment

"""Doing ahead of a trial what the overlay of an ordinary user cannot do during it.

An overlay copies a file or a folder to its upper layer before it changes it. Without privileges, it cannot copy what
has another owner or group, and it cannot rename a folder that is in the lower layer. A copy that envbuild has put into
the upper layer has neither limit.
"""

import errno
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from builder.project.run_folders import outermost
from builder.runtime import workspace
from builder.runtime.links import listings_below
from builder.runtime.machine_view import MachineView
from builder.runtime.places import Places
from builder.runtime.workspace import COPIED_BYTES, COPIED_FILES
from builder.system import host

MOST_NAMED_BYTES = 5 * 2**30
MOST_NAMED_FILES = 200_000
"""What an error names is copied up to these limits."""
_REFUSALS = (os.strerror(errno.EXDEV), os.strerror(errno.EOVERFLOW))
_QUOTED_PATH = re.compile(r"['\"\u2018]([^'\"\u2019]+)['\"\u2019]")
_PATH_BEFORE_REFUSAL = re.compile(r"(?:^|[:}] )([^:;}]+)[:;] (?:Invalid cross|Value too large)")
"""TensorFlow and the shell put the path first, and without quotes."""
_LONGEST_LINE = 10_000
_MOST_LINES = 20


class RefusalWatch:
    """Collects the lines of a script's output that report one of the two errors that such an overlay gives."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._unfinished_line = b""

    def output(self, data: bytes) -> None:
        finished, _, rest = (self._unfinished_line + data).rpartition(b"\n")
        self._unfinished_line = rest[-_LONGEST_LINE:]
        text = finished.decode(errors="surrogateescape")
        if len(self.lines) < _MOST_LINES and _reports_refusal(text):
            self.lines += [line for line in text.splitlines() if _reports_refusal(line)]

    def named_paths(self, directory: Path) -> set[Path]:
        paths = set()
        for line in self.lines[:_MOST_LINES]:
            for name in _QUOTED_PATH.findall(line) + _PATH_BEFORE_REFUSAL.findall(line):
                with suppress(ValueError):
                    paths.add(Path(os.path.realpath(directory / name)))
        return paths


class CopyUps:
    """What is copied ahead of each trial in these places. It grows when a trial shows that more is needed."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._folders: set[Path] = set()
        """These are made in the upper layer, where they still show all that they hold."""
        self._whole: set[Path] = set()
        self._add_what_others_own()

    def grow(self, named: Iterable[Path]) -> bool:
        """Adds the small things of the user's folders, and what errors have named. Tells whether any of it is new."""
        folders = set(self._folders)
        whole = set(self._whole)
        for plan in workspace.plan_copies(self._places):
            whole.update(plan.copied)
        for path in named:
            folders.add(path.parent)
            if os.path.exists(path) and workspace.is_small(path, size=MOST_NAMED_BYTES, files=MOST_NAMED_FILES):
                whole.add(path)
        has_grown = (folders, whole) != (self._folders, self._whole)
        self._folders = folders
        self._whole = whole
        return has_grown

    def make(self, view: MachineView, needed_folders: Iterable[Path]) -> bool:
        """Fills the view's upper layers. Tells whether it copied any files."""
        copied = outermost(sorted(self._whole))
        for path in copied:
            with suppress(OSError):  # The trial then meets the overlay's own error.
                _copy_up(view, path)
        for folder in (*needed_folders, *self._folders):
            with suppress(OSError):
                view.make_folder(folder)
        return bool(copied)

    def _add_what_others_own(self) -> None:
        """Looks at the nearest levels, so that the usual case needs no second run, and no error goes unnoticed."""
        room = COPIED_BYTES
        for path, status in self._nearest_entries():
            if not _is_of_others(status) or path.is_symlink() or not os.access(path, os.W_OK):
                continue
            if path.is_dir():
                self._folders.add(path)
            elif path.is_file() and status.st_size <= room:
                room -= status.st_size
                self._whole.add(path)

    def _nearest_entries(self) -> Iterator[tuple[Path, os.stat_result]]:
        paths = list(self._places.files)
        for folder in self._places.folders:
            entries = chain.from_iterable(listings_below(folder))
            paths += [Path(entry.path) for entry in islice(entries, COPIED_FILES)]
        for path in paths:
            with suppress(OSError):
                yield path, path.lstat()


def _reports_refusal(text: str) -> bool:
    return any(refusal in text for refusal in _REFUSALS)


def _is_of_others(status: os.stat_result) -> bool:
    return f"{status.st_uid}:{status.st_gid}" != host.owner()


def _copy_up(view: MachineView, path: Path) -> None:
    layer = view.layer_of(path)
    if not layer or not layer.is_overlay or layer.target == path or layer.written.is_relative_to(path):
        return
    parent = view.make_folder(path.parent)
    if parent is None:
        return
    copy = parent / path.name
    with workspace.opened_for_writing(parent):
        workspace.copy_whole(path, copy)
    if sys.platform == "linux" and copy.is_dir() and not copy.is_symlink():
        os.setxattr(copy, "user.overlay.opaque", b"y")  # The folder below no longer shows, so this one can move.

"""What is copied for a trial beyond its small files, because an earlier run was refused a write there.

A read-only mount refuses every write. An ordinary user's overlay refuses to change what has another owner or group,
and to rename a folder. A copy has none of these limits.
"""

import errno
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from builder.isolation.disk import Disk
from builder.isolation.places import Places, is_within, listings_below
from builder.isolation.plan import COPIED_BYTES, COPIED_FILES, MOST_ENTRIES, Mount, MountKind, mount_at
from builder.system import host

MOST_BYTES = 5 * 2**30
MOST_FILES = 200_000
"""What a script writes to is copied up to this limit, MOST_BYTES, and half of the free disk."""
REFUSED_BY_AN_OVERLAY = re.compile(r"Invalid cross-device link|Value too large for defined")
REFUSED_BY_ISOLATION = re.compile(
    rf"{REFUSED_BY_AN_OVERLAY.pattern}|Read-only file system|Cannot call rmtree on a symbolic link"
)
_POSSIBLE_REFUSAL = re.compile(f"{REFUSED_BY_ISOLATION.pattern}|{os.strerror(errno.ELOOP)}|{os.strerror(errno.EBUSY)}")
"""A refusal, or an error that may be one: a disk that is mounted on demand gives ELOOP, and a mount point EBUSY."""
_QUOTED_PATH = re.compile(r"['\"\u2018]([^'\"\u2019]+)['\"\u2019]")
_PATH_BEFORE_REFUSAL = re.compile(r"(?:^|[:}] )([^:;}]+)[:;] (?:Invalid cross|Value too large|Read-only file)")
"""A path as the framework and the shell give it: before the error, and without quotes."""
_LONGEST_LINE = 10_000
_MOST_LINES = 20


class RefusalWatch:
    """The lines of a script's output that may report a write which the isolation refused."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._unfinished_line = b""

    def output(self, data: bytes) -> None:
        finished, _, rest = (self._unfinished_line + data).rpartition(b"\n")
        self._unfinished_line = rest[-_LONGEST_LINE:]
        text = finished.decode(errors="surrogateescape")
        if len(self.lines) < _MOST_LINES and _POSSIBLE_REFUSAL.search(text):
            self.lines += [line[-_LONGEST_LINE:] for line in text.splitlines() if _POSSIBLE_REFUSAL.search(line)]

    def named_paths(self, directory: Path) -> set[Path]:
        """Returns the real paths that those lines name. A relative one starts at `directory`."""
        paths = set()
        for line in self.lines[:_MOST_LINES]:
            for name in _QUOTED_PATH.findall(line) + _PATH_BEFORE_REFUSAL.findall(line):
                with suppress(ValueError):
                    paths.add(Path(os.path.realpath(directory / host.outside(name))))
        return paths


class Copies:
    """The `copied` and `divided` of a View. They only grow, so later trials need no second run."""

    def __init__(self, places: Places, store: Path) -> None:
        self.copied: set[Path] = set()
        self.divided: set[Path] = set()
        self.has_tried_all = False
        """Whether a failed run has been repeated with copies of all that fits."""
        self._places = places
        self._store = store

    def grow(self, refused: Iterable[Path], mounts: Mapping[Path, Mount], *, is_first_refusal: bool) -> None:
        """Adds what would let a run write these paths, as far as it fits. `mounts` has each under its target.

        At first, that is little more than the paths. A script that goes on to others is likely to write many.
        """
        for path in refused:
            around = mount_at(path, mounts)
            if (
                not around
                or around.kind not in (MountKind.READ_ONLY, MountKind.OVERLAY)
                or is_within(path, self.copied)
            ):
                continue
            self.divided.add(path.parent)
            choices = [path]
            if around.kind is MountKind.READ_ONLY and path != around.target:
                if Disk().names_in(around.source_of(path.parent), most=MOST_ENTRIES) is None:
                    choices.insert(0, path.parent)
                if not is_first_refusal and self._places.holds(around.target):
                    choices.insert(0, around.target)
            self.copied.update(islice((each for each in choices if self._fits(around.source_of(each))), 1))

    def with_all_that_fit(self, paths: Iterable[Path]) -> "Copies":
        """Returns new Copies that also have each of these paths for which there is room."""
        more = Copies(self._places, self._store)
        more.copied = set(self.copied)
        more.divided = set(self.divided)
        room = self._room()
        for path in paths:
            if (size := self._size_of_copy(path, room)) is not None:
                more.copied.add(path)
                room -= size
        return more

    def add_what_others_own(self) -> None:
        """Adds the writable files and folders of another owner or group, which an overlay would refuse to change.

        It looks at the nearest levels, so that the usual case needs no second run, and no error goes unnoticed.
        """
        room = COPIED_BYTES
        for path, status in self._nearest_entries():
            if f"{status.st_uid}:{status.st_gid}" == host.owner() or path.is_symlink() or not os.access(path, os.W_OK):
                continue
            if path.is_dir():
                self.divided.add(path)
            elif path.is_file() and status.st_size <= room:
                room -= status.st_size
                self.copied.add(path)

    def _fits(self, source: Path) -> bool:
        return self._size_of_copy(source, self._room()) is not None

    def _room(self) -> int:
        return min(MOST_BYTES, shutil.disk_usage(self._store).free // 2)

    def _size_of_copy(self, source: Path, room: int) -> int | None:
        if self._store.is_relative_to(source):
            return None
        return Disk().size_of(source, most_bytes=room, most_files=MOST_FILES)

    def _nearest_entries(self) -> Iterator[tuple[Path, os.stat_result]]:
        paths = list(self._places.files)
        for folder in self._places.folders:
            entries = chain.from_iterable(listings_below(folder))
            paths += [Path(entry.path) for entry in islice(entries, COPIED_FILES)]
        for path in paths:
            with suppress(OSError):
                yield path, path.lstat()

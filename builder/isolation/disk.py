"""All that the planner asks about this machine's files. Nothing here changes any."""

import os
import stat
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from itertools import islice
from pathlib import Path

import psutil

KEEPS_LINKS = sys.platform != "win32"
"""Whether links are copied as links. One of Windows means nothing in a container, so there its target is copied."""
_WEIGHTS = {".h5", ".hdf5", ".keras", ".ckpt", ".pb", ".tflite", ".index"}
_VIRTUAL = {"autofs", "binfmt_misc", "cgroup", "cgroup2", "devpts", "nsfs", "proc", "rpc_pipefs", "sysfs"}
_SEARCHED_FOR_WEIGHTS = 2000


class FileType(Enum):
    FOLDER = auto()
    FILE = auto()
    LINK = auto()
    SPECIAL = auto()
    """A socket, a pipe or a device."""


class Disk:
    @cached_property
    def mount_points(self) -> dict[Path, bool]:
        """For each mount point, whether it holds files that can change."""
        points = {}
        for disk in psutil.disk_partitions(all=True):
            points[Path(disk.mountpoint)] = disk.fstype not in _VIRTUAL and "ro" not in disk.opts.split(",")
        return points

    @cached_property
    def sockets(self) -> set[Path]:
        """The sockets on which services listen."""
        try:
            table = os.fsdecode(Path("/proc/net/unix").read_bytes())
        except OSError:
            return set()
        names = {line[line.index(" /") + 1 :] for line in table.splitlines() if " /" in line}
        paths = {Path(os.path.realpath(name)) for name in names}
        return {path for path in paths if self.type_of(path) is FileType.SPECIAL}

    def type_of(self, path: Path) -> FileType | None:
        try:
            mode = os.stat(path, follow_symlinks=not KEEPS_LINKS).st_mode
        except OSError:
            return None
        types = {stat.S_IFDIR: FileType.FOLDER, stat.S_IFREG: FileType.FILE, stat.S_IFLNK: FileType.LINK}
        return types.get(stat.S_IFMT(mode), FileType.SPECIAL)

    def allows(self, path: Path, access: int) -> bool:
        return os.access(path, access)

    def real_path(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    def names_in(self, folder: Path, *, most: int) -> list[str] | None:
        """Returns the sorted names in a folder, or None if it has more than `most` or cannot be listed."""
        try:
            with os.scandir(folder) as entries:
                names = [entry.name for entry in islice(entries, most + 1)]
        except OSError:
            return None
        return sorted(names) if len(names) <= most else None

    def size_of(self, path: Path, *, most_bytes: float, most_files: int) -> int | None:
        """Returns the bytes in a file or a folder, or None as soon as it is known to be over a limit."""
        try:
            total = 0 if os.path.isdir(path) else os.stat(path).st_size
        except OSError:
            return None
        for count, entry in enumerate(_entries_below(path), start=1):
            with suppress(OSError):
                status = entry.stat(follow_symlinks=not KEEPS_LINKS)
                total += status.st_size if stat.S_ISREG(status.st_mode) else 0
            if count > most_files or total > most_bytes:
                return None
        return total if total <= most_bytes else None

    def leads_to_weights(self, folder: Path) -> bool:
        """Tells whether a folder holds a model's weights, or a link to a folder that may.

        It looks at the first entries only, since a data set can have millions.
        """
        for entry in islice(_entries_below(folder), _SEARCHED_FOR_WEIGHTS):
            if is_weights(Path(entry.path)) or (entry.is_symlink() and os.path.isdir(entry.path)):
                return True
        return False


def is_weights(file: Path) -> bool:
    is_checkpoint_shard = ".data-0" in file.name
    return file.suffix in _WEIGHTS or is_checkpoint_shard


def _entries_below(folder: Path) -> Iterator[os.DirEntry[str]]:
    """Yields the entries level by level, and reads no more of a huge folder than the caller takes."""
    pending = deque([str(folder)])
    while pending:
        with suppress(OSError), os.scandir(pending.popleft()) as entries:
            for entry in entries:
                yield entry
                if entry.is_dir(follow_symlinks=not KEEPS_LINKS):
                    pending.append(entry.path)

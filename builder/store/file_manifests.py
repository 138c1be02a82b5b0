"""Manifests: what a folder held when it was installed, and how it differs from that now."""

import hashlib
import json
import os
import stat
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from builder.system import threads
from builder.system.files import write_atomically

WRITE_BITS = 0o222
_PIECE_BYTES = 2**20
_MOST_THREADS = 8

Listing = dict[str, os.stat_result]
"""The status of each file, link and folder, by its path in the folder that was listed."""


@dataclass(frozen=True)
class FileManifest:
    contents: dict[str, str]
    """What is at each path: a folder, a link to somewhere, or a file with some hash."""
    stamps: dict[str, str]
    """The stamp (size and times) that each path had when its content was last seen to be right."""

    @classmethod
    def read(cls, path: Path) -> "FileManifest | None":
        """Returns the manifest in a file, or None if the file is missing or damaged."""
        try:
            # msgspec's own parser refuses a file name that is not UTF-8.
            return msgspec.convert(json.loads(path.read_bytes()), cls)
        except (OSError, ValueError, RecursionError, msgspec.ValidationError):
            return None

    def write(self, path: Path) -> None:
        write_atomically(path, json.dumps(vars(self)), durable=False)


class Hasher:
    """A cache of file hashes. It reads a file again only if its stamp has changed, whichever hard link leads to it."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], tuple[str, str]] = {}
        """The stamp and the hash of a file, by its device and inode."""

    def contents(self, folder: Path, listing: Mapping[str, os.stat_result]) -> dict[str, str]:
        """Returns what a manifest says of each of these paths. Several threads read the files."""
        found = {}
        largest_first = iter(sorted(listing, key=lambda name: -listing[name].st_size))

        def work() -> None:
            for name in largest_first:
                found[name] = self._content(f"{folder}/{name}", listing[name])

        thread_count = min(os.cpu_count() or 1, _MOST_THREADS, len(listing))
        for worker in [threads.in_background(work) for _ in range(thread_count)]:
            worker.result()
        return found

    def carry_over(self, before: Listing, after: Listing) -> None:
        """Keeps the hashes of files whose ctime envbuild has just changed, by a hard link or by `chmod`."""
        for name, old in before.items():
            new = after.get(name, old)
            stamp, checksum = self._known.get(_inode(old), ("", ""))
            is_same = (old.st_ino, old.st_size, old.st_mtime_ns) == (new.st_ino, new.st_size, new.st_mtime_ns)
            if is_same and stamp == _stamp(old):
                self._known[_inode(new)] = (_stamp(new), checksum)

    def _content(self, path: str, status: os.stat_result) -> str:
        kind = stat.filemode(status.st_mode & ~WRITE_BITS)
        try:
            if stat.S_ISLNK(status.st_mode):
                return f"link {os.readlink(path)}"
            return f"{kind} {self._hash(path, status)}" if stat.S_ISREG(status.st_mode) else kind
        except OSError:
            return "unreadable"

    def _hash(self, path: str, status: os.stat_result) -> str:
        stamp, checksum = self._known.get(_inode(status), ("", ""))
        if stamp != _stamp(status):
            sha256 = hashlib.sha256()
            with open(path, "rb", buffering=0) as file:
                while piece := file.read(min(status.st_size + 1, _PIECE_BYTES)):
                    sha256.update(piece)
            checksum = sha256.hexdigest()
            self._known[_inode(status)] = (_stamp(status), checksum)
        return checksum


def listing_of(folder: Path, *, leave_out: Collection[str] = ()) -> Listing:
    """Lists all that is below a folder, each folder before what it holds. What cannot be read counts as missing."""
    listing = {}
    pending = [""]
    while pending:
        parent = pending.pop()
        with suppress(OSError), os.scandir(f"{folder}/{parent}") as entries:
            for entry in entries:
                name = parent + entry.name
                if name not in leave_out:
                    listing[name] = entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(f"{name}/")
    return listing


def stamps_of(listing: Listing) -> dict[str, str]:
    return {name: _stamp(status) for name, status in listing.items()}


def _stamp(status: os.stat_result) -> str:
    """Returns a text that changes whenever the file does, without reading it. A folder's is just its mode."""
    if stat.S_ISDIR(status.st_mode):
        return str(status.st_mode)
    # Every write changes a file's ctime, which no program can set back. So does a new hard link to the file.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _inode(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino

"""Manifests: what a folder held when it was installed, and how it differs from that now."""

import hashlib
import json
import os
import stat
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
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
        self._known: dict[tuple[int, ...], str] = {}
        """The hash of a file, by its `_version`."""

    def contents(self, folder: Path, listing: Mapping[str, os.stat_result]) -> dict[str, str]:
        """Returns what a manifest says of each of these paths.

        Other threads read the large files. For small ones, they would only wait for each other.
        """
        found = {}
        large = [name for name, status in listing.items() if status.st_size > _PIECE_BYTES]
        largest_first = iter(sorted(large, key=lambda name: -listing[name].st_size))

        def read(names: Iterable[str]) -> None:
            for name in names:
                found[name] = self._content(f"{folder}/{name}", listing[name])

        thread_count = min(os.cpu_count() or 1, _MOST_THREADS, len(large))
        workers = [threads.in_background(partial(read, largest_first)) for _ in range(thread_count)]
        read(listing.keys() - large)
        for worker in workers:
            worker.result()
        return found

    def carry_over(self, before: Listing, after: Listing) -> None:
        """Keeps the hashes of files whose ctime envbuild has just changed, by a hard link or by `chmod`."""
        for name, status in before.items():
            old = _version(status)
            new = _version(after.get(name, status))
            if old != new and old[:-1] == new[:-1] and old in self._known:
                self._known[new] = self._known.pop(old)

    def _content(self, path: str, status: os.stat_result) -> str:
        kind = _kind(status.st_mode)
        try:
            if kind[0] == "l":
                return f"link {os.readlink(path)}"
            return f"{kind} {self._hash(path, status)}" if kind[0] == "-" else kind
        except OSError:
            return "unreadable"

    def _hash(self, path: str, status: os.stat_result) -> str:
        version = _version(status)
        checksum = self._known.get(version)
        if not checksum:
            sha256 = hashlib.sha256()
            with open(path, "rb", buffering=0) as file:
                while piece := file.read(min(status.st_size + 1, _PIECE_BYTES)):
                    sha256.update(piece)
            checksum = self._known[version] = sha256.hexdigest()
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


def _version(status: os.stat_result) -> tuple[int, ...]:
    """Returns which file this is, and its stamp. The ctime comes last."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@cache
def _kind(mode: int) -> str:
    return stat.filemode(mode & ~WRITE_BITS)

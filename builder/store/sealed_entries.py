"""Store entries that never change once they are built: prefixes, venvs and layers.

Each is read-only and has a manifest. Root can write there all the same, and a disk can fail, so an entry is compared
with its manifest at every use. A damaged one is repaired file by file, since another envbuild may be running in it.
"""

import os
import stat
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from builder.model.errors import Fault, Unbuildable
from builder.store.file_manifests import WRITE_BITS, FileManifest, Hasher, Listing, listing_of, stamps_of
from builder.store.store import Store, size_of
from builder.system import progress
from builder.system.files import remove_tree, write_atomically

DOWNLOADS = ".downloads"
"""The folder in which a prefix keeps its packages, as hard links, so that an image needs no second download."""
_BOOKKEEPING = ".sealed"
_MANIFEST = f"{_BOOKKEEPING}/manifest.json"
_REPAIRED = f"{_BOOKKEEPING}/repaired"
_NOT_SEALED = (DOWNLOADS, _BOOKKEEPING)

Build = Callable[[Path], int | None]
"""A function that fills an empty folder, whose files may then be moved to the entry's own. It may return the size."""


class SealedEntries:
    def __init__(self, store: Store, hasher: Hasher) -> None:
        self._store = store
        self._hasher = hasher
        self._hashed: dict[Path, dict[str, str]] = {}
        """The stamps of the entries that this command has sealed. While they hold, it has every file's hash."""

    def ensure(self, name: str, build: Build, *, label: str, needs: Iterable[str] = (), by_hash: bool = False) -> Path:
        """Returns the entry's folder, after building or repairing it if need be. The caller must hold `name`.

        It hashes the files whose stamps have changed, and with `by_hash` all of them.
        """
        folder = self._store.path(name)

        def build_and_seal(empty: Path) -> int | None:
            size = build(empty)
            self._seal(empty)
            return size

        with self._store.mutex(f"{name}.sealed"):
            if not self.exists(name):
                return self._store.ensure(name, build_and_seal, label=label, needs=needs)
            manifest = FileManifest.read(folder / _MANIFEST) if self._store.has(name) else None
            damaged = ["its record"] if manifest is None else self._check(folder, manifest, label, by_hash=by_hash)
            if damaged:
                progress.note(f"Repairing the store: {_subject_and_verb(damaged)} changed or damaged ({label}).")
                size = self._rebuild(folder, build)
                self._store.record(name, label=label, size=size or size_of(folder), needs=needs)
            self._store.mark_used(name)
        return folder

    def exists(self, name: str) -> bool:
        """Tells whether the entry was ever built to its end, whatever has happened to it since."""
        return self._store.has(name) or (self._store.path(name) / _MANIFEST).exists()

    def was_repaired(self, name: str, *, since: float) -> bool:
        """Tells whether any envbuild has repaired the entry after this Unix time."""
        try:
            return since <= float((self._store.path(name) / _REPAIRED).read_bytes()) <= time.time()
        except (OSError, ValueError):
            return False

    def _check(self, folder: Path, manifest: FileManifest, label: str, *, by_hash: bool) -> list[str]:
        """Returns the paths that are missing or changed. If there are none, it removes those that were added."""
        listing = listing_of(folder, leave_out=_NOT_SEALED)
        stamps = stamps_of(listing)
        is_untouched = stamps == manifest.stamps and stamps.keys() == manifest.contents.keys()
        if is_untouched and (not by_hash or self._hashed.get(folder) == stamps):
            return []

        kept = {name: status for name, status in listing.items() if name in manifest.contents}
        to_hash = {name: kept[name] for name in kept if by_hash or stamps[name] != manifest.stamps.get(name)}
        found = self._hasher.contents(folder, to_hash)
        changed = [name for name, content in found.items() if content != manifest.contents[name]]
        if damaged := sorted([*changed, *(manifest.contents.keys() - kept.keys())]):
            return damaged

        if added := sorted(listing.keys() - kept.keys()):
            _unseal(folder)
            for name in added:
                _remove(folder / name)
            # Root's Python leaves bytecode of the modules that were not compiled ahead, such as a package's tests.
            if strays := [name for name in added if "__pycache__" not in name.split("/")]:
                progress.note(f"Repairing the store: {_subject_and_verb(strays)} added ({label}).")
                _record_repair_time(folder)
            kept = {name: os.lstat(folder / name) if _is_folder(status) else status for name, status in kept.items()}
        if not is_untouched:
            self._write_protect(folder, kept, manifest.contents)
        return []

    def _rebuild(self, folder: Path, build: Build) -> int | None:
        """Builds the entry again elsewhere, and moves each file over the old one, so that none is ever missing."""
        if not folder.is_dir():
            folder.unlink(missing_ok=True)
            folder.mkdir(parents=True)
        _unseal(folder)
        with self._store.scratch() as fresh:
            try:
                size = build(fresh)
            except Unbuildable as refusal:  # It was installed once, so this says nothing about its versions.
                raise Fault(f"The store is damaged, and its repair failed. {refusal.message}", refusal.hint) from None
            wanted = listing_of(fresh, leave_out=_NOT_SEALED)
            for name, status in listing_of(folder, leave_out=_NOT_SEALED).items():
                if name not in wanted or _is_folder(status) != _is_folder(wanted[name]):
                    _remove(folder / name)
            _record_repair_time(folder)
            for name, status in wanted.items():
                if _is_folder(status):
                    (folder / name).mkdir(exist_ok=True)
                    (folder / name).chmod(stat.S_IMODE(status.st_mode))
                else:
                    (fresh / name).replace(folder / name)
        self._seal(folder)
        _record_repair_time(folder)
        return size

    def _seal(self, folder: Path) -> None:
        listing = listing_of(folder, leave_out=_NOT_SEALED)
        self._hashed[folder] = self._write_protect(folder, listing, self._hasher.contents(folder, listing))

    def _write_protect(self, folder: Path, listing: Listing, contents: dict[str, str]) -> dict[str, str]:
        """Takes the write bits off what is listed, writes the manifest, and returns the stamps in it."""
        protected = {}
        for name, status in listing.items():
            if status.st_mode & WRITE_BITS and not stat.S_ISLNK(status.st_mode):
                path = f"{folder}/{name}"
                os.chmod(path, stat.S_IMODE(status.st_mode) & ~WRITE_BITS)
                protected[name] = os.lstat(path)
        self._hasher.carry_over({name: listing[name] for name in protected}, protected)
        stamps = stamps_of(listing | protected)
        FileManifest(contents, stamps).write(folder / _MANIFEST)
        if (mode := stat.S_IMODE(folder.stat().st_mode)) & WRITE_BITS:
            folder.chmod(mode & ~WRITE_BITS)
        return stamps


def _unseal(folder: Path) -> None:
    """Lets the owner change what a folder and the folders below it hold."""
    folder.chmod(stat.S_IMODE(folder.stat().st_mode) | stat.S_IRWXU)
    with os.scandir(folder) as entries:
        subfolders = [Path(entry.path) for entry in entries if entry.is_dir(follow_symlinks=False)]
    for subfolder in subfolders:
        if subfolder.name != DOWNLOADS:
            _unseal(subfolder)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        remove_tree(path)
    else:
        with suppress(FileNotFoundError, NotADirectoryError):  # It has gone with its folder.
            path.unlink()


def _record_repair_time(folder: Path) -> None:
    write_atomically(folder / _REPAIRED, repr(time.time()), durable=False)


def _is_folder(status: os.stat_result) -> bool:
    return stat.S_ISDIR(status.st_mode)


def _subject_and_verb(paths: list[str]) -> str:
    first = paths[0].rpartition("site-packages/")[2]
    return f"{first} was" if len(paths) == 1 else f"{first} and {len(paths) - 1} more were"

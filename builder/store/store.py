"""The store: folders that are built once, shared between envbuilds, and dropped when the disk budget is spent.

The usage report and the pruning behind `envbuild cache` are here too.
"""

import json
import os
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
from filelock import FileLock

from builder.model.errors import DISK_HINT, Fault, InputError
from builder.model.wording import human_size
from builder.store.leases import Lease, is_held, remove_lease
from builder.system.files import remove_tree, write_atomically
from builder.system.host import free_bytes, store_folder, windows_drive_behind

GIGABYTE = 10**9
DEFAULT_BUDGET = 20 * GIGABYTE
SPARE_DISK = 2 * GIGABYTE
"""The bytes that are left free for the rest of the machine, whatever the budget."""
IMAGE_REPOSITORY = "envbuild"
IMAGE_ENTRY_START = "image-"
"""The name of an image's entry is this prefix, followed by the image's tag."""
_WHOLE_STORE = "store"
"""The name of the mutex under which leases are taken and entries are dropped."""


@dataclass(frozen=True)
class Entry:
    """One item that counts toward the budget: a folder in the store, or a Docker image."""

    name: str
    label: str
    size: int
    needs: tuple[str, ...]
    """The entries that it is built on."""
    used: float
    """When it was last used, as a Unix time."""
    image: str | None = None
    """The name of the Docker image, for an entry that stands for one."""


@dataclass(frozen=True, kw_only=True)
class Usage:
    """What a store holds, as `envbuild cache` shows it."""

    path: Path
    budget: int
    entries: list[Entry]
    """All entries, the most recently used first."""
    in_use: set[str]
    recommended: set[str]


@dataclass(frozen=True)
class Pruned:
    dropped: list[Entry]
    left: list[Entry]


@dataclass(frozen=True)
class _Record:
    """The part of an Entry that is stored as JSON. The file's name and time give the rest."""

    label: str
    size: Annotated[int, msgspec.Meta(ge=0, lt=2**62)]
    needs: tuple[str, ...]
    image: str | None


class Store:
    """A folder of entries, each with a record of its size.

    An entry exists only while its record can be read. The record is written last, so no half-built entry is used.
    """

    def __init__(self, root: Path | None = None, *, remove_image: Callable[[str], bool] = lambda _: False) -> None:
        """Uses the store at `root`. `remove_image` takes an image out of the engine, and tells whether it is gone."""
        self.root = store_folder(root)
        self.metadata = self.root / "metadata"
        self.generated = self.metadata / "generated"
        """Small files that runs read, such as a notebook as Python."""
        self._remove_image = remove_image
        self._leases = self.root / "leases"

    def path(self, name: str) -> Path:
        return self.root / "entries" / name

    def has(self, name: str) -> bool:
        return _read_entry(self._record(name)) is not None

    def ensure(
        self,
        name: str,
        build: Callable[[Path], int | None],
        *,
        label: str,
        needs: Iterable[str] = (),
        is_sound: Callable[[Path], bool] = Path.is_dir,
    ) -> Path:
        """Returns the entry's folder, after having `build` fill it if the entry is missing or not sound.

        The caller must hold `name`. `build` may return the size, to save measuring it.
        """
        folder = self.path(name)
        with self.mutex(name):
            if not (self.has(name) and is_sound(folder)):
                self._record(name).unlink(missing_ok=True)
                size = _build_in_place(folder, build)
                self.record(name, label=label, size=size, needs=needs)
            self.mark_used(name)
        return folder

    def mark_used(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.utime(self._record(name))

    @contextmanager
    def collecting(self, name: str, *, label: str) -> Iterator[Path]:
        """Yields the folder of an entry that files are added to one by one, and records its size afterwards."""
        with self.holding([name]):
            try:
                yield self.path(name)
            finally:
                if size := size_of(self.path(name)):
                    self.record(name, label=label, size=size)

    def record(self, name: str, *, label: str, size: int, needs: Iterable[str] = (), image: str | None = None) -> None:
        """Writes the record that makes an entry exist. An entry for a Docker image has a record and no folder."""
        record = {"label": label, "size": size, "needs": list(needs), "image": image}
        write_atomically(self._record(name), json.dumps(record))

    def grow(self, name: str, size: int) -> None:
        """Adds to the size that an entry has on record."""
        with self.mutex(name):
            if entry := _read_entry(self._record(name)):
                self.record(name, label=entry.label, size=entry.size + size, needs=entry.needs, image=entry.image)

    def mutex(self, name: str) -> FileLock:
        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "locks" / name)

    @contextmanager
    def holding(self, names: Iterable[str]) -> Iterator[None]:
        """Keeps any envbuild from dropping these entries while the block runs, or until this process dies."""
        with closing(self._take_lease(names)):
            yield

    def recommend(self, names: Iterable[str]) -> None:
        """Marks the entries of the latest answer, which are spared when room is made."""
        write_atomically(self.root / "recommended", "\n".join(names))

    def recommended(self) -> set[str]:
        path = self.root / "recommended"
        return set(path.read_text(errors="replace").split()) if path.exists() else set()

    def in_use(self) -> set[str]:
        """Returns the entries that a running envbuild holds."""
        names: set[str] = set()
        for lease in self._leases.glob("*"):
            with suppress(FileNotFoundError):  # Its holder has just let go.
                if is_held(lease):
                    names.update(lease.read_text(errors="replace").split())
        return names

    def entries(self) -> list[Entry]:
        """Returns all entries, the least recently used first."""
        found = filter(None, map(_read_entry, self.root.glob("records/*.json")))
        return sorted(found, key=lambda entry: entry.used)

    def budget(self) -> int:
        """Returns how many bytes the store may take: what the user allows, as far as the disk has room."""
        return max(0, min(_allowed_bytes(), self._room_on_disk()))

    def make_room(self, size: int, *, temporary: int = 0) -> None:
        """Drops old entries until `size` more bytes fit, and raises a Fault if the disk is still too full.

        `temporary` is how many more bytes are needed for a moment. They take disk, and none of the budget.
        """
        limit = min(_allowed_bytes(), self._room_on_disk() - temporary)
        self.prune(limit - size, keep=self.recommended())
        free = self._free()
        if free < size:
            shortage = f"about {human_size(size)} is needed in {self.root}, and {human_size(free)} is free"
            if drive := windows_drive_behind(self.root):
                shortage += f" on {drive}, the Windows drive that holds WSL2's disk"
            raise Fault(f"The disk is too full: {shortage}.", DISK_HINT)

    def prune(self, down_to: int, *, keep: Iterable[str] = ()) -> list[Entry]:
        """Drops the least recently used entries, and with each whatever is built on it. Returns those it dropped.

        It stops once the rest take `down_to` bytes or fewer. With 0 it drops all that it may, empty entries too.
        """
        dropped = []
        with self.mutex(_WHOLE_STORE):
            protected = {*keep, *self.in_use()}
            left = {entry.name: entry for entry in self.entries()}
            self._sweep(left.keys() | protected)
            for name in list(left):
                if down_to > 0 and _total_size(left.values()) <= down_to:
                    break
                with_dependents = [entry for entry in left.values() if entry.name == name or name in entry.needs]
                if any(entry.name in protected for entry in with_dependents):
                    continue
                for entry in with_dependents:
                    if self._drop(entry):
                        del left[entry.name]
                        dropped.append(entry)
        return dropped

    @contextmanager
    def scratch(self, *, outside: Iterable[Path] = ()) -> Iterator[Path]:
        """Yields a temporary folder. It lies outside `outside`, the folders that a trial gets copies or overlays of."""
        covered = any(self.root.is_relative_to(folder) for folder in outside)
        parent = Path(tempfile.gettempdir()).resolve() if covered else self.root / "scratch"
        with closing(self._take_lease([])) as lease:
            folder = parent / lease.path.name
            folder.mkdir(parents=True)
            try:
                yield folder
            finally:
                remove_tree(folder)

    def abandoned_scratch(self) -> list[Path]:
        """Returns the scratch folders of envbuilds that have ended. Each is named after its owner's lease."""
        return [folder for folder in self.root.glob("scratch/*") if not is_held(self._leases / folder.name)]

    def _record(self, name: str) -> Path:
        return self.root / "records" / f"{name}.json"

    def _room_on_disk(self) -> int:
        return _total_size(self.entries()) + self._free() - SPARE_DISK

    def _free(self) -> int:
        self.root.mkdir(parents=True, exist_ok=True)
        return free_bytes(self.root)

    def _take_lease(self, names: Iterable[str]) -> Lease:
        with self.mutex(_WHOLE_STORE):
            return Lease(self._leases, "\n".join(names))

    def _drop(self, entry: Entry) -> bool:
        """Removes the entry, and tells whether it is gone. The engine may refuse to remove an image."""
        if entry.image and not self._remove_image(entry.image):
            return False
        self._record(entry.name).unlink()
        _remove_entry(self.path(entry.name))
        return True

    def _sweep(self, known: set[str]) -> None:
        """Removes what a killed envbuild left half done, and the entries whose records are damaged."""
        for record in self.root.glob("records/*.json"):
            if record.stem in known or _read_entry(record):
                continue
            tag = record.stem.removeprefix(IMAGE_ENTRY_START)
            if tag == record.stem or self._remove_image(f"{IMAGE_REPOSITORY}:{tag}"):
                record.unlink(missing_ok=True)
        for folder in self.root.glob("entries/*"):
            if folder.name not in known:
                _remove_entry(folder)
        for folder in self.abandoned_scratch():
            remove_tree(folder)
        for lease in self._leases.glob("*"):
            if not is_held(lease):
                remove_lease(lease)


def usage_of(store: Store) -> Usage:
    return Usage(
        path=store.root,
        budget=store.budget(),
        entries=list(reversed(store.entries())),
        in_use=store.in_use(),
        recommended=store.recommended(),
    )


def prune_store(store: Store, *, everything: bool, keep: Iterable[str] = ()) -> Pruned:
    """Drops what is not in use. The latest recommendation and the cached locks go only with `everything`."""
    recommended = set() if everything else store.recommended()
    dropped = store.prune(0, keep={*keep, *recommended})
    if everything and not store.in_use():
        remove_tree(store.metadata)
    return Pruned(dropped, store.entries())


def size_of(folder: Path) -> int:
    """Returns the bytes in a folder's files. A file with several hard links in the folder counts once."""
    total = 0
    counted = set()
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                status = os.lstat(os.path.join(parent, name))
            except OSError:
                continue
            if status.st_nlink > 1:
                if status.st_ino in counted:
                    continue
                counted.add(status.st_ino)
            total += status.st_size
    return total


def _allowed_bytes() -> int:
    setting = os.environ.get("ENVBUILD_CACHE_GB")
    if not setting:
        return DEFAULT_BUDGET
    try:
        return int(float(setting) * GIGABYTE)
    except (ValueError, OverflowError):
        raise InputError(f"ENVBUILD_CACHE_GB is {setting!r}.", "Set it to a number of gigabytes.") from None


def _read_entry(record: Path) -> Entry | None:
    """Returns the record's entry, or None if it is damaged or missing, as after another envbuild has dropped it."""
    try:
        stored = msgspec.json.decode(record.read_bytes(), type=_Record)
        return Entry(name=record.stem, used=record.stat().st_mtime, **vars(stored))
    except (FileNotFoundError, ValueError, RecursionError, msgspec.DecodeError):
        return None


def _remove_entry(folder: Path) -> None:
    with suppress(OSError):
        if not folder.is_symlink():
            folder.chmod(stat.S_IRWXU)  # A sealed entry's folder is read-only.
    remove_tree(folder)


def _build_in_place(folder: Path, build: Callable[[Path], int | None]) -> int:
    """Empties the folder, has `build` fill it, and returns its size. A failed build leaves no folder."""
    _remove_entry(folder)
    folder.mkdir(parents=True)
    try:
        size = build(folder)
    except BaseException:
        _remove_entry(folder)
        raise
    return size or size_of(folder)


def _total_size(entries: Iterable[Entry]) -> int:
    return sum(entry.size for entry in entries)

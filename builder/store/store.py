"""The store: folders that are built once, shared between envbuilds, and dropped when the disk budget is spent."""

import json
import os
import secrets
import shutil
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs
import psutil
from filelock import FileLock

from builder.model.errors import DISK_HINT, Fault, InputError
from builder.model.wording import human_size
from builder.system.files import remove_tree, write_atomically

DEFAULT_BUDGET = 20 * 10**9
SPARE_DISK = 2 * 10**9
"""Left free for the rest of the machine, whatever the budget."""


@dataclass(frozen=True)
class Entry:
    name: str
    label: str
    size: int
    needs: tuple[str, ...]
    used: float
    image: str | None = None
    """Set for an entry that stands for one of envbuild's Docker images, or for their build stages."""


class Store:
    """An entry counts once its record exists, and the record is written last, so a half-built one is never used."""

    def __init__(self, root: Path | None = None, *, remove_image: Callable[[str], bool] = lambda _: False) -> None:
        """`remove_image` takes an image out of the Docker engine, and tells whether it is gone."""
        chosen = root or os.environ.get("ENVBUILD_CACHE_DIR") or platformdirs.user_cache_path("envbuild", False)
        # Always a folder of our own: pruning must never meet the user's files, whatever the variable names.
        self.root = Path(chosen).expanduser().resolve() / "store-1"
        self.metadata = self.root / "metadata"
        self.generated = self.metadata / "generated"
        """Small files that runs read, such as a notebook as Python."""
        self._remove_image = remove_image
        self._held: Counter[str] = Counter()
        self._guard = threading.RLock()
        self._lease = self.root / "leases" / f"{_process_name()}-{secrets.token_hex(2)}"

    def path(self, name: str) -> Path:
        return self.root / "entries" / name

    def has(self, name: str) -> bool:
        return self._record(name).exists()

    def ensure(self, name: str, build: Callable[[Path], int | None], *, label: str, needs: Iterable[str] = ()) -> Path:
        """The caller holds `name`. Prefixes bake their own path in, so each is built in place.

        `build` may return the size, to save measuring it.
        """
        with self.mutex(name):
            if not (self.has(name) and self.path(name).is_dir()):
                self._record(name).unlink(missing_ok=True)
                remove_tree(self.path(name))
                self.path(name).mkdir(parents=True)
                try:
                    size = build(self.path(name))
                except BaseException:
                    remove_tree(self.path(name))
                    raise
                self.record(name, label=label, size=size or _size_of(self.path(name)), needs=needs)
            self._record(name).touch()
        return self.path(name)

    def record(self, name: str, *, label: str, size: int, needs: Iterable[str] = (), image: str | None = None) -> None:
        record = {"label": label, "size": size, "needs": list(needs), "image": image}
        write_atomically(self._record(name), json.dumps(record))

    def grow(self, name: str, size: int) -> None:
        with self.mutex(name):
            row = json.loads(self._record(name).read_text())
            self.record(name, **row | {"size": row["size"] + size})

    def mutex(self, name: str) -> FileLock:
        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "locks" / name)

    @contextmanager
    def holding(self, names: Iterable[str]) -> Iterator[None]:
        """No envbuild drops these entries while the block runs. The lease ends with the process, however it ends."""
        held = Counter(names)
        self._write_lease(lambda: self._held.update(held))
        try:
            yield
        finally:
            self._write_lease(lambda: self._held.subtract(held))

    def recommend(self, names: Iterable[str]) -> None:
        write_atomically(self.root / "recommended", "\n".join(names))

    def recommended(self) -> set[str]:
        path = self.root / "recommended"
        return set(path.read_text().split()) if path.exists() else set()

    def in_use(self) -> set[str]:
        names = set()
        for lease in self.root.glob("leases/[0-9]*"):
            if _is_running(lease.name):
                names |= set(lease.read_text().split())
            else:
                lease.unlink(missing_ok=True)
        return names

    def entries(self) -> list[Entry]:
        """Least recently used first."""
        found = []
        for path in self.root.glob("records/*.json"):
            with suppress(FileNotFoundError):
                row = json.loads(path.read_text())
                used = path.stat().st_mtime
                found.append(Entry(path.stem, row["label"], row["size"], tuple(row["needs"]), used, row["image"]))
        return sorted(found, key=lambda entry: entry.used)

    def budget(self) -> int:
        setting = os.environ.get("ENVBUILD_CACHE_GB")
        try:
            wanted = int(float(setting) * 10**9) if setting else DEFAULT_BUDGET
        except (ValueError, OverflowError):
            raise InputError(f"ENVBUILD_CACHE_GB is {setting!r}.", "Set it to a number of gigabytes.") from None
        return max(0, min(wanted, sum(entry.size for entry in self.entries()) + self._free() - SPARE_DISK))

    def make_room(self, size: int) -> None:
        self.prune(self.budget() - size, keep=self.recommended())
        if self._free() < size:
            needed, free = human_size(size), human_size(self._free())
            raise Fault(
                f"The disk is too full: about {needed} is needed in {self.root}, and {free} is free.", DISK_HINT
            )

    def prune(self, down_to: int, *, keep: Iterable[str] = ()) -> list[Entry]:
        """Drops the least recently used entries, and with each whatever is built on it."""
        dropped = []
        with self.mutex("store"):
            protected = {*keep, *self.in_use()}
            left = {entry.name: entry for entry in self.entries()}
            self._sweep(left.keys() | protected)
            for name in list(left):
                if sum(entry.size for entry in left.values()) <= down_to and down_to > 0:
                    break
                doomed = [entry for entry in left.values() if entry.name == name or name in entry.needs]
                if protected.isdisjoint(entry.name for entry in doomed):
                    dropped += [left.pop(entry.name) for entry in doomed if self._drop(entry)]
        return dropped

    @contextmanager
    def scratch(self, *, outside: Iterable[Path] = ()) -> Iterator[Path]:
        """A folder for one trial. An overlay's upper layer may not lie inside the folder that it covers."""
        covered = any(self.root.is_relative_to(folder) for folder in outside)
        parent = Path(tempfile.gettempdir()) if covered else self.root / "scratch"
        folder = parent / f"{_process_name()}-{secrets.token_hex(4)}"
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            remove_tree(folder)

    def _record(self, name: str) -> Path:
        return self.root / "records" / f"{name}.json"

    def _free(self) -> int:
        self.root.mkdir(parents=True, exist_ok=True)
        return shutil.disk_usage(self.root).free

    def _write_lease(self, update: Callable[[], None]) -> None:
        with self._guard, self.mutex("store"):
            update()
            write_atomically(self._lease, "\n".join(+self._held), durable=False)

    def _drop(self, entry: Entry) -> bool:
        if entry.image and not self._remove_image(entry.image):
            return False
        self._record(entry.name).unlink()
        remove_tree(self.path(entry.name))
        return True

    def _sweep(self, known: set[str]) -> None:
        """Removes what a killed envbuild left half done."""
        for folder in self.root.glob("entries/*"):
            if folder.name not in known:
                remove_tree(folder)
        for folder in self.root.glob("scratch/*"):
            if not _is_running(folder.name):
                remove_tree(folder)


def _size_of(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


def _process_name(pid: int | None = None) -> str:
    """The start time, counted from boot, tells a process from a later one with the same id."""
    process = psutil.Process(pid)
    return f"{process.pid}-{round(process.create_time() - psutil.boot_time())}"


def _is_running(name: str) -> bool:
    pid, started = name.split("-")[:2]
    try:
        return abs(int(_process_name(int(pid)).split("-")[1]) - int(started)) <= 2
    except psutil.Error:
        return False

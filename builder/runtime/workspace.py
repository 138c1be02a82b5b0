"""Giving a trial the user's folders without letting it change them: under overlays, or else as copies."""

import os
import shutil
import stat
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import psutil

from builder.model.errors import DISK_HINT, Fault
from builder.model.progress import Progress
from builder.model.wording import some_of
from builder.runtime.places import KEEPS_LINKS, Places
from builder.system import host

COPIED_BYTES = 50 * 2**20
COPIED_FILES = 2000
KEPT_BYTES = 50 * 2**20
KEPT_FILES = 2000
_MOST_ENTRIES_TO_DIVIDE = COPIED_FILES + 500
_WEIGHTS = {".h5", ".hdf5", ".keras", ".ckpt", ".pb", ".tflite", ".index"}
_NEVER_COPIED = {".git", ".envbuild", "__pycache__"}
_FILE_CLOCK_LAG = 0.05
"""The times of files come from a coarser clock, which can be this many seconds behind."""


@dataclass(frozen=True)
class Overlay:
    written: Path
    """What the trial writes lands here."""
    options: str
    """The options with which it is mounted."""


def prepare_overlay(sources: Sequence[Path], scratch: Path) -> Overlay:
    """Makes what an overlay of these folders needs inside `scratch`, with the first on top. It mounts nothing."""
    upper = scratch / "writes" / "upper"
    work = scratch / "writes" / "work"
    upper.mkdir(parents=True)
    work.mkdir()
    allow_as_much_as(sources[0], upper)
    links = []
    for number, source in enumerate(sources):
        # Mount options cannot hold a comma or a colon, so the user's path reaches them through a link.
        link = scratch / f"lower-{number}"
        link.symlink_to(source)
        links.append(str(link))
    return Overlay(upper, f"lowerdir={':'.join(links)},upperdir={upper},workdir={work}")


def allow_as_much_as(real: Path, stand_in: Path) -> None:
    """Gives a folder of our own the mode of a real one, and lets us write in it only if we can in the real one."""
    mode = stat.S_IMODE(real.stat().st_mode) | stat.S_IRWXU
    if not os.access(real, os.W_OK) and not host.is_root():
        mode &= ~stat.S_IWUSR
    stand_in.chmod(mode)


@contextmanager
def opened_for_writing(folder: Path) -> Iterator[None]:
    """Lets the block write in a folder of our own, whatever its mode."""
    mode = stat.S_IMODE(folder.stat().st_mode)
    folder.chmod(mode | stat.S_IWUSR)
    try:
        yield
    finally:
        folder.chmod(mode)


def overlays_are_turned_off() -> bool:
    return bool(os.environ.get("ENVBUILD_NO_OVERLAY"))


def has_mounts_below(folder: Path) -> bool:
    """Tells whether a disk is mounted inside the folder. An overlay would show that disk as empty."""
    points = (Path(partition.mountpoint) for partition in psutil.disk_partitions(all=True))
    return any(point != folder and point.is_relative_to(folder) for point in points)


@dataclass
class CopyPlan:
    """Where there is no overlay, the small things in a folder are copied for each trial, and the big ones shared."""

    folder: Path
    copied: list[Path] = field(default_factory=list)
    shared: list[Path] = field(default_factory=list)

    @classmethod
    def of(cls, folder: Path) -> "CopyPlan":
        plan = cls(folder)
        plan._divide(folder)
        return plan

    @classmethod
    def of_file(cls, file: Path) -> "CopyPlan":
        """Returns a plan that takes nothing else from the file's folder."""
        plan = cls(file.parent)
        plan._place(file)
        return plan

    def make_copy(self, destination: Path) -> None:
        """Copies the small things, and makes the folders in which the caller will link or mount the shared ones."""
        if self.folder not in self.shared:
            destination.mkdir(parents=True, exist_ok=True)
        for path in (*self.copied, *self.shared):
            place = destination / path.relative_to(self.folder)
            place.parent.mkdir(parents=True, exist_ok=True)
        for path in self.copied:
            copy_whole(path, destination / path.relative_to(self.folder))

    def _divide(self, folder: Path) -> None:
        for path in sorted(folder.iterdir()):
            if path.name not in _NEVER_COPIED:
                self._place(path)

    def _place(self, path: Path) -> None:
        if KEEPS_LINKS and path.is_symlink():
            self.copied.append(path)
        elif not (path.is_file() or path.is_dir()) or not os.access(path, os.R_OK):
            return
        elif self._should_copy(path):
            self.copied.append(path)
        elif path.is_dir() and not path.is_symlink() and _leads_to_weights(path) and not _is_crowded(path):
            self._divide(path)
        else:
            self.shared.append(path)

    def _should_copy(self, path: Path) -> bool:
        # A script is likely to overwrite its weights, so those are copied whatever their size.
        if is_weights(path) or path.suffix == ".py":
            return True
        return len(self.copied) < COPIED_FILES and is_small(path)


def plan_copies(places: Places) -> list[CopyPlan]:
    plans = [CopyPlan.of(folder) for folder in places.folders[:1]]
    plans += [plan_copy_of_data(folder) for folder in places.folders[1:]]
    return plans + [CopyPlan.of_file(file) for file in places.files]


def plan_copy_of_data(folder: Path) -> CopyPlan:
    """A folder that is not the project is shared whole, if it has too many entries to link or to mount each."""
    if _is_crowded(folder):
        return CopyPlan(folder, shared=[folder])
    return CopyPlan.of(folder)


def copy_whole(path: Path, copy: Path) -> None:
    """Copies a file, a link or a folder. Whatever cannot be read, or is a pipe or a socket, is left out."""
    if path.is_dir() and not (KEEPS_LINKS and path.is_symlink()):
        with suppress(shutil.Error):  # It is raised at the end, and lists what was left out.
            shutil.copytree(path, copy, symlinks=KEEPS_LINKS, copy_function=_copy_file, ignore_dangling_symlinks=True)
    else:
        _copy_file(str(path), str(copy))


def _copy_file(path: str, copy: str) -> None:
    if KEEPS_LINKS and os.path.islink(path):
        os.symlink(os.readlink(path), copy)
    elif os.path.isfile(path) and os.access(path, os.R_OK):
        try:
            shutil.copy2(path, copy)
        except OSError as error:
            # `copytree` would take an OSError for one more file to leave out.
            raise Fault(f"Cannot copy {path} for a trial: {error.strerror}.", DISK_HINT) from None


def links_in(path: Path) -> list[Path]:
    """Returns the links in a folder, or the path itself if it is one."""
    if path.is_symlink():
        return [path]
    links = []
    for parent, folders, files in os.walk(path):
        links += [Path(parent, name) for name in (*folders, *files) if os.path.islink(os.path.join(parent, name))]
    return links


def announce_copies(plans: Sequence[CopyPlan], progress: Progress, *, consequence: str) -> None:
    """Tells the user that trials work on copies. `consequence` says what becomes of the things that are too big."""
    shared: list[str] = []
    for plan in plans:
        shared += [host.shown(path) for path in plan.shared]
    note = "No overlay file system here, so each trial works on a copy of your small files."
    if shared:
        note += f" Too big to copy, and {consequence}: {some_of(shared, most=5)}."
    progress.note(note)


def announce_read_only(plans: Sequence[CopyPlan], progress: Progress) -> None:
    """Tells the user what a trial cannot write to, if there is anything."""
    shared: list[str] = []
    for plan in plans:
        shared += [host.shown(path) for path in plan.shared]
    if shared:
        progress.note(f"Too big to copy, and so mounted read-only: {some_of(shared, most=5)}.")


def file_clock() -> float:
    """Returns a time that no file which is written from now on will be older than."""
    return time.time() - _FILE_CLOCK_LAG


def keep_written(written: Path, destination: Path | None, *, since: float = 0) -> None:
    """Saves the files that a trial wrote, the smallest first, up to a limit."""
    if destination is None:
        return
    new_files = [(status.st_size, path) for path, status in _files(written) if status.st_mtime >= since]
    room = KEPT_BYTES
    for size, path in sorted(new_files)[:KEPT_FILES]:
        room -= size
        if room < 0:
            return
        if "__pycache__" in path.parts:
            continue
        copy = destination / path.relative_to(written)
        copy.parent.mkdir(parents=True, exist_ok=True)
        with suppress(PermissionError):
            shutil.copyfile(path, copy)


def _files(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Yields each regular file below the folder, with its status."""
    for parent, _, names in os.walk(folder):
        for name in names:
            path = Path(parent, name)
            try:
                status = path.lstat()
            except OSError:
                continue
            if stat.S_ISREG(status.st_mode):
                yield path, status


def is_small(path: Path, *, size: int = COPIED_BYTES, files: int = COPIED_FILES) -> bool:
    """Tells whether a file or a folder is within the limits of a copy. It stops counting as soon as it knows."""
    total = path.stat().st_size
    for count, entry in enumerate(_entries_below(path), start=1):
        with suppress(OSError):
            status = entry.stat(follow_symlinks=not KEEPS_LINKS)
            total += status.st_size if stat.S_ISREG(status.st_mode) else 0
        if count > files or total > size:
            return False
    return total <= size


def is_weights(path: Path) -> bool:
    is_checkpoint_shard = ".data-0" in path.name
    return (path.suffix in _WEIGHTS or is_checkpoint_shard) and path.is_file()


def _entries_below(folder: Path) -> Iterator[os.DirEntry[str]]:
    """Yields the entries level by level, and reads no more of a huge folder than the caller takes."""
    pending = deque([str(folder)])
    while pending:
        with suppress(OSError), os.scandir(pending.popleft()) as entries:
            for entry in entries:
                yield entry
                if entry.is_dir(follow_symlinks=not KEEPS_LINKS):
                    pending.append(entry.path)


def _leads_to_weights(folder: Path) -> bool:
    """Looks at the first entries only, since a data set can have millions. A link to a folder may lead to weights."""
    for entry in islice(_entries_below(folder), COPIED_FILES):
        if is_weights(Path(entry.path)) or (entry.is_symlink() and os.path.isdir(entry.path)):
            return True
    return False


def _is_crowded(folder: Path) -> bool:
    """Tells whether a folder has too many entries to take them one by one, or cannot be listed."""
    try:
        with os.scandir(folder) as entries:
            return len(list(islice(entries, _MOST_ENTRIES_TO_DIVIDE + 1))) > _MOST_ENTRIES_TO_DIVIDE
    except OSError:
        return True

"""Giving a trial the user's folders without letting it change them: under overlays, or else as copies."""

import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import psutil

from builder.model.progress import Progress
from builder.model.wording import some_of
from builder.system import host

COPIED_BYTES = 50 * 2**20
COPIED_FILES = 2000
KEPT_BYTES = 50 * 2**20
KEPT_FILES = 2000
_WEIGHTS = {".h5", ".hdf5", ".keras", ".ckpt", ".pb", ".tflite", ".index"}
_NEVER_COPIED = {".git", ".envbuild", "__pycache__"}


@dataclass(frozen=True)
class Overlay:
    target: Path
    """The folder that it covers."""
    written: Path
    """What the trial writes to the target lands here."""
    options: str
    """The options with which it is mounted."""


def prepare_overlays(folders: Sequence[Path], scratch: Path) -> list[Overlay]:
    """Makes what an overlay on each folder needs inside `scratch`. It mounts nothing."""
    return [_prepare_overlay(folder, scratch / str(number)) for number, folder in enumerate(folders)]


def _prepare_overlay(folder: Path, scratch: Path) -> Overlay:
    lower = scratch / "lower"
    upper = scratch / "upper"
    work = scratch / "work"
    upper.mkdir(parents=True)
    work.mkdir()
    # Mount options cannot hold a comma or a colon, so the user's path reaches them through a link.
    lower.symlink_to(folder)
    return Overlay(folder, upper, f"lowerdir={lower},upperdir={upper},workdir={work}")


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

    def make_copy(self, destination: Path) -> None:
        """Copies the small things, and makes the folders in which the caller will link or mount the shared ones."""
        destination.mkdir(parents=True, exist_ok=True)
        for path in self.copied:
            copy = destination / path.relative_to(self.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                shutil.copytree(path, copy, ignore_dangling_symlinks=True)
            else:
                shutil.copy2(path, copy)
        for path in self.shared:
            place = destination / path.relative_to(self.folder)
            place.parent.mkdir(parents=True, exist_ok=True)

    def _divide(self, folder: Path) -> None:
        for path in sorted(folder.iterdir()):
            if path.name in _NEVER_COPIED or not (path.is_file() or path.is_dir()):
                continue
            if self._should_copy(path):
                self.copied.append(path)
            elif path.is_dir() and not path.is_symlink() and _holds_weights(path):
                self._divide(path)
            else:
                self.shared.append(path)

    def _should_copy(self, path: Path) -> bool:
        # A script is likely to overwrite its weights, so those are copied whatever their size.
        if _is_weights(path) or path.suffix == ".py":
            return True
        return len(self.copied) < COPIED_FILES and _is_small(path)


def announce_copies(plans: Sequence[CopyPlan], progress: Progress, *, consequence: str) -> None:
    """Tells the user that trials work on copies. `consequence` says what becomes of the things that are too big."""
    shared: list[str] = []
    for plan in plans:
        shared += [host.shown(path) for path in plan.shared]
    note = "No overlay file system here, so each trial works on a copy of your small files."
    if shared:
        note += f" Too big to copy, and {consequence}: {some_of(shared, most=5)}."
    progress.note(note)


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


def _files(folder: Path, *, follow_links: bool = False) -> Iterator[tuple[Path, os.stat_result]]:
    """Yields each regular file below the folder, with its status."""
    for parent, _, names in os.walk(folder, followlinks=follow_links):
        for name in names:
            path = Path(parent, name)
            try:
                status = path.stat(follow_symlinks=follow_links)
            except OSError:
                continue
            if stat.S_ISREG(status.st_mode):
                yield path, status


def _is_small(path: Path) -> bool:
    """Tells whether a file or a folder is within the limits of a copy. It stops counting as soon as it knows."""
    size = path.stat().st_size
    for count, (_, status) in enumerate(_files(path, follow_links=True), start=1):
        size += status.st_size
        if count > COPIED_FILES or size > COPIED_BYTES:
            return False
    return size <= COPIED_BYTES


def _is_weights(path: Path) -> bool:
    is_checkpoint_shard = ".data-0" in path.name
    return path.is_file() and (path.suffix in _WEIGHTS or is_checkpoint_shard)


def _holds_weights(folder: Path) -> bool:
    """Looks at the first files only, since a data set can have millions."""
    first_files = islice(_files(folder), COPIED_FILES)
    return any(_is_weights(path) for path, _ in first_files)

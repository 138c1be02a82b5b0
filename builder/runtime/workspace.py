"""Giving a trial the user's folders without letting it change them."""

import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from builder.model.progress import Progress
from builder.model.wording import some_of
from builder.system import host

KEPT_BYTES = 50 * 2**20
COPIED_BYTES = 50 * 2**20
COPIED_FILES = 2000
_WEIGHTS = {".h5", ".hdf5", ".keras", ".ckpt", ".pb", ".tflite", ".index"}
_NEVER_COPIED = {".git", ".envbuild", "__pycache__"}


@dataclass(frozen=True)
class Overlay:
    target: Path
    written: Path
    options: str


def overlay(folder: Path, scratch: Path) -> Overlay:
    for name in ("upper", "work"):
        (scratch / name).mkdir(parents=True)
    # Mount options cannot hold a comma or a colon, so the user's path reaches them through a link.
    (scratch / "lower").symlink_to(folder)
    options = ",".join(f"{name}dir={scratch / name}" for name in ("lower", "upper", "work"))
    return Overlay(folder, scratch / "upper", options)


def has_mounts_below(folder: Path) -> bool:
    """An overlay would show a disk that is mounted inside the folder as empty."""
    points = (Path(partition.mountpoint) for partition in psutil.disk_partitions(all=True))
    return any(point != folder and point.is_relative_to(folder) for point in points)


@dataclass
class CopyPlan:
    """For where there is no overlay: small things are copied for each trial, and big ones are shared."""

    folder: Path
    copied: list[Path] = field(default_factory=list)
    shared: list[Path] = field(default_factory=list)

    @classmethod
    def of(cls, folder: Path) -> "CopyPlan":
        plan = cls(folder)
        plan._divide(folder)
        return plan

    def make_copy(self, destination: Path) -> None:
        destination.mkdir(parents=True, exist_ok=True)
        for path in self.copied:
            copy = destination / path.relative_to(self.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                shutil.copytree(path, copy, ignore_dangling_symlinks=True)
            else:
                shutil.copy2(path, copy)
        for path in self.shared:
            (destination / path.relative_to(self.folder)).parent.mkdir(parents=True, exist_ok=True)

    def _divide(self, folder: Path) -> None:
        for path in sorted(folder.iterdir()):
            if path.name in _NEVER_COPIED or not (path.is_file() or path.is_dir()):
                continue
            # A script is likely to overwrite its weights, so those are copied whatever their size.
            if _is_weights(path) or (len(self.copied) < COPIED_FILES and _is_small(path)) or path.suffix == ".py":
                self.copied.append(path)
            elif path.is_dir() and not path.is_symlink() and _holds_weights(path):
                self._divide(path)
            else:
                self.shared.append(path)


def announce_copies(plans: Sequence[CopyPlan], progress: Progress, *, consequence: str) -> None:
    shared = [host.shown(path) for plan in plans for path in plan.shared]
    too_big = f" Too big to copy, and {consequence}: {some_of(shared, most=5)}." if shared else ""
    progress.note(f"No overlay file system here, so each trial works on a copy of your small files.{too_big}")


def keep_written(written: Path, destination: Path | None, *, since: float = 0) -> None:
    """Saves the files that a trial wrote, the smallest first, up to a limit."""
    if destination is None:
        return
    room = KEPT_BYTES
    new = [(status.st_size, path) for path, status in _files(written) if status.st_mtime >= since]
    for size, path in sorted(new)[:COPIED_FILES]:
        if (room := room - size) < 0:
            return
        if "__pycache__" not in path.parts:
            copy = destination / path.relative_to(written)
            copy.parent.mkdir(parents=True, exist_ok=True)
            with suppress(PermissionError):
                shutil.copyfile(path, copy)


def _files(folder: Path, *, follow: bool = False) -> Iterator[tuple[Path, os.stat_result]]:
    for parent, _, names in os.walk(folder, followlinks=follow):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if stat.S_ISREG((status := path.stat(follow_symlinks=follow)).st_mode):
                    yield path, status


def _is_small(path: Path) -> bool:
    size = path.stat().st_size
    for count, (_, status) in enumerate(_files(path, follow=True)):
        size += status.st_size
        if count >= COPIED_FILES or size > COPIED_BYTES:
            return False
    return size <= COPIED_BYTES


def _is_weights(path: Path) -> bool:
    return path.is_file() and (path.suffix in _WEIGHTS or ".data-0" in path.name)


def _holds_weights(folder: Path) -> bool:
    return any(_is_weights(path) for (path, _), _ in zip(_files(folder), range(COPIED_FILES), strict=False))

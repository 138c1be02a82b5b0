"""Planning a view of the whole machine for one local trial, in which every folder lies under an overlay.

An overlay shows nothing of a disk that is mounted below its folder, and an ordinary user may not make one there at all.
Such a folder gets a stand-in: an empty folder of the trial's, in which each entry is covered by itself.
probe/overlays.py makes the mounts.
"""

import json
import os
import shutil
import stat
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import psutil

from builder.project.run_folders import outermost
from builder.runtime import workspace
from builder.runtime.places import SHARED_MEMORY_FOLDER, Places, is_within
from builder.system import host

ROOT = Path("/")
_ENGINES = ("containerd", "containers", "docker", "kubelet", "lxcfs", "lxd", "snapd")
_LEFT_AS_THEY_ARE = {
    *map(Path, ["/boot", "/dev", "/proc", "/run", "/snap", "/sys", "/var/snap"]),
    *(Path("/var/lib", name) for name in _ENGINES),
}
"""These belong to the kernel and to services. They hold none of the user's files, and many mounts."""
_INSTALLED_SOFTWARE = {Path("/etc"), Path("/usr"), Path("/var/lib")}
_USUAL_FOLDERS = (Path("/tmp"), Path("/var/tmp"), Path("/run/media"), SHARED_MEMORY_FOLDER)
_NOT_DISKS = {"autofs", "binfmt_misc", "cgroup", "cgroup2", "devpts", "nsfs", "proc", "rpc_pipefs", "sysfs"}
_MOST_ENTRIES_OF_A_STAND_IN = 500
_SMALL_FILE_BYTES = 2**20


@dataclass(frozen=True, kw_only=True)
class _Mount:
    kind: Literal["overlay", "bind", "read-only"]
    source: str
    target: str
    options: str = ""
    in_memory: str = ""
    """For an overlay whose writes stay in memory, the folder that holds its upper layer."""


@dataclass(frozen=True)
class Layer:
    target: Path
    written: Path
    """What the trial writes below the target lands here."""
    is_overlay: bool


class MachineView:
    def __init__(self, places: Places, scratch: Path, *, refused: Collection[Path]) -> None:
        """`refused` has the folders on which the kernel is known to refuse an overlay."""
        self.layers: list[Layer] = []
        self.unprotected: list[Path] = []
        """The folders that the trial sees as they are, although the user can write there."""
        self.read_only: list[Path] = []
        """The files that the user can write, and the trial cannot."""
        self._places = places
        self._scratch = scratch
        self._refused = refused
        self._mounts: list[_Mount] = []
        self._disks = {Path(disk.mountpoint): disk for disk in psutil.disk_partitions(all=True)}
        self._above_disks = {parent for point in self._disks for parent in point.parents}
        self._sockets = _listening_sockets()
        self._above_sockets = {parent for socket in self._sockets for parent in socket.parents}
        usual = [folder.resolve() for folder in _USUAL_FOLDERS if os.path.isdir(folder)]
        self.wanted = [*places.folders, *(file.parent for file in places.files), host.home(), *usual]
        """The folders that are covered even inside one that is left as it is."""
        self._cover(ROOT)
        self._pass_sockets()

    def bind(self, source: Path, target: Path | None = None) -> None:
        """Lets the trial see and change the real thing."""
        self._mounts.append(_Mount(kind="bind", source=str(source), target=str(target or source)))

    def show_file(self, source: Path, target: Path) -> None:
        """Lets the trial read the source at the target."""
        self._mounts.append(_Mount(kind="read-only", source=str(source), target=str(target)))

    def overlay(self, target: Path, sources: Sequence[Path]) -> Path:
        """Shows the sources at the target, the first on top. Returns where the trial's writes land."""
        folder = self._new_folder()
        overlay = workspace.prepare_overlay(sources, folder)
        in_memory = ""
        holds_users_folder = any(place.is_relative_to(target) for place in self._places.folders)
        if target == SHARED_MEMORY_FOLDER and not holds_users_folder:
            in_memory = str(overlay.written.parent)
        mount = _Mount(
            kind="overlay", source=str(sources[0]), target=str(target), options=overlay.options, in_memory=in_memory
        )
        self._mounts.append(mount)
        self.layers.append(Layer(target, overlay.written, is_overlay=True))
        return overlay.written

    def empty_folder(self, target: Path) -> Path:
        """Shows a new folder of the trial's at the target, and returns it."""
        folder = self._new_folder()
        self.bind(folder, target)
        self.layers.append(Layer(target, folder, is_overlay=False))
        return folder

    def make_folder(self, folder: Path) -> Path | None:
        """Makes a real folder and those above it in their upper layer. Returns it there, unless it has no layer."""
        layer = self.layer_of(folder)
        if not layer:
            return None
        real = layer.target
        upper = layer.written
        for name in folder.relative_to(layer.target).parts:
            real = real / name
            upper = upper / name
            if not real.is_dir() or real.is_symlink():
                return None
            if not upper.exists():
                with workspace.opened_for_writing(upper.parent):
                    upper.mkdir()
                workspace.allow_as_much_as(real, upper)
        return upper

    def can_make(self, target: Path) -> bool:
        """Tells whether something can be mounted at this path without changing the machine."""
        existing = next(path for path in (target, *target.parents) if os.path.lexists(path))
        if not os.path.isdir(existing):
            return False
        return existing == target or (self.layer_of(target) is not None and os.access(existing, os.W_OK))

    def layer_of(self, path: Path) -> Layer | None:
        """Returns the layer in which a write to this path lands."""
        for mount in reversed(self._mounts):
            if path.is_relative_to(mount.target):
                layers = [layer for layer in self.layers if str(layer.target) == mount.target]
                return layers[-1] if layers else None
        return None

    def save(self) -> Path:
        """Writes the plan for the probe, and returns its file."""
        root = self._new_folder()
        self.empty_folder(self._scratch / "layers")  # A script that walks the home folder must not meet the layers.
        plan = self._scratch / "mounts.json"
        plan.write_text(json.dumps({"root": str(root), "mounts": [asdict(mount) for mount in self._mounts]}))
        return plan

    def _new_folder(self) -> Path:
        layers = self._scratch / "layers"
        layers.mkdir(exist_ok=True)
        folder = layers / str(len(os.listdir(layers)))
        folder.mkdir()
        return folder

    def _cover(self, folder: Path) -> None:
        has_disks_below = folder in self._above_disks
        if self._needs_no_cover(folder):
            self._leave(folder)
        elif folder not in self._refused and (host.is_root() or not has_disks_below):
            self.overlay(folder, [folder])
            self._cover_disks_below(folder)
        elif has_disks_below and (entries := self._entries_to_cover(folder)) is not None:
            self._stand_in_for(folder, entries)
        else:
            if os.access(folder, os.W_OK):
                self.unprotected.append(folder)
            self._leave(folder)

    def _needs_no_cover(self, folder: Path) -> bool:
        if folder in _LEFT_AS_THEY_ARE:
            return True
        disk = self._disks.get(folder)
        if disk and disk.fstype in _NOT_DISKS:
            return True
        if disk and "ro" in disk.opts.split(",") and folder not in self._above_disks:
            return True
        if not os.access(folder, os.X_OK):
            return True
        is_costly = folder in _INSTALLED_SOFTWARE and folder in self._above_disks
        return is_costly and not os.access(folder, os.W_OK)

    def _leave(self, folder: Path) -> None:
        self.bind(folder)
        for inner in outermost(wanted for wanted in self.wanted if folder in wanted.parents):
            if os.path.isdir(inner):
                self._cover(inner)

    def _cover_disks_below(self, folder: Path) -> None:
        points = [point for point in self._disks if folder in point.parents]
        left = [path for path in _LEFT_AS_THEY_ARE if folder in path.parents and path in self._above_disks]
        for point in outermost([*points, *left]):
            if os.path.isfile(point):
                self.show_file(point, point)
            elif os.path.isdir(point):
                self._cover(point)
            else:
                self.bind(point)

    def _entries_to_cover(self, folder: Path) -> list[Path] | None:
        """Returns None if the folder cannot be listed, or if a mount for each entry would cost too much."""
        try:
            entries = sorted(folder.iterdir())
        except OSError:
            return None
        is_wanted = folder == ROOT or is_within(folder, self.wanted)
        if len(entries) > _MOST_ENTRIES_OF_A_STAND_IN and not is_wanted:
            return None
        return entries

    def _stand_in_for(self, folder: Path, entries: Sequence[Path]) -> None:
        stand_in = self.empty_folder(folder)
        for path in entries:
            with suppress(OSError):  # It has just gone, or it is a disk that the user cannot look at.
                self._cover_entry(path, stand_in / path.name)
        workspace.allow_as_much_as(folder, stand_in)

    def _cover_entry(self, path: Path, copy: Path) -> None:
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            shutil.copy2(path, copy, follow_symlinks=False)
        elif self._is_worth_copying(path):
            workspace.copy_whole(path, copy)
        elif stat.S_ISDIR(mode):
            self._cover(path)
        elif stat.S_ISREG(mode) and os.access(path, os.W_OK):
            self.read_only.append(path)
            self.show_file(path, path)
        else:
            self.bind(path)

    def _is_worth_copying(self, path: Path) -> bool:
        """A copy can be renamed and deleted, which a mount cannot."""
        if not (path.is_file() or path.is_dir()) or not os.access(path, os.R_OK):
            return False
        if path in self._above_sockets:  # A copy would leave the socket out.
            return False
        if self._places.holds(path):
            holds_more = path in self._above_disks or self._scratch.is_relative_to(path)
            return not holds_more and (workspace.is_weights(path) or workspace.is_small(path))
        return path.is_file() and path.stat().st_size <= _SMALL_FILE_BYTES

    def _pass_sockets(self) -> None:
        """A service's socket, such as that of a database in /tmp, takes no connections through an overlay."""
        for socket in self._sockets:
            layer = self.layer_of(socket)
            if layer and layer.is_overlay:
                self.bind(socket)


def _listening_sockets() -> set[Path]:
    try:
        table = os.fsdecode(Path("/proc/net/unix").read_bytes())
    except OSError:
        return set()
    names = {line[line.index(" /") + 1 :] for line in table.splitlines() if " /" in line}
    found = set()
    for name in names:
        with suppress(OSError):
            if stat.S_ISSOCK(os.stat(name).st_mode):
                found.add(Path(name).resolve())
    return found

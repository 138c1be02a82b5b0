"""The planner: from what a run may see to a list of mounts.

It is pure: it reads files only through a Disk, and makes nothing. Each of the user's paths gets the best that the
runtime can do: an overlay, or else a private copy, or else a read-only mount. Only what `View.shared` names, and the
kernel's own folders, can be changed in place.

An overlay shows nothing of a disk that is mounted below its folder, and only root may make one there at all. Such a
folder, like one that is too big to copy, is *divided*: it becomes an empty folder with a mount for each entry.
"""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from builder.isolation.disk import Disk, FileType, is_weights
from builder.isolation.places import Places, is_within
from builder.project.run_folders import outermost

ROOT = Path("/")
KERNEL_FOLDERS = (Path("/dev"), Path("/proc"), Path("/sys"))
COPIED_BYTES = 50 * 2**20
COPIED_FILES = 2000
"""A file or a folder of the user's is copied if it is within this limit and COPIED_BYTES."""
MOST_ENTRIES = 2500
"""A folder with more entries than this is not divided, since each may take a mount."""

_ROOM_FOR_PLACES = 500 * 2**20
_ROOM_FOR_THE_REST = 50 * 2**20
_SMALL_FILE_BYTES = 2**20
_MOST_ENTRIES_OF_A_PRIVATE_FOLDER = 50_000
_NEVER_COPIED = {".envbuild", "__pycache__"}
_ENGINES = ("containerd", "containers", "docker", "kubelet", "lxcfs", "lxd", "snapd")
_SERVICE_FOLDERS = {
    *map(Path, ["/boot", "/run", "/snap", "/var/snap"]),
    *(Path("/var/lib", name) for name in _ENGINES),
}
"""The folders of system services. They hold many mounts, and no script has reason to write there."""
_INSTALLED_SOFTWARE = {Path("/etc"), Path("/usr"), Path("/var/lib")}


class MountKind(Enum):
    OVERLAY = auto()
    """The sources show through a private layer, the first on top."""
    COPY = auto()
    """A private copy of the source."""
    EMPTY = auto()
    """A private folder. With a source, it has that folder's permissions."""
    LINK = auto()
    """A symbolic link that leads to the source."""
    READ_ONLY = auto()
    """The source itself."""
    SHARED = auto()
    """The source itself, and writable."""


@dataclass(frozen=True)
class Mount:
    kind: MountKind
    target: Path
    sources: tuple[Path, ...] = ()

    @property
    def source(self) -> Path:
        return self.sources[0]

    def source_of(self, path: Path) -> Path:
        """Returns the machine's path for one at or below the target."""
        return self.source / path.relative_to(self.target)


@dataclass(frozen=True, kw_only=True)
class View:
    """What a run may see."""

    places: Places = field(default_factory=Places)
    whole_machine: bool = False
    """Whether the run sees the rest of this machine too, as a local trial does."""
    private: Sequence[Path] = ()
    """Folders in which the run may add files, such as the home. Without the whole machine, they start empty."""
    temporary: Path | None = None
    """A new folder, from which a file can be renamed into the project where that is possible."""
    merged: Mapping[Path, tuple[Path, ...]] = field(default_factory=dict)
    """Folders that each show the entries of several others, the first on top."""
    left_out: Collection[Path] = ()
    """Entries of the sources in `merged` that only an overlay is to show."""
    patched: Mapping[Path, Path] = field(default_factory=dict)
    """Files of the user's, each with the file that is seen in its place."""
    read_only: Mapping[Path, Path] = field(default_factory=dict)
    shared: Mapping[Path, Path] = field(default_factory=dict)
    """What the run changes in place. As in `read_only`, each source is listed by its target."""
    never_copied: Collection[Path] = ()
    """The paths that no copy may hold: the store, and the folder in which the copies are made."""
    copied: Collection[Path] = ()
    """The paths that are copied whatever their size."""
    divided: Collection[Path] = ()
    """The folders in which the run must be able to add and remove entries."""


@dataclass(frozen=True, kw_only=True)
class Abilities:
    """What a runtime can do."""

    overlays: bool
    overlays_above_disks: bool = False
    """Whether it can make an overlay on a folder below which another disk is mounted."""
    refused_overlays: frozenset[Path] = frozenset()
    """The folders on which the kernel has refused an overlay."""
    divides: bool = True
    """Whether it can show a folder's entries one by one. An engine on another machine cannot."""


def plan(view: View, abilities: Abilities, disk: Disk) -> list[Mount]:
    """Returns the mounts, each after those that it lies in."""
    mounts = _Planner(view, abilities, disk).mounts()
    return sorted(mounts, key=lambda mount: mount.target.parts)


def mount_at(path: Path, mounts: Mapping[Path, Mount]) -> Mount | None:
    """Returns the mount that decides what is seen at a path. `mounts` has each under its target."""
    return next((mounts[place] for place in (path, *path.parents) if place in mounts), None)


class _Planner:
    def __init__(self, view: View, abilities: Abilities, disk: Disk) -> None:
        self._view = view
        self._abilities = abilities
        self._disk = disk
        self._places = view.places
        self._mounts: dict[Path, Mount] = {}
        self._room = {True: _ROOM_FOR_PLACES, False: _ROOM_FOR_THE_REST}
        """The bytes that may still be copied, by whether they lie in the user's places."""
        self._sockets = disk.sockets if view.whole_machine else set()
        self._above_disks = _above(disk.mount_points)
        self._never_copied = {*view.never_copied, *_above([*view.never_copied, *disk.mount_points, *self._sockets])}
        files = view.places.files if view.whole_machine else ()
        self._opened = {*view.places.folders, *view.private, *view.divided, *(file.parent for file in files)}
        """The folders in which the run is expected to write."""
        self._opened.update(self._nearest_folder(target) for target in view.merged)
        self._opened.update(KERNEL_FOLDERS if view.whole_machine else ())
        # What is added to a merged folder is collected afterwards, so all of it has to land in one private folder.
        self._opened.update(folder for folder in _above(view.divided) if is_within(folder, view.merged))

    def mounts(self) -> Iterable[Mount]:
        view = self._view
        if view.whole_machine:
            self._protect_folder(ROOT, (ROOT,))
        else:
            self._add_places()
        for link in self._places.links:
            around = mount_at(link, self._mounts)
            if not around or around.kind in (MountKind.EMPTY, MountKind.READ_ONLY, MountKind.SHARED):
                self._add(MountKind.LINK, link, self._disk.real_path(link))
        for target, sources in view.merged.items():
            if not (view.temporary and target.is_relative_to(view.temporary)):
                self._add_merged(target, sources)
        for path in outermost(sorted(view.copied)):
            self._add_asked_copy(path)
        if view.temporary:
            self._add_temporary_folder(view.temporary)
        for socket in self._sockets:
            self._pass_socket(socket)
        for kind, sources_by_target in [
            (MountKind.COPY, view.patched),
            (MountKind.READ_ONLY, view.read_only),
            (MountKind.SHARED, view.shared),
        ]:
            for target, source in sources_by_target.items():
                self._add(kind, target, source)
        return self._mounts.values()

    def _add(self, kind: MountKind, target: Path, *sources: Path) -> None:
        self._mounts[target] = Mount(kind, target, sources)

    def _clear(self, folder: Path) -> None:
        parts = folder.parts
        self._mounts = {target: mount for target, mount in self._mounts.items() if target.parts[: len(parts)] != parts}

    def _add_places(self) -> None:
        for folder in self._view.private:
            if not self._places.holds(folder):
                self._add(MountKind.EMPTY, folder)
        for folder in self._places.folders:
            self._protect_folder(folder, (folder,))
        for file in self._places.files:
            self._protect_entry(file, (file,))

    def _protect_folder(self, target: Path, sources: tuple[Path, ...]) -> None:
        """Adds the best mounts that keep a folder unchanged: an overlay, or one for each entry, or a read-only one."""
        if target in KERNEL_FOLDERS:
            self._add(MountKind.SHARED, target, target)
        elif self._needs_no_writes(target):
            self._add(MountKind.READ_ONLY, target, sources[0])
        elif self._can_overlay(target):
            self._add(MountKind.OVERLAY, target, *sources)
            self._protect_disks_below(target)
            return
        elif (entries := self._entries_to_divide(target, sources)) is not None:
            self._add(MountKind.EMPTY, target, sources[0])
            for name, holders in entries.items():
                self._protect_entry(target / name, holders)
            return
        else:
            self._add(MountKind.READ_ONLY, target, sources[0])
            if not self._view.whole_machine:  # Docker before version 25 leaves the disks below such a mount writable.
                for point in (point for point in self._disk.mount_points if sources[0] in point.parents):
                    self._add(MountKind.READ_ONLY, target / point.relative_to(sources[0]), point)
        for inner in outermost(sorted(folder for folder in self._opened if target in folder.parents)):
            source = sources[0] / inner.relative_to(target)
            if self._abilities.divides and self._disk.type_of(source) is FileType.FOLDER:
                self._protect_folder(inner, (source,))

    def _protect_entry(self, target: Path, sources: tuple[Path, ...]) -> None:
        source = sources[0]
        file_type = self._disk.type_of(source)
        if file_type is None or (file_type is FileType.SPECIAL and not self._view.whole_machine):
            return
        if file_type is FileType.LINK or (len(sources) == 1 and self._take_room_for_copy(target, source, file_type)):
            self._add(MountKind.COPY, target, source)
        elif file_type is FileType.FOLDER:
            self._protect_folder(target, sources)
        else:
            self._add(MountKind.READ_ONLY, target, source)

    def _protect_disks_below(self, folder: Path) -> None:
        service_folders = [path for path in _SERVICE_FOLDERS if path in self._above_disks]
        points = [path for path in (*self._disk.mount_points, *service_folders) if folder in path.parents]
        for point in outermost(points):
            if self._disk.type_of(point) is FileType.FOLDER:
                self._protect_folder(point, (point,))
            else:
                self._add(MountKind.READ_ONLY, point, point)

    def _needs_no_writes(self, folder: Path) -> bool:
        """Tells whether a folder of the machine's is one in which the user cannot write, or no script would."""
        if not self._view.whole_machine or folder in self._view.merged or folder in self._view.divided:
            return False
        if folder in _SERVICE_FOLDERS or not self._disk.mount_points.get(folder, True):
            return True
        if self._disk.type_of(folder) and not self._disk.allows(folder, os.X_OK):
            return True
        return folder in _INSTALLED_SOFTWARE and folder in self._above_disks and not self._disk.allows(folder, os.W_OK)

    def _can_overlay(self, folder: Path) -> bool:
        abilities = self._abilities
        if not abilities.overlays or folder in abilities.refused_overlays:
            return False
        return abilities.overlays_above_disks or folder not in self._above_disks

    def _entries_to_divide(self, target: Path, sources: Sequence[Path]) -> dict[str, tuple[Path, ...]] | None:
        """Returns each entry's sources by its name, or None if dividing the folder would not pay."""
        if not (self._abilities.divides and self._is_worth_dividing(target, sources)):
            return None
        is_needed = target == ROOT or target in self._view.private or target in self._view.merged
        most = _MOST_ENTRIES_OF_A_PRIVATE_FOLDER if is_needed else MOST_ENTRIES
        entries: dict[str, tuple[Path, ...]] = {}
        for source in sources:
            names = self._disk.names_in(source, most=most)
            if names is None:
                return None
            for name in names:
                if self._is_left_out(target / name, source / name):
                    continue
                holders = (*entries.get(name, ()), source / name)
                if len(holders) == 1 or all(self._disk.type_of(holder) is FileType.FOLDER for holder in holders):
                    entries[name] = holders
        return entries

    def _is_worth_dividing(self, target: Path, sources: Sequence[Path]) -> bool:
        if target in self._opened or target in self._view.merged or len(sources) > 1:
            return True
        if self._abilities.overlays and target in self._above_disks:
            return True
        return self._places.holds(target) and self._disk.leads_to_weights(sources[0])

    def _is_left_out(self, target: Path, source: Path) -> bool:
        if source in self._view.left_out:
            return True
        return target.name in _NEVER_COPIED and self._places.holds(target) and target not in self._never_copied

    def _take_room_for_copy(self, target: Path, source: Path, file_type: FileType) -> bool:
        """Tells whether an entry is to be copied, and counts its size against the room for copies.

        A copy is preferred, since it can be renamed and deleted, which a mount cannot.
        """
        if file_type is FileType.SPECIAL or source in self._never_copied or not self._disk.allows(source, os.R_OK):
            return False
        is_in_places = self._places.holds(target)
        if is_in_places and file_type is FileType.FILE and (is_weights(source) or source.suffix == ".py"):
            return True  # A script is likely to overwrite its weights, so those are copied whatever their size.
        if not self._view.whole_machine and target.name.encode(errors="replace").decode() != target.name:
            return True  # An engine cannot be told to mount a name that is not Unicode.
        if (is_in_places and target.name != ".git") or is_within(target, self._view.merged):
            most_bytes = COPIED_BYTES
        elif file_type is FileType.FILE:
            most_bytes = _SMALL_FILE_BYTES
        else:
            return False
        size = self._disk.size_of(source, most_bytes=min(most_bytes, self._room[is_in_places]), most_files=COPIED_FILES)
        if size is None:
            return False
        self._room[is_in_places] -= size
        return True

    def _nearest_folder(self, path: Path) -> Path:
        return next((folder for folder in path.parents if self._disk.type_of(folder)), path)

    def _add_merged(self, target: Path, sources: tuple[Path, ...]) -> None:
        """Adds a merged folder, unless its mount point cannot be made or it would hide the user's places."""
        around = mount_at(target, self._mounts)
        if around and around.sources and self._disk.type_of(target) is not FileType.FOLDER:
            nearest = self._nearest_folder(target)
            can_be_made = self._disk.type_of(nearest) is FileType.FOLDER and self._disk.allows(nearest, os.W_OK)
            if self._disk.type_of(target) or not can_be_made or around.kind in (MountKind.READ_ONLY, MountKind.SHARED):
                return
        inside = [path for path in (*self._places.folders, *self._places.files) if path.is_relative_to(target)]
        if inside and target not in sources:
            return
        self._clear(target)
        if sources:
            self._protect_folder(target, sources)
        else:
            self._add(MountKind.EMPTY, target)

    def _add_asked_copy(self, path: Path) -> None:
        around = mount_at(path, self._mounts)
        if not around or len(around.sources) != 1 or around.kind in (MountKind.COPY, MountKind.LINK, MountKind.SHARED):
            return
        source = around.source_of(path)
        holds_merged = any(target.is_relative_to(path) for target in self._view.merged)
        if source not in self._never_copied and not holds_merged and self._disk.type_of(source):
            if self._disk.type_of(source) is FileType.FOLDER:
                self._clear(path)
            self._add(MountKind.COPY, path, source)

    def _add_temporary_folder(self, temporary: Path) -> None:
        """Adds the temporary folder, on the project's mount where it can, since no rename works between two mounts."""
        folder = temporary
        if self._places.folders and self._abilities.overlays:
            project = self._places.folders[0]
            around = mount_at(project, self._mounts)
            is_apart = around != mount_at(temporary, self._mounts)
            if around and around.kind is MountKind.OVERLAY and around.target != project and is_apart:
                folder = around.target / f".{temporary.name}"
                self._add(MountKind.LINK, temporary, folder)
        self._add(MountKind.EMPTY, folder)
        for target, sources in self._view.merged.items():
            if target.is_relative_to(temporary):
                self._add_merged(folder / target.relative_to(temporary), sources)

    def _pass_socket(self, socket: Path) -> None:
        """Mounts a service's socket, such as a database's in /tmp, since it takes no connections through an overlay."""
        around = mount_at(socket, self._mounts)
        if around and around.kind is MountKind.OVERLAY:
            self._add(MountKind.READ_ONLY, socket, socket)


def _above(paths: Iterable[Path]) -> set[Path]:
    """Returns every folder that holds one of these paths, at any depth."""
    return {parent for path in paths for parent in path.parents}

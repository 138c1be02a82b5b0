"""The mounts through which a trial in a container sees the user's files: overlays, or else copies."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from docker.types import DriverConfig, Mount

from builder.runtime import container_home, workspace
from builder.runtime.container_environment import bind
from builder.runtime.download_copies import fill_download_folder
from builder.runtime.downloads import DownloadFolder, Downloads
from builder.runtime.interface import Job
from builder.runtime.places import Places
from builder.runtime.workspace import CopyPlan
from builder.system import host

_DOWNLOAD_SOURCES = "/opt/envbuild-downloads"
"""Without overlays, the links in a download folder lead to read-only mounts below this one."""


class ContainerFolders:
    """The mounts of one trial."""

    def __init__(self, job: Job, places: Places, scratch: Path) -> None:
        self.links: dict[str, str] = {}
        """The links to make in the container's own file system, each with the path that it leads to."""
        self._job = job
        self._places = places
        self._scratch = scratch
        self._mounts: dict[str, Mount] = {}
        self._written: dict[Path, Path] = {}
        self._copied: set[Path] = set()
        self._started = 0.0

    def add_overlay(self, folder: Path) -> None:
        self._written[folder] = self._overlay(host.inside(folder), [folder])

    def add_copy(self, plan: CopyPlan) -> None:
        copy = self._new_folder() / "copy"
        plan.make_copy(copy)
        if plan.folder not in self._places.folders:
            for file in plan.copied:
                self._add(Mount(host.inside(file), str(copy / file.name), type="bind"))
        elif plan.shared != [plan.folder]:
            self._add(Mount(host.inside(plan.folder), str(copy), type="bind"))
            self._written[plan.folder] = copy
            self._copied.add(plan.folder)
        for path in plan.shared:
            self._add(bind(path, read_only=True))

    def add_downloads(self, downloads: Downloads, *, overlays: bool) -> None:
        home = container_home.home_folder(self._places)
        for folder in downloads.folders(self._job.variables, home=home, temporary=Path(container_home.TEMPORARY)):
            target = host.inside(folder.target) if folder.target.is_absolute() else folder.target.as_posix()
            if self._is_inside_a_mount(target) and not self._can_mount_at(folder.target):
                continue
            if overlays and folder.sources:
                downloads.watch(folder, self._overlay(target, folder.sources))
            else:
                downloads.watch(folder, self._download_copy(target, folder))

    def finish(self, other_mounts: Sequence[Mount]) -> list[Mount]:
        """Adds the home folder and the links, and returns all of the container's mounts."""
        for mount in other_mounts:
            self._add(mount)
        mounts = list(self._mounts.values())
        stand_ins = container_home.stand_ins(self._places, self._scratch, mounts)
        for link in self._places.links:
            self._add_link(link, stand_ins)
        self._started = workspace.file_clock()
        return mounts + stand_ins

    def keep_written(self) -> None:
        for folder, written in self._written.items():
            project = self._job.folders[0]
            if project.is_relative_to(folder):
                since = self._started if folder in self._copied else 0
                workspace.keep_written(written / project.relative_to(folder), self._job.keep_files_in, since=since)

    def _add(self, mount: Mount) -> None:
        self._mounts[mount["Target"]] = mount

    def _is_inside_a_mount(self, target: str) -> bool:
        return any(str(parent) in self._mounts for parent in PurePosixPath(target).parents)

    def _can_mount_at(self, path: Path) -> bool:
        """Inside another mount, the engine may make one missing folder. It would make those above it as root's."""
        if os.path.isdir(path):
            return not path.is_symlink()
        parents = {host.inside(parent) for parent in path.parents}
        is_read_only = any(mount["ReadOnly"] for target, mount in self._mounts.items() if target in parents)
        return os.path.isdir(path.parent) and not is_read_only

    def _new_folder(self) -> Path:
        folder = self._scratch / str(len(os.listdir(self._scratch)))
        folder.mkdir()
        return folder

    def _overlay(self, target: str, sources: Sequence[Path]) -> Path:
        """The engine mounts it, so the container needs no privileges. It is anonymous, and goes with the container."""
        overlay = workspace.prepare_overlay(sources, self._new_folder())
        options = {"type": "overlay", "device": "overlay", "o": f"{overlay.options},redirect_dir=on"}
        self._add(Mount(target, None, no_copy=True, driver_config=DriverConfig("local", options)))
        return overlay.written

    def _download_copy(self, target: str, folder: DownloadFolder) -> Path:
        copy = self._new_folder()
        seen_at = {}
        for number, source in enumerate(folder.sources):
            seen_at[source] = f"{_DOWNLOAD_SOURCES}/{folder.kind.name}/{number}"
            self._add(Mount(seen_at[source], str(source), type="bind", read_only=True))
        self._add(Mount(target, str(copy), type="bind"))
        for path, source in fill_download_folder(folder, copy, seen_at).items():
            self._add(Mount(f"{target}/{path.as_posix()}", str(source), type="bind", read_only=True))
        return copy

    def _add_link(self, link: Path, stand_ins: Sequence[Mount]) -> None:
        if str(link) in self._mounts or self._is_inside_a_mount(str(link)):
            return
        place = container_home.in_stand_in(str(link), stand_ins)
        if place is None:
            self.links[str(link)] = os.path.realpath(link)
        elif not os.path.lexists(place):
            place.parent.mkdir(parents=True, exist_ok=True)
            place.symlink_to(os.path.realpath(link))

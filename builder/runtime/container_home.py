"""A container's home folder. It is at the path of the user's, and holds only what is mounted into it."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from docker.types import Mount

from builder.project.run_folders import is_shared_parent, outermost
from builder.runtime.places import Places, belongs_to_system
from builder.system import host

TEMPORARY = "/tmp"


def home_folder(places: Places) -> Path:
    """A run with no folders of the user's has no use for the user's path."""
    home = host.home()
    if not places.folders or belongs_to_system(home):
        return Path(TEMPORARY)
    return home


def home_inside(places: Places) -> str:
    home = home_folder(places)
    return host.inside(home) if home == host.home() else TEMPORARY


def writable_folders(places: Places) -> list[Path]:
    """Returns the home folder and the folder above the project, as far as the container needs empty ones there."""
    if not places.folders:
        return []
    folders = [home_folder(places)]
    above_project = places.folders[0].parent
    if os.access(above_project, os.W_OK) and not is_shared_parent(above_project):
        folders.append(above_project)
    return [folder for folder in folders if not belongs_to_system(folder) and not places.holds(folder)]


def stand_ins(places: Places, scratch: Path, mounts: Sequence[Mount]) -> list[Mount]:
    """Returns empty folders of the user's for the home folder, and for the folder above the project.

    The engine would make both as root, and a script could write in neither. For the same reason, the way to each of
    `mounts` is made here.
    """
    folders = writable_folders(places)
    found = []
    for number, folder in enumerate(outermost(folders)):
        stand_in = scratch / f"stand-in-{number}"
        stand_in.mkdir()
        found.append(Mount(host.inside(folder), str(stand_in), type="bind"))
    inner_folders = [host.inside(folder) for folder in folders]
    parents = [str(PurePosixPath(mount["Target"]).parent) for mount in mounts]
    for path_inside in (*inner_folders, *parents):
        if path := in_stand_in(path_inside, found):
            path.mkdir(parents=True, exist_ok=True)
    return found


def in_stand_in(path_inside: str, stand_ins: Sequence[Mount]) -> Path | None:
    """Returns where a path of the container is on this machine, if it lies in one of the stand-ins."""
    path = PurePosixPath(path_inside)
    for stand_in in stand_ins:
        if path.is_relative_to(stand_in["Target"]):
            return Path(stand_in["Source"], path.relative_to(stand_in["Target"]))
    return None

"""How a trial gets the user's files on an engine that cannot mount them: they are copied into its container."""

import io
import os
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from docker.types import Mount

from builder.model.errors import InputError
from builder.model.progress import Progress
from builder.model.wording import human_size, some_of
from builder.runtime import workspace
from builder.runtime.container_environment import bind
from builder.runtime.container_home import writable_folders
from builder.runtime.interface import Job
from builder.runtime.places import Places, is_within
from builder.runtime.shipping import MOST_SHIPPED_BYTES, pack
from builder.system import host
from builder.system.engine import Engine

_MOST_SHIPPED_FILES = 100_000
_ANY_USER = "1000:1000"
"""Windows has no user ids, so there the files go to this one."""


@dataclass(frozen=True, kw_only=True)
class Shipment:
    user: str
    """The user and the group that own the copies. The trial runs as them."""
    sent: tuple[Path, ...]
    mounts: list[Mount]
    """Data that is too big to send is taken from the engine's own machine."""
    places: Places
    patched: Mapping[Path, Path]
    """The files that are sent in place of the user's, as in a Job."""

    def archives(self, links: Mapping[str, str]) -> Iterator[bytes]:
        """Yields what to unpack in the container. `links` are further links to make, each with where it leads."""
        user, group = self.user.split(":")
        owner = (int(user), int(group))
        yield _folder_archive(self._own_folders(links), owner)
        for path in self.sent:
            yield pack([path], owner=owner)
        if self.patched:
            yield _patched_archive(self.patched, owner)
        own_links = {str(link): os.path.realpath(link) for link in self.places.links}
        if own_links or links:
            yield link_archive({**own_links, **links})

    def _own_folders(self, links: Iterable[str]) -> list[str]:
        """Returns the folders that the script may write in, and those in them that the engine would give to root."""
        tops = writable_folders(self.places)
        folders = set(tops)
        contents = [*self.sent, *self.places.folders, *self.places.files, *self.places.links, *map(host.outside, links)]
        for path in contents:
            folders.update(parent for parent in path.parents if is_within(parent, tops))
        return sorted(host.inside(folder) for folder in folders if not self.places.holds(folder))


def plan_shipment(engine: Engine, job: Job, places: Places, progress: Progress) -> Shipment:
    """The project and envbuild's own files are always sent. Other folders and files are sent if they are small."""
    sent = [*places.folders[:1], *job.read_only]
    too_big = []
    for path in (*places.folders[1:], *places.files):
        if workspace.is_small(path, size=MOST_SHIPPED_BYTES, files=_MOST_SHIPPED_FILES):
            sent.append(path)
        elif engine.lacks(str(path)):
            raise InputError(
                f"This Docker engine cannot reach {path}, and that is too much to send with each trial: "
                f"over {human_size(MOST_SHIPPED_BYTES)} or {_MOST_SHIPPED_FILES:,} files.",
                "Put it at the same path on the engine's machine, or use a smaller sample, or use --runtime local.",
            )
        else:
            too_big.append(path)
    if places.folders:
        progress.note("This Docker engine cannot reach your folders, so each trial is sent a copy of the project.")
    if too_big:
        names = some_of([str(path) for path in too_big], most=5)
        progress.note(f"Too big to send, and so mounted read-only from the engine's own machine: {names}.")
    mounts = [bind(path, read_only=True) for path in too_big]
    return Shipment(user=engine.user or _ANY_USER, sent=tuple(sent), mounts=mounts, places=places, patched=job.patched)


def link_archive(links: Mapping[str, str]) -> bytes:
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for path, target in links.items():
            member = tarfile.TarInfo(path.lstrip("/"))
            member.type = tarfile.SYMTYPE
            member.linkname = target
            archive.addfile(member)
    return data.getvalue()


def _patched_archive(patched: Mapping[Path, Path], owner: tuple[int, int]) -> bytes:
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for file, source in patched.items():
            member = archive.gettarinfo(source, host.inside(file).lstrip("/"))
            member.uid, member.gid = owner
            archive.addfile(member, io.BytesIO(source.read_bytes()))
    return data.getvalue()


def _folder_archive(folders: Iterable[str], owner: tuple[int, int]) -> bytes:
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for folder in folders:
            member = tarfile.TarInfo(folder.lstrip("/"))
            member.type = tarfile.DIRTYPE
            member.mode = 0o755
            member.uid, member.gid = owner
            archive.addfile(member)
    return data.getvalue()

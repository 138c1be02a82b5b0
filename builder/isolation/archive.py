"""Carrying out a plan on a machine that cannot see the user's folders: its private files go there as an archive."""

import io
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from builder.isolation.plan import Mount, MountKind
from builder.model.errors import InputError
from builder.model.wording import human_size
from builder.system import host

MOST_SHIPPED_BYTES = 500 * 10**6
_NOT_SHIPPED = {".git", ".envbuild", ".venv", "__pycache__"}


def pack(mounts: Iterable[Mount], *, owner: tuple[int, int] = (0, 0)) -> bytes:
    """Returns a tar archive of the copies, links and empty folders, each under its absolute path.

    `owner` is the user and the group that own them, and the folders between an empty one and what lies in it.
    """

    def owned(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid, member.gid = owner
        return member

    data = io.BytesIO()
    folders: set[PurePosixPath] = set()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for mount in mounts:
            target = PurePosixPath(host.inside(mount.target))
            on_the_way = [parent for parent in reversed(target.parents) if not folders.isdisjoint(parent.parents)]
            for folder in [*on_the_way, target] if mount.kind is MountKind.EMPTY else on_the_way:
                if folder not in folders:
                    archive.addfile(owned(_member(folder, tarfile.DIRTYPE)))
                    folders.add(folder)
            if mount.kind is MountKind.LINK:
                archive.addfile(owned(_member(target, tarfile.SYMTYPE, host.inside(mount.source))))
            for path in _shipped_paths(mount.source) if mount.kind is MountKind.COPY else ():
                if data.tell() + path.lstat().st_size > MOST_SHIPPED_BYTES:
                    raise InputError(
                        f"The project is over {human_size(MOST_SHIPPED_BYTES)}, too much to send to another machine.",
                        "Keep the data outside it, at a path that the other machine has, and name that with --mount.",
                    )
                name = target.joinpath(*path.relative_to(mount.source).parts)
                archive.add(path, str(name).lstrip("/"), recursive=False, filter=owned)
    return data.getvalue()


def _member(path: PurePosixPath, kind: bytes, leads_to: str = "") -> tarfile.TarInfo:
    member = tarfile.TarInfo(str(path).lstrip("/"))
    member.type = kind
    member.mode = 0o755
    member.linkname = leads_to
    return member


def _shipped_paths(top: Path) -> Iterator[Path]:
    yield top
    if top.is_dir() and not top.is_symlink():
        for path in sorted(top.iterdir()):
            if path.name not in _NOT_SHIPPED:
                yield from _shipped_paths(path)

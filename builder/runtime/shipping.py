"""Packing the user's folders for a machine that cannot see them."""

import io
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from builder.model.errors import InputError
from builder.model.wording import human_size
from builder.system import host

MOST_SHIPPED_BYTES = 500 * 10**6
_NOT_SHIPPED = {".git", ".envbuild", ".venv", "__pycache__"}


def pack(paths: Sequence[Path], *, owner: tuple[int, int] | None = None) -> bytes:
    """Returns a tar archive that holds each folder or file under its whole path. `owner` is a user and a group."""

    def with_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
        if owner:
            member.uid, member.gid = owner
        return member

    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for top in paths:
            for path in _shipped_paths(top):
                if data.tell() + path.lstat().st_size > MOST_SHIPPED_BYTES:
                    raise InputError(
                        f"The project is over {human_size(MOST_SHIPPED_BYTES)}, too much to send to another machine.",
                        "Keep the data outside it, at a path that the other machine has, and name that with --mount.",
                    )
                archive.add(path, host.inside(path).lstrip("/"), recursive=False, filter=with_owner)
    return data.getvalue()


def _shipped_paths(top: Path) -> Iterator[Path]:
    yield top
    if not top.is_dir():
        return
    for path in sorted(top.iterdir()):
        if path.name in _NOT_SHIPPED:
            continue
        if path.is_symlink():
            yield path
        else:
            yield from _shipped_paths(path)

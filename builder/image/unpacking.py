"""Unpacking layers into a folder, as an engine does before it starts a container. It needs no privileges."""

import os
import posixpath
import shutil
import stat
import tarfile
from collections.abc import Iterable
from pathlib import Path

from builder.image.blobs import plain_tar_of, writing
from builder.image.tars import PIECE_BYTES, as_file
from builder.model.errors import InputError
from builder.registry.oci import TAR_LAYER_TYPE, Blob
from builder.system.files import remove_tree

WHITEOUT = ".wh."
"""The prefix of a member's name which says that a file of the lower layers is deleted."""
_OPAQUE = ".wh..wh..opq"
"""The name of the member which says that its folder hides all that the lower layers have there."""
_MOST_LINKS = 40
_UNPACKED_FACTOR = 2.5
"""The compressed layers of the framework and CUDA are about this many times larger once they are unpacked."""


def unpacked_size(layers: Iterable[Blob]) -> int:
    """Returns the bytes that the layers take once unpacked. For a compressed layer that is an estimate."""
    total = 0.0
    for layer in layers:
        total += layer.size if layer.media_type == TAR_LAYER_TYPE else layer.size * _UNPACKED_FACTOR
    return int(total)


def unpack(layers: Iterable[Blob], root: Path) -> None:
    """Unpacks the layers into `root`, one over the other. All files belong to the user, and devices are left out."""
    root.mkdir(exist_ok=True)
    for layer in layers:
        stream = as_file(plain_tar_of(layer))
        with writing("the image's files"), tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as archive:
            written: set[Path] = set()
            for member in archive:
                _apply(member, archive, root, written)
            stream.read()  # A layer's digest is checked at its very end.


def path_in(root: Path, name: str) -> Path:
    """Returns where a path of the image is. Links among its folders are followed, and none leads out of `root`."""
    folder, last = posixpath.split(posixpath.normpath(f"/{name}"))
    return Path(root, *_real_folders(str(root), folder), last)


def _real_folders(root: str, folder: str) -> list[str]:
    """Returns the parts of a folder's real path, with links followed as if `root` were the file system's root."""
    real: list[str] = []
    pending = folder.split("/")
    links_followed = 0
    while pending:
        part = pending.pop(0)
        path = os.path.join(root, *real, part)
        if part in ("", "."):
            continue
        if part == "..":
            real = real[:-1]
        elif os.path.islink(path):
            links_followed += 1
            if links_followed > _MOST_LINKS:
                raise InputError(f"The image has a loop of links at {folder}.", "Name another base image.")
            target = os.readlink(path)
            pending = [*target.split("/"), *pending]
            if target.startswith("/"):
                real = []
        else:
            real.append(part)
    return real


def _apply(member: tarfile.TarInfo, archive: tarfile.TarFile, root: Path, written: set[Path]) -> None:
    """Creates a member below `root`, or deletes what a whiteout names. `written` has this layer's paths so far."""
    path = path_in(root, member.name)
    if path == root:
        return
    if path.name == _OPAQUE:
        for lower in set(path.parent.glob("*")) - written:
            _remove(lower)
    elif path.name.startswith(WHITEOUT):
        deleted = path.name.removeprefix(WHITEOUT)
        if deleted not in ("", ".", ".."):
            _remove(path.parent / deleted)
    else:
        written.add(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        _create(member, archive, root, path)


def _create(member: tarfile.TarInfo, archive: tarfile.TarFile, root: Path, path: Path) -> None:
    if not (member.isdir() and _is_folder(path)):
        _remove(path)
    if member.isdir():
        path.mkdir(exist_ok=True)
        path.chmod(member.mode & 0o1777 | stat.S_IRWXU)
    elif member.issym():
        path.symlink_to(member.linkname)
    elif member.islnk():
        os.link(path_in(root, member.linkname), path, follow_symlinks=False)
    elif member.isfile() and (content := archive.extractfile(member)):
        with path.open("wb") as file:
            shutil.copyfileobj(content, file, PIECE_BYTES)
        path.chmod(member.mode & 0o777 | stat.S_IRUSR)
        os.utime(path, (member.mtime, member.mtime))


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _remove(path: Path) -> None:
    if _is_folder(path):
        remove_tree(path)
    else:
        path.unlink(missing_ok=True)

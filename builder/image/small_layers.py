"""The layers that need no install: the lock, the user, and the project's code."""

import hashlib
import os
import posixpath
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from builder.image import tars
from builder.image.blobs import StoredBlobs
from builder.image.code_files import CODE
from builder.image.plan import ACCOUNT_LINES, HOME_FOLDER, LOCK_PATH, USER_ID, WORK_FOLDER, ImagePlan
from builder.model.formats.lock import lock_text
from builder.model.lock import Lock
from builder.model.oci import TAR_LAYER_TYPE, Blob


def lock_layer(lock: Lock, plan: ImagePlan) -> Blob:
    """Returns the layer with the lock itself, and with the files that its switches need."""
    members = [tars.bytes_member(LOCK_PATH, lock_text(lock).encode())]
    for name, text in plan.start_up_files.items():
        members.append(tars.bytes_member(f"{plan.site_packages}/{name}", text.encode()))
    return Blob.of(b"".join(tars.tar_of(tars.with_their_folders(members))), TAR_LAYER_TYPE)


def user_layer(system_layers: Sequence[Blob], blobs: StoredBlobs) -> Blob:
    """Returns the layer that adds the user to the accounts of these layers, and gives the user two folders."""

    def make() -> Iterator[bytes]:
        accounts = _account_files(system_layers)
        members = []
        for path, line in ACCOUNT_LINES.items():
            members.append(tars.bytes_member(path, accounts.get(path, b"") + f"{line}\n".encode()))
        for folder in (HOME_FOLDER, WORK_FOLDER):
            members.append(tars.folder_member(folder, owner=USER_ID))
        return tars.tar_of(tars.with_their_folders(members))

    key = [ACCOUNT_LINES, [layer.digest for layer in system_layers]]
    return blobs.keep(key, make, TAR_LAYER_TYPE, label="layer: the user")


def code_layer(code: Mapping[str, Path], blobs: StoredBlobs) -> Blob:
    """Returns the layer with the project's files. It is a copy, so that a file may change while it is sent."""

    def make() -> Iterator[bytes]:
        members = []
        for name in sorted(code):
            path_inside = WORK_FOLDER + name.removeprefix(CODE)
            members.append(tars.path_member(path_inside, code[name].resolve(), owner=USER_ID))
        return tars.tar_of(tars.with_their_folders(members, owner=USER_ID))

    size = sum(path.stat().st_size for path in code.values())
    return blobs.keep(code_summary(code), make, TAR_LAYER_TYPE, label="layer: a project's code", expected_size=size)


def code_summary(code: Mapping[str, Path]) -> dict[str, list[object]]:
    """Returns all that the layer depends on: the hash of each file, and whether it may be run."""
    summary: dict[str, list[object]] = {}
    for name, path in code.items():
        checksum = hashlib.sha256()
        for piece in tars.pieces_of(path):
            checksum.update(piece)
        summary[name] = [checksum.hexdigest(), bool(os.stat(path).st_mode & 0o100)]
    return summary


def _account_files(layers: Sequence[Blob]) -> dict[str, bytes]:
    """Returns the content that each file has in the highest layer that holds it."""
    found = {}
    for layer in layers:
        with tarfile.open(fileobj=tars.as_file(layer.read()), mode="r|") as archive:
            for member in archive:
                path = posixpath.normpath(f"/{member.name.lstrip('/')}")
                if path in ACCOUNT_LINES and member.isfile() and (file := archive.extractfile(member)):
                    found[path] = file.read()
    return found

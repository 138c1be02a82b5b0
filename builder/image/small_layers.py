"""The layers that need no install: the lock, the user, and the project's code."""

import posixpath
import stat
import tarfile
from collections.abc import Container, Iterator, Mapping, Sequence

from builder.image import tars
from builder.image.blobs import StoredBlobs
from builder.image.plan import ACCOUNT_LINES, HOME_FOLDER, LOCK_PATH, USER_ID, WORK_FOLDER, ImagePlan
from builder.model.formats.lock import lock_text
from builder.model.lock import Lock
from builder.registry.oci import TAR_LAYER_TYPE, Blob
from builder.system.results_folder import CODE
from builder.system.snapshots import FileSnapshot, LinkSnapshot, Snapshot


def lock_layer(lock: Lock, plan: ImagePlan) -> Blob:
    """Returns the layer with the lock itself, and with the files that its switches need."""
    members = [tars.bytes_member(LOCK_PATH, lock_text(lock).encode())]
    for name, text in plan.start_up_files.items():
        members.append(tars.bytes_member(f"{plan.site_packages}/{name}", text.encode()))
    return Blob.of(b"".join(tars.tar_of(tars.with_their_folders(members))), TAR_LAYER_TYPE)


def user_layer(system_layers: Sequence[Blob], blobs: StoredBlobs) -> Blob:
    """Returns the layer that adds the user to the accounts of these layers, and gives the user two folders."""

    def make() -> Iterator[bytes]:
        accounts = system_files(system_layers, ACCOUNT_LINES)
        members = []
        for path, line in ACCOUNT_LINES.items():
            members.append(tars.bytes_member(path, accounts.get(path, b"") + f"{line}\n".encode()))
        for folder in (HOME_FOLDER, WORK_FOLDER):
            members.append(tars.folder_member(folder, owner=USER_ID))
        return tars.tar_of(tars.with_their_folders(members))

    key = [ACCOUNT_LINES, [layer.digest for layer in system_layers]]
    return blobs.keep(key, make, TAR_LAYER_TYPE, label="layer: the user")


def code_layer(code: Mapping[str, Snapshot], blobs: StoredBlobs) -> Blob:
    """Returns the layer with the project's files. It is a copy, so that a file may change while it is sent."""

    def make() -> Iterator[bytes]:
        members = (_code_member(WORK_FOLDER + name.removeprefix(CODE), code[name]) for name in sorted(code))
        return tars.tar_of(tars.with_their_folders(members, owner=USER_ID))

    size = sum(file.size for file in code.values() if isinstance(file, FileSnapshot))
    # The first part keeps the key from matching layers that older envbuilds stored without checking their hashes.
    key = ["checked code", code_summary(code)]
    return blobs.keep(key, make, TAR_LAYER_TYPE, label="layer: a project's code", expected_size=size)


def code_summary(code: Mapping[str, Snapshot]) -> dict[str, object]:
    """Returns all that the layer depends on: each link's target, and each file's hash and whether it may be run."""
    summary: dict[str, object] = {}
    for name, each in code.items():
        summary[name] = each.target if isinstance(each, LinkSnapshot) else [each.sha256, _is_program(each)]
    return summary


def system_files(layers: Sequence[Blob], paths: Container[str]) -> dict[str, bytes]:
    """Returns the content that each of these small files has in the highest layer that holds it."""
    found = {}
    for layer in layers:
        with tarfile.open(fileobj=tars.as_file(layer.read()), mode="r|") as archive:
            for member in archive:
                path = posixpath.normpath(f"/{member.name.lstrip('/')}")
                if path in paths and member.isfile() and (file := archive.extractfile(member)):
                    found[path] = file.read()
    return found


def _code_member(name: str, snapshot: Snapshot) -> tars.Member:
    if isinstance(snapshot, LinkSnapshot):
        return tars.link_member(name, snapshot.target, owner=USER_ID)
    return tars.streamed_member(name, snapshot.size, snapshot.read(), is_program=_is_program(snapshot), owner=USER_ID)


def _is_program(file: FileSnapshot) -> bool:
    return bool(file.mode & stat.S_IXUSR)

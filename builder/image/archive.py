"""An image as one tar archive: an OCI layout, with the manifest.json that an older `docker load` reads."""

import json
from collections.abc import Iterator
from pathlib import Path

import docker.auth
import docker.utils

from builder.image import tars
from builder.image.blobs import writing
from builder.registry.oci import INDEX_TYPE, Blob, Image
from builder.system.files import remove_abandoned_drafts, replacing


def archive_of(image: Image, name: str, *, layers_left_out: int = 0) -> Iterator[bytes]:
    """Returns the image's archive in pieces. The lowest layers may be left out for an engine that has them already."""
    repository, tag = docker.utils.parse_repository_tag(name)
    tag = tag or "latest"
    names = {
        "io.containerd.image.name": f"{_fully_qualified(repository)}:{tag}",
        "org.opencontainers.image.ref.name": tag,
    }
    docker_manifest = {
        "Config": _path_of(image.config),
        "RepoTags": [f"{repository}:{tag}"],
        "Layers": [_path_of(layer) for layer in image.layers],
    }
    documents = {
        "oci-layout": {"imageLayoutVersion": "1.0.0"},
        "index.json": {
            "schemaVersion": 2,
            "mediaType": INDEX_TYPE,
            "manifests": [{**image.manifest.descriptor, "annotations": names}],
        },
        "manifest.json": [docker_manifest],
    }
    members = [tars.bytes_member(path, json.dumps(document).encode()) for path, document in documents.items()]
    blobs = {blob.digest: blob for blob in (image.manifest, image.config, *image.layers[layers_left_out:])}
    for blob in blobs.values():
        members.append(tars.streamed_member(_path_of(blob), blob.size, _read_lazily(blob)))
    return tars.tar_of(tars.with_their_folders(members))


def write_archive(image: Image, name: str, path: Path) -> None:
    """Writes the image's archive to a file, which appears whole or not at all."""
    remove_abandoned_drafts(path.parent)
    with writing(str(path)), replacing(path, durable=False) as file:
        file.writelines(archive_of(image, name))


def _read_lazily(blob: Blob) -> Iterator[bytes]:
    """Yields the blob's pieces, and opens it only once the archive has come to it."""
    yield from blob.read()


def _path_of(blob: Blob) -> str:
    return "blobs/" + blob.digest.replace(":", "/")


def _fully_qualified(repository: str) -> str:
    """Returns the repository with its registry. containerd stores a name as given, and Docker looks up the full one."""
    registry, path = docker.auth.resolve_repository_name(repository)
    if registry == docker.auth.INDEX_NAME and "/" not in path:
        path = f"library/{path}"
    return f"{registry}/{path}"

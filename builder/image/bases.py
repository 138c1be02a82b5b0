"""The base image. It comes from the Docker engine if one answers, and else from its registry."""

import gzip
import json
import re
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol

from builder.image import tars
from builder.image.blobs import StoredBlobs, plain_tar_of, verified, writing
from builder.image.debian import base_with_packages, installed_without_an_engine
from builder.image.plan import DEFAULT_BASE, base_reference
from builder.model.errors import InputError
from builder.model.lock import Lock
from builder.registry.oci import CONFIG_TYPE, TAR_LAYER_TYPE, Blob
from builder.registry.references import parse_reference
from builder.registry.repository import Repository
from builder.store.store import Store
from builder.system import progress
from builder.system.engine import Engine, engine_errors

_GZIP_START = b"\x1f\x8b"


@dataclass(frozen=True)
class Base:
    config: dict[str, Any]
    layers: list[Blob]
    """The layers as plain tar archives, the form in which those of an engine and of a registry are the same."""


class ImageContent(Protocol):
    def config(self) -> bytes: ...

    def layer(self, number: int) -> Iterator[bytes]:
        """Yields a layer as a plain tar archive."""


class BaseSource(Protocol):
    def pinned(self, lock: Lock) -> Lock:
        """Returns the lock with its base's digest. An image that was imported into an engine has none."""

    def identity(self, lock: Lock) -> str:
        """Returns a name that changes whenever the base does."""

    def content(self, lock: Lock, scratch: Path) -> ImageContent: ...

    def debian_layer(self, lock: Lock, base: Base, scratch: Path) -> Iterator[bytes]:
        """Installs the lock's Debian packages on the base, and yields what changed as a layer."""


def stored_base(lock: Lock, source: BaseSource, blobs: StoredBlobs) -> Base:
    """Returns the lock's base from the store. The source is read only for what is missing there."""
    name = lock.base_image or DEFAULT_BASE
    with blobs.store.scratch() as scratch:
        content = cache(partial(source.content, lock, scratch))

        def read_layer(number: int, digest: str) -> Iterator[bytes]:
            return verified(content().layer(number), digest)

        label = f"settings of {name}"
        stored_config = blobs.keep(source.identity(lock), lambda: [content().config()], CONFIG_TYPE, label=label)
        config = json.loads(stored_config.content())
        if (config.get("os"), config.get("architecture")) != ("linux", "amd64"):
            raise InputError(f"{name} is not an image for Linux on x86-64.", "Pull it with --platform linux/amd64.")
        layers = []
        for number, digest in enumerate(config["rootfs"]["diff_ids"]):
            read = partial(read_layer, number, digest)
            layers.append(blobs.keep(digest, read, TAR_LAYER_TYPE, label=f"layer: {name}"))
    return Base(config, layers)


class BaseInEngine:
    def __init__(self, engine: Engine, store: Store) -> None:
        self._engine = engine
        self._store = store
        self._found: dict[str, dict[str, Any]] = {}

    def pinned(self, lock: Lock) -> Lock:
        base = self._described(lock)
        if lock.base_digest:
            return lock
        repository = re.sub(r"(:[\w.-]+)?(@.*)?$", "", lock.base_image or DEFAULT_BASE)
        for known_as in base.get("RepoDigests") or ():
            name, _, digest = known_as.partition("@")
            if repository == name or repository.endswith(f"/{name}"):
                return replace(lock, base_digest=digest)
        return lock

    def identity(self, lock: Lock) -> str:
        return base_reference(lock).partition("@")[2] or str(self._described(lock)["Id"])

    def content(self, lock: Lock, scratch: Path) -> "_SavedImage":
        return self._saved(self._described(lock)["Id"], scratch)

    def debian_layer(self, lock: Lock, base: Base, scratch: Path) -> Iterator[bytes]:
        on_this_base = replace(lock, base_image=self._described(lock)["Id"], base_digest=None)
        image = base_with_packages(self._engine, self._store, on_this_base)
        return self._saved(image, scratch).layer(len(base.layers))

    def _described(self, lock: Lock) -> dict[str, Any]:
        """Returns the engine's description of the base.

        Each is looked up once, so that a tag that moves meanwhile cannot put another base under its identity.
        """
        reference = base_reference(lock)
        if reference not in self._found:
            self._found[reference] = self._engine.fetch(reference)
        return self._found[reference]

    def _saved(self, image: str, scratch: Path) -> "_SavedImage":
        image_id = self._engine.fetch(image)["Id"]
        path = scratch / "saved.tar"
        with writing(f"a copy of {image}"), engine_errors(f"save {image}"), path.open("wb") as file:
            file.writelines(self._engine.api.get_image(image_id))
        return _SavedImage(path)


class BaseInRegistry:
    def pinned(self, lock: Lock) -> Lock:
        return replace(lock, base_digest=self.identity(lock))

    def identity(self, lock: Lock) -> str:
        name = base_reference(lock)
        reference = parse_reference(name)
        digest = reference.digest or Repository(reference.repository).digest(reference.tag or "latest")
        if not digest:
            raise InputError(
                f"No Docker engine answers, and the registry of {name} does not show that image.",
                "Check the name and `docker login`, or start Docker if the image is there alone.",
            )
        return digest

    def content(self, lock: Lock, scratch: Path) -> "_PulledImage":
        repository = Repository(parse_reference(base_reference(lock)).repository)
        image = repository.pull(self.identity(lock))
        progress.download(base_reference(lock), sum(layer.size for layer in image.layers))
        return _PulledImage(image.config, image.layers)

    def debian_layer(self, lock: Lock, base: Base, scratch: Path) -> Iterator[bytes]:
        return installed_without_an_engine(lock.system, base.layers, scratch)


class _SavedImage:
    """What `docker save` wrote."""

    def __init__(self, path: Path) -> None:
        self._path = path
        (self._manifest, *_) = json.loads(b"".join(self._read("manifest.json")))

    def config(self) -> bytes:
        return b"".join(self._read(self._manifest["Config"]))

    def layer(self, number: int) -> Iterator[bytes]:
        return self._read(self._manifest["Layers"][number])

    def _read(self, name: str) -> Iterator[bytes]:
        """Yields a file of the archive, decompressed. With containerd, layers are saved as they came, often gzipped."""
        with tarfile.open(self._path) as archive:
            file = archive.extractfile(name)
            assert file
            is_compressed = file.read(len(_GZIP_START)) == _GZIP_START
            file.seek(0)
            yield from tars.pieces_in(gzip.GzipFile(fileobj=file) if is_compressed else file)


@dataclass(frozen=True)
class _PulledImage:
    config_blob: Blob
    layers: tuple[Blob, ...]

    def config(self) -> bytes:
        return self.config_blob.content()

    def layer(self, number: int) -> Iterator[bytes]:
        return plain_tar_of(self.layers[number])

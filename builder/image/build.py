"""Putting a lock's image into the Docker engine, and keeping envbuild's images within the store's budget."""

import json
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import docker.errors
import docker.utils

from builder.image.archive import archive_of
from builder.image.assembly import NO_CODE, AssembledImage, Assembler, Code
from builder.image.unpacking import unpacked_size
from builder.model.errors import EngineFault, Fault
from builder.model.lock import Lock
from builder.registry.oci import Blob, Image
from builder.store.derived_image import REPOSITORY, entry_of
from builder.system import progress
from builder.system.engine import Engine, checked, engine_errors
from builder.system.files import write_atomically


class Images:
    """envbuild's images in one Docker engine."""

    def __init__(self, engine: Engine, assembler: Assembler) -> None:
        self.engine = engine
        self._assembler = assembler
        self._store = assembler.store

    def with_base_digest(self, lock: Lock) -> Lock:
        return self._assembler.bases.pinned(lock)

    def build(self, lock: Lock, code: Code = NO_CODE, *, ready: AssembledImage | None = None) -> str:
        """Puts the lock's image into the engine, and returns its name.

        It is assembled only if the engine does not have it and none is `ready`.
        """
        inputs = self._assembler.name_of_inputs(lock, code)
        with self._store.mutex(f"build-{inputs}"):
            identity = self._last_identity(inputs)
            if not ready and self._provide(identity, None, lock):
                return image_name(identity)
            with nullcontext(ready) if ready else self._assembler.assembled(lock, code) as image:
                if ready or not self._provide(image.identity, None, lock):
                    self._provide(image.identity, image, lock)
            if image.identity != identity:
                write_atomically(self._identity_file(inputs), image.identity)
        return image_name(image.identity)

    def store_entry(self, lock: Lock) -> str:
        """Returns the name under which the store counts this lock's image toward its budget."""
        return entry_of(self._last_identity(self._assembler.name_of_inputs(lock, NO_CODE)))

    def tag(self, image: str, name: str) -> str:
        with engine_errors(f"tag {name}"):
            self.engine.api.tag(image, *docker.utils.parse_repository_tag(name))
        return name

    def _last_identity(self, inputs: str) -> str:
        """Returns the identity of the image that was last built of these inputs.

        It is kept in a file, since with a layer that cannot be reproduced it could otherwise be found only by building.
        """
        with suppress(OSError, ValueError):
            if (identity := self._identity_file(inputs).read_text(encoding="ascii")).isalnum():
                return identity
        return inputs

    def _identity_file(self, inputs: str) -> Path:
        return self._store.metadata / "images" / inputs

    def _provide(self, identity: str, image: Image | None, lock: Lock) -> bool:
        """Loads `image`, if one is given and the engine lacks it, and tells whether the engine has this identity."""
        name = image_name(identity)
        entry = entry_of(identity)
        label = f"image: {lock.environment}"
        with self._store.holding([entry]), self._store.mutex(entry):
            found = self.engine.inspect(name)
            # Two installs of the same Debian packages differ in their logs, and the caller is to get these very layers.
            if image and not (found and found["Id"] in (image.config.digest, image.digest)):
                self._load(image, name)
                self._store.record(entry, label=label, size=self._size_in_engine(image.layers), image=name)
            elif not found:
                return False
            elif not self._store.has(entry):
                self._store.record(entry, label=label, size=self._size_of_loaded(found), image=name)
            self._store.mark_used(entry)
        return True

    def _load(self, image: Image, name: str) -> None:
        """Loads the image into the engine, sending only the layers that it lacks."""
        present = self._layers_present(image)
        lacking = image.layers[present:]
        # Any engine keeps a copy of all that it is sent, at least until it has unpacked the last layer.
        temporary = 0 if self.engine.uses_containerd_store else _size_as_sent(lacking)
        self._store.make_room(self._size_in_engine(lacking), temporary=temporary)
        with progress.working(f"Loading {name} into Docker", slow=True):
            try:
                self._send(image, name, layers_left_out=present)
            except EngineFault:
                if not present:
                    raise
                # The image that had those layers has gone since, or this engine wants them all.
                self._send(image, name, layers_left_out=0)

    def _size_in_engine(self, layers: Sequence[Blob]) -> int:
        size = unpacked_size(layers)
        if self.engine.uses_containerd_store:
            size += _size_as_sent(layers)
        return size

    def _size_of_loaded(self, described: Mapping[str, Any]) -> int:
        """Returns the bytes that an image takes in the engine."""
        size = int(described["Size"])
        if self.engine.uses_containerd_store:  # Its size leaves out the unpacked layers. The history has those.
            with engine_errors("look up the image"):
                size += sum(step["Size"] for step in self.engine.api.history(described["Id"]))
        return size

    def _layers_present(self, image: Image) -> int:
        """Returns how many of the lowest layers the engine has. It shares a layer only above the same lower ones."""
        with engine_errors("list its images"):
            others = self.engine.api.images(name=REPOSITORY, quiet=True)
        ours = json.loads(image.config.content())["rootfs"]["diff_ids"]
        most = 0
        for other in others:
            described = self.engine.inspect(other)
            theirs = described["RootFS"]["Layers"] if described else []
            count = 0
            for our_digest, their_digest in zip(ours, theirs, strict=False):
                if our_digest != their_digest:
                    break
                count += 1
            most = max(most, count)
        return most

    def _send(self, image: Image, name: str, *, layers_left_out: int) -> None:
        archive = archive_of(image, name, layers_left_out=layers_left_out)
        with engine_errors("load the image"):
            for message in checked(self.engine.api.load_image(archive)):
                # With containerd, the engine reports this failure as plain output, and keeps the name.
                if message.get("stream", "").startswith("Error unpacking"):
                    self.engine.api.remove_image(name)
                    raise docker.errors.APIError("stream", explanation=message["stream"])


def remove_image(tag: str) -> bool:
    """Removes one of envbuild's own tags from the engine, and tells whether it is gone.

    An image that a container uses stays, and so does one that the user has tagged too.
    """
    try:
        engine = Engine()
        with engine_errors(f"remove {tag}"), suppress(docker.errors.NotFound):
            engine.api.remove_image(tag)
    except Fault:
        return False
    return True


def image_name(identity: str) -> str:
    return f"{REPOSITORY}:{identity}"


def _size_as_sent(layers: Sequence[Blob]) -> int:
    return sum(layer.size for layer in layers)

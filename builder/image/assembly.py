"""Assembling a lock's image from layers that envbuild makes itself. The same inputs give the same bytes."""

import datetime
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from builder.image import small_layers
from builder.image.bases import Base, BaseSource, stored_base
from builder.image.blobs import StoredBlobs, compressed
from builder.image.installed_layers import RECIPE, InstalledLayer, installed_layers, layer_content
from builder.image.plan import COMMAND, EPOCH, USER, WORK_FOLDER, ImagePlan, plan_image
from builder.image.render import render
from builder.model.fingerprint import fingerprint
from builder.model.lock import Lock
from builder.registry.oci import CONFIG_TYPE, MANIFEST_TYPE, TAR_LAYER_TYPE, Blob, Image
from builder.store.node import Node
from builder.store.store import Store
from builder.system import progress
from builder.system.snapshots import Snapshot

Code = Mapping[str, Snapshot]
"""The project's files, by their names in a build context."""
NO_CODE: Code = {}
_NAMING = 2
"""The version of image names. Raise it when a name comes to cover more inputs, so that no older name matches."""
_DPKG_STATUS = "/var/lib/dpkg/status"
_DPKG_FIELDS = (b"Package:", b"Architecture:", b"Version:", b"Status:")
_CREATED = datetime.datetime.fromtimestamp(EPOCH, datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
_DEFAULT_SEARCH_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
"""The PATH that Docker gives to an image that sets none."""
_INHERITED_SETTINGS = ("Entrypoint", "ExposedPorts", "Healthcheck", "Shell", "StopSignal", "Volumes")


@dataclass(frozen=True, kw_only=True)
class AssembledImage(Image):
    identity: str
    """A name that no image with other content has. It is the name of the inputs if all layers can be reproduced."""


class Assembler:
    def __init__(self, store: Store, node: Node, bases: BaseSource) -> None:
        """Takes this machine's store, and the node whose store has the downloads. The two stores may be the same."""
        self.store = store
        self.bases = bases
        self._node = node

    def name_of_inputs(self, lock: Lock, code: Code) -> str:
        """Returns a name that changes whenever the lock, the base or the code does. Nothing is built to find it."""
        files = render(lock, with_code=bool(code))
        return fingerprint([_NAMING, RECIPE, files, self.bases.identity(lock), small_layers.code_summary(code)])

    @contextmanager
    def assembled(self, lock: Lock, code: Code) -> Iterator[AssembledImage]:
        """Yields the image with its layers as plain tar archives, which an engine takes fastest."""
        plan = plan_image(lock)
        with ExitStack() as leases:
            with progress.working(f"Making the layers of {lock.environment}", slow=True):
                blobs = StoredBlobs(self.store, leases)
                base = stored_base(lock, self.bases, blobs)
                added = {}
                unpinned: dict[str, object] = {}
                for layer in leases.enter_context(self._node.hold(installed_layers, lock)):
                    added[layer.name] = self._blob_of(layer)
                    if layer.unrepeatable:
                        unpinned[layer.name] = layer.digest
                system_layers = list(base.layers)
                if plan.debian_packages:
                    added["debian"] = self._debian_layer(lock, base, blobs)
                    system_layers.append(added["debian"])
                    unpinned["debian"] = _debian_versions(added["debian"])
                added["lock"] = small_layers.lock_layer(lock, plan)
                added["user"] = small_layers.user_layer(system_layers, blobs)
                if code:
                    added["code"] = small_layers.code_layer(code, blobs)
            config = configuration(plan, base.config, added)
            inputs = self.name_of_inputs(lock, code)
            identity = fingerprint([inputs, unpinned]) if unpinned else inputs
            yield _assembled_image(config, [*base.layers, *added.values()], identity)

    @contextmanager
    def packed(self, lock: Lock, code: Code) -> Iterator[AssembledImage]:
        """Yields the image with compressed layers, for a registry or a file.

        Only those are held meanwhile, so on a small disk the store can drop what they were made from.
        """
        with ExitStack() as leases:
            blobs = StoredBlobs(self.store, leases)
            with self.assembled(lock, code) as image, progress.working("Compressing the layers", slow=True):
                layers = [compressed(layer, blobs) for layer in image.layers]
            yield _assembled_image(image.config, layers, image.identity)

    def _blob_of(self, layer: InstalledLayer) -> Blob:
        if layer.unrepeatable:
            progress.note(
                f"The layer with {', '.join(layer.unrepeatable)} cannot be reproduced: "
                "it is built from source, with tools that the lock does not pin."
            )
        read = partial(self._node.read, layer_content, layer.entry)
        return Blob(media_type=TAR_LAYER_TYPE, digest=layer.digest, size=layer.size, read=read)

    def _debian_layer(self, lock: Lock, base: Base, blobs: StoredBlobs) -> Blob:
        names = ", ".join(lock.system)
        progress.note(
            f"The layer with Debian's {names} cannot be reproduced: Debian's archive keeps only its newest versions."
        )

        def install() -> Iterator[bytes]:
            with self.store.scratch() as scratch:
                yield from self.bases.debian_layer(lock, base, scratch)

        key = [self.bases.identity(lock), lock.system]
        return blobs.keep(key, install, TAR_LAYER_TYPE, label=f"layer: Debian's {names}")


def configuration(plan: ImagePlan, base_config: Mapping[str, Any], added_layers: Mapping[str, Blob]) -> Blob:
    """Returns the image's OCI configuration. `added_layers` are the plain tar archives on the base, by their names."""
    base_digests = base_config["rootfs"]["diff_ids"]
    history = list(base_config.get("history") or [{"created": _CREATED} for _ in base_digests])
    for name in added_layers:
        history.append({"created": _CREATED, "created_by": f"envbuild: {name}"})
    document = {
        "architecture": "amd64",
        "os": "linux",
        "created": _CREATED,
        "config": _settings(plan, base_config.get("config") or {}),
        "rootfs": {"type": "layers", "diff_ids": [*base_digests, *(layer.digest for layer in added_layers.values())]},
        "history": history,
    }
    return _as_blob(document, CONFIG_TYPE)


def image_of(config: Blob, layers: Sequence[Blob]) -> Image:
    """Returns the image of this configuration and these layers, with a manifest for them."""
    manifest = {
        "schemaVersion": 2,
        "mediaType": MANIFEST_TYPE,
        "config": config.descriptor,
        "layers": [layer.descriptor for layer in layers],
    }
    return Image(manifest=_as_blob(manifest, MANIFEST_TYPE), config=config, layers=tuple(layers))


def variables_of(settings: Mapping[str, Any]) -> dict[str, str]:
    """Returns the variables in the `config` part of a configuration."""
    variables = {}
    for assignment in settings.get("Env") or ():
        name, _, value = assignment.partition("=")
        variables[name] = value
    return variables


def _assembled_image(config: Blob, layers: list[Blob], identity: str) -> AssembledImage:
    image = image_of(config, layers)
    return AssembledImage(manifest=image.manifest, config=config, layers=image.layers, identity=identity)


def _debian_versions(layer: Blob) -> list[str]:
    """Returns what dpkg says is installed. The layer's digest would not do: its logs differ after every install."""
    status = small_layers.system_files([layer], [_DPKG_STATUS]).get(_DPKG_STATUS)
    if not status:
        return [layer.digest]
    return [line.decode(errors="replace") for line in status.splitlines() if line.startswith(_DPKG_FIELDS)]


def _settings(plan: ImagePlan, of_base: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the `config` part of a configuration: the plan's settings over those of the base."""
    variables = variables_of(of_base)
    variables["PATH"] = f"{plan.search_path}:{variables.get('PATH', _DEFAULT_SEARCH_PATH)}"
    variables |= plan.stack_variables
    variables |= plan.lock_variables
    inherited = {name: of_base[name] for name in _INHERITED_SETTINGS if of_base.get(name)}
    return {
        **inherited,
        "User": USER,
        "WorkingDir": WORK_FOLDER,
        "Cmd": COMMAND,
        "Env": [f"{name}={value}" for name, value in sorted(variables.items())],
        "Labels": {**(of_base.get("Labels") or {}), **plan.labels},
    }


def _as_blob(document: Mapping[str, Any], media_type: str) -> Blob:
    return Blob.of(json.dumps(document, sort_keys=True, separators=(",", ":")).encode(), media_type)

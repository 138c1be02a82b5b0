"""Reading manifests, in Docker's formats and in those of the OCI."""

from typing import Annotated, TypeVar

import msgspec

from builder.model.errors import InputError
from builder.registry.oci import INDEX_TYPE, MANIFEST_TYPE, Blob

T = TypeVar("T")

INDEX_TYPES = (INDEX_TYPE, "application/vnd.docker.distribution.manifest.list.v2+json")
IMAGE_TYPES = (MANIFEST_TYPE, "application/vnd.docker.distribution.manifest.v2+json")
_PLATFORM = "linux/amd64"
_PLATFORM_HINT = f"Name an image that is built for {_PLATFORM}."


class Platform(msgspec.Struct):
    os: str = "unknown"
    architecture: str = "unknown"
    variant: str | None = None

    @property
    def name(self) -> str:
        """The platform as Docker writes it, without the variant v1, which every processor has."""
        if self.variant and self.variant != "v1":
            return f"{self.os}/{self.architecture}/{self.variant}"
        return f"{self.os}/{self.architecture}"


class Descriptor(msgspec.Struct, rename="camel"):
    media_type: str
    digest: Annotated[str, msgspec.Meta(pattern=r"^sha256:[0-9a-f]{64}\Z")]
    size: Annotated[int, msgspec.Meta(ge=0)]
    platform: Platform | None = None
    annotations: dict[str, str] | None = None

    @property
    def is_attestation(self) -> bool:
        annotations = self.annotations or {}
        return annotations.get("vnd.docker.reference.type") == "attestation-manifest"


class Manifest(msgspec.Struct):
    config: Descriptor
    layers: list[Descriptor]


class _Index(msgspec.Struct):
    manifests: list[Descriptor]


def choose_platform(index: Blob, name: str) -> str:
    """Returns the digest of the index's entry for linux/amd64."""
    others = []
    without_platform = []
    for entry in _decode(index, _Index, name).manifests:
        if entry.is_attestation:
            continue
        if entry.platform is None:
            without_platform.append(entry)
        elif entry.platform.name == _PLATFORM:
            return entry.digest
        else:
            others.append(entry.platform.name)
    if without_platform:
        # An index need not name platforms. The image's own configuration then tells.
        return without_platform[0].digest
    offered = ", ".join(others) or "none"
    raise InputError(f"{name} has no image for {_PLATFORM}. Its platforms are: {offered}.", _PLATFORM_HINT)


def read_manifest(manifest: Blob, name: str) -> Manifest:
    if manifest.media_type not in IMAGE_TYPES:
        raise InputError(
            f"{name} has a manifest of the type {manifest.media_type!r}, which envbuild cannot read.",
            "Name another image, or push this one again with a recent Docker.",
        )
    return _decode(manifest, Manifest, name)


def check_platform(config: Blob, name: str) -> None:
    platform = _decode(config, Platform, name)
    if platform.name != _PLATFORM:
        raise InputError(f"{name} has no image for {_PLATFORM}. It is built for {platform.name}.", _PLATFORM_HINT)


def _decode(blob: Blob, shape: type[T], name: str) -> T:
    try:
        return msgspec.json.decode(blob.content(), type=shape)
    except msgspec.DecodeError as error:
        raise InputError(f"{name} is not a valid image: {error}.", "Name another image.") from error

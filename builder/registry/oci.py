"""An image as registries and archives hold it, in the terms of the OCI image specification."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

INDEX_TYPE = "application/vnd.oci.image.index.v1+json"
MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json"
CONFIG_TYPE = "application/vnd.oci.image.config.v1+json"
TAR_LAYER_TYPE = "application/vnd.oci.image.layer.v1.tar"
GZIP_LAYER_TYPE = "application/vnd.oci.image.layer.v1.tar+gzip"


@dataclass(frozen=True, kw_only=True)
class Blob:
    """Bytes that are known by their digest. They may be too many to hold in memory."""

    media_type: str
    digest: str
    size: int
    read: Callable[[], Iterator[bytes]]
    """A function that yields all the bytes in pieces, from the start at each call."""

    @classmethod
    def of(cls, content: bytes, media_type: str) -> "Blob":
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        return cls(media_type=media_type, digest=digest, size=len(content), read=lambda: iter([content]))

    @property
    def descriptor(self) -> dict[str, object]:
        """How a manifest refers to it."""
        return {"mediaType": self.media_type, "digest": self.digest, "size": self.size}

    def content(self) -> bytes:
        return b"".join(self.read())


@dataclass(frozen=True, kw_only=True)
class Image:
    manifest: Blob
    config: Blob
    layers: tuple[Blob, ...]
    """The layers, the lowest first."""

    @property
    def digest(self) -> str:
        return self.manifest.digest

"""Blobs in this machine's store, where they count toward its budget, and their compression."""

import gzip
import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import deflate

from builder.image.tars import as_file, measure, pieces_in, pieces_of
from builder.model.errors import DISK_HINT, Fault, InputError
from builder.model.fingerprint import fingerprint
from builder.registry.oci import GZIP_LAYER_TYPE, Blob
from builder.store.store import Store
from builder.system import threads

# A change to any of these three changes every image's digest. The host's own zlib differs between Pythons.
_COMPRESSOR = f"libdeflate, from deflate {deflate.__version__}"
_LEVEL = 3
_PART_BYTES = 8 * 2**20
"""The size of the parts that are compressed in parallel. A gzip file may be a series of such parts."""
_MOST_THREADS = 8


class StoredBlobs:
    """Access to the store's blobs. Each that `keep` returns is safe from pruning until `leases` is closed."""

    def __init__(self, store: Store, leases: ExitStack) -> None:
        self.store = store
        self._leases = leases

    def keep(
        self, key: object, make: Callable[[], Iterable[bytes]], media_type: str, *, label: str, expected_size: int = 0
    ) -> Blob:
        """Returns the blob that `key` stands for. `make` is called only if it is missing from the store, or damaged."""
        name = f"blob-{fingerprint([key, media_type])}"
        self._leases.enter_context(self.store.holding([name]))

        def write(folder: Path) -> None:
            if expected_size:
                self.store.make_room(expected_size)
            with writing(f"the {label}"), (folder / "content").open("wb") as file:
                digest, _ = measure(make(), file.write)
            (folder / "digest").write_text(digest)

        folder = self.store.ensure(name, write, label=label, is_sound=_matches_its_digest)
        return Blob(
            media_type=media_type,
            digest=(folder / "digest").read_text(),
            size=(folder / "content").stat().st_size,
            read=partial(pieces_of, folder / "content"),
        )


def compressed(layer: Blob, blobs: StoredBlobs) -> Blob:
    """Returns the layer compressed with gzip, from the store if it is there."""
    return blobs.keep(
        [layer.digest, _COMPRESSOR, _LEVEL, _PART_BYTES],
        lambda: _gzip_parts(verified(layer.read(), layer.digest)),
        GZIP_LAYER_TYPE,
        label=f"compressed layer {layer.digest.removeprefix('sha256:')[:12]}",
        expected_size=layer.size * 2 // 3,
    )


def plain_tar_of(layer: Blob) -> Iterator[bytes]:
    """Returns a layer's tar archive in pieces, whether the layer is compressed or not."""
    if layer.media_type.endswith("gzip"):
        return pieces_in(gzip.GzipFile(fileobj=as_file(layer.read())))
    if layer.media_type.endswith("tar"):
        return layer.read()
    message = f"envbuild cannot read a layer of the type {layer.media_type}."
    raise InputError(message, "Name a base image whose layers are compressed with gzip.")


def verified(pieces: Iterable[bytes], digest: str) -> Iterator[bytes]:
    """Passes a layer on, and raises an error at its end unless it has this digest."""
    checksum = hashlib.sha256()
    for piece in pieces:
        checksum.update(piece)
        yield piece
    if digest != f"sha256:{checksum.hexdigest()}":
        raise Fault(
            f"The layer {digest} does not match its digest, so its files have been changed or damaged.",
            "Run `envbuild cache prune --all`, and then the same command again.",
        )


@contextmanager
def writing(what: str) -> Iterator[None]:
    """Turns a failure of the disk in the block into a Fault."""
    try:
        yield
    except OSError as error:
        raise Fault(f"Cannot write {what}: {error}.", DISK_HINT) from None


def _matches_its_digest(folder: Path) -> bool:
    try:
        return (folder / "digest").read_bytes() == measure(pieces_of(folder / "content"))[0].encode()
    except OSError:
        return False


def _gzip_parts(pieces: Iterable[bytes]) -> Iterator[bytes]:
    thread_count = min(os.cpu_count() or 1, _MOST_THREADS)
    source = as_file(pieces)
    running: deque[Future[bytes]] = deque()
    while part := source.read(_PART_BYTES):
        running.append(threads.in_background(partial(_gzip_part, part)))
        if len(running) > thread_count:
            yield running.popleft().result()
    for future in running:
        yield future.result()


def _gzip_part(part: bytes) -> bytes:
    return bytes(deflate.gzip_compress(part, _LEVEL))

"""Compressing layers, to the same bytes on every machine, and reading compressed ones."""

import gzip
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from functools import partial

import deflate

from builder.image.blobs import StoredBlobs, verified
from builder.image.tars import as_file, pieces_in
from builder.model.errors import InputError
from builder.model.oci import GZIP_LAYER_TYPE, Blob
from builder.system import threads

# A change to any of these three changes every image's digest. The host's own zlib differs between Pythons.
_COMPRESSOR = f"libdeflate, from deflate {deflate.__version__}"
_LEVEL = 3
_PART_BYTES = 8 * 2**20
"""A gzip file may be a series of parts, which can be compressed side by side."""
_MOST_THREADS = 8


def compressed(layer: Blob, blobs: StoredBlobs) -> Blob:
    return blobs.keep(
        [layer.digest, _COMPRESSOR, _LEVEL, _PART_BYTES],
        lambda: _gzip_parts(verified(layer.read(), layer.digest)),
        GZIP_LAYER_TYPE,
        label=f"compressed layer {layer.digest.removeprefix('sha256:')[:12]}",
        expected_size=layer.size * 2 // 3,
    )


def plain_tar_of(layer: Blob) -> Iterator[bytes]:
    """Gives a layer's tar archive, whether the layer is compressed or not."""
    if layer.media_type.endswith("gzip"):
        return pieces_in(gzip.GzipFile(fileobj=as_file(layer.read())))
    if layer.media_type.endswith("tar"):
        return layer.read()
    message = f"envbuild cannot read a layer of the type {layer.media_type}."
    raise InputError(message, "Name a base image whose layers are compressed with gzip.")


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

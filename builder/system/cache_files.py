"""Small cached files that carry their own checksum, so that one which is cut or garbled counts as absent."""

import hashlib
from pathlib import Path
from typing import TypeVar

import msgspec

from builder.system.files import write_atomically

T = TypeVar("T")


class NotCached(OSError):
    """The file is absent or damaged, and what it held must be made again."""


def write_cached(path: Path, content: bytes) -> None:
    # A file that a crash damages is made again, so there is no need to wait for the disk.
    write_atomically(path, _checksum(content) + b"\n" + content, durable=False)


def read_cached(path: Path) -> bytes:
    try:
        checksum, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        raise NotCached from None
    if checksum != _checksum(content):
        raise NotCached
    return content


def write_cached_value(path: Path, value: object) -> None:
    write_cached(path, msgspec.json.encode(value))


def read_cached_value(path: Path, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(read_cached(path), type=shape)
    except msgspec.MsgspecError:  # Another release of envbuild wrote it.
        raise NotCached from None


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()

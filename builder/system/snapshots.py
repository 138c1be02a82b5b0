"""Files and links as they were when they were listed. Every copy that is made of one has that same content."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from builder.model.errors import InputError
from builder.system import host

_PIECE_BYTES = 2**20


@dataclass(frozen=True, kw_only=True)
class FileSnapshot:
    path: Path
    size: int
    mode: int
    sha256: str

    def read(self) -> Iterator[bytes]:
        """Yields the content, and raises an error at its end if it has changed. What was appended since is ignored."""
        checksum = hashlib.sha256()
        for piece in first_bytes_of(self.path, self.size):
            checksum.update(piece)
            yield piece
        if checksum.hexdigest() != self.sha256:
            raise InputError(
                f"{host.shown(self.path)} changed while envbuild was copying the project.",
                "Run the same command again, or list the file in .dockerignore.",
            )


@dataclass(frozen=True)
class LinkSnapshot:
    target: str
    """Where the link leads, relative to its folder and with forward slashes."""
    is_to_folder: bool = False


Snapshot = FileSnapshot | LinkSnapshot


def first_bytes_of(path: Path, size: int) -> Iterator[bytes]:
    """Yields up to `size` bytes of a project's file, in pieces."""
    try:
        with path.open("rb") as file:
            while piece := file.read(min(size, _PIECE_BYTES)):
                size -= len(piece)
                yield piece
    except OSError as error:
        raise unreadable(path, error) from None


def unreadable(path: Path, error: OSError) -> InputError:
    """Returns the error for a file or a folder of the project that cannot be copied."""
    hint = "Check its permissions, or list it in .dockerignore."
    return InputError(f"Cannot read {host.shown(path)}: {error.strerror}.", hint)

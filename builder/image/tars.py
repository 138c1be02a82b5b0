"""Tar archives as streams of bytes. Their members have no date, owner or permissions of this machine."""

import hashlib
import io
import os
import stat
import tarfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from builder.image.plan import EPOCH

PIECE_BYTES = 2**20
_PIECES_AHEAD = 32
_PROGRAM_MODE = 0o755
_FILE_MODE = 0o644


@dataclass(frozen=True)
class Member:
    header: tarfile.TarInfo
    content: Iterable[bytes] = ()


def folder_member(name: str, *, owner: int = 0) -> Member:
    return Member(_header(name, tarfile.DIRTYPE, mode=_PROGRAM_MODE, owner=owner))


def streamed_member(
    name: str, size: int, content: Iterable[bytes], *, is_program: bool = False, owner: int = 0
) -> Member:
    mode = _PROGRAM_MODE if is_program else _FILE_MODE
    return Member(_header(name, tarfile.REGTYPE, mode=mode, owner=owner, size=size), content)


def link_member(name: str, target: str, *, owner: int = 0) -> Member:
    header = _header(name, tarfile.SYMTYPE, mode=0o777, owner=owner)
    header.linkname = target
    return Member(header)


def bytes_member(name: str, content: bytes) -> Member:
    return streamed_member(name, len(content), [content])


def path_member(name: str, path: str | Path) -> Member:
    """Returns the member for a file, a folder or a link on disk. Of its mode, only the right to run it is kept."""
    status = os.lstat(path)
    if stat.S_ISDIR(status.st_mode):
        return folder_member(name)
    if stat.S_ISLNK(status.st_mode):
        return link_member(name, os.readlink(path))
    return streamed_member(name, status.st_size, pieces_of(path), is_program=bool(status.st_mode & stat.S_IXUSR))


def with_their_folders(members: Iterable[Member], *, owner: int = 0) -> Iterator[Member]:
    """Yields the members, each after those of its parent folders that have not come yet."""
    seen = {"."}
    for member in members:
        for parent in reversed(PurePosixPath(member.header.name).parents):
            if str(parent) not in seen:
                seen.add(str(parent))
                yield folder_member(str(parent), owner=owner)
        seen.add(member.header.name)
        yield member


def paths_below(folder: str | Path, name: str = "") -> Iterator[tuple[str, str]]:
    """Yields the name in an archive and the path of all that is in a folder. The order depends on the names alone."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: os.fsencode(entry.name))
    for entry in entries:
        yield name + entry.name, entry.path
        if entry.is_dir(follow_symlinks=False):
            yield from paths_below(entry.path, f"{name}{entry.name}/")


def tar_of_folder(folder: Path) -> Iterator[bytes]:
    return _read_ahead(tar_of(path_member(name, path) for name, path in paths_below(folder)))


def tar_of(members: Iterable[Member]) -> Iterator[bytes]:
    """Yields the archive in pieces of about a megabyte. `tarfile` itself can only write one to a file."""
    waiting: list[bytes] = []
    size = 0
    for part in _parts_of(members):
        waiting.append(part)
        size += len(part)
        if size >= PIECE_BYTES:
            yield b"".join(waiting)  # A whole piece is passed on without a copy.
            waiting.clear()
            size = 0
    if waiting:
        yield b"".join(waiting)


def pieces_of(path: str | Path) -> Iterator[bytes]:
    with open(path, "rb", buffering=0) as file:
        yield from pieces_in(file)


def pieces_in(file: IO[bytes] | io.BufferedIOBase) -> Iterator[bytes]:
    while piece := file.read(PIECE_BYTES):
        yield piece


def as_file(pieces: Iterable[bytes]) -> IO[bytes]:
    """Returns a stream of pieces as a file, for `gzip` and `tarfile` to read."""
    return io.BufferedReader(_PieceReader(pieces), PIECE_BYTES)


class _PieceReader(io.RawIOBase):
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = filter(None, pieces)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if not self._rest:
            self._rest = memoryview(next(self._pieces, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count] = self._rest[:count]
        self._rest = self._rest[count:]
        return count


def _parts_of(members: Iterable[Member]) -> Iterator[bytes]:
    for member in members:
        yield member.header.tobuf(tarfile.PAX_FORMAT, "utf-8", "surrogateescape")
        yield from member.content
        yield bytes(-member.header.size % tarfile.BLOCKSIZE)
    end_of_archive = bytes(2 * tarfile.BLOCKSIZE)
    yield end_of_archive


def _read_ahead(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Yields the pieces. Another thread makes the next ones while the caller hashes or sends this one."""
    with ThreadPoolExecutor(max_workers=1) as reader:
        upcoming = deque(reader.submit(next, pieces, b"") for _ in range(_PIECES_AHEAD))
        while piece := upcoming.popleft().result():
            upcoming.append(reader.submit(next, pieces, b""))
            yield piece


def _header(name: str, kind: bytes, *, mode: int, owner: int = 0, size: int = 0) -> tarfile.TarInfo:
    header = tarfile.TarInfo(name.lstrip("/"))
    header.type = kind
    header.mode = mode
    header.uid = owner
    header.gid = owner
    header.size = size
    header.mtime = EPOCH
    return header


def measure(pieces: Iterable[bytes], receive: Callable[[bytes], object] = lambda _: None) -> tuple[str, int]:
    """Returns the digest and the size of a stream, and passes each piece to `receive`."""
    checksum = hashlib.sha256()
    size = 0
    for piece in pieces:
        checksum.update(piece)
        size += len(piece)
        receive(piece)
    return f"sha256:{checksum.hexdigest()}", size

"""A file on an index, read in parts over HTTP ranges.

Libraries that do this keep nothing on disk, and ask once for each member of an archive. Here the parts are blocks, so
that neighbouring members come in one request and a later search finds them again.
"""

import io
import re
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import requests

from builder.index.session import IndexSession
from builder.system.files import NotCached, read_cached, read_cached_value, write_cached, write_cached_value

BLOCK = 2**16
TOO_LONG = "it took too long"
_BLOCKS_IN_A_REQUEST = 64
_BLOCKS_IN_MEMORY = 8
_MOST_BLOCKS_AHEAD = 15
_LONGEST_WAIT_SECONDS = 10
_CONTENT_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+)")


class Unreadable(Exception):
    """One release cannot be read. Others may be."""


class ReadingEnded(Exception):
    """No more releases can be read. The message says why, as the end of a sentence."""


class Downloader:
    """Downloads ranges, within the bytes and the time that one question may take in all its threads together."""

    def __init__(self, session: IndexSession) -> None:
        self._session = session
        self._bytes_left = 0
        self._deadline = 0.0
        self._spending = threading.Lock()

    @contextmanager
    def within(self, *, size: int, seconds: float) -> Iterator[None]:
        """Sets the limits of one question, and closes the connections after it."""
        self._bytes_left = size
        self._deadline = time.monotonic() + seconds
        with self._session:
            yield

    def check_the_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise ReadingEnded(TOO_LONG)

    def download(self, url: str, span: range) -> tuple[bytes, int]:
        """Returns these bytes, and the size of the whole file. No more is downloaded, whatever the index sends."""
        self.check_the_time()
        self._spend(len(span))
        headers = {"Range": f"bytes={span.start}-{span.stop - 1}", "Accept-Encoding": "identity"}
        data = bytearray()
        try:
            with self._session.ask(url, headers, timeout=_LONGEST_WAIT_SECONDS, stream=True) as response:
                size = _size_of_the_whole(response, span)
                for chunk in response.iter_content(BLOCK):
                    self.check_the_time()
                    data += chunk
                    if len(data) > len(span):
                        break
        except requests.RequestException:
            raise ReadingEnded("the index did not answer") from None
        if len(data) != len(span):
            raise ReadingEnded("the index sent other bytes than were asked for")
        return bytes(data), size

    def _spend(self, size: int) -> None:
        with self._spending:
            self._bytes_left -= size
            if self._bytes_left < 0:
                raise ReadingEnded("it would download too much")


class RangeFile(io.RawIOBase):
    """A remote file that can be read and sought in. Its blocks are downloaded on demand, and cached on disk."""

    def __init__(self, url: str, folder: Path, downloader: Downloader) -> None:
        """`folder` keeps the blocks of this one file."""
        super().__init__()
        self._url = url
        self._folder = folder
        self._downloader = downloader
        self._block = lru_cache(_BLOCKS_IN_MEMORY)(self._read_block)
        self._misses = 0
        self._position = 0
        self._size = self._stored_size()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        starts = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}
        if starts[whence] + offset < 0:
            raise OSError("The position lies before the start of the file.")
        self._position = starts[whence] + offset
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        end = self._size if size < 0 else min(start + size, self._size)
        span = range(start, end)
        if len(span) > BLOCK:
            self.fetch([span])
        blocks = b"".join(self._block(number) for number in self._blocks_in(span))
        self._position += len(span)
        skipped = start % BLOCK
        return blocks[skipped : skipped + len(span)]

    def fetch(self, spans: Iterable[range]) -> None:
        """Stores the blocks that hold these bytes, with one request for each run of those that are missing."""
        wanted: set[int] = set()
        for span in spans:
            wanted.update(self._blocks_in(span))
        missing = [number for number in sorted(wanted) if not self._has(number)]
        for run in _runs(missing):
            end = min((run[-1] + 1) * BLOCK, self._size)
            data, _ = self._downloader.download(self._url, range(run[0] * BLOCK, end))
            for place, number in enumerate(run):
                write_cached(self._path_of(number), data[place * BLOCK : (place + 1) * BLOCK])

    def _read_block(self, number: int) -> bytes:
        """Returns a block, which is downloaded if it is not cached."""
        with suppress(NotCached):
            return read_cached(self._path_of(number))
        self._misses += 1
        # The more blocks have been missing, the further it reads ahead, since more are then likely to follow.
        ahead = min(self._misses // 2, _MOST_BLOCKS_AHEAD)
        self.fetch([range(number * BLOCK, (number + 1 + ahead) * BLOCK)])
        return read_cached(self._path_of(number))

    def _has(self, block: int) -> bool:
        try:
            read_cached(self._path_of(block))
        except NotCached:
            return False
        return True

    def _blocks_in(self, span: range) -> range:
        end = min(span.stop, self._size)
        if span.start >= end:
            return range(0)
        return range(span.start // BLOCK, (end - 1) // BLOCK + 1)

    def _path_of(self, block: int) -> Path:
        return self._folder / str(block)

    def _stored_size(self) -> int:
        """Returns the file's size from the cache, or else from a request for one byte. Not every index lists sizes."""
        path = self._folder / "size"
        with suppress(NotCached):
            return read_cached_value(path, int)
        _, size = self._downloader.download(self._url, range(1))
        write_cached_value(path, size)
        return size


def _size_of_the_whole(response: requests.Response, span: range) -> int:
    """Returns the size of the whole file, after checking that the response is the part that was asked for."""
    if not response.ok:
        raise Unreadable(f"The index answered with status {response.status_code}.")
    content_range = _CONTENT_RANGE.fullmatch(response.headers.get("Content-Range", ""))
    if not content_range or int(content_range[1]) != span.start:
        raise ReadingEnded("the index does not serve parts of files")
    return int(content_range[2])


def _runs(numbers: Iterable[int]) -> list[list[int]]:
    """Groups ascending numbers into runs of consecutive ones."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1 and len(runs[-1]) < _BLOCKS_IN_A_REQUEST:
            runs[-1].append(number)
        else:
            runs.append([number])
    return runs

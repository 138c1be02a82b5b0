"""Keeping what a script prints, in bounded memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from builder.model.progress import Progress

LOG_BYTES = 2**19
"""This much of a log's start is kept, and as much of its end."""


class OutputLog(Progress):
    """Keeps the start and the end of a script's output, and passes the rest of the progress on."""

    def __init__(self, progress: Progress, on_start: Callable[[], None] = lambda: None) -> None:
        self._on_start = on_start
        self._progress = progress
        self._start = bytearray()
        self._end = bytearray()
        self._size = 0

    def note(self, text: str) -> None:
        self._progress.note(text)

    @contextmanager
    def working(self, text: str, *, slow: bool = False) -> Iterator[None]:
        with self._progress.working(text, slow=slow):
            yield

    def detail(self, text: str) -> None:
        self._progress.detail(text)

    def download(self, what: str, size: int) -> None:
        self._progress.download(what, size)

    def started(self) -> None:
        """A runtime may start a trial again, and then only the last run's output counts."""
        self._start.clear()
        self._end.clear()
        self._size = 0
        self._on_start()

    def output(self, data: bytes) -> None:
        self._progress.output(data)
        self._size += len(data)
        room = LOG_BYTES - len(self._start)
        self._start += data[:room]
        self._end += data[room:]
        del self._end[:-LOG_BYTES]

    def text(self) -> str:
        left_out = self._size - len(self._start) - len(self._end)
        gap = f"\n[{left_out} bytes left out]\n".encode() if left_out else b""
        return (self._start + gap + self._end).decode(errors="replace")

"""Keeping what a script prints, in bounded memory."""

from collections.abc import Callable

from builder.system import progress

LOG_BYTES = 2**19
"""This much of a log's start is kept, and as much of its end."""


class OutputLog:
    """Keeps the start and the end of a script's output."""

    def __init__(self, on_start: Callable[[], None] = lambda: None) -> None:
        self._on_start = on_start
        self._start = bytearray()
        self._end = bytearray()
        self._size = 0

    def begin(self) -> None:
        """Marks the start of the script. A runtime may start it again, and then only the last run's output counts."""
        self._start.clear()
        self._end.clear()
        self._size = 0
        self._on_start()

    def write(self, data: bytes) -> None:
        progress.output(data)
        self._size += len(data)
        room = LOG_BYTES - len(self._start)
        self._start += data[:room]
        self._end += data[room:]
        del self._end[:-LOG_BYTES]

    def text(self) -> str:
        left_out = self._size - len(self._start) - len(self._end)
        gap = f"\n[{left_out} bytes left out]\n".encode() if left_out else b""
        return (self._start + gap + self._end).decode(errors="replace")

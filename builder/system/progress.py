"""Telling the user what is going on, from any layer.

The functions pass each call on to the current `Progress`, which the command line sets with `reported_to`. Threads that
start through system/threads.py inherit it.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

LARGE_DOWNLOAD = 10**9
"""Above this many bytes, a user at a terminal is asked first."""


class Progress:
    """A silent receiver of progress, and the base of those that show it. The functions below describe its methods."""

    def note(self, text: str) -> None: ...

    @contextmanager
    def without_notes(self) -> Iterator[None]:
        yield

    def ask(self, question: str) -> str | None:
        return None

    @contextmanager
    def working(self, text: str, *, slow: bool = False) -> Iterator[None]:
        yield

    def detail(self, text: str) -> None: ...

    def download(self, what: str, size: int) -> None: ...

    def output(self, data: bytes) -> None: ...


P = TypeVar("P", bound=Progress)
SILENT = Progress()
_current = ContextVar("progress", default=SILENT)


@contextmanager
def reported_to(progress: P) -> Iterator[P]:
    token = _current.set(progress)
    try:
        yield progress
    finally:
        _current.reset(token)


def note(text: str) -> None:
    """Shows a line that the user should read."""
    _current.get().note(text)


def without_notes() -> AbstractContextManager[None]:
    """Keeps the notes of the block from the user, who would take them to be about something else."""
    return _current.get().without_notes()


def ask(question: str) -> str | None:
    """Returns the user's answer, or None if nobody is there to give one."""
    return _current.get().ask(question)


def working(text: str, *, slow: bool = False) -> AbstractContextManager[None]:
    """Shows the text for as long as the block runs. Work that is `slow` is mentioned in a log file too."""
    return _current.get().working(text, slow=slow)


def detail(text: str) -> None:
    """Shows how far the current work has come."""
    _current.get().detail(text)


def download(what: str, size: int) -> None:
    """Announces a download, and raises an error if the user declines it."""
    _current.get().download(what, size)


def output(data: bytes) -> None:
    """Passes on what the user's script prints."""
    _current.get().output(data)

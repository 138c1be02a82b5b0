"""How the layers below the CLI say what they are doing. This one says nothing; the terminal overrides it."""

from collections.abc import Iterator
from contextlib import contextmanager

LARGE_DOWNLOAD = 10**9
"""Above this many bytes, a user at a terminal is asked first."""


class Progress:
    def note(self, text: str) -> None:
        """A line that the user should read."""

    @contextmanager
    def working(self, text: str) -> Iterator[None]:
        """Shown for as long as the block runs."""
        yield

    def detail(self, text: str) -> None:
        """How far the current work has come."""

    def download(self, what: str, size: int) -> None:
        """Announces a download. Raises if the user declines it."""

    def started(self) -> None:
        """The environment is ready and the script is about to run."""

    def output(self, data: bytes) -> None:
        """What the script printed."""

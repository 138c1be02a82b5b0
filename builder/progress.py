"""How the layers below the CLI say what they are doing. This one says nothing; the terminal overrides it."""

from collections.abc import Iterator
from contextlib import contextmanager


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
        """Announces a large download. Raises if the user declines it."""

    def output(self, data: bytes) -> None:
        """What the script printed."""

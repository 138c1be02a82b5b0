"""How the layers below the command line tell the user what they are doing."""

from collections.abc import Iterator
from contextlib import contextmanager

LARGE_DOWNLOAD = 10**9
"""Above this many bytes, a user at a terminal is asked first."""


class Progress:
    """This class itself says nothing and asks nobody. The command line passes a subclass that does."""

    def note(self, text: str) -> None:
        """Shows a line that the user should read."""

    @contextmanager
    def without_notes(self) -> Iterator[None]:
        """Keeps the notes of the block from the user, who would take them to be about something else."""
        yield

    def ask(self, question: str) -> str | None:
        """Returns the user's answer, or None if nobody is there to give one."""
        return None

    @contextmanager
    def working(self, text: str, *, slow: bool = False) -> Iterator[None]:
        """Shows the text for as long as the block runs. Work that is `slow` is mentioned in a log file too."""
        yield

    def detail(self, text: str) -> None:
        """Shows how far the current work has come."""

    def download(self, what: str, size: int) -> None:
        """Announces a download, and raises an error if the user declines it."""

    def started(self) -> None:
        """Is called when the environment is ready and the script is about to run."""

    def output(self, data: bytes) -> None:
        """Receives what the script prints."""

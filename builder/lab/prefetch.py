"""Downloading, while a trial runs, what the search is likely to need next."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from builder.model.errors import EnvbuildError
from builder.model.progress import LARGE_DOWNLOAD, Progress
from builder.system import threads

Work = Callable[[Progress], object]


class Prefetcher:
    """Does one piece of work at a time. A new guess replaces one that has not been started."""

    def __init__(self) -> None:
        self.guess: Work | None = None
        self.is_sure = False
        """Whether the guess will be needed in any case."""
        self._running: Future[None] | None = None

    def start(self) -> None:
        """Starts the waiting guess, unless an earlier one is still running."""
        if self._running and not self._running.done():
            return
        if self.guess:
            self._running = threads.in_background(partial(_quietly, self.guess))
            self.guess = None


def _quietly(work: Work) -> None:
    with suppress(EnvbuildError):  # If the work is needed after all, whatever needs it reports the fault.
        work(_RefusingLargeDownloads())


class _RefusingLargeDownloads(Progress):
    def download(self, what: str, size: int) -> None:
        if size > LARGE_DOWNLOAD:
            raise EnvbuildError("A large download is never made on a guess.")

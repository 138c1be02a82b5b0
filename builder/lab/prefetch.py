"""Downloading, while a trial runs, what the search is likely to need next."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from builder.model.errors import EnvbuildError
from builder.system import progress, threads
from builder.system.progress import LARGE_DOWNLOAD, Progress

Work = Callable[[], object]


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
    # If the work is needed after all, whatever needs it reports the fault.
    with suppress(EnvbuildError), progress.reported_to(_RefusingLargeDownloads()):
        work()


class _RefusingLargeDownloads(Progress):
    def download(self, what: str, size: int) -> None:
        if size > LARGE_DOWNLOAD:
            raise EnvbuildError("A large download is never made on a guess.")

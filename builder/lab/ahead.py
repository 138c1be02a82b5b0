"""Work that is done on a guess, while a trial runs."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial

from builder import background
from builder.errors import EnvbuildError
from builder.progress import LARGE_DOWNLOAD, Progress

Work = Callable[[Progress], object]


class Ahead:
    """One piece of work at a time. A new guess replaces one that has not been started."""

    def __init__(self) -> None:
        self.guess: Work | None = None
        self._running: Future[None] | None = None

    def start(self) -> None:
        if self._running and not self._running.done():
            return
        work, self.guess = self.guess, None
        if work:
            self._running = background.start(partial(_quietly, work))

    def finish(self) -> None:
        self.guess = None
        if self._running:
            wait([self._running])


def _quietly(work: Work) -> None:
    with suppress(EnvbuildError):  # If the work is needed after all, whatever needs it reports the fault.
        work(_Unasked())


class _Unasked(Progress):
    def download(self, what: str, size: int) -> None:
        if size > LARGE_DOWNLOAD:
            raise EnvbuildError("A large download is never made on a guess.")

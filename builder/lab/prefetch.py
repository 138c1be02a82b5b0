"""Preparing in the background what a search is likely to ask for: environments, and the answer's image."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from builder.lab.stand_ins import wheel_of
from builder.model.errors import EnvbuildError
from builder.model.lock import Lock
from builder.search.lab import Need
from builder.system import progress, threads
from builder.system.progress import LARGE_DOWNLOAD, Progress

Guess = Callable[[], Lock | None]
"""A function that returns the lock of an environment that may be needed soon, or None if it has nothing to fetch."""


class Prefetcher:
    """Installs guesses one at a time, and gives up those that have proved wrong. The lab tells it how trials go."""

    def __init__(self, install: Callable[[Lock], None]) -> None:
        self._install = install
        self._waiting: Sequence[Guess] = ()
        self._waiting_need = Need.LIKELY
        self._running: Future[None] | None = None
        self._running_need = Need.LIKELY
        self._cancel = ExitStack()
        self._locks: list[Lock] = []
        """The locks of the running guesses, as far as those have been started."""

    def expect(self, guesses: Sequence[Guess], need: Need) -> None:
        """Replaces the guesses that have not been started."""
        self._waiting = guesses
        self._waiting_need = need

    def before_an_install(self, new_wheel_in: Lock | None) -> None:
        """Frees the network for a wheel that was not guessed. Only what is needed in any case shares it."""
        is_guessed = not new_wheel_in or wheel_of(new_wheel_in) in map(wheel_of, self._locks)
        if self._locks and not is_guessed and self._running_need is not Need.SURE:
            self.close()
        self._start(Need.SURE)

    def while_it_runs(self) -> None:
        self._start(Need.SURE, Need.LIKELY, Need.IF_IT_FAILS)

    def while_it_rests(self) -> None:
        self._start(*Need)

    def after_the_trials(self, *, have_passed: bool) -> None:
        self._waiting = ()
        if have_passed and self._running_need in (Need.IF_IT_FAILS, Need.IF_IT_STALLS):
            self.close()
        self._running_need = Need.SURE if self._running_need is Need.SURE else Need.LIKELY

    def close(self) -> None:
        self._cancel.close()

    def _start(self, *needs: Need) -> None:
        is_busy = self._running and not self._running.done()
        if self._waiting and self._waiting_need in needs and not is_busy:
            guesses, self._waiting = self._waiting, ()
            self._running_need = self._waiting_need
            self._locks = []
            self._running = self._cancel.enter_context(threads.alongside(partial(self._fetch, guesses, self._locks)))

    def _fetch(self, guesses: Sequence[Guess], locks: list[Lock]) -> None:
        with _on_a_guess():
            for guess in guesses:
                if lock := guess():
                    locks.append(lock)
                    self._install(lock)


class EarlyImage:
    """Builds the image of a search's first likely answer. Another answer on the same wheel shares its large layers."""

    def __init__(self, build: Callable[[Lock], None]) -> None:
        self._build = build
        self._started: tuple[Lock, Future[None]] | None = None
        self._cancel = ExitStack()

    def start(self, lock: Lock) -> None:
        def build() -> None:
            with _on_a_guess():
                self._build(lock)

        if not self._started:
            self._started = lock, self._cancel.enter_context(threads.alongside(build))

    def before_the_build_of(self, answer: Lock) -> None:
        """Waits for the image if the answer's can use it, and gives it up otherwise."""
        if self._started and wheel_of(self._started[0]) == wheel_of(answer):
            threads.result_of(self._started[1])
        self.close()

    def close(self) -> None:
        self._cancel.close()


@contextmanager
def _on_a_guess() -> Iterator[None]:
    """Keeps the block silent. If what it prepares is needed after all, whatever needs it reports the fault."""
    with suppress(EnvbuildError, threads.Cancelled), progress.reported_to(_RefusingLargeDownloads()):
        yield


class _RefusingLargeDownloads(Progress):
    def download(self, what: str, size: int) -> None:
        if size > LARGE_DOWNLOAD:
            raise EnvbuildError("A large download is never made on a guess.")

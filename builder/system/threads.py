"""Work in other threads. Each inherits the context variables of the thread that starts it."""

import math
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

A = TypeVar("A")
T = TypeVar("T")
_POLL_SECONDS = 0.2
_SECONDS_TO_CLEAN_UP = 2
_cancel: ContextVar[Future[Any] | None] = ContextVar("cancel", default=None)


class Cancelled(Exception):
    """The work of this thread is no longer wanted."""


def in_background(work: Callable[[], T], *, cancel: Future[None] | None = None) -> Future[T]:
    """Starts the work in a thread. ThreadPoolExecutor would make Ctrl-C wait, as it joins its threads at exit.

    Once `cancel` is done, `wait_for_any` raises Cancelled in that thread, and in those that it has started.
    """
    future: Future[T] = Future()

    def run() -> None:
        if cancel:
            _cancel.set(cancel)
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    return future


@contextmanager
def alongside(work: Callable[[], T]) -> Iterator[Future[T]]:
    """Does the work in the background while the block runs, and cancels it if the block ends first."""
    cancel: Future[None] = Future()
    running = in_background(work, cancel=cancel)
    try:
        yield running
    finally:
        cancel.set_result(None)
        wait([running], _SECONDS_TO_CLEAN_UP)


def result_of(running: Future[T]) -> T:
    """Waits for a result, in a way that Ctrl-C and a cancellation end."""
    wait_for_any([running])
    return running.result()


def map_in_parallel(work: Callable[[A], T], items: Iterable[A], *, at_once: int | None = None) -> list[T]:
    context = copy_context()
    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(lambda item: context.copy().run(work, item), items))


def interruptibly(work: Callable[[], T]) -> T:
    """Runs work that waits for a socket. On Windows it runs in another thread, since Ctrl-C would not end that wait."""
    if sys.platform != "win32":
        return work()
    return result_of(in_background(work))


def wait_for_any(futures: Collection[Future[T]], *, seconds: float = math.inf) -> set[Future[T]]:
    """Returns the futures that are done as soon as one is, or none once the time is up.

    On Windows, Ctrl-C does not end a wait for a thread, so this waits in short spells.
    """
    deadline = time.monotonic() + seconds
    cancel = _cancel.get()
    while (seconds_left := deadline - time.monotonic()) > 0:
        done, _ = wait(futures, min(seconds_left, _POLL_SECONDS), FIRST_COMPLETED)
        if done:
            return done
        if cancel and cancel.done():
            raise Cancelled
    return set()

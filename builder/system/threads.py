"""Work in other threads. Each inherits the context variables of the thread that starts it."""

import math
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import TypeVar

A = TypeVar("A")
T = TypeVar("T")
_POLL_SECONDS = 0.2


def in_background(work: Callable[[], T]) -> Future[T]:
    """Starts the work in a thread. ThreadPoolExecutor would make Ctrl-C wait, as it joins its threads at exit."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    return future


def map_in_parallel(work: Callable[[A], T], items: Iterable[A], *, at_once: int | None = None) -> list[T]:
    context = copy_context()
    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(lambda item: context.copy().run(work, item), items))


def interruptibly(work: Callable[[], T]) -> T:
    """Runs work that waits for a socket. On Windows it runs in another thread, since Ctrl-C would not end that wait."""
    if sys.platform != "win32":
        return work()
    running = in_background(work)
    wait_for_any([running])
    return running.result()


def wait_for_any(futures: Collection[Future[T]], *, seconds: float = math.inf) -> set[Future[T]]:
    """Returns the futures that are done as soon as one is, or none once the time is up.

    On Windows, Ctrl-C does not end a wait for a thread, so this waits in short spells.
    """
    deadline = time.monotonic() + seconds
    while (seconds_left := deadline - time.monotonic()) > 0:
        done, _ = wait(futures, min(seconds_left, _POLL_SECONDS), FIRST_COMPLETED)
        if done:
            return done
    return set()

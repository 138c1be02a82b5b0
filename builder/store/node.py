"""A node is a place with a store of its own, where work on that store is done: this machine, or a Docker engine."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from builder.store.installer import Installer

P = ParamSpec("P")
T = TypeVar("T")

Work = Callable[Concatenate[Installer, P], Generator[T, None, None]]
"""A generator function at the top of a module. It, its arguments and what it yields must survive pickling."""


class Node(Protocol):
    def stream(self, work: Work[P, T], /, *arguments: P.args, **named: P.kwargs) -> Generator[T, None, None]:
        """Runs the work with the node's installer, and passes on what it yields. Closing the result ends the work.

        Several threads may call this at once, and a stream may be started while another is paused.
        """


class LocalNode:
    def __init__(self, installer: Installer) -> None:
        self._installer = installer

    def stream(self, work: Work[P, T], /, *arguments: P.args, **named: P.kwargs) -> Generator[T, None, None]:
        return work(self._installer, *arguments, **named)


@contextmanager
def held(stream: Generator[T, None, None]) -> Iterator[T]:
    """Gives the first thing that some work yields. The work stays paused, with its leases, while the block runs."""
    with closing(stream):
        yield next(stream)

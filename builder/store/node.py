"""A node is a place with a store of its own, where work on that store is done: this machine, or a Docker engine.

A piece of work is a function that takes the node's installer first. runtime/docker/worker.py offers each as a
subcommand, so its other parameters and its result must have types that msgspec can write as JSON.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Concatenate, ParamSpec, TypeVar

from builder.store.installer import Installer

P = ParamSpec("P")
T = TypeVar("T")
Work = Callable[Concatenate[Installer, P], T]


class Node:
    """This machine as a node, which does the work in this process. Several threads may use a node at once."""

    def __init__(self, installer: Installer) -> None:
        self.installer = installer

    def call(self, work: Work[P, T], /, *arguments: P.args, **named: P.kwargs) -> T:
        """Does the work, and returns its result."""
        return work(self.installer, *arguments, **named)

    def hold(
        self, work: Work[P, AbstractContextManager[T]], /, *arguments: P.args, **named: P.kwargs
    ) -> AbstractContextManager[T]:
        """Returns the context manager of work that keeps its leases while the block runs."""
        return work(self.installer, *arguments, **named)

    def read(self, work: Work[P, Iterator[bytes]], /, *arguments: P.args, **named: P.kwargs) -> Iterator[bytes]:
        """Returns the pieces of work that yields bytes."""
        return work(self.installer, *arguments, **named)

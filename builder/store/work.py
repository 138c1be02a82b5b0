"""The work that a node does on its store: installing, repairing, resolving and pruning. store/node.py calls it."""

from collections.abc import Iterator
from contextlib import contextmanager

from builder.catalog.combinations import Combinations
from builder.model.framework import default_framework
from builder.model.lock import Lock
from builder.resolve.locker import Locker
from builder.resolve.pypi import Query, Resolution
from builder.store.installer import Installed, Installer, installed_releases
from builder.store.store import Pruned, Usage, prune_store, usage_of


@contextmanager
def install(installer: Installer, lock: Lock) -> Iterator[Installed]:
    with installer.installed(lock) as installed:
        yield installed


def repair(installer: Installer, lock: Lock, within: float) -> bool:
    return installer.repair(lock, within=within)


def resolve(installer: Installer, query: Query) -> Resolution:
    """Resolves a query on behalf of a machine that cannot run a source package's code in a sandbox."""
    locker = Locker(
        cache=installer.store.metadata,
        uv=installer.uv,
        combinations=Combinations(default_framework()),
        interpreter=installer.interpreter,
        own_packages=query.excluded,
    )
    return locker.resolver.resolve(query)


def list_releases(installer: Installer, framework: str) -> set[str]:
    return installed_releases(installer.store, framework)


def recommend(installer: Installer, entries: list[str]) -> None:
    installer.store.recommend(entries)


def report_usage(installer: Installer) -> Usage:
    return usage_of(installer.store)


def prune(installer: Installer, everything: bool) -> Pruned:
    return prune_store(installer.store, everything=everything)

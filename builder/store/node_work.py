"""Work on a node's store. Each function is for `Node.stream`, and yields one thing."""

from collections.abc import Generator, Sequence

from builder.catalog.combinations import Combinations
from builder.model.lock import Lock
from builder.resolve.locker import Locker
from builder.resolve.pypi import Query, Resolution
from builder.store.installer import Installed, Installer, installed_tensorflows
from builder.store.store import Pruned, Usage, prune_store, usage_of


def install_for_any_user(installer: Installer, lock: Lock) -> Generator[Installed, None, None]:
    """Installs the lock and holds it. A trial does not run as the store's owner, so it can only read."""
    with installer.installed(lock) as installed:
        yield installed


def repair(installer: Installer, lock: Lock, *, within: float = 0) -> Generator[bool, None, None]:
    """Yields whether the lock's environment was damaged, as `Installer.repair` does."""
    yield installer.repair(lock, within=within)


def resolve(installer: Installer, query: Query) -> Generator[Resolution, None, None]:
    """Answers a query for a machine that cannot run a source package's code in a sandbox."""
    locker = Locker(
        cache=installer.store.metadata,
        uv=installer.uv,
        combinations=Combinations(),
        interpreter=installer.interpreter,
        own_packages=query.excluded,
    )
    yield locker.resolver.resolve(query)


def list_tensorflows(installer: Installer) -> Generator[set[str], None, None]:
    yield installed_tensorflows(installer.store)


def recommend(installer: Installer, entries: Sequence[str]) -> Generator[None, None, None]:
    installer.store.recommend(entries)
    yield


def report_usage(installer: Installer) -> Generator[Usage, None, None]:
    yield usage_of(installer.store)


def prune(installer: Installer, *, everything: bool) -> Generator[Pruned, None, None]:
    yield prune_store(installer.store, everything=everything)

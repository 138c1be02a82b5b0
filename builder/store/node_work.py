"""Work on a node's store. Each function is for `Node.stream`, and yields one thing."""

import os
from collections.abc import Generator, Sequence
from pathlib import Path

from builder.model.lock import Lock
from builder.model.progress import Progress
from builder.store.installer import Installed, Installer, installed_tensorflows
from builder.store.usage import Pruned, Usage, prune_store, usage_of

_BYTECODE_IS_OPEN = ".bytecode-is-open"


def install_for_any_user(installer: Installer, progress: Progress, lock: Lock) -> Generator[Installed, None, None]:
    """Installs the lock and holds it. A trial does not run as the store's owner, and may write bytecode only."""
    with installer.installed(lock, progress) as installed:
        mark = installed.venv / _BYTECODE_IS_OPEN
        if not mark.exists():
            for folder in installed.bytecode:
                _open_bytecode_folders(folder)
            mark.touch()
        yield installed


def list_tensorflows(installer: Installer, progress: Progress) -> Generator[set[str], None, None]:
    yield installed_tensorflows(installer.store)


def recommend(installer: Installer, progress: Progress, entries: Sequence[str]) -> Generator[None, None, None]:
    installer.store.recommend(entries)
    yield


def report_usage(installer: Installer, progress: Progress) -> Generator[Usage, None, None]:
    yield usage_of(installer.store)


def prune(installer: Installer, progress: Progress, *, everything: bool) -> Generator[Pruned, None, None]:
    yield prune_store(installer.store, everything=everything)


def _open_bytecode_folders(top: Path) -> None:
    for parent, folders, _ in os.walk(top):
        if "__pycache__" in folders:
            folders.remove("__pycache__")  # What is inside was written by a trial.
            Path(parent, "__pycache__").chmod(0o777)

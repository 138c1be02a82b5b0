"""`envbuild cache` shows what is in the store, and `envbuild cache prune` empties it."""

from dataclasses import dataclass
from pathlib import Path

from builder.commands.tools import open_store
from builder.store.store import Entry
from builder.system.files import remove_tree


@dataclass(frozen=True, kw_only=True)
class Usage:
    path: Path
    budget: int
    entries: list[Entry]
    """The most recently used comes first."""
    in_use: set[str]
    recommended: set[str]


@dataclass(frozen=True)
class Pruned:
    dropped: list[Entry]
    left: list[Entry]


def usage() -> Usage:
    store = open_store()
    return Usage(
        path=store.root,
        budget=store.budget(),
        entries=list(reversed(store.entries())),
        in_use=store.in_use(),
        recommended=store.recommended(),
    )


def prune(*, everything: bool) -> Pruned:
    """Drops what is not in use. The latest recommendation and the cached locks go only with `everything`."""
    store = open_store()
    keep = set() if everything else store.recommended()
    dropped = store.prune(0, keep=keep)
    if everything and not store.in_use():
        remove_tree(store.metadata)
    return Pruned(dropped, store.entries())

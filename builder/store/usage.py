"""What is in a store, and emptying it at the user's wish."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from builder.store.store import Entry, Store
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


def usage_of(store: Store) -> Usage:
    return Usage(
        path=store.root,
        budget=store.budget(),
        entries=list(reversed(store.entries())),
        in_use=store.in_use(),
        recommended=store.recommended(),
    )


def prune_store(store: Store, *, everything: bool, keep: Iterable[str] = ()) -> Pruned:
    """Drops what is not in use. The latest recommendation and the cached locks go only with `everything`."""
    recommended = set() if everything else store.recommended()
    dropped = store.prune(0, keep={*keep, *recommended})
    if everything and not store.in_use():
        remove_tree(store.metadata)
    return Pruned(dropped, store.entries())

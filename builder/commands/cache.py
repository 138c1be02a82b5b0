"""`envbuild cache` shows what is in the store and in its volume, and `envbuild cache prune` empties both."""

from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from builder.context.wiring import open_store
from builder.index.settings.variables import download_variables
from builder.index.uv import Uv
from builder.model.errors import EngineFault, Fault
from builder.store import work
from builder.store.installer import Installer
from builder.store.store import Pruned, Usage, prune_store, usage_of
from builder.system import progress

if TYPE_CHECKING:
    from builder.store.volume.engine_node import EngineNode

T = TypeVar("T")

_SECONDS_TO_FIND_AN_ENGINE = 2


@dataclass(frozen=True)
class InVolume(Generic[T]):
    """What was found in, or pruned from, the Docker volume of this name."""

    name: str
    found: T


def usage() -> tuple[Usage, InVolume[Usage] | None]:
    """Returns what the store holds, and what its Docker volume holds if there is one."""
    in_volume = None
    if node := _node_with_volume():
        try:
            with closing(node):
                in_volume = InVolume(node.volume.name, node.call(work.report_usage))
        except Fault as fault:
            progress.note(f"The volume {node.volume.name} is left out. {fault.message}")
    return usage_of(open_store()), in_volume


def prune(*, everything: bool) -> tuple[Pruned, InVolume[Pruned] | None]:
    """Prunes the store and its Docker volume, and returns what was removed from each.

    A volume that is left empty is removed too. While the volume stays, so does the image that is needed to read it.
    """
    in_volume = None
    keep = []
    if node := _node_with_volume():
        in_volume = _prune_volume(node, everything=everything)
        if node.volume.exists():
            keep.append(node.image_entry)
    return prune_store(open_store(), everything=everything, keep=keep), in_volume


def _prune_volume(node: "EngineNode", *, everything: bool) -> InVolume[Pruned] | None:
    try:
        with closing(node):
            pruned = node.call(work.prune, everything)
    except Fault as fault:
        # A full disk may keep a container from starting. Removing the whole volume needs none.
        if everything and node.volume.remove():
            progress.note(f"The volume {node.volume.name} was removed whole, and is not counted. {fault.message}")
        else:
            progress.note(f"The volume {node.volume.name} was not pruned. {fault.message}")
        return None
    if not pruned.left:
        node.volume.remove()
    return InVolume(node.volume.name, pruned)


def _node_with_volume() -> "EngineNode | None":
    """Returns the Docker engine's node, or None if no engine answers or the store has no volume there."""
    from builder.context.docker import engine_node, has_volume
    from builder.system.engine import Engine

    try:
        engine = Engine(connect_seconds=_SECONDS_TO_FIND_AN_ENGINE)
        if not has_volume(engine):
            return None
    except EngineFault:
        return None
    return engine_node(engine, Installer(open_store(), Uv(download_variables())))

"""The store that a search's trials use: this machine's, or the one in the volume of a Docker engine."""

from builder.context.wiring import open_store
from builder.model.lock import Lock
from builder.project.project import Project
from builder.store import node_work
from builder.store.entry_names import entry_names
from builder.store.installer import installed_tensorflows
from builder.store.node import held


def tensorflows_at_hand(project: Project, runtime: str) -> set[str]:
    """Returns the releases that a trial on the runtime with this name need not download."""
    if runtime != "docker":
        return installed_tensorflows(open_store())
    from builder.context.docker import has_volume, node_for
    from builder.system.engine import Engine

    engine = Engine()
    if not (engine.shares_files or has_volume(engine)):
        return set()
    with held(node_for(engine, project).stream(node_work.list_tensorflows)) as versions:
        return versions


def recommend(lock: Lock, project: Project, runtime: str) -> None:
    """Has the stores spare the answer when they make room. An image always counts in this machine's store."""
    entries = list(entry_names(lock).values())
    if runtime == "docker":
        from builder.context.docker import has_volume, images_for, node_for

        images = images_for(project)
        entries.append(images.store_entry(lock))
        if not images.engine.shares_files and has_volume(images.engine):
            list(node_for(images.engine, project).stream(node_work.recommend, entries))
    open_store().recommend(entries)

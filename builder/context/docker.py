"""Putting together the objects that make images and that work inside a Docker engine.

The Docker SDK is slow to import, so a command that may do without it imports this module only where it is used.
"""

import os

from builder.context.wiring import installer_for, open_store
from builder.image.assembly import Assembler
from builder.image.bases import BaseInEngine, BaseInRegistry
from builder.image.build import Images
from builder.image.plan import DEFAULT_BASE, base_reference
from builder.model.errors import EngineFault, Fault
from builder.model.fingerprint import fingerprint
from builder.model.lock import Lock
from builder.project.project import Project
from builder.resolve.pypi import Query, Resolution
from builder.store import work
from builder.store.installer import Installer
from builder.store.node import Node
from builder.store.volume.engine_node import EngineNode
from builder.store.volume.helper import Volume
from builder.system import host, progress
from builder.system.engine import Engine

_engine_nodes: dict[str, EngineNode] = {}


def images_for(project: Project) -> Images:
    """Connects to the Docker engine, and raises an EngineFault if none answers."""
    engine = Engine()
    store = open_store()
    return Images(engine, Assembler(store, node_for(engine, project), BaseInEngine(engine, store)))


def assembler_for(project: Project) -> Assembler:
    """Returns what makes an image for a file or a registry. Linux needs no engine for that."""
    store = open_store()
    this_machine = Node(installer_for(project))
    try:
        engine = Engine()
    except EngineFault:
        if not host.runs_environments():
            raise
        return Assembler(store, this_machine, BaseInRegistry())
    # A volume that exists has the downloads of earlier trials.
    uses_engine = not host.runs_environments() or has_volume(engine)
    node = node_for(engine, project) if uses_engine else this_machine
    return Assembler(store, node, BaseInEngine(engine, store))


def node_for(engine: Engine, project: Project) -> Node:
    """Returns the node whose store the engine's containers can use. This starts no container and makes no volume."""
    installer = installer_for(project)
    if engine.shares_files:
        return Node(installer)
    return engine_node(engine, installer)


def engine_node(engine: Engine, installer: Installer) -> EngineNode:
    """Returns the same node for the same engine, store and settings, so that a process starts one container."""
    key = fingerprint([engine.api.base_url, engine.info["ID"], installer.store.root, dict(installer.uv.variables)])
    return _engine_nodes.setdefault(key, EngineNode(engine, installer, _base_of_helper))


def resolve_in_engine(project: Project, query: Query) -> Resolution | None:
    """Resolves the query on the Docker engine's node. Returns None if the engine cannot be used."""
    try:
        return node_for(Engine(), project).call(work.resolve, query)
    except Fault as fault:
        progress.note(f"Docker cannot read the packages that have no wheel. {fault.message}")
        return None


def has_volume(engine: Engine) -> bool:
    """Tells whether this store has a volume on the engine already."""
    return Volume(engine, open_store()).exists()


def _base_of_helper(lock: Lock | None) -> str:
    """Returns the base image of the helper container that works on the store's volume."""
    if lock:
        return base_reference(lock)
    return os.environ.get("ENVBUILD_BASE_IMAGE") or DEFAULT_BASE

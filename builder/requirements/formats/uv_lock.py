"""uv.lock. The classes hold only the fields that envbuild reads."""

from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import msgspec
from packaging.markers import Marker
from packaging.utils import canonicalize_name

from builder.requirements.formats.lock_graph import THE_PROJECT, Edge, LockedPackage, LockGraph, git_url
from builder.requirements.syntax import parse_range
from builder.system.files import TomlTable


class _Dependency(msgspec.Struct):
    name: str
    marker: str | None = None
    version: str | None = None
    extra: tuple[str, ...] = ()


class _Source(msgspec.Struct):
    registry: str | None = None
    url: str | None = None
    git: str | None = None
    editable: str | None = None
    virtual: str | None = None
    directory: str | None = None
    path: str | None = None


class _Package(msgspec.Struct, rename="kebab"):
    name: str
    version: str | None = None
    source: _Source = msgspec.field(default_factory=_Source)
    resolution_markers: tuple[str, ...] = ()
    dependencies: tuple[_Dependency, ...] = ()
    optional_dependencies: dict[str, list[_Dependency]] = msgspec.field(default_factory=dict)
    dev_dependencies: dict[str, list[_Dependency]] = msgspec.field(default_factory=dict)


class _Lock(msgspec.Struct, rename="kebab"):
    package: tuple[_Package, ...] = ()
    requires_python: str = ""


def read_graph(document: TomlTable, path: Path) -> LockGraph:
    lock = msgspec.convert(document, _Lock)
    nodes = [_node(package) for package in lock.package]
    roots = [Edge(node.name) for node in nodes if node.folder == THE_PROJECT]
    return LockGraph(nodes, roots, python_range=parse_range(lock.requires_python, str(path)))


def _node(package: _Package) -> LockedPackage:
    marker = " or ".join(f"({marker})" for marker in package.resolution_markers)
    node = LockedPackage.parse(package.name, package.version, marker)
    node.edges = [_edge(dependency) for dependency in package.dependencies]
    for name, dependencies in (package.optional_dependencies | package.dev_dependencies).items():
        node.extras[name] = [_edge(dependency) for dependency in dependencies]
    source = package.source
    node.index = source.registry
    node.url = _url_for_pip(source.git) if source.git else source.url
    node.folder = source.editable or source.virtual or source.directory or source.path
    return node


def _edge(dependency: _Dependency) -> Edge:
    marker = Marker(dependency.marker) if dependency.marker else None
    return Edge(canonicalize_name(dependency.name), marker, dependency.version, dependency.extra)


def _url_for_pip(git_source: str) -> str:
    """uv writes a repository as ADDRESS?subdirectory=FOLDER#COMMIT."""
    address = urlsplit(git_source)
    subdirectories = parse_qs(address.query).get("subdirectory")
    subdirectory = subdirectories[0] if subdirectories else None
    return git_url(f"{address.scheme}://{address.netloc}{address.path}", address.fragment, subdirectory)

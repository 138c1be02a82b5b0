"""poetry.lock. The classes hold only the fields that envbuild reads."""

import re
from pathlib import Path

import msgspec
from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from builder.requirements.formats import poetry
from builder.requirements.formats.lock_graph import Edge, LockedPackage, LockGraph, git_url
from builder.requirements.formats.pyproject import read_pyproject
from builder.requirements.markers import ALWAYS
from builder.requirements.syntax import parse_range, parse_requirement
from builder.system.files import TomlTable

_MAIN_GROUP = "main"
_TEST_FOR_AN_EXTRA = re.compile(r"""extra\s*==\s*["'][^"']*["']""")


class _Dependency(msgspec.Struct):
    markers: str | None = None


class _Source(msgspec.Struct):
    url: str
    type: str = ""
    reference: str = ""
    resolved_reference: str = ""
    subdirectory: str | None = None


class _Package(msgspec.Struct):
    name: str
    version: str | None = None
    python_versions: str = msgspec.field(default=poetry.ANY_VERSION, name="python-versions")
    markers: str | dict[str, str] | None = None
    """One marker, or a table with a marker for each group."""
    optional: bool = False
    groups: list[str] | None = None
    category: str = _MAIN_GROUP
    """The package's group in older locks, which have no `groups`."""
    dependencies: dict[str, str | _Dependency | list[str | _Dependency]] = msgspec.field(default_factory=dict)
    source: _Source | None = None


class _Metadata(msgspec.Struct, rename="kebab"):
    python_versions: str = poetry.ANY_VERSION


class _Lock(msgspec.Struct):
    package: tuple[_Package, ...] = ()
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


def read_graph(document: TomlTable, path: Path) -> LockGraph:
    """Returns the lock's graph.

    It has no entry for the project, so the roots come from the pyproject.toml beside it.
    """
    lock = msgspec.convert(document, _Lock)
    nodes = [_node(package, path) for package in lock.package]
    roots = []
    pyproject = path.with_name("pyproject.toml")
    if pyproject.is_file():
        project = read_pyproject(pyproject)
        for lines in project.extras.values():
            _make_optional(nodes, _edges_of_lines(lines, pyproject))
        roots = _edges_of_lines(project.requirements, pyproject)
    return LockGraph(nodes, roots, python_range=_python_range(lock.metadata.python_versions, path))


def _node(package: _Package, path: Path) -> LockedPackage:
    marker = package.markers.get(_MAIN_GROUP) if isinstance(package.markers, dict) else package.markers
    node = LockedPackage.parse(package.name, package.version, marker)
    node.python_range = _python_range(package.python_versions, path)
    groups = [package.category] if package.groups is None else package.groups
    node.is_optional = package.optional or _MAIN_GROUP not in groups
    for name, written in package.dependencies.items():
        alternatives = written if isinstance(written, list) else [written]
        node.edges += [_edge(name, dependency) for dependency in alternatives]
    if package.source:
        _set_source(node, package.source)
    return node


def _set_source(node: LockedPackage, source: _Source) -> None:
    match source.type:
        case "git":
            node.url = git_url(source.url, source.resolved_reference or source.reference, source.subdirectory)
        case "url":
            node.url = source.url
        case "directory" | "file":
            node.folder = source.url
        case "legacy":
            node.index = source.url


def _python_range(constraint: str, path: Path) -> SpecifierSet:
    return parse_range(poetry.python_range(constraint), str(path))


def _edge(name: str, dependency: str | _Dependency) -> Edge:
    """Returns the edge for a dependency.

    Poetry lists a package's optional dependency only if it is asked for, so a test for an extra always holds.
    """
    marker = None
    if isinstance(dependency, _Dependency) and dependency.markers:
        marker = Marker(_TEST_FOR_AN_EXTRA.sub(ALWAYS, dependency.markers))
    return Edge(canonicalize_name(name), marker)


def _edges_of_lines(lines: list[str], pyproject: Path) -> list[Edge]:
    requirements = [parse_requirement(line, str(pyproject)) for line in lines if not line.startswith("-")]
    return [Edge(requirement.name, requirement.marker) for requirement in requirements]


def _make_optional(nodes: list[LockedPackage], group: list[Edge]) -> None:
    """Marks the packages of an extra or a group, so that they are installed only if a main requirement needs them."""
    names = {edge.name for edge in group}
    for node in nodes:
        if node.name in names:
            node.is_optional = True

"""Telling which packages of another tool's lock are installed on Linux.

Such a lock holds the packages of every platform, Python and development group. Which of them a plain install takes
follows from walking its dependencies, once for each Python.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from builder.model.framework import all_frameworks, framework_listed_as
from builder.model.versions import version_key
from builder.requirements import markers

THE_PROJECT = "."
"""The folder that a lock gives for the project itself."""


@dataclass(frozen=True)
class Edge:
    """One package's dependency on another."""

    name: str
    marker: Marker | None = None
    version: str | None = None
    extras: tuple[str, ...] = ()


@dataclass(eq=False)
class LockedPackage:
    """One version of a package in the lock."""

    name: str
    version: str | None
    marker: Marker | None
    python_range: SpecifierSet = field(default_factory=SpecifierSet)
    edges: list[Edge] = field(default_factory=list)
    extras: dict[str, list[Edge]] = field(default_factory=dict)
    is_optional: bool = False
    index: str | None = None
    url: str | None = None
    folder: str | None = None

    @classmethod
    def parse(cls, name: str, version: str | None, marker: str | None) -> "LockedPackage":
        return cls(canonicalize_name(name), version, Marker(marker) if marker else None)

    @property
    def line(self) -> str:
        """The line of a requirements file that installs it."""
        if self.folder:
            return f"-e {self.folder}"
        if self.url:
            return f"{self.name} @ {self.url}"
        return f"{self.name}=={self.version}" if self.version else self.name


@dataclass(frozen=True)
class Division:
    """A lock's packages, as the lines of a requirements file."""

    installed: list[str]
    constraints: list[str]
    """The pins of the other packages, which count only if something else asks for them."""


class LockGraph:
    """A lock's packages and the dependencies between them."""

    def __init__(self, nodes: list[LockedPackage], roots: list[Edge], python_range: SpecifierSet) -> None:
        """Builds the graph. `roots` is what the project asks for, and a package that nothing depends on is one too."""
        self.nodes = nodes
        self.python_range = python_range
        self._versions: dict[str, list[LockedPackage]] = defaultdict(list)
        depended_on = {root.name for root in roots}
        for node in nodes:
            self._versions[node.name].append(node)
            for edges in (node.edges, *node.extras.values()):
                depended_on.update(edge.name for edge in edges)
        other_roots = [Edge(node.name) for node in nodes if node.name not in depended_on and not node.is_optional]
        self._roots = roots + other_roots

    def divide(self) -> Division:
        """Divides the packages into those that a plain install takes on Linux, and those that are only constraints."""
        pythons = [python for python in markers.all_pythons() if markers.range_allows(self.python_range, python)]
        installed_on: dict[LockedPackage, list[str]] = defaultdict(list)
        for python in pythons:
            for node in self._installed(python):
                installed_on[node].append(python)

        installed = []
        constraints = []
        for node in self.nodes:
            if node not in installed_on:
                if self._can_be_a_constraint(node):
                    constraints.append(node.line)
            elif node.folder == THE_PROJECT:
                continue  # The project itself adds nothing: its requirements are all in the lock.
            elif node.folder or installed_on[node] == pythons:
                installed.append(node.line)
            else:
                marker = " or ".join(f'python_version == "{python}"' for python in installed_on[node])
                installed.append(f"{node.line} ; {marker}")

        # A framework that is only for another platform, or only in an extra, still names the version.
        framework_nodes = [node for node in self.nodes if framework_listed_as(node.name)]
        if framework_nodes and not any(node in installed_on for node in framework_nodes):
            plain_builds = [node for node in framework_nodes if node.name in {each.name for each in all_frameworks()}]
            installed.append((plain_builds or framework_nodes)[0].line)
        return Division(installed, constraints)

    def _can_be_a_constraint(self, node: LockedPackage) -> bool:
        is_the_only_version = len(self._versions[node.name]) == 1
        is_from_an_index = not (node.url or node.folder)
        return is_the_only_version and is_from_an_index and not framework_listed_as(node.name)

    def _installed(self, python: str) -> set[LockedPackage]:
        reached: set[LockedPackage] = set()
        followed: set[Edge] = set()
        pending = list(self._roots)
        while pending:
            edge = pending.pop()
            if edge in followed or not markers.applies(edge.marker, python):
                continue
            followed.add(edge)
            if node := self._target(edge, python):
                reached.add(node)
                pending += node.edges
                for extra in edge.extras:
                    pending += node.extras.get(extra, [])
        return reached

    def _target(self, edge: Edge, python: str) -> LockedPackage | None:
        """Returns the package that an edge leads to. Of several versions, it is the newest that suits the Python."""
        versions = [node for node in self._versions.get(edge.name, []) if edge.version in (None, node.version)]
        suitable = [node for node in versions if markers.applies(node.marker, python)]
        if len(suitable) > 1:
            suitable = [node for node in suitable if markers.range_allows(node.python_range, python)]
        return max(suitable, key=lambda node: version_key(node.version or ""), default=None)


def git_url(repository: str, commit: str, subdirectory: str | None) -> str:
    """Returns the address of a commit as pip takes it."""
    if "://" not in repository:  # It is written as git@host:path.
        repository = "ssh://" + repository.replace(":", "/", 1)
    fragment = f"#subdirectory={subdirectory}" if subdirectory else ""
    return f"git+{repository}@{commit}{fragment}"

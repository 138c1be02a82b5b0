"""The locks of other tools: poetry.lock, uv.lock and pylock.toml."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from builder.project.formats import poetry
from builder.project.formats.lock_graph import Edge, LockGraph, Node
from builder.project.formats.pyproject import read_pyproject
from builder.project.needs import Needs, parse_range, parse_requirement
from builder.system.files import read_text, read_toml

Row = dict[str, Any]


def is_tool_lock(path: Path) -> bool:
    """Other files that end in .lock are requirements files, or envbuild's own locks."""
    return path.name.lower() in ("poetry.lock", "uv.lock") or "[[package]]" in read_text(path)


def read_tool_lock(path: Path, needs: Needs) -> list[tuple[int, str]]:
    """Sets the Python and the constraints in `needs`, and returns what is installed as a requirements file's lines."""
    document = read_toml(path)
    if "packages" in document:
        graph, python_range = _pylock_graph(document), document.get("requires-python", "")
    elif "version" in document:
        graph, python_range = _uv_graph(document), document.get("requires-python", "")
    else:
        graph = _poetry_graph(document, path)
        python_range = poetry.python_range(document.get("metadata", {}).get("python-versions", "*"))
    needs.python_range = parse_range(python_range, str(path))
    installed, others = graph.divide(needs.python_range)
    for line in others:
        needs.add_constraint(line, str(path))
    indexes = sorted({index_option(node.index) for node in graph.nodes if node.index})
    return [(0, line) for line in (*indexes, *installed) if line]


def index_option(url: str) -> str:
    """Returns the option that adds an index. The public one gets none, so that the user's own mirror serves it."""
    is_public = re.fullmatch(r"pypi\.(\w+\.)?org", urlsplit(url).hostname or "")
    return "" if is_public or "://" not in url else f"--extra-index-url {url}"


def _pylock_graph(document: Row) -> LockGraph:
    """Such a lock lists exactly what is installed, so every package is a root."""
    nodes = []
    for row in document["packages"]:
        node = _node(row, _without_groups(row.get("marker"), document.get("default-groups", [])))
        node.index = row.get("index")
        if vcs := row.get("vcs"):
            node.url = _git_url(vcs.get("url", ""), vcs["commit-id"], vcs.get("subdirectory"))
        elif place := row.get("archive") or row.get("directory"):
            node.url, node.folder = place.get("url"), place.get("path")
        nodes.append(node)
    return LockGraph(nodes, roots=[])


def _without_groups(marker: str | None, default_groups: list[str]) -> str | None:
    """Settles the tests for extras and groups as a default install would, leaving an ordinary marker."""

    def settled(test: re.Match[str]) -> str:
        chosen = test[3] == "dependency_groups" and test[1] in default_groups
        holds = not chosen if test[2] else chosen
        return "os_name != ''" if holds else "os_name == ''"

    return marker and re.sub(r"""["']([^"']*)["']\s+(not\s+)?in\s+(extras|dependency_groups)""", settled, marker)


def _uv_graph(document: Row) -> LockGraph:
    nodes, roots = [], []
    for row in document.get("package", []):
        node = _node(row, " or ".join(f"({marker})" for marker in row.get("resolution-markers", [])))
        node.edges = [_uv_edge(entry) for entry in row.get("dependencies", [])]
        for name, entries in (row.get("optional-dependencies", {}) | row.get("dev-dependencies", {})).items():
            node.extras[name] = [_uv_edge(entry) for entry in entries]
        source = row.get("source", {})
        node.index, node.url = source.get("registry"), source.get("url")
        node.folder = source.get("editable") or source.get("virtual") or source.get("directory") or source.get("path")
        if "git" in source:
            address = urlsplit(source["git"])
            subdirectory = parse_qs(address.query).get("subdirectory", [None])[0]
            node.url = _git_url(f"{address.scheme}://{address.netloc}{address.path}", address.fragment, subdirectory)
        if node.folder == ".":
            roots.append(Edge(node.name))
        nodes.append(node)
    return LockGraph(nodes, roots)


def _uv_edge(entry: Row) -> Edge:
    marker = Marker(entry["marker"]) if "marker" in entry else None
    return Edge(canonicalize_name(entry["name"]), marker, entry.get("version"), tuple(entry.get("extra", ())))


def _poetry_graph(document: Row, path: Path) -> LockGraph:
    nodes = []
    for row in document.get("package", []):
        marker = row.get("markers")
        node = _node(row, marker.get("main") if isinstance(marker, dict) else marker)
        node.python_range = parse_range(poetry.python_range(row.get("python-versions", "*")), str(path))
        node.is_optional = row.get("optional", False) or "main" not in row.get("groups", [row.get("category", "main")])
        for name, entries in row.get("dependencies", {}).items():
            for entry in entries if isinstance(entries, list) else [entries]:
                node.edges.append(Edge(canonicalize_name(name), _poetry_edge_marker(entry)))
        source = row.get("source", {})
        match source.get("type"):
            case "git":
                commit = source.get("resolved_reference") or source["reference"]
                node.url = _git_url(source["url"], commit, source.get("subdirectory"))
            case "url":
                node.url = source["url"]
            case "directory" | "file":
                node.folder = source["url"]
            case "legacy":
                node.index = source["url"]
        nodes.append(node)
    return LockGraph(nodes, _poetry_roots(path.with_name("pyproject.toml"), nodes))


def _poetry_edge_marker(entry: Any) -> Marker | None:
    """Poetry lists a package's optional dependency only if it is asked for, so a test for an extra always holds."""
    if not isinstance(entry, dict) or "markers" not in entry:
        return None
    return Marker(re.sub(r"""extra\s*==\s*["'][^"']*["']""", "os_name != ''", entry["markers"]))


def _poetry_roots(pyproject: Path, nodes: list[Node]) -> list[Edge]:
    """Poetry's lock has no entry for the project itself. What only the other groups ask for is marked as optional."""
    if not pyproject.is_file():
        return []
    project = read_pyproject(pyproject)

    def edges(lines: list[str]) -> list[Edge]:
        requirements = [parse_requirement(line, str(pyproject)) for line in lines if not line.startswith("-")]
        return [Edge(requirement.name, requirement.marker) for requirement in requirements]

    in_groups = {edge.name for lines in project.extras.values() for edge in edges(lines)}
    for node in nodes:
        node.is_optional = node.is_optional or node.name in in_groups
    return edges(project.requirements)


def _node(row: Row, marker: str | None) -> Node:
    return Node(canonicalize_name(row["name"]), row.get("version"), Marker(marker) if marker else None)


def _git_url(repository: str, commit: str, subdirectory: str | None) -> str:
    if "://" not in repository:  # It is written as git@host:path.
        repository = "ssh://" + repository.replace(":", "/", 1)
    fragment = f"#subdirectory={subdirectory}" if subdirectory else ""
    return f"git+{repository}@{commit}{fragment}"

"""pylock.toml, the standard lock of PEP 751. The classes hold only the fields that envbuild reads.

packaging.pylock is not used, since it refuses locks that list no files or hashes, and file names that do not match the
package's version, all of which this reader must accept.
"""

import re
from pathlib import Path

import msgspec

from builder.requirements.formats.lock_graph import LockedPackage, LockGraph, git_url
from builder.requirements.markers import ALWAYS, NEVER
from builder.requirements.syntax import parse_range
from builder.system.files import TomlTable

_TEST_FOR_A_GROUP = re.compile(
    r"""["'](?P<name>[^"']*)["']\s+(?P<negated>not\s+)?in\s+(?P<among>extras|dependency_groups)"""
)


class _Repository(msgspec.Struct, rename="kebab"):
    commit_id: str
    url: str = ""
    subdirectory: str | None = None


class _Place(msgspec.Struct):
    url: str | None = None
    path: str | None = None


class _Package(msgspec.Struct):
    name: str
    version: str | None = None
    marker: str = ""
    index: str | None = None
    vcs: _Repository | None = None
    archive: _Place | None = None
    directory: _Place | None = None


class _Lock(msgspec.Struct, rename="kebab"):
    packages: list[_Package]
    requires_python: str = ""
    default_groups: list[str] = msgspec.field(default_factory=list)


def read_graph(document: TomlTable, path: Path) -> LockGraph:
    """Returns the lock's graph. The lock lists exactly what is installed, so there are no edges and all are roots."""
    lock = msgspec.convert(document, _Lock)
    nodes = [_node(package, lock.default_groups) for package in lock.packages]
    return LockGraph(nodes, roots=[], python_range=parse_range(lock.requires_python, str(path)))


def _node(package: _Package, default_groups: list[str]) -> LockedPackage:
    node = LockedPackage.parse(package.name, package.version, _without_groups(package.marker, default_groups))
    node.index = package.index
    if package.vcs:
        node.url = git_url(package.vcs.url, package.vcs.commit_id, package.vcs.subdirectory)
    elif place := package.archive or package.directory:
        node.url = place.url
        node.folder = place.path
    return node


def _without_groups(marker: str, default_groups: list[str]) -> str:
    """Settles the tests for extras and groups as a default install would, leaving an ordinary marker."""

    def settled(test: re.Match[str]) -> str:
        is_installed = test["among"] == "dependency_groups" and test["name"] in default_groups
        holds = not is_installed if test["negated"] else is_installed
        return ALWAYS if holds else NEVER

    return _TEST_FOR_A_GROUP.sub(settled, marker)

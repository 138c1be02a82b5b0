"""What each TensorFlow release resolved to on its own day. It stands in for the dates that an index does not give."""

import datetime
from functools import cache

from builder.catalog.releases import all_releases
from builder.catalog.tables import read_table
from builder.model.versions import minor, version_key

_BUILD_TOOLS = ("setuptools", "wheel")


def resolved_versions(tensorflow: str, python: str) -> dict[str, str]:
    """Returns the versions of the packages that the release brings. One that the table lacks has none."""
    by_python = _table().get(tensorflow)
    if not by_python:
        return {}
    in_full = next(iter(by_python.values()))
    return {**in_full, **by_python.get(minor(python), {})}


def build_tools_of(day: datetime.date) -> list[str]:
    """Returns limits that keep the usual build tools to the releases of about that day."""
    versions: dict[str, list[str]] = {tool: [] for tool in _BUILD_TOOLS}
    for release in all_releases():
        if release.date > day:
            continue
        resolved = resolved_versions(release.version, release.pythons[-1])
        for tool in versions.keys() & resolved.keys():
            versions[tool].append(resolved[tool])
    return [f"{tool}<={max(known, key=version_key)}" for tool, known in versions.items() if known]


@cache
def _table() -> dict[str, dict[str, dict[str, str]]]:
    return read_table("resolved", dict[str, dict[str, dict[str, str]]])

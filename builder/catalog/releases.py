"""The releases of each framework, and the versions that their dependencies resolved to when they were new.

Those versions are for package indexes that give no upload dates.
"""

import datetime
import re
from dataclasses import dataclass
from functools import cache

from builder import resources
from builder.model.errors import InputError
from builder.model.framework import Framework, default_framework
from builder.model.versions import minor, numbers, version_key
from builder.resources import Fields, read_table

SETTLING_TIME = datetime.timedelta(days=14)
LAST_WITH_WINDOWS_GPU = (2, 10)
_VERSION = re.compile(r"\d+\.\d+(\.\d+)?((a|b|rc)\d+)?")
_BUILD_TOOLS = ("setuptools", "wheel")


@dataclass(frozen=True)
class Release:
    framework: Framework
    version: str
    date: datetime.date
    pythons: tuple[str, ...]
    """The minors of Python that it has wheels for, the oldest first."""
    listed: bool = True
    """False for a release that is newer than the catalogue, whose date and Pythons are guesses."""

    @property
    def as_of(self) -> datetime.date:
        """The day as of which its dependencies are resolved. Companion packages often ship a few days after it."""
        return min(self.date + SETTLING_TIME, datetime.date.today())

    def supports(self, python: str) -> bool:
        return not self.listed or minor(python) in self.pythons

    def __str__(self) -> str:
        return f"{self.framework} {self.version}"


class _Row(Fields, frozen=True):
    date: datetime.date
    pythons: tuple[str, ...]


@cache
def all_releases(framework: Framework) -> tuple[Release, ...]:
    """Returns the releases of the catalogue, the lowest version first."""
    rows = read_table(f"{framework.name}/releases", dict[str, _Row])
    return tuple(Release(framework, version, row.date, row.pythons) for version, row in rows.items())


def find_release(framework: Framework, version: str) -> Release:
    """Returns the release that a user means: `2.9` is its last patch. One newer than the catalogue is trusted."""
    version = version.strip().removeprefix("v")
    for release in reversed(all_releases(framework)):
        if version in (release.version, minor(release.version)):
            return release
    newest = all_releases(framework)[-1]
    if _VERSION.fullmatch(version) and numbers(version) > numbers(newest.version):
        return Release(framework, version, datetime.date.today(), newest.pythons, listed=False)
    raise InputError(
        f"{framework} {version} is not a release that envbuild can install.",
        _hint_for_unknown(framework, version),
    )


def nearest_release(framework: Framework, version: str) -> Release:
    """Returns the release that a nightly or a release candidate led up to."""
    up_to_the_patch = numbers(version)[:3]
    for release in all_releases(framework):
        if numbers(release.version) >= up_to_the_patch:
            return release
    return all_releases(framework)[-1]


def resolved_versions(release: Release, python: str) -> dict[str, str]:
    """Returns the versions that the release's dependencies resolved to, or nothing if the table lacks the release."""
    by_python = _resolved(release.framework).get(release.version)
    if not by_python:
        return {}
    # The first Python's row has every package, and the others have only what differs from it.
    in_full = next(iter(by_python.values()))
    return {**in_full, **by_python.get(minor(python), {})}


def build_tools_of(day: datetime.date) -> list[str]:
    """Returns limits that keep the usual build tools to the releases of about that day."""
    versions: dict[str, list[str]] = {tool: [] for tool in _BUILD_TOOLS}
    for release in all_releases(default_framework()):
        if release.date > day:
            continue
        resolved = resolved_versions(release, release.pythons[-1])
        for tool in versions.keys() & resolved.keys():
            versions[tool].append(resolved[tool])
    return [f"{tool}<={max(known, key=version_key)}" for tool, known in versions.items() if known]


def _hint_for_unknown(framework: Framework, version: str) -> str:
    known = [release.version for release in all_releases(framework)]
    patches = [other for other in known if minor(other) == minor(version)]
    if patches:
        return f"That minor has {', '.join(patches)}."
    return f"envbuild knows {known[0]} to {known[-1]}; `envbuild combos` lists them."


@cache
def _resolved(framework: Framework) -> dict[str, dict[str, dict[str, str]]]:
    if not (resources.folder("envs") / framework.name / "resolved.yaml").exists():
        return {}
    return read_table(f"{framework.name}/resolved", dict[str, dict[str, dict[str, str]]])

"""TensorFlow's releases."""

import datetime
import re
from dataclasses import dataclass
from functools import cache

from builder.catalog.tables import Fields, read_table
from builder.model.errors import InputError
from builder.model.versions import minor, numbers

SETTLING_TIME = datetime.timedelta(days=14)
LAST_WITH_WINDOWS_GPU = (2, 10)

_VERSION = re.compile(r"\d+\.\d+(\.\d+)?((a|b|rc)\d+)?")


@dataclass(frozen=True)
class Release:
    version: str
    date: datetime.date
    pythons: tuple[str, ...]
    """The minors of Python that it has wheels for, the oldest first."""
    listed: bool = True
    """It is False for a release that is newer than the catalogue, whose date and Pythons are guesses."""

    @property
    def as_of(self) -> datetime.date:
        """The day to resolve its dependencies on. Its companions often ship a few days after it."""
        return min(self.date + SETTLING_TIME, datetime.date.today())

    def supports(self, python: str) -> bool:
        return not self.listed or minor(python) in self.pythons


class _Row(Fields, frozen=True):
    date: datetime.date
    pythons: tuple[str, ...]


@cache
def all_releases() -> tuple[Release, ...]:
    """Returns the releases of the catalogue, the lowest version first."""
    rows = read_table("releases", dict[str, _Row])
    return tuple(Release(version, row.date, row.pythons) for version, row in rows.items())


def find_release(version: str) -> Release:
    """Returns the release that a user means: `2.9` is its last patch. One newer than the catalogue is trusted."""
    version = version.strip().removeprefix("v")
    for release in reversed(all_releases()):
        if version in (release.version, minor(release.version)):
            return release
    newest = all_releases()[-1]
    if _VERSION.fullmatch(version) and numbers(version) > numbers(newest.version):
        return Release(version, datetime.date.today(), newest.pythons, listed=False)
    raise InputError(f"TensorFlow {version} is not a release that envbuild can install.", _hint_for_unknown(version))


def nearest_release(version: str) -> Release:
    """Returns the release that a nightly or a release candidate led up to."""
    up_to_the_patch = numbers(version)[:3]
    for release in all_releases():
        if numbers(release.version) >= up_to_the_patch:
            return release
    return all_releases()[-1]


def _hint_for_unknown(version: str) -> str:
    known = [release.version for release in all_releases()]
    patches = [other for other in known if minor(other) == minor(version)]
    if patches:
        return f"That minor has {', '.join(patches)}."
    return f"envbuild knows {known[0]} to {known[-1]}; `envbuild combos` lists them."

"""TensorFlow's releases."""

import datetime
import re
from dataclasses import dataclass
from functools import cache

from builder.model.errors import InputError
from builder.model.versions import minor, numbers
from builder.system import resources

SETTLING_TIME = datetime.timedelta(days=14)
LAST_WITH_WINDOWS_GPU = (2, 10)


@dataclass(frozen=True)
class Release:
    version: str
    date: datetime.date
    pythons: tuple[str, ...]
    listed: bool = True

    @property
    def as_of(self) -> datetime.date:
        """The day to resolve its dependencies on: its companions often ship a few days after it."""
        return min(self.date + SETTLING_TIME, datetime.date.today())

    def supports(self, python: str) -> bool:
        return not self.listed or minor(python) in self.pythons


@cache
def all_releases() -> tuple[Release, ...]:
    """Oldest version first."""
    return tuple(
        Release(version, datetime.date.fromisoformat(row["date"]), tuple(row["pythons"]))
        for version, row in resources.table("releases").items()
    )


def find_release(version: str) -> Release:
    """`2.9` means its last patch. A version newer than the catalogue is taken on trust."""
    known = all_releases()
    version = version.strip().removeprefix("v")
    matching = [release for release in known if version in (release.version, minor(release.version))]
    if matching:
        return matching[-1]
    if re.fullmatch(r"\d+\.\d+(\.\d+)?((a|b|rc)\d+)?", version) and numbers(version) > numbers(known[-1].version):
        return Release(version, datetime.date.today(), known[-1].pythons, listed=False)
    patches = [release.version for release in known if minor(release.version) == minor(version)]
    span = f"envbuild knows {known[0].version} to {known[-1].version}; `envbuild combos` lists them."
    hint = f"That minor has {', '.join(patches)}." if patches else span
    raise InputError(f"TensorFlow {version} is not a release that envbuild can install.", hint)


def nearest_release(version: str) -> Release:
    """The release that a nightly or a release candidate led up to."""
    wanted = numbers(version)[:3]
    return next((r for r in all_releases() if numbers(r.version) >= wanted), all_releases()[-1])

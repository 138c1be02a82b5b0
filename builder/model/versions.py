"""Comparing and shortening version strings."""

import operator
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

from packaging.version import InvalidVersion, Version

if TYPE_CHECKING:  # It is slow to import, and only its name is needed here.
    from packaging.requirements import Requirement


class _Numbers(tuple[int, ...]):
    """The numbers in a version. Two of these compare as their versions do, and one with a plain tuple as tuples do."""

    version: Version | None

    def _compare(self, other: object, holds: Callable[[Any, Any], bool]) -> bool:
        if not isinstance(other, _Numbers):
            return holds(tuple(self), other)
        if self.version and other.version:
            return holds(self.version, other.version)
        return holds(tuple(self), tuple(other))

    def __eq__(self, other: object) -> bool:
        return self._compare(other, operator.eq)

    def __ne__(self, other: object) -> bool:
        return self._compare(other, operator.ne)

    def __lt__(self, other: object) -> bool:
        return self._compare(other, operator.lt)

    def __le__(self, other: object) -> bool:
        return self._compare(other, operator.le)

    def __gt__(self, other: object) -> bool:
        return self._compare(other, operator.gt)

    def __ge__(self, other: object) -> bool:
        return self._compare(other, operator.ge)


@cache
def numbers(version: str) -> tuple[int, ...]:
    """Returns the numbers in a version, such as (2, 15, 0, 1) for 2.15.0.post1, as a sort key.

    The keys sort as pip sorts versions, so 2.0.0rc1 comes before 2.0.0.
    """
    key = _Numbers(int(part) for part in re.findall(r"\d+", version))
    try:
        key.version = Version(version)
    except InvalidVersion:
        key.version = None
    return key


def minor(version: str) -> str:
    return ".".join(version.split(".")[:2])


def major(version: str) -> str:
    return version.split(".")[0]


def last_patches(versions: Iterable[str]) -> list[str]:
    """Returns the newest version of each minor, the oldest minor first."""
    newest = {}
    for version in sorted(versions, key=numbers):
        newest[minor(version)] = version
    return list(newest.values())


def last_of_each_major(versions: Iterable[str]) -> list[str]:
    """Returns the newest version of each major, the oldest major first."""
    newest = {}
    for version in sorted(versions, key=numbers):
        newest[major(version)] = version
    return list(newest.values())


def exact_version(requirement: "Requirement") -> str | None:
    """Returns the one version that a requirement allows, or None if it allows several."""
    for specifier in requirement.specifier:
        if specifier.operator in ("==", "===") and not specifier.version.endswith("*"):
            return specifier.version
    return None

"""Version strings as numbers."""

import re
from collections.abc import Iterable
from functools import cache


@cache
def numbers(version: str) -> tuple[int, ...]:
    """A sort key for final releases and driver versions: 2.15.0.post1 gives (2, 15, 0, 1)."""
    return tuple(int(part) for part in re.findall(r"\d+", version))


def minor(version: str) -> str:
    return ".".join(version.split(".")[:2])


def major(version: str) -> str:
    return version.split(".")[0]


def last_patches(versions: Iterable[str]) -> list[str]:
    """The newest version of each minor, oldest minor first."""
    return list({minor(version): version for version in sorted(versions, key=numbers)}.values())

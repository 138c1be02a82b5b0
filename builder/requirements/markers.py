"""Environment markers, judged for the environment that envbuild makes and not for the machine that it runs on."""

import re
from collections.abc import Mapping
from functools import cache

from packaging.markers import Marker
from packaging.specifiers import SpecifierSet

from builder.catalog.releases import all_releases
from builder.model.framework import all_frameworks
from builder.model.versions import minor, version_key

Platform = Mapping[str, str]

LINUX = {"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux", "platform_machine": "x86_64"}
_WINDOWS = {"os_name": "nt", "sys_platform": "win32", "platform_system": "Windows", "platform_machine": "AMD64"}
_MAC = {"os_name": "posix", "sys_platform": "darwin", "platform_system": "Darwin", "platform_machine": "arm64"}
PLATFORMS = (LINUX, _WINDOWS, _MAC, _MAC | {"platform_machine": "x86_64"}, LINUX | {"platform_machine": "aarch64"})
"""The platforms that projects write markers for, with envbuild's own first."""

# Markers have no words for true and false, so these stand in for a test that has been settled.
ALWAYS = "os_name != ''"
NEVER = "os_name == ''"

_LAST_PATCH = 99
_OTHER_PLATFORM = re.compile(r"mac|apple|osx|darwin|metal|m1|arm|aarch|jetson|(?<![a-z])win")


@cache
def all_pythons() -> tuple[str, ...]:
    """Returns each minor of Python that some framework's release has a wheel for, the oldest first."""
    pythons: set[str] = set()
    for framework in all_frameworks():
        for release in all_releases(framework):
            pythons.update(release.pythons)
    return tuple(sorted(pythons, key=version_key))


def newest_python() -> str:
    return all_pythons()[-1]


def with_patch(python: str) -> str:
    """Returns a full version. A bare minor gets its last patch when it is installed, so it counts as a late one."""
    if python == minor(python):
        return f"{python}.{_LAST_PATCH}"
    return python


def applies(marker: Marker | None, python: str, platform: Platform = LINUX) -> bool:
    if marker is None:
        return True
    interpreter = {
        "implementation_name": "cpython",
        "implementation_version": with_patch(python),
        "platform_python_implementation": "CPython",
        "platform_release": "5.10",
        "python_full_version": with_patch(python),
        "python_version": minor(python),
        "extra": "",
    }
    return marker.evaluate({**interpreter, **platform})


def range_allows(python_range: SpecifierSet, python: str) -> bool:
    """Tells whether the range holds this version of Python or, for a bare minor, any of its patches."""
    if python != minor(python):
        return python_range.contains(python)
    return any(python_range.contains(f"{python}.{patch}") for patch in range(_LAST_PATCH, -1, -1))


def is_for_another_platform(name: str) -> bool:
    """Tells by its name whether a file or an extra is meant for a Mac, for Windows or for an Arm machine."""
    return bool(_OTHER_PLATFORM.search(name.lower()))

"""Frameworks: the large packages that train, and that decide which Python and which CUDA an environment has.

Each has a folder in `envs/`, with a framework.yaml beside its releases and its combinations.
"""

import re
from collections.abc import Container, Mapping
from functools import cache

import msgspec

from builder import resources
from builder.model.versions import is_nightly, minor, numbers
from builder.resources import Fields

_DEFAULT = "tensorflow"


class DirectMl(Fields, frozen=True):
    """What AMD and Intel cards get in place of CUDA."""

    build: str
    version: str
    """The one release that the plugin works with."""
    plugin: str
    """The requirement that installs the plugin."""


class Legacy(Fields, frozen=True):
    """The early releases, which most code of today cannot run on and most cards of today cannot run.

    A search goes back to them only if an error asks for that, and a card that cannot run them gives way to the CPU.
    """

    last: str
    """The newest such minor."""
    cuda_build: str
    """The package that has them with CUDA."""


class Nightly(Fields, frozen=True):
    """The package that has another one's nightly builds."""

    package: str
    first_major: int


class Framework(Fields, frozen=True, kw_only=True):
    """One framework, as its framework.yaml describes it."""

    name: str
    """The name of the framework's folder, and of its usual package."""
    title: str
    tag: str
    """The prefix of the version in an image's tag."""
    builds: tuple[str, ...]
    """The packages that provide the framework. An environment has one of them, and of several the last counts."""
    cpu_build: str | None = None
    """The smaller package that has the same releases without GPU kernels."""
    listed_as: str
    """A pattern for the names that mean the framework in a list of requirements."""
    chosen_with_it: str = ""
    """A pattern for the packages that are ignored in a list of requirements, since the release decides them."""
    front_end: str | None = None
    """The package in which users write their models, and which the framework's releases bring with them."""
    modules: tuple[str, ...]
    """The top-level modules that count as the framework's own code."""
    companions: frozenset[str] = frozenset()
    """The packages that some release brings with it."""
    left_open: tuple[str, ...] = ()
    """The companions that a release allows in a wide range, so that pinning it does not reproduce their versions."""
    tied: dict[str, dict[str, str]] = msgspec.field(default_factory=dict)
    """The packages that are made for certain releases. Each has, by minor, its first version that is too new."""
    turning_points: tuple[str, ...] = ()
    """The minors after which much code broke."""
    usual_suspects: tuple[str, ...] = ()
    """The axes that most often break its scripts, the likeliest first."""
    directml: DirectMl | None = None
    legacy: Legacy | None = None
    nightlies: dict[str, Nightly] = msgspec.field(default_factory=dict)
    """By the package whose releases they lead up to."""

    def __str__(self) -> str:
        return self.title

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def packages(self) -> tuple[str, ...]:
        """The builds and the front end. A search moves these by choosing a release."""
        return (*self.builds, self.front_end) if self.front_end else self.builds

    def owns(self, package: str) -> bool:
        """Tells whether the code of a package counts as the framework's."""
        return package in self.packages or package.replace("-", "_") in self.modules

    def is_legacy(self, version: str) -> bool:
        return self.legacy is not None and numbers(version)[:2] <= numbers(self.legacy.last)

    def distribution(self, axis: str, version: str, *, cuda: bool) -> str:
        """Returns the name under which the index has this version of an axis. That is nearly always the axis's own."""
        nightly = self.nightlies.get(axis)
        if nightly and is_nightly(version) and numbers(version)[0] >= nightly.first_major:
            return nightly.package
        if cuda and axis == self.name and self.legacy and self.is_legacy(version):
            return self.legacy.cuda_build
        return axis

    def is_listed_as(self, name: str) -> bool:
        return bool(re.fullmatch(self.listed_as, name))

    def limits_of_tied_packages(self, version: str) -> list[str]:
        """Returns upper limits for the tied packages that do not themselves declare which releases they suit."""
        name = minor(version)
        return [f"{package}<{too_new[name]}" for package, too_new in self.tied.items() if name in too_new]


@cache
def all_frameworks() -> tuple[Framework, ...]:
    """Returns the frameworks of `envs/`, the default first."""
    names = sorted(file.parent.name for file in resources.folder("envs").glob("*/framework.yaml"))
    rows = [{"name": name, **resources.table(f"{name}/framework")} for name in dict.fromkeys([_DEFAULT, *names])]
    return msgspec.convert(rows, tuple[Framework, ...], strict=False)


def default_framework() -> Framework:
    """Returns the framework that is meant where nothing names one."""
    return all_frameworks()[0]


def framework_among(packages: Container[str]) -> Framework | None:
    """Returns the first framework that has a build among these packages."""
    return next((each for each in all_frameworks() if any(build in packages for build in each.builds)), None)


def axes_of(versions: Mapping[str, str]) -> dict[str, str]:
    """Returns the axis of each of these packages. It is the package's own name, unless it stands in for another."""
    axes = {name: name for name in versions}
    for framework in all_frameworks():
        for axis in {framework.name, *framework.nightlies} - versions.keys():
            axes |= {name: axis for name in axes if name == framework.distribution(axis, versions[name], cuda=True)}
    return axes


def framework_listed_as(name: str) -> Framework | None:
    return next((each for each in all_frameworks() if each.is_listed_as(name)), None)


def framework_of_module(module: str | None) -> Framework | None:
    """Returns the framework that a top-level module belongs to."""
    return next((each for each in all_frameworks() if module in each.modules), None)


def is_framework_or_add_on(module: str | None) -> bool:
    """Tells whether a top-level module is a framework's, or is named after one as tensorflow_hub is."""
    return any((module or "").startswith(each.modules) for each in all_frameworks())

"""A framework: the large package that trains, and that decides which Python and which CUDA an environment has.

Each has a folder in `envs/`, with a framework.yaml of these fields beside its releases and its combinations.
"""

import re
from collections.abc import Container
from functools import cache

import msgspec

from builder import resources
from builder.model.versions import minor
from builder.resources import Fields

_DEFAULT = "tensorflow"


class DirectMl(Fields, frozen=True):
    """What AMD and Intel cards get in place of CUDA."""

    build: str
    version: str
    """The one release that the plugin works with."""
    plugin: str
    """The requirement that installs the plugin."""


class Framework(Fields, frozen=True, kw_only=True):
    name: str
    """The name of its folder, and of its usual package."""
    title: str
    tag: str
    """It stands before the version in the tag of an image."""
    builds: tuple[str, ...]
    """The packages that hold it. An environment has one of them."""
    listed_as: str
    """A pattern for the names that mean it in a list of requirements."""
    chosen_with_it: str = ""
    """A pattern for the packages whose lines in such a list are passed over, since they follow from the release."""
    front_end: str | None = None
    """The package that its releases bring for users to write their models in."""
    modules: tuple[str, ...]
    """The top-level modules that count as its own code."""
    companions: frozenset[str] = frozenset()
    """The packages that some release brings with it."""
    left_open: tuple[str, ...] = ()
    """The companions that it allows in a wide range, so that installing it does not bring the versions of a trial."""
    tied: dict[str, dict[str, str]] = msgspec.field(default_factory=dict)
    """The packages that are made for certain releases. Each has, by minor, its first version that is too new."""
    turning_points: tuple[str, ...] = ()
    """The minors after which much code broke."""
    usual_suspects: tuple[str, ...] = ()
    """The axes that most often break its scripts, the likeliest first."""
    directml: DirectMl | None = None

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def packages(self) -> tuple[str, ...]:
        """Its builds and its front end. A search moves these by choosing a release."""
        return (*self.builds, self.front_end) if self.front_end else self.builds

    def owns(self, package: str) -> bool:
        """Tells whether the code of a package counts as the framework's."""
        return package in self.packages or package.replace("-", "_") in self.modules

    def is_listed_as(self, name: str) -> bool:
        return bool(re.fullmatch(self.listed_as, name))

    def limits_of_tied_packages(self, version: str) -> list[str]:
        """Returns the requirements that keep out what is too new for this release and does not say so."""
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
    """Returns the first framework that one of these packages holds."""
    return next((each for each in all_frameworks() if any(build in packages for build in each.builds)), None)


def framework_listed_as(name: str) -> Framework | None:
    return next((each for each in all_frameworks() if each.is_listed_as(name)), None)


def framework_of_module(module: str | None) -> Framework | None:
    """Returns the framework whose own code a top-level module is."""
    return next((each for each in all_frameworks() if module in each.modules), None)


def is_framework_or_add_on(module: str | None) -> bool:
    """Tells whether a top-level module is a framework's, or is named after one as tensorflow_hub is."""
    return any((module or "").startswith(each.modules) for each in all_frameworks())

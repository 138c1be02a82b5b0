"""An environment as the search and the reports see it: versions, and nothing about files.

An axis is anything in it that has a version: Python, CUDA, cuDNN or a package.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from builder.model.framework import Framework, framework_among

CUDA_AXES = ("cuda", "cudnn")
PLATFORM_AXES = ("python", *CUDA_AXES)

Changes = Mapping[str, str | None]
"""New versions, by axis.

In place of a version, a package may get a range such as "<2" (the newest release in it), ANY (the release of the
environment's day) or None (the package is removed).
"""
ANY = "*"


@dataclass(frozen=True)
class Environment:
    python: str
    packages: Mapping[str, str]
    cuda: str | None = None
    cudnn: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    revisions: Mapping[str, str] = field(default_factory=dict)
    """The start of the commit or the archive's hash, for each package that comes from no index."""
    is_the_users_installation: bool = False
    """Whether it is the user's own installation of these versions, and not one that envbuild makes. No file has it."""

    optional_fields: ClassVar = ("revisions", "is_the_users_installation")

    def __hash__(self) -> int:
        return hash((self.cuda, self.cudnn, *sorted(self.packages.values())))

    @cached_property
    def framework(self) -> Framework:
        framework = framework_among(self.packages)
        assert framework
        return framework

    @cached_property
    def framework_axis(self) -> str:
        """The name of the package that holds the framework."""
        return next(build for build in reversed(self.framework.builds) if build in self.packages)

    @property
    def framework_version(self) -> str:
        return self.packages[self.framework_axis]

    @property
    def is_legacy(self) -> bool:
        return self.framework.is_legacy(self.framework_version)

    @property
    def axes(self) -> dict[str, str]:
        """The version of every axis that the environment has. A revision follows it after a plus sign."""
        axes = {**self.packages, "python": self.python}
        for package, revision in self.revisions.items():
            axes[package] += f"+{revision}"
        if self.cuda:
            axes["cuda"] = self.cuda
        if self.cudnn:
            axes["cudnn"] = self.cudnn
        return axes

    def distribution_of(self, axis: str) -> str:
        """Returns the name by which pip knows one of the packages."""
        return self.framework.distribution(axis, self.packages[axis], cuda=bool(self.cuda))

    def changes_to(self, other: "Environment") -> dict[str, str | None]:
        """Returns the other environment's version of each axis in which the two differ."""
        mine = self.axes
        theirs = other.axes
        changes = {}
        for axis in sorted(mine | theirs):
            if mine.get(axis) != theirs.get(axis):
                changes[axis] = theirs.get(axis)
        return changes

    def __str__(self) -> str:
        text = f"{self.framework} {self.framework_version}, Python {self.python}"
        if self.cuda:
            text += f", CUDA {self.cuda}, cuDNN {self.cudnn}"
        return text

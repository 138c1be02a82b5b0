"""An environment as the search and the reports see it: versions, and nothing about files."""

from collections.abc import Mapping
from dataclasses import dataclass, field

TENSORFLOW = "tensorflow"
TENSORFLOW_CPU = "tensorflow-cpu"
PLATFORM_AXES = ("python", "cuda", "cudnn")
IMPORT_PATH = "ENVBUILD_IMPORT_PATH"
"""The variable that lists the project's own folders, which probe/site/sitecustomize.py makes importable."""

Changes = Mapping[str, str | None]
"""New versions by axis. An axis is Python, CUDA, cuDNN or a package.

A package may also get a range such as "<2" (its newest that fits), ANY (that of its day) or None (removed).
"""
ANY = "*"


@dataclass(frozen=True)
class Environment:
    python: str
    packages: Mapping[str, str]
    cuda: str | None = None
    cudnn: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash((self.cuda, self.cudnn, *sorted(self.packages.values())))

    @property
    def core(self) -> str:
        """The name of the distribution that holds TensorFlow."""
        return TENSORFLOW_CPU if TENSORFLOW_CPU in self.packages else TENSORFLOW

    @property
    def tensorflow(self) -> str:
        return self.packages[self.core]

    @property
    def axes(self) -> dict[str, str]:
        platform = {"python": self.python, "cuda": self.cuda, "cudnn": self.cudnn}
        return {**self.packages, **{axis: version for axis, version in platform.items() if version}}

    def changes_to(self, other: "Environment") -> dict[str, str | None]:
        mine, theirs = self.axes, other.axes
        return {axis: theirs.get(axis) for axis in sorted(mine | theirs) if mine.get(axis) != theirs.get(axis)}

    def __str__(self) -> str:
        stack = f", CUDA {self.cuda}, cuDNN {self.cudnn}" if self.cuda else ""
        return f"TensorFlow {self.tensorflow}, Python {self.python}{stack}"

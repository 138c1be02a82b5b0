"""What a project needs, whichever file said so, translated from the user's machine to Linux."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from builder.catalog.releases import nearest_release
from builder.errors import InputError
from builder.lock.locker import exact_version
from builder.project.packages import from_conda_name, is_for_linux, known_packages
from builder.versions import minor

TENSORFLOW_NAMES = re.compile(r"(intel-)?tensorflow(-(gpu|cpu|intel|macos|rocm|aarch64|cpu-aws))?|tf-nightly(-\w+)?")
_COME_WITH_TENSORFLOW = re.compile(
    r"(keras|tb|tf-estimator)-nightly|tensorflow-(gpu-estimator|directml-plugin)|nvidia-[\w-]+-cu1\d|tensorrt.*"
)
_LINUX = {
    "os_name": "posix",
    "sys_platform": "linux",
    "platform_system": "Linux",
    "platform_machine": "x86_64",
    "extra": "",
}


@dataclass
class Needs:
    origin: str
    """Where these came from, in words for the user."""
    tensorflow: SpecifierSet | None = None
    python: str | None = None
    python_range: SpecifierSet = field(default_factory=SpecifierSet)
    cuda: str | None = None
    cudnn: str | None = None
    requirements: list[Requirement] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    hashes: dict[str, set[str]] = field(default_factory=dict)
    index_url: str | None = None
    extra_index_urls: list[str] = field(default_factory=list)
    code_folders: list[Path] = field(default_factory=list)
    """Local packages (`-e .`). They go on the module search path, so that edits to them count."""
    unversioned_tensorflow: str | None = None
    """The place of a line that installs TensorFlow from a file, without saying which version."""
    left_out: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _pins: dict[str, tuple[str, str]] = field(default_factory=dict)

    @property
    def names(self) -> set[str]:
        return {requirement.name for requirement in self.requirements}

    @property
    def described(self) -> tuple[str, ...]:
        """The same for any two files that ask for the same."""
        platform = {"tensorflow": self.tensorflow, "python==": self.python, "cuda==": self.cuda, "cudnn==": self.cudnn}
        lines = [f"{name}{value}" for name, value in platform.items() if value]
        lines += [re.sub(r"(?<=://)[^/\s@]+@", "", str(requirement)) for requirement in self.requirements]
        return tuple(sorted({*lines, *(f"-c {constraint}" for constraint in self.constraints)}))

    def add(self, text: str, where: str) -> str:
        """Takes one requirement, and returns its name."""
        requirement = parse_requirement(text, where)
        name = requirement.name
        is_core = TENSORFLOW_NAMES.fullmatch(name)
        if requirement.marker and (is_core or "python" not in str(requirement.marker)):
            python = self.python or "3.11"
            if not requirement.marker.evaluate(
                _LINUX | {"python_version": minor(python), "python_full_version": python}
            ):
                return name
            requirement.marker = None
        if is_core:
            self._add_tensorflow(requirement, where)
        elif _COME_WITH_TENSORFLOW.fullmatch(name):
            self._add_cuda_wheel(name, exact_version(requirement))
        elif not is_for_linux(name):
            self.left_out.append(name)
        elif requirement not in self.requirements:
            self._check_one_pin(name, None if requirement.marker else exact_version(requirement), where)
            self.requirements.append(requirement)
        return name

    def add_conda(self, name: str, specifier: str, where: str) -> None:
        """conda's names are not the index's, so only those that envbuild knows carry over."""
        package = from_conda_name(canonicalize_name(name))
        version = found[0] if (found := re.search(r"\d+\.\d+(\.\d+)?", specifier)) else None
        exact = specifier.startswith("==")
        if package == "python" and not exact:
            self.python_range = SpecifierSet(specifier)
        elif package == "python":
            self.python = version
        elif package in ("cudatoolkit", "cuda-toolkit", "cuda-version", "cudnn"):
            setattr(self, "cudnn" if package == "cudnn" else "cuda", minor(version) if version and exact else None)
        elif package in known_packages() or TENSORFLOW_NAMES.fullmatch(package):
            # OpenCV's wheels add a fourth number to its version.
            self.add(
                f"{package}{specifier}{'.*' * (package.startswith('opencv') and exact and '*' not in specifier)}", where
            )
        elif package:
            self.left_out.append(name)

    def _add_tensorflow(self, requirement: Requirement, where: str) -> None:
        version = exact_version(requirement)
        if requirement.url:
            self.unversioned_tensorflow = where
        elif version and re.search(r"dev|rc|\+", version):
            release = nearest_release(version).version
            self.notes.append(f"{requirement.name} {version} is no release; taking TensorFlow {release}, the nearest.")
            self.tensorflow = SpecifierSet(f"=={release}")
        else:
            self._check_one_pin("tensorflow", version, where)
            self.tensorflow = (self.tensorflow or SpecifierSet()) & requirement.specifier

    def _add_cuda_wheel(self, name: str, version: str | None) -> None:
        if version and name.startswith("nvidia-cuda-runtime"):
            self.cuda = minor(version)
        elif version and name.startswith("nvidia-cudnn-cu"):
            self.cudnn = minor(version)

    def _check_one_pin(self, name: str, version: str | None, where: str) -> None:
        if version:
            earlier, place = self._pins.setdefault(name, (version, where))
            if not SpecifierSet(f"=={earlier}").contains(version, prereleases=True):
                raise InputError(
                    f"{where}: {name} is pinned to {version} here, and to {earlier} at {place}.",
                    "Keep the version that you run with, and remove the other line.",
                )


def parse_requirement(text: str, where: str) -> Requirement:
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        meant = re.sub(r"^([\w.-]+)\s*=\s*(\d)", r"\1==\2", text)
        hint = f"Write it as {meant}." if meant != text else "Write it as name==version, or start the line with #."
        raise InputError(f"{where}: {text[:80]!r} is not a requirement.", hint) from None
    requirement.name = canonicalize_name(requirement.name)
    return requirement

"""What a project needs, whichever file said so, translated from the user's machine to Linux."""

import copy
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from builder.catalog.packages import from_conda_name, is_for_linux, known_packages, version_in_wheel_name
from builder.catalog.releases import nearest_release
from builder.model.errors import InputError
from builder.model.redaction import without_credentials
from builder.model.versions import exact_version, minor
from builder.project import markers

TENSORFLOW_NAMES = re.compile(r"(intel-)?tensorflow(-(gpu|cpu|intel|macos|rocm|aarch64|cpu-aws))?|tf-nightly(-\w+)?")
_COME_WITH_TENSORFLOW = re.compile(
    r"(keras|tb|tf-estimator)-nightly|tensorflow-(gpu-estimator|directml-plugin)|nvidia-[\w-]+-cu1\d|tensorrt.*"
)
DESCRIBED_PYTHON = "3.11"
"""In a lock's record of the requirements, the line for TensorFlow with no marker is the one for this Python."""


@dataclass(frozen=True)
class Listed:
    """A requirement, and the place that lists it."""

    requirement: Requirement
    where: str
    is_constraint: bool = False
    """A constraint limits a package's version and does not ask for the package."""
    from_table: bool = False
    """The file lists it for conda, and it carries over only because envbuild's table knows the name."""

    @property
    def name(self) -> str:
        return self.requirement.name

    @property
    def is_exact(self) -> bool:
        return bool(self.requirement.url or exact_version(self.requirement))

    def applies(self, python: str, platform: markers.Platform = markers.LINUX) -> bool:
        return markers.applies(self.requirement.marker, python, platform)

    def without_marker(self) -> "Listed":
        requirement = copy.copy(self.requirement)
        requirement.marker = None
        return replace(self, requirement=requirement)

    def __str__(self) -> str:
        return f"{self.without_marker().requirement} ({self.where})"


@dataclass
class Needs:
    came_from: str
    """Where these came from, in words for the user."""
    files: list[Path] = field(default_factory=list)
    """The files that were read, in their order."""
    tensorflow: list[Listed] = field(default_factory=list)
    """The lines that name TensorFlow, for any platform."""
    optional_tensorflow: list[Listed] = field(default_factory=list)
    """Those in an extra of the project's. They count where no other line names TensorFlow."""
    python: str | None = None
    python_range: SpecifierSet = field(default_factory=SpecifierSet)
    cuda: str | None = None
    cudnn: str | None = None
    constraints: list[Listed] = field(default_factory=list)
    hashes: dict[str, set[str]] = field(default_factory=dict)
    index_url: str | None = None
    extra_index_urls: list[str] = field(default_factory=list)
    local_packages: list[Path] = field(default_factory=list)
    """The folders that are installed as `-e .` is."""
    unversioned_tensorflow: str | None = None
    """The place of a line that installs TensorFlow from a file, without saying which version."""
    inferred: list[str] = field(default_factory=list)
    """The packages that were added only because the code imports them."""
    unread: list[str] = field(default_factory=list)
    """A sentence for each file whose requirements could not all be read."""
    left_out: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _listed: dict[str, Listed] = field(default_factory=dict)
    _pins: dict[str, tuple[str, str]] = field(default_factory=dict)

    @property
    def listed(self) -> list[Listed]:
        """The requirements other than TensorFlow. Those that depend on Python's version keep their markers."""
        return list(self._listed.values())

    @property
    def names(self) -> set[str]:
        return {listed.name for listed in self._listed.values()}

    @property
    def names_tensorflow(self) -> bool:
        return bool(self.tensorflow or self.unversioned_tensorflow)

    @property
    def is_empty(self) -> bool:
        packages = self._listed or self.constraints or self.local_packages or self.optional_tensorflow
        return not (packages or self.names_tensorflow or self.python or self.cuda or self.cudnn)

    @property
    def limits_tensorflow(self) -> bool:
        """Whether TensorFlow has a pin or an upper limit."""
        specifiers = [specifier for line in self._counting_tensorflow for specifier in line.requirement.specifier]
        return any(specifier.operator not in (">", ">=", "!=") for specifier in specifiers)

    @property
    def described(self) -> tuple[str, ...]:
        """Lines that are the same for any two files that ask for the same. A lock stores them."""
        lines = set()
        python = self.python or DESCRIBED_PYTHON
        if allowed := self.tensorflow_range(python):
            lines.add(f"tensorflow{allowed}")
        for other in markers.all_pythons():
            if self.tensorflow_range(other) != allowed:
                lines.add(f"tensorflow{self.tensorflow_range(other)}; python_version == '{other}'")
        for name, version in {"python": self.python, "cuda": self.cuda, "cudnn": self.cudnn}.items():
            if version:
                lines.add(f"{name}=={version}")
        lines.update(re.sub(r"(?<=://)[^/\s@]+@", "", text) for text in self._listed)
        lines.update(f"-c {constraint.requirement}" for constraint in self.constraints)
        return tuple(sorted(lines))

    def tensorflow_lines(self, python: str) -> list[Listed]:
        """Returns the lines that name TensorFlow for this Python, taking another platform's if Linux has none."""
        lines = self._counting_tensorflow
        for platform in markers.PLATFORMS:
            if any(line.applies(other, platform) for line in lines for other in markers.all_pythons()):
                return [line for line in lines if line.applies(python, platform)]
        return lines

    def tensorflow_range(self, python: str) -> SpecifierSet:
        """Returns the versions that the lines allow. Where no line is for this Python, the first still counts."""
        allowed = SpecifierSet()
        for line in self.tensorflow_lines(python) or self._counting_tensorflow[:1]:
            allowed &= line.requirement.specifier
        return allowed

    def add(self, text: str, where: str, *, from_table: bool = False) -> str:
        """Takes one requirement, and returns its name."""
        listed = Listed(parse_requirement(text, where), where, from_table=from_table)
        if TENSORFLOW_NAMES.fullmatch(listed.name):
            self._add_tensorflow(listed)
            return listed.name
        marker = listed.requirement.marker
        if marker and "python" not in str(marker):
            if not listed.applies(markers.all_pythons()[-1]):
                return listed.name
            listed = listed.without_marker()
        if _COME_WITH_TENSORFLOW.fullmatch(listed.name):
            self._add_cuda_wheel(listed.name, exact_version(listed.requirement))
        elif not is_for_linux(listed.name):
            self.left_out.append(listed.name)
        else:
            self._check_one_pin(listed.name, listed)
            self._listed.setdefault(str(listed.requirement), listed)
        return listed.name

    def add_constraint(self, text: str, where: str) -> None:
        self.constraints.append(Listed(parse_requirement(text, where), where, is_constraint=True))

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
            if package.startswith("opencv") and exact and "*" not in specifier:
                specifier += ".*"  # OpenCV's wheels add a fourth number to its version.
            self.add(f"{package}{specifier}", where, from_table=True)
        elif package:
            self.left_out.append(name)

    def remove(self, names: Collection[str]) -> None:
        self._listed = {text: listed for text, listed in self._listed.items() if listed.name not in names}
        self._pins = {name: pin for name, pin in self._pins.items() if name not in names}

    def fill_from(self, other: "Needs") -> None:
        """Adds what another file asks for, except for the packages that are pinned here already."""
        pinned = {listed.name for listed in self.listed if listed.is_exact}
        for text, listed in other._listed.items():
            if listed.name not in pinned:
                self._listed.setdefault(text, listed)
        if not any(line.is_exact for line in self.tensorflow):
            self.tensorflow += other.tensorflow
        self.optional_tensorflow = self.optional_tensorflow or other.optional_tensorflow
        self.unversioned_tensorflow = self.unversioned_tensorflow or other.unversioned_tensorflow
        self.python = self.python or other.python
        self.python_range &= other.python_range
        self.cuda = self.cuda or other.cuda
        self.cudnn = self.cudnn or other.cudnn
        self.index_url = self.index_url or other.index_url
        self.extra_index_urls += other.extra_index_urls
        self.constraints += other.constraints
        self.hashes = other.hashes | self.hashes
        self.local_packages += other.local_packages
        self.files += other.files
        self.unread += other.unread
        self.left_out += other.left_out
        self.notes += other.notes

    @property
    def _counting_tensorflow(self) -> list[Listed]:
        return self.tensorflow or self.optional_tensorflow

    def _add_tensorflow(self, listed: Listed) -> None:
        requirement = listed.requirement
        version = version_in_wheel_name(requirement.url) if requirement.url else exact_version(requirement)
        if requirement.url and not version:
            self.unversioned_tensorflow = listed.where
            return
        if version and re.search(r"dev|rc|\+", version):
            release = nearest_release(version).version
            self.notes.append(f"{listed.name} {version} is no release; taking TensorFlow {release}, the nearest.")
            requirement.specifier = SpecifierSet(f"=={release}")
        elif requirement.url:
            requirement.specifier = SpecifierSet(f"=={version}")
        else:
            self._check_one_pin("tensorflow", listed)
        requirement.url = None
        if all(line.requirement != requirement for line in self.tensorflow):
            self.tensorflow.append(listed)

    def _add_cuda_wheel(self, name: str, version: str | None) -> None:
        if version and name.startswith("nvidia-cuda-runtime"):
            self.cuda = minor(version)
        elif version and name.startswith("nvidia-cudnn-cu"):
            self.cudnn = minor(version)

    def _check_one_pin(self, name: str, listed: Listed) -> None:
        version = exact_version(listed.requirement)
        if not version or listed.requirement.marker:
            return
        earlier, place = self._pins.setdefault(name, (version, listed.where))
        if earlier != version and not SpecifierSet(f"=={earlier}").contains(version, prereleases=True):
            raise InputError(
                f"{listed.where}: {name} is pinned to {version} here, and to {earlier} at {place}.",
                "Keep the version that you run with, and remove the other line.",
            )


def parse_requirement(text: str, where: str) -> Requirement:
    try:
        requirement = Requirement(_without_stray_wildcards(text))
        markers.applies(requirement.marker, markers.all_pythons()[-1])  # Some markers parse and cannot be judged.
    except (InvalidRequirement, UndefinedComparison, UndefinedEnvironmentName, KeyError):
        meant = re.sub(r"^([\w.-]+)\s*=\s*(\d)", r"\1==\2", text)
        hint = f"Write it as {meant}." if meant != text else "Write it as name==version, or start the line with #."
        raise InputError(f"{where}: {without_credentials(text)[:80]!r} is not a requirement.", hint) from None
    requirement.name = canonicalize_name(requirement.name)
    return requirement


def parse_range(text: str, where: str) -> SpecifierSet:
    try:
        return SpecifierSet(_without_stray_wildcards(text))
    except InvalidSpecifier:
        raise InputError(f"{where}: {text!r} is not a range of versions.", "Write it as >=1.2,<2.") from None


def _without_stray_wildcards(text: str) -> str:
    """Older versions of pip took `>=3.6.*` for `>=3.6`, and many projects still say it."""
    return re.sub(r"([<>]=?\s*\d[\d.]*)\.\*", r"\1", text)

"""Finding what a project needs when the user has not named a file.

The files are read from the script's folder outwards, until one names TensorFlow. A lock that names it wins wherever
it stands. A package's own requirements are added to a list beside it, as `pip install -e .` would add them.
"""

import copy
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from builder.model.errors import InputError
from builder.project.formats import nothing_listed, read_needs
from builder.project.formats.local_package import (
    PACKAGE_FILES,
    LocalPackage,
    local_package,
    package_files,
)
from builder.project.formats.script_block import read_script_block
from builder.project.markers import is_for_another_platform
from builder.project.needs import Needs
from builder.project.repository import folders_up_to_the_root
from builder.system import host
from builder.system.results_folder import ResultsFolder


class Kind(Enum):
    """The kinds of file. Those of one folder are read in the order of _KINDS, and the variants last."""

    LOCK = auto()
    LIST = auto()
    PACKAGE = auto()
    VARIANT = auto()
    """A list with a less usual name, such as requirements-gpu.txt. It is used only if it names TensorFlow."""


_KINDS = {
    **dict.fromkeys(["uv.lock", "poetry.lock", "pylock.toml", "pipfile.lock"], Kind.LOCK),
    **dict.fromkeys(["requirements.txt", "environment.yml", "environment.yaml", "pipfile"], Kind.LIST),
    **dict.fromkeys(PACKAGE_FILES, Kind.PACKAGE),
}
_VARIANT_NAME = re.compile(r".*requirements?.*\.(txt|in)|(conda|env).*\.ya?ml|pylock\..+\.toml")
_FOR_DEVELOPERS = re.compile(r"(?<![a-z])(dev|develop|development|tests?|testing|docs?|lint)(?![a-z])")


@dataclass(frozen=True)
class Candidate:
    path: Path
    kind: Kind

    @property
    def shown(self) -> Path:
        return host.relative(self.path)


@dataclass(frozen=True)
class Declaration:
    """What the project's files say."""

    needs: Needs | None = None
    is_lock: bool = False
    candidates: Mapping[Path, str | None] = field(default_factory=dict)
    """Every file that was found, with the reason where it could not be used."""
    problem: InputError | None = None
    """Set where a file should have listed the packages and did not. It matters only if no version is given."""

    def passed_over(self, needs: Needs) -> list[str]:
        """Returns the files that did not go into these needs, in words for the user."""
        read = {file.resolve() for file in needs.files}
        passed_over = []
        for path, reason in self.candidates.items():
            if reason:
                passed_over.append(f"{path} ({reason})")
            elif path.resolve() not in read:
                passed_over.append(str(path))
        return passed_over

    def with_requirements_of(self, package: LocalPackage) -> Needs | None:
        """A script with a list of its own still needs what the package that it imports requires. A lock has that."""
        if self.needs is None or self.is_lock:
            return self.needs
        needs = copy.deepcopy(self.needs)
        read = {file.resolve() for file in needs.files}
        for file in package_files(package.folder):
            try:
                own = None if file in read else read_needs(host.relative(file))
            except InputError as error:
                needs.notes.append(f"Warning: {error.message}")
                continue
            if own and not own.is_empty:
                needs.fill_from(own)
                needs.came_from += f" and {host.relative(file)}"
        return needs


class Discovery:
    """Looks for a project's files in the folders from the script's up to the repository's root."""

    def __init__(self, script: Path | None) -> None:
        self._script = script
        self.folders = folders_up_to_the_root(script.parent if script else Path.cwd(), is_root=_looks_like_a_root)

    def own_package(self) -> LocalPackage | None:
        """Returns the package that `pip install -e .` would install for the script: the nearest one above it."""
        return next((package for package in map(local_package, self.folders) if package.is_described), None)

    def declaration(self) -> Declaration:
        candidates = self._candidates(self.folders)
        reading = _Reading()
        if block := self._script and read_script_block(self._script):
            reading.needs = block
        else:
            reading.read(candidates)
        return reading.declaration(candidates)

    def _candidates(self, folders: Sequence[Path]) -> list[Candidate]:
        found = [candidate for folder in folders for candidate in _candidates_in(folder)]
        return [candidate for candidate in found if not _was_written_by_envbuild(candidate.path)]


class _Reading:
    """Reads candidates, and remembers what became of each."""

    def __init__(self) -> None:
        self.needs: Needs | None = None
        self._used: list[Candidate] = []
        self._reasons: dict[Candidate, str] = {}
        self._problem: InputError | None = None

    def read(self, candidates: list[Candidate]) -> None:
        for lock in (candidate for candidate in candidates if candidate.kind is Kind.LOCK):
            needs = read_needs(lock.shown)
            if needs.is_empty:
                self._reasons[lock] = "it lists no packages"
                self._problem = nothing_listed(needs)
            elif needs.names_tensorflow:
                self._use(lock, needs)
                return
        lock_problem = self._problem
        for candidate in candidates:
            if self._is_worth_reading(candidate):
                self._consider(candidate)
        if self.needs and (self.needs.limits_tensorflow or not lock_problem):
            self._problem = None
        if self.needs and self.needs.unread and not (self.needs.listed or self.needs.names_tensorflow):
            self._problem = nothing_listed(self.needs)  # The list holds only `-e .`, and that cannot be read.

    def declaration(self, candidates: list[Candidate]) -> Declaration:
        reasons = {candidate.shown: self._reasons.get(candidate) for candidate in candidates}
        is_lock = any(used.kind is Kind.LOCK for used in self._used)
        return Declaration(self.needs, is_lock, reasons, self._problem)

    def _is_worth_reading(self, candidate: Candidate) -> bool:
        if not self.needs:
            return True
        if candidate.path.resolve() in map(Path.resolve, self.needs.files):
            return False
        return not self.needs.names_tensorflow or self._is_package_beside_a_list(candidate)

    def _is_package_beside_a_list(self, candidate: Candidate) -> bool:
        beside = [used.kind for used in self._used if used.path.parent == candidate.path.parent]
        return candidate.kind is Kind.PACKAGE and bool(beside) and Kind.LOCK not in beside

    def _consider(self, candidate: Candidate) -> None:
        try:
            needs = read_needs(candidate.shown)
        except InputError as error:
            if not self.needs and candidate.kind is not Kind.VARIANT:
                raise
            self._reasons[candidate] = error.message.rstrip(".")
            return
        is_first = not self.needs and candidate.kind is not Kind.VARIANT
        if needs.is_empty:
            self._pass_over_empty(candidate, needs)
        elif is_first or needs.names_tensorflow or self._is_package_beside_a_list(candidate):
            self._use(candidate, needs)

    def _pass_over_empty(self, candidate: Candidate, needs: Needs) -> None:
        """A package may well require nothing, and the same files hold the settings of other tools."""
        self._reasons[candidate] = "its requirements cannot be read" if needs.unread else "it lists no packages"
        if candidate.kind is Kind.LIST or needs.unread:
            self._problem = self._problem or nothing_listed(needs)

    def _use(self, candidate: Candidate, needs: Needs) -> None:
        self._used.append(candidate)
        if self.needs is None:
            self.needs = needs
            return
        self.needs.fill_from(needs)
        self.needs.came_from += f" and {candidate.shown}"


def _was_written_by_envbuild(path: Path) -> bool:
    """Such a file, like the requirements.txt of `--out .`, says nothing about the project."""
    return ResultsFolder(path.parent).wrote(path.name)


def _candidates_in(folder: Path) -> list[Candidate]:
    files = {name.lower(): folder / name for name in _file_names(folder)}
    found = [Candidate(files[name], kind) for name, kind in _KINDS.items() if name in files]
    variants = [path for name, path in files.items() if name not in _KINDS and _VARIANT_NAME.fullmatch(name)]
    variants += [folder / "requirements" / name for name in _file_names(folder / "requirements")]
    for path in sorted(variants, key=lambda path: is_for_another_platform(path.name)):
        if path.suffix in (".txt", ".in", ".yml", ".yaml", ".toml") and not _FOR_DEVELOPERS.search(path.name.lower()):
            found.append(Candidate(path, Kind.VARIANT))
    return found


def _file_names(folder: Path) -> list[str]:
    try:
        return sorted(entry.name for entry in os.scandir(folder) if entry.is_file())
    except OSError:
        return []


def _looks_like_a_root(folder: Path) -> bool:
    return any(name.lower() in _KINDS for name in _file_names(folder))

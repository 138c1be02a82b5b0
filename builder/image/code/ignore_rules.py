"""The rules of .dockerignore and of .gitignore. A walk of the project carries them from a folder to its entries."""

import io
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from docker.utils.build import Pattern as DockerPattern
from dulwich.ignore import Pattern as GitPattern
from dulwich.ignore import read_ignore_patterns

from builder.model.errors import InputError
from builder.system.files import read_text

_WILDCARDS = frozenset("*?[")
_IGNORES_CASE = sys.platform in ("win32", "darwin")
"""Whether patterns ignore case, which is how git sets up a new repository on these systems."""


@dataclass(frozen=True)
class DockerIgnore:
    """What .dockerignore says of one path. The last pattern that matches it, or one of its folders, decides."""

    patterns: tuple[DockerPattern, ...]
    name: str = ""
    last_match: int = -1
    file_name = ".dockerignore"

    @classmethod
    def of(cls, project: Path) -> "DockerIgnore":
        lines = [line.strip() for line in _text_of_rules(project / cls.file_name).splitlines()]
        patterns = [DockerPattern(line) for line in lines if not line.startswith("#")]
        return cls(tuple(pattern for pattern in patterns if pattern.dirs))

    def at(self, path: Path, *, is_folder: bool) -> "DockerIgnore":
        """Returns the rules for an entry of this folder."""
        name = f"{self.name}/{path.name}".removeprefix("/")
        later = range(len(self.patterns) - 1, self.last_match, -1)
        last_match = next((number for number in later if self.patterns[number].match(name)), self.last_match)
        return DockerIgnore(self.patterns, name, last_match)

    @property
    def is_ignored(self) -> bool:
        return self.last_match >= 0 and not self.patterns[self.last_match].exclusion

    @property
    def is_asked_for(self) -> bool:
        """Whether a line `!path` with no wildcard names this very path."""
        return self.name in self._exceptions() and _WILDCARDS.isdisjoint(self.name)

    @property
    def has_exception_inside(self) -> bool:
        return any(exception.startswith(f"{self.name}/") for exception in self._exceptions())

    def _exceptions(self) -> list[str]:
        return [pattern.cleaned_pattern for pattern in self.patterns if pattern.exclusion]


@dataclass(frozen=True)
class _GitRule:
    folder: Path
    """The folder that the pattern is relative to."""
    pattern: GitPattern

    def matches(self, path: Path, *, is_folder: bool) -> bool:
        name = "/".join(path.parts[len(self.folder.parts) :])
        return self.pattern.matches(os.fsencode(name), is_folder)


@dataclass(frozen=True)
class GitIgnore:
    """What git's ignore files say of one path. The last rule that matches decides, and deeper files come later."""

    rules: tuple[_GitRule, ...]
    is_ignored: bool = False
    file_name = ".gitignore"
    is_asked_for = False
    has_exception_inside = False

    @classmethod
    def of(cls, project: Path) -> "GitIgnore":
        """Returns the rules for the project's top folder, with those of the enclosing repository if there is one."""
        folders = [project, *project.parents]
        depth = next((number for number, folder in enumerate(folders) if os.path.exists(folder / ".git")), 0)
        top, *below = folders[depth::-1]
        rules = _git_rules_in(top)
        for folder in below:
            # A repository may ignore the whole project, as one of a home folder's settings does. It is still wanted.
            while rule := _ignoring_rule(rules, folder, is_folder=True):
                rules.remove(rule)
            rules += _git_rules_in(folder)
        return cls(tuple(rules))

    def at(self, path: Path, *, is_folder: bool) -> "GitIgnore":
        """Returns the rules for an entry of this folder."""
        if _ignoring_rule(self.rules, path, is_folder=is_folder):
            return replace(self, is_ignored=True)
        return GitIgnore((*self.rules, *_git_rules_in(path))) if is_folder else self


IgnoreRules = DockerIgnore | GitIgnore


def _ignoring_rule(rules: Sequence[_GitRule], path: Path, *, is_folder: bool) -> _GitRule | None:
    last_match = next((rule for rule in reversed(rules) if rule.matches(path, is_folder=is_folder)), None)
    return last_match if last_match and last_match.pattern.is_exclude else None


def _git_rules_in(folder: Path) -> list[_GitRule]:
    rules = []
    for file in (_git_folder(folder) / "info/exclude", folder / GitIgnore.file_name):
        if os.path.isfile(file):
            lines = read_ignore_patterns(io.BytesIO(_text_of_rules(file).encode()))
            rules += [_GitRule(folder, GitPattern(line, _IGNORES_CASE)) for line in lines]
    return rules


def _text_of_rules(file: Path) -> str:
    """Refuses a pattern that could not be decoded. It would match nothing, and let its files into the image."""
    text = read_text(file)
    for number, line in enumerate(text.split("\n"), 1):
        if "\N{REPLACEMENT CHARACTER}" in line and not line.startswith("#"):
            raise InputError(f"{file}:{number} is not UTF-8.", "Save the file as UTF-8.")
    return text


def _git_folder(work_tree: Path) -> Path:
    """Returns where the repository's own files are. In a submodule or a linked work tree, .git only points there."""
    folder = work_tree / ".git"
    if os.path.isfile(folder):
        folder = work_tree / read_text(folder).removeprefix("gitdir:").strip()
    if os.path.isfile(folder / "commondir"):
        folder /= read_text(folder / "commondir").strip()
    return folder

"""Telling whether a logged trial still says what a new one would."""

import glob
import hashlib
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from builder.lab.conditions import Conditions
from builder.model.fingerprint import fingerprint
from builder.model.trial import Basis, LoggedTrial
from builder.system import host

LARGEST_HASHED = 10**6
"""A single file up to this size is known by its content, so that a checkout or a `touch` changes nothing."""
_NOT_THE_USERS_DATA = re.compile(r"/(bin|etc|lib|lib64|run|sbin|usr)/|(/tmp|/var/tmp|/home)?/\*$|.*/(\.|store-1/)")
_FIRST_PLACEHOLDER = 0xE000
"""The values of --env must not reach the log, so private-use characters from this one on stand for them."""


class Staleness:
    def __init__(self, conditions: Conditions) -> None:
        self._program = conditions.program
        self._placeholders = _placeholders_for(conditions.program.variables.values())
        good = conditions.baseline
        self._setting = [conditions.base_image, [good.axes, dict(good.variables)] if good else None]
        self._states: dict[str, str] = {}
        """The logged trials of a search mostly read the same files, which are looked at once."""

    def basis_of(self, consulted: Iterable[str], *, began: float) -> Basis:
        """Describes the files of a trial that has just run. One that has changed since it `began` makes it stale."""
        patterns = sorted(set(self._of_the_user(consulted)))
        states = [_state(pattern, unless_changed_since=began) for pattern in patterns]
        return Basis(tuple(map(self._hidden, patterns)), fingerprint([self._setting, states]))

    def is_stale(self, logged: LoggedTrial) -> bool:
        if not logged.basis:
            return False
        states = []
        for pattern in map(self._revealed, logged.basis.patterns):
            if pattern not in self._states:
                self._states[pattern] = _state(pattern)
            states.append(self._states[pattern])
        return fingerprint([self._setting, states]) != logged.basis.fingerprint

    def _of_the_user(self, consulted: Iterable[str]) -> Iterator[str]:
        """Yields the patterns as this machine writes them, without those for the system's and the libraries' files."""
        directory = glob.escape(str(self._program.directory or ""))
        folders = [glob.escape(str(folder)) for folder in self._program.folders]
        for seen in consulted:
            if host.is_containers_own(seen):
                continue
            pattern = Path(os.path.normpath(os.path.join(directory, host.outside(seen))))
            is_in_a_folder = any(pattern.is_relative_to(folder) for folder in folders)
            if is_in_a_folder or not _NOT_THE_USERS_DATA.match(pattern.as_posix()):
                yield str(pattern)

    def _hidden(self, pattern: str) -> str:
        for placeholder, value in self._placeholders.items():
            pattern = pattern.replace(value, placeholder)
        return pattern

    def _revealed(self, pattern: str) -> str:
        for placeholder, value in self._placeholders.items():
            pattern = pattern.replace(placeholder, value)
        return pattern


def _placeholders_for(secrets: Iterable[str]) -> dict[str, str]:
    """Returns each way in which a pattern may hold one of the values, by the character that stands for it."""
    forms = []
    for secret in filter(None, secrets):
        normal = os.path.normpath(host.outside(secret))
        forms += [glob.escape(secret), glob.escape(normal), secret, normal]
    return {chr(_FIRST_PLACEHOLDER + number): form for number, form in enumerate(forms)}


def _state(pattern: str, *, unless_changed_since: float | None = None) -> str:
    """Returns a fingerprint of what the pattern matches now."""
    matches = sorted(glob.iglob(pattern, recursive=True))
    states: list[object] = []
    for match in matches:
        states.append(match)
        with suppress(OSError):  # It is a dangling link, or is not readable.
            if not os.path.isfile(match):
                continue
            status = os.stat(match)
            if unless_changed_since and unless_changed_since < status.st_mtime <= time.time():
                states.append("changed during the trial")
            elif len(matches) == 1 and status.st_size <= LARGEST_HASHED:
                states.append(hashlib.sha256(Path(match).read_bytes()).hexdigest())
            else:
                states.append([status.st_size, status.st_mtime_ns])
    return fingerprint(states)

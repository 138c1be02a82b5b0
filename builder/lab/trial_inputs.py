"""Recording what a trial depended on, and telling whether any of that has changed since."""

import glob
import hashlib
import hmac
import os
import re
import secrets
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from builder.lab.conditions import Conditions
from builder.model.fingerprint import fingerprint
from builder.model.trial import LoggedTrial, Outcome, Trial, TrialInputs
from builder.project.run_folders import further_paths
from builder.runtime.devices import for_the_driver
from builder.runtime.downloads import KINDS
from builder.system import host
from builder.system.files import write_atomically
from builder.system.host import store_folder

MOST_ENTRIES_OF_A_TREE = 2000
"""A folder that is not watched is recorded whole, if it holds no more than this."""
_KEY_FILE = "trial-log-key"
_STORE_PATH = re.compile(r".*/store-\d+/")
_CONTAINER_PATH = re.compile(r"/(bin|etc|lib|lib64|run|sbin|usr)/")
_SHARED_LISTING = re.compile(r"(/tmp|/var/tmp|/home)?/\*$")
_REMOTE_FILES = re.compile(r"(gs|s3|hdfs|viewfs|az|grpc)://")
_CONNECTION_ERROR = re.compile(r"(?i)\bconnect(ion)?\b|\bsocket\b")
_TERMINAL_VARIABLE = re.compile(
    r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|PS[0-4]|PROMPT_COMMAND|LS_?COLORS|HIST(FILE|SIZE|FILESIZE|CONTROL)|TTY|GPG_TTY"
    r"|(COLOR)?TERM(CAP|INFO)?|COLORFGBG|WINDOW(ID|PATH)?|STY|(WAYLAND_)?DISPLAY|XAUTHORITY|SESSION_MANAGER"
    r"|SECURITYSESSIONID|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|MANAGERPID|DESKTOP_STARTUP_ID|MOTD_SHOWN"
    r"|WSL_INTEROP|XDG_(SESSION_\w+|SEAT|VTNR|ACTIVATION_TOKEN|RUNTIME_DIR)|GIT_ASKPASS|GPG_AGENT_INFO|TMUX(_PANE)?"
    r"|ZELLIJ(_\w+)?|(SSH|TERM|LC_TERMINAL|SHELL_SESSION|DBUS|VTE|GNOME_TERMINAL|KONSOLE|ITERM|KITTY|ALACRITTY|WEZTERM"
    r"|GHOSTTY|TILIX|TERMINATOR|WT|VSCODE|STARSHIP|ATUIN|P9K|_P9K|POSH)_\w+"
)
"""These variables differ from one terminal to the next."""
_FIRST_PLACEHOLDER = 0xE000
"""In the paths of older logs, private-use characters from this one on stand for the values of --env."""
LARGEST_HASHED = 10**6
"""A single file up to this size is known by its content, so that a checkout or a `touch` changes nothing."""


@dataclass
class Recording:
    """What the runs of one trial have used so far."""

    began: float = field(default_factory=time.time)
    consulted: list[str] = field(default_factory=list)
    is_complete: bool = True

    def mark_incomplete(self) -> None:
        self.is_complete = False


class InputsCheck:
    """Records the inputs of new trials, and tells whether those of logged trials have changed."""

    def __init__(self, conditions: Conditions) -> None:
        self._program = conditions.program
        self._runtime = conditions.runtime.name
        good = conditions.baseline
        self._setting = [conditions.base_image, [good.axes, dict(good.variables)] if good else None]
        gpu = conditions.gpu
        self._card = [gpu.name, gpu.capability, gpu.driver, gpu.driver_cuda, gpu.devices] if gpu else None
        self._inherited = self._inherited_variables()
        self._states: dict[tuple[str, bool], str] = {}
        """A cache of `file_state`, since the logged trials of a search mostly read the same files."""

    def record(self, trial: Trial, recording: Recording) -> TrialInputs:
        """Describes what a trial that has just run depended on. A file that changed while it ran makes it stale."""
        consulted = set(self._users_patterns(each for each in recording.consulted if not host.is_container_only(each)))
        listings = {pattern for pattern in consulted if _SHARED_LISTING.match(pattern)}  # These change all the time.
        patterns = consulted - listings
        is_complete = recording.is_complete and not listings and not self._may_depend_on_more(trial)
        for path in {*self._unwatched_paths(), *self._downloads_among(recording.consulted)}:
            patterns.add(glob.escape(str(path)))
            tree = os.path.join(glob.escape(str(path)), "**")
            if next(islice(glob.iglob(tree, recursive=True), MOST_ENTRIES_OF_A_TREE, None), None):
                is_complete = False
            elif os.path.isdir(path):
                patterns.add(tree)
        states = [file_state(pattern, unless_changed_since=recording.began) for pattern in sorted(patterns)]
        return TrialInputs(tuple(sorted(patterns)), self._fingerprint(trial, states), is_complete)

    def is_stale(self, logged: LoggedTrial) -> bool:
        """Tells whether anything that a logged trial is known to depend on has changed."""
        basis = logged.basis
        if not basis:
            return False
        if basis.complete is None:
            states = [self._state(self._with_values(pattern), contents_only=True) for pattern in basis.patterns]
            return fingerprint([self._setting, states]) != basis.fingerprint
        states = [self._state(pattern, contents_only=False) for pattern in basis.patterns]
        return self._fingerprint(logged.trial, states) != basis.fingerprint

    def _state(self, pattern: str, *, contents_only: bool) -> str:
        if (pattern, contents_only) not in self._states:
            self._states[pattern, contents_only] = file_state(pattern, contents_only=contents_only)
        return self._states[pattern, contents_only]

    def _fingerprint(self, trial: Trial, states: Sequence[str]) -> str:
        """Returns a hash of a trial's inputs.

        It is keyed, so that nobody who has the log can test a guess at a variable's value or a file's content.
        """
        variables = {}
        for name, value in self._inherited.items():
            if not _TERMINAL_VARIABLE.fullmatch(name) or self._is_named(name, trial):
                variables[name] = value
        unkeyed = fingerprint([self._setting, self._card, self._program.mounts, variables, states])
        return hmac.new(self._key, unkeyed.encode(), "sha256").hexdigest()[:16]

    @cached_property
    def _key(self) -> bytes:
        """The key of the fingerprints.

        It is kept in the store, apart from the logs. If it is lost, trials run again.
        """
        path = store_folder() / _KEY_FILE
        with suppress(OSError):
            if not (path.is_file() and path.stat().st_size):
                write_atomically(path, secrets.token_hex())
            return path.read_bytes()
        return secrets.token_bytes()

    def _inherited_variables(self) -> dict[str, str]:
        """Returns all of envbuild's variables that may reach a trial, since nothing shows which native code reads."""
        inherited = dict(os.environ)
        if self._runtime == "local":
            return inherited
        download_variables = {name: inherited[name] for kind in KINDS for name in kind.variables if name in inherited}
        return {**for_the_driver(inherited), **download_variables}

    def _is_named(self, variable: str, trial: Trial) -> bool:
        """Tells whether the code, the check or the failure mentions a variable."""
        if variable == "_":
            return False
        texts = (*self._program.code.strings, self._program.check or "")
        in_a_shell = any(f"${variable}" in text or f"${{{variable}}}" in text for text in texts)
        return in_a_shell or variable in texts or bool(re.search(rf"\b{variable}\b", trial.message))

    def _may_depend_on_more(self, trial: Trial) -> bool:
        """Tells whether a trial may depend on other machines, or on how busy this one was."""
        program = self._program
        texts = (*program.code.strings, *program.arguments, *program.variables.values(), *self._values_in_use())
        if self._runtime not in ("local", "docker") or any(map(_REMOTE_FILES.search, texts)):
            return True
        ran_out = trial.outcome in (Outcome.TIMEOUT, Outcome.UNBUILDABLE) or trial.error == "SIGKILL"
        return ran_out or bool(_CONNECTION_ERROR.search(trial.message))

    def _values_in_use(self) -> list[str]:
        """Returns the values of the inherited variables that the code names."""
        return [value for name, value in self._inherited.items() if name in self._program.code.strings]

    def _unwatched_paths(self) -> list[Path]:
        """Returns the paths that the code or its variables name outside the folders in which reads are watched."""
        program = self._program
        if not program.directory:
            return []
        paths = [*program.further_paths, *further_paths(program.directory, self._values_in_use())]
        return [path for path in paths if not any(path.resolve().is_relative_to(folder) for folder in program.folders)]

    def _downloads_among(self, patterns: Sequence[str]) -> set[Path]:
        """Returns the user's own copy of each download that was consulted. A trial may have seen it at another path."""
        variables = {**self._inherited, **self._program.variables}
        found = set()
        for kind in KINDS:
            users_folder = kind.folder(variables, home=host.home(), temporary=Path(tempfile.gettempdir()))
            places = (f"{glob.escape(host.inside(users_folder))}/", f"/{kind.default.removeprefix('~/')}/")
            inside = re.compile(f"(?:{'|'.join(map(re.escape, places))})([^/*]+)")
            for pattern in patterns:
                if download := inside.search(pattern):
                    found.add(users_folder / download[1])
        return found

    def _users_patterns(self, consulted: Iterable[str]) -> Iterator[str]:
        """Yields the patterns as this machine writes them, without those for the store's and a container's files."""
        directory = glob.escape(str(self._program.directory or ""))
        folders = [glob.escape(str(folder)) for folder in self._program.folders]
        for seen in consulted:
            pattern = Path(os.path.normpath(os.path.join(directory, host.outside(seen))))
            is_in_container = self._runtime != "local" and _CONTAINER_PATH.match(seen)
            is_ours = is_in_container or _STORE_PATH.match(pattern.as_posix())
            if not is_ours or any(pattern.is_relative_to(folder) for folder in folders):
                yield str(pattern)

    def _with_values(self, pattern: str) -> str:
        """Fills in the values of --env in a path of an older log."""
        forms = []
        for value in filter(None, self._program.variables.values()):
            normal = os.path.normpath(host.outside(value))
            forms += [glob.escape(value), glob.escape(normal), value, normal]
        return pattern.translate({_FIRST_PLACEHOLDER + number: form for number, form in enumerate(forms)})


def file_state(pattern: str, *, contents_only: bool = False, unless_changed_since: float | None = None) -> str:
    """Returns a fingerprint of what the pattern matches now. `contents_only` gives the form that older logs hold."""
    if "\0" in pattern:
        return ""
    matches = sorted(glob.iglob(pattern, recursive=True))
    contents: list[object] = []
    details: list[object] = []
    for match in matches:
        contents.append(match)
        with suppress(OSError):  # It is a dangling link, or is not readable.
            status = os.stat(match)
            details.append(status.st_mode)
            if not os.path.isfile(match):
                continue
            if unless_changed_since and unless_changed_since < status.st_mtime <= time.time():
                contents.append("changed during the trial")
            elif len(matches) == 1 and status.st_size <= LARGEST_HASHED:
                contents.append(hashlib.sha256(Path(match).read_bytes()).hexdigest())
            else:
                contents.append([status.st_size, status.st_mtime_ns])
                details.append(status.st_ctime_ns)  # A copy can keep the modification time.
    if contents_only:
        return fingerprint(contents)
    return fingerprint([contents, details, _surroundings(pattern, is_missing=not matches)])


def _surroundings(pattern: str, *, is_missing: bool) -> list[object]:
    """Returns the hidden names in a folder's listing, and whether a missing file has a folder to be made in."""
    folder, name = os.path.split(pattern)
    found: list[object] = []
    if name == "*":
        found += sorted(glob.iglob(os.path.join(folder, ".*"), recursive=True))
    if is_missing:
        found += [os.access(each, os.W_OK) for each in sorted(glob.iglob(folder, recursive=True))]
    return found

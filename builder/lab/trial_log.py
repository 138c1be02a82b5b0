"""The trial log on disk. It is only ever appended to, and a search that is run again replays it."""

import os
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from builder.lab.conditions import Conditions
from builder.model.errors import InputError
from builder.model.fingerprint import fingerprint
from builder.model.formats.trial_log import header_line, parse_trial_log, trial_line
from builder.model.trial import LoggedTrial
from builder.redaction.variables import known_secrets
from builder.search.lab import Request
from builder.system import host
from builder.system.files import remove_tree, write_atomically
from builder.system.results_folder import TRIALS, ResultsFolder

_FILE = "trials.jsonl"
_MAY_HAVE_BEEN_OUR_FAULT = ("ModuleNotFoundError", "PackageNotFoundError", "SyntaxError")
"""The first release made less of a project importable, and broke a notebook's `from __future__` imports."""


class TrialLog:
    def __init__(self, folder: Path, *, installed: Iterable[str]) -> None:
        """`installed` lists the TensorFlow releases in the store. It counts only if the log is new."""
        self.folder = folder
        self._path = folder / _FILE
        if not self._path.exists():
            write_atomically(self._path, header_line(installed))
        text = self._path.read_text(encoding="utf-8", errors="replace")
        contents = parse_trial_log(text, str(self._path))
        self.installed = contents.installed
        restored = known_secrets().restored
        self.trials = {logged.key: _with_quotes(logged, restored) for logged in contents.trials}
        self._last_line_is_cut = not text.endswith("\n")
        self._writing = threading.Lock()

    def append(self, logged: LoggedTrial) -> None:
        """A later line with the same key takes the place of an earlier one."""
        with self._writing, self._path.open("a", encoding="utf-8", newline="\n") as file:
            if self._last_line_is_cut:
                file.write("\n")
            file.write(_line_for(logged))
            file.flush()
            os.fsync(file.fileno())
        self._last_line_is_cut = False
        self.trials[logged.key] = logged


def _line_for(logged: LoggedTrial) -> str:
    return trial_line(_with_quotes(logged, known_secrets().hidden))


def _with_quotes(logged: LoggedTrial, change: Callable[[str], str]) -> LoggedTrial:
    basis = logged.basis and replace(logged.basis, patterns=tuple(map(change, logged.basis.patterns)))
    return replace(logged, trial=logged.trial.with_quotes(change), basis=basis)


@contextmanager
def open_trial_log(
    results: ResultsFolder, name: str, installed: Iterable[str], *, first_release_name: str, fresh: bool
) -> Iterator[TrialLog]:
    """Opens the log of that name, and keeps other searches out of the results folder meanwhile.

    If there is none yet, and the first release has left one for the same search, that is carried over.
    """
    logs = results.path / TRIALS
    logs.mkdir(parents=True, exist_ok=True)
    try:
        guard = FileLock(logs / "lock").acquire(timeout=0)
    except Timeout:
        message = f"Another bisect or migration is using {host.shown(results.path)}."
        raise InputError(message, "Wait for it, or choose another --out.") from None
    with guard:
        if fresh:
            remove_tree(logs / name)
        elif not (logs / name / _FILE).exists() and (logs / first_release_name / _FILE).exists():
            _carry_over(logs / first_release_name, logs / name)
        yield TrialLog(logs / name, installed=installed)


def _carry_over(old_folder: Path, new_folder: Path) -> None:
    """Copies a log with its trials' output. The log itself comes last, so that a copy cut short is made again."""
    old = TrialLog(old_folder, installed=())
    lines = [header_line(old.installed)]
    for logged in old.trials.values():
        if logged.trial.error in _MAY_HAVE_BEEN_OUR_FAULT:
            continue
        lines.append(_line_for(logged))
        if (old_folder / logged.key).is_dir():
            shutil.copytree(old_folder / logged.key, new_folder / logged.key, dirs_exist_ok=True)
    write_atomically(new_folder / _FILE, "".join(lines))


def log_name(program_identity: str, conditions: Conditions) -> str:
    """Returns a name that changes with whatever, besides the environment, could change a trial's outcome.

    Users' logs are found by it, so what goes into it is part of the format.
    """
    limits = conditions.limits
    stored_limits = {
        "max_steps": limits.max_steps,
        "full": limits.full,
        "stall_timeout": limits.stall_timeout,
        "timeout": limits.timeout,
        "reach": limits.reach,
        "train_seconds": limits.train_seconds,
    }
    gpu = str(conditions.gpu) if conditions.gpu else None
    baseline = str(conditions.baseline) if conditions.slower else None
    runtime = conditions.runtime.name
    return fingerprint([program_identity, stored_limits, gpu, runtime, conditions.memory, baseline])


def trial_key(request: Request) -> str:
    """Returns the key under which a trial is logged. Like the log's name, it is part of the format."""
    environment = request.environment
    variables = dict(environment.variables)
    return fingerprint([environment.axes, variables, request.purpose.value, request.attempt, request.reach])

"""The trial log on disk, which is only ever appended to, and deciding which of its trials may stand in for new ones."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from builder.diagnose.causes import known_causes
from builder.lab.conditions import Conditions, output_in
from builder.lab.trial_inputs import InputsCheck
from builder.model.errors import InputError
from builder.model.failures import is_api_error, same_failure, signature
from builder.model.fingerprint import fingerprint
from builder.model.formats.trial_log import header_line, parse_trial_log, trial_line
from builder.model.trial import LoggedTrial, Outcome, Trial, TrialInputs
from builder.redaction.text import REMOVED
from builder.redaction.variables import known_secrets
from builder.search.lab import Request
from builder.system import host
from builder.system.files import write_atomically
from builder.system.results_folder import TRIALS, ResultsFolder

LOG_FILE = "trials.jsonl"
_NEVER_REPLAYED = (Outcome.OOM, Outcome.NO_GPU, Outcome.SKIPPED)
"""These tell of the machine's state, or of how the trial was run, and neither is recorded."""
_OUTDATED = TrialInputs(patterns=(), fingerprint="outdated", complete=False)
"""No state of the machine has this fingerprint, so a trial that is given it is stale for good."""


class TrialLog:
    def __init__(self, folder: Path, *, installed: Iterable[str]) -> None:
        """`installed` lists the framework's releases in the store. It counts only if the log is new."""
        self.folder = folder
        self._path = folder / LOG_FILE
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
            file.write(line_for(logged))
            file.flush()
            os.fsync(file.fileno())
        self._last_line_is_cut = False
        self.trials[logged.key] = logged


def line_for(logged: LoggedTrial) -> str:
    return trial_line(_with_quotes(logged, known_secrets().hidden))


def _with_quotes(logged: LoggedTrial, change: Callable[[str], str]) -> LoggedTrial:
    basis = logged.basis and replace(logged.basis, patterns=tuple(map(change, logged.basis.patterns)))
    return replace(logged, trial=logged.trial.with_quotes(change), basis=basis)


@contextmanager
def locked_logs(results: ResultsFolder) -> Iterator[Path]:
    """Gives the folder that holds the trial logs, and keeps other searches out of the results folder meanwhile."""
    logs = results.path / TRIALS
    logs.mkdir(parents=True, exist_ok=True)
    try:
        guard = FileLock(logs / "lock").acquire(timeout=0)
    except Timeout:
        message = f"Another bisect or migration is using {host.shown(results.path)}."
        raise InputError(message, "Wait for it, or choose another --out.") from None
    with guard:
        yield logs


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
    code = request.patch.identity if request.patch else request.purpose.value
    return fingerprint([environment.axes, variables, code, request.attempt, request.reach])


class Replay:
    """A logged trial is replayed only if nothing that it is known to depend on has changed.

    Where it may depend on more than the log records, the user's own environment has to behave as it did before.
    """

    def __init__(self, log: TrialLog, inputs: InputsCheck) -> None:
        self._log = log
        self._inputs = inputs
        self._new: set[str] = set()
        """The keys of the trials that this command has run."""
        self._own: Trial | None = None
        """What the user's own environment did when it ran again."""

    def find(self, key: str) -> LoggedTrial | None:
        """Returns the trial with this key, if it need not run."""
        logged = self._log.trials.get(key)
        if not logged or key in self._new:
            return logged
        if not self._is_current(logged):
            return None
        if self._own and not _is_complete(logged) and not self._is_confirmed_by(self._own, logged):
            return None
        return logged

    def add(self, logged: LoggedTrial) -> None:
        """Logs a trial that has just run."""
        self._log.append(logged)
        self._new.add(logged.key)

    def is_new(self, logged: LoggedTrial) -> bool:
        return logged.key in self._new

    def is_unconfirmed(self, logged: LoggedTrial) -> bool:
        """Tells whether a trial was replayed although its record is incomplete and nothing ran to confirm it."""
        return not (self._own or self.is_new(logged) or _is_complete(logged))

    def needs_confirming(self) -> bool:
        return any(self.is_unconfirmed(logged) and self._is_current(logged) for logged in self._log.trials.values())

    def confirm(self, key: str, run_own: Callable[[], LoggedTrial]) -> None:
        """Runs the user's own environment, whose trial has this key, and outdates what its result casts doubt on."""
        earlier = self._log.trials.get(key)
        was_current = earlier is not None and not self._inputs.is_stale(earlier)
        own = run_own()
        behaves_otherwise = earlier is not None and not _are_alike(own.trial, earlier.trial)
        # The new trial is logged last, so that an interrupt in between leaves the log to be confirmed again.
        for logged in list(self._log.trials.values()):
            is_in_doubt = behaves_otherwise or not (was_current or _is_complete(logged))
            if is_in_doubt and logged.key != key and logged.basis != _OUTDATED:
                self._log.append(replace(logged, basis=_OUTDATED))
        self.add(own)
        self._own = own.trial

    def _is_current(self, logged: LoggedTrial) -> bool:
        return not _is_of_the_host(logged.trial) and not self._inputs.is_stale(logged)

    def _is_confirmed_by(self, own: Trial, logged: LoggedTrial) -> bool:
        """Another failure than the user's own may come from data or a server that the user's own never got to."""
        trial = logged.trial
        is_of_an_older_release = not logged.basis or logged.basis.complete is None
        # Older releases removed plain settings too, and with them words that a search or a rewrite goes by.
        if is_of_an_older_release and REMOVED in trial.message + output_in(self._log.folder / logged.key):
            return False
        return trial.passed or is_api_error(trial) or _are_alike(trial, own)


def _is_complete(logged: LoggedTrial) -> bool:
    return bool(logged.basis and logged.basis.complete)


def _is_of_the_host(trial: Trial) -> bool:
    rules = known_causes()
    has_such_a_cause = any(cause.id in rules and rules[cause.id].host for cause in trial.causes)
    return trial.outcome in _NEVER_REPLAYED or (has_such_a_cause and not trial.passed)


def _are_alike(one: Trial, other: Trial) -> bool:
    if one.outcome is Outcome.EXCEPTION:
        return signature(one) == signature(other)
    return same_failure(one, other)

"""Deciding which of a log's trials may stand in for new ones."""

from collections.abc import Callable
from dataclasses import replace

from builder.diagnose.rules import all_rules
from builder.lab.finished_trial import output_in
from builder.lab.trial_inputs import Staleness
from builder.lab.trial_log import TrialLog
from builder.model.failures import is_plain, same_failure, signature
from builder.model.trial import Basis, LoggedTrial, Outcome, Trial
from builder.redaction.text import REMOVED

_NEVER_REPLAYED = (Outcome.OOM, Outcome.NO_GPU, Outcome.SKIPPED)
"""These tell of the machine's state, or of how the trial was run, and neither is recorded."""
_OUTDATED = Basis(patterns=(), fingerprint="outdated", is_complete=False)
"""No state of the machine has this fingerprint, so a trial that is given it is stale for good."""


class Replay:
    """A logged trial is replayed only if nothing that it is known to depend on has changed.

    Where it may depend on more than the log records, the user's own environment has to behave as it did before.
    """

    def __init__(self, log: TrialLog, staleness: Staleness) -> None:
        self._log = log
        self._staleness = staleness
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
        was_current = earlier is not None and not self._staleness.is_stale(earlier)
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
        return not _is_of_the_host(logged.trial) and not self._staleness.is_stale(logged)

    def _is_confirmed_by(self, own: Trial, logged: LoggedTrial) -> bool:
        """Another failure than the user's own may come from data or a server that the user's own never got to."""
        trial = logged.trial
        is_of_an_older_release = not logged.basis or logged.basis.is_complete is None
        # Older releases removed plain settings too, and with them words that a search or a rewrite goes by.
        if is_of_an_older_release and REMOVED in trial.message + output_in(self._log.folder / logged.key):
            return False
        return trial.passed or is_plain(trial) or _are_alike(trial, own)


def _is_complete(logged: LoggedTrial) -> bool:
    return bool(logged.basis and logged.basis.is_complete)


def _is_of_the_host(trial: Trial) -> bool:
    rules = all_rules()
    has_such_a_cause = any(cause.id in rules and rules[cause.id].host for cause in trial.causes)
    return trial.outcome in _NEVER_REPLAYED or (has_such_a_cause and not trial.passed)


def _are_alike(one: Trial, other: Trial) -> bool:
    if one.outcome is Outcome.EXCEPTION:
        return signature(one) == signature(other)
    return same_failure(one, other)

"""A migration's Lab in the real world. It runs patched code, and compares what that does with the good environment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from builder.lab.candidates import Candidates
from builder.lab.conditions import Conditions
from builder.lab.finished_trial import FinishedTrial, added_folders, output_in
from builder.lab.forecasts import Readings
from builder.lab.replay import Replay
from builder.lab.trial_inputs import Recording, Staleness
from builder.lab.trial_log import TrialLog
from builder.migration.lab import Attempt
from builder.model.environment import KERAS, Environment
from builder.model.fingerprint import fingerprint
from builder.model.lock import Lock
from builder.model.trial import Location, LoggedTrial, Outcome, Purpose, Trial
from builder.project.project import Project
from builder.rewriting.patch import Patch
from builder.rewriting.proposals import known_errors
from builder.runtime.interface import Comparison
from builder.search.lab import BudgetSpent, Why
from builder.search.reasons import TrialLimit
from builder.system import progress
from builder.trial.losses import departure
from builder.trial.runner import TrialPlan, run_trial

GOOD_RUNS = 5
PATCHED_RUNS = 3
"""Before patched code is said to differ, the two sides run this often, each time with other seeds."""


@dataclass(frozen=True, kw_only=True)
class Setting:
    """What all the trials of one migration have in common."""

    conditions: Conditions
    project: Project
    goods: Sequence[Lock]
    """What the good environment may be."""
    max_trials: int


@dataclass(frozen=True, kw_only=True)
class FinishedAttempt(FinishedTrial):
    patch: Patch
    lines: tuple[Location, ...]
    """The lines that this trial's edit changes, or leaves as they were."""


class MigrationLab:
    """migration/lab.py describes the public methods."""

    def __init__(
        self,
        setting: Setting,
        candidates: Candidates,
        readings: Readings,
        log: TrialLog,
        on_finished: Callable[[FinishedAttempt], None],
    ) -> None:
        self.finished: list[FinishedAttempt] = []
        self.good_runs: list[Trial] = []
        """The runs of the good environment so far, each with other seeds."""
        self.versions = candidates.versions
        self.known_good = candidates.known_good
        self.change = candidates.change
        self._setting = setting
        self._candidates = candidates
        self._readings = readings
        self._log = log
        self._on_finished = on_finished
        self._staleness = Staleness(setting.conditions)
        self._replay = Replay(log, self._staleness)
        self._good_locks = {lock.environment: lock for lock in setting.goods}
        self._good: Attempt | None = None
        self._attempts: dict[tuple[Environment, str], Attempt] = {}

    def lock(self, environment: Environment) -> Lock:
        return self._good_locks.get(environment) or self._candidates.lock(environment)

    def run_good(self, environment: Environment, patch: Patch) -> Attempt:
        if not self.finished and self._replay.needs_confirming():
            progress.note("The log cannot vouch for its trials, so the good environment runs again first.")
            key = self._key(environment, patch, seed_shift=0)
            self._replay.confirm(key, partial(self._measure, environment, patch, seed_shift=0))
        return self._finish(environment, patch, self._run(environment, patch, seed_shift=0), Why.GIVEN, ())

    def compare_with(self, good: Attempt) -> None:
        self._good = good
        self.good_runs = [good.trial]

    def attempt(self, environment: Environment, patch: Patch, why: Why, lines: Sequence[Location] = ()) -> Attempt:
        if known := self._attempts.get((environment, patch.identity)):
            return replace(known, patch=patch)
        if len(self.finished) >= self._setting.max_trials:
            raise BudgetSpent(TrialLimit(self._setting.max_trials))
        logged = self._run(environment, patch, seed_shift=0)
        if logged.trial.passed:
            logged = replace(logged, trial=self._compared(logged.trial, environment, patch))
        return self._finish(environment, patch, logged, why, lines)

    def with_legacy_keras(self, environment: Environment) -> Environment | None:
        imported = [module.partition(".")[0] for module in self._setting.conditions.program.code.imports]
        if KERAS in imported:  # The setting reaches only tf.keras.
            return None
        return self._candidates.with_switch(environment, "legacy-keras")

    def moved_names(self, names: Sequence[str], environment: Environment) -> Mapping[str, str]:
        assert self._good
        return self._readings.moved_names(names, good=self._good.environment, bad=environment)

    def _compared(self, trial: Trial, environment: Environment, patch: Patch) -> Trial:
        """Returns a run that trains as the good ones do, or else the trial as a failure."""
        assert self._good
        found = departure(trial, self.good_runs)
        while found and len(self.good_runs) < (GOOD_RUNS if found.may_be_chance else 2):
            logged = self._run(self._good.environment, self._good.patch, seed_shift=len(self.good_runs))
            self.good_runs.append(logged.trial)
            found = departure(trial, self.good_runs)
        if not found:
            return trial
        for seed_shift in range(1, PATCHED_RUNS if found.may_be_chance else 1):
            logged = self._run(environment, patch, seed_shift=seed_shift)
            if logged.trial.passed and not departure(logged.trial, self.good_runs):
                return logged.trial
        return replace(trial, outcome=Outcome.DIFFERS, message=found.message)

    def _run(self, environment: Environment, patch: Patch, *, seed_shift: int) -> LoggedTrial:
        """Takes the trial from the log, or else runs it."""
        logged = self._replay.find(self._key(environment, patch, seed_shift=seed_shift))
        if not logged:
            logged = self._measure(environment, patch, seed_shift=seed_shift)
            self._replay.add(logged)
        return logged

    def _key(self, environment: Environment, patch: Patch, *, seed_shift: int) -> str:
        return fingerprint([environment.axes, dict(environment.variables), patch.identity, seed_shift, self._reach()])

    def _measure(self, environment: Environment, patch: Patch, *, seed_shift: int) -> LoggedTrial:
        key = self._key(environment, patch, seed_shift=seed_shift)
        conditions = self._setting.conditions
        lock = self.lock(environment)
        plan = TrialPlan(
            lock=lock,
            program=self._setting.project.patched_program(patch.contents),
            limits=replace(conditions.limits, reach=self._reach()),
            gpu=lock.target is not None,
            device=conditions.devices[0],
            folder=self._folder(key),
            added_folders=added_folders(self.finished),
            comparison=Comparison(seed_shift=seed_shift),
            is_compared=True,
            known_errors=known_errors(),
        )
        recording = Recording()
        work = "Another seed, to compare the loss" if seed_shift else f"Trial {len(self.finished) + 1}"
        with progress.working(f"{work}: {environment}", slow=bool(seed_shift)):
            trial = run_trial(
                conditions.runtime,
                plan,
                on_consulted=recording.consulted.extend,
                on_unrecorded=recording.mark_incomplete,
            )
        return LoggedTrial(
            key=key,
            purpose=Purpose.BASELINE if environment in self._good_locks else Purpose.SCRIPT,
            environment=lock.full_environment,
            trial=trial,
            basis=self._staleness.basis_of(trial, recording),
        )

    def _reach(self) -> int:
        """No trial is cut before the step that the good environment got to, however much slower it is."""
        if not self.good_runs:
            return 0
        first = self.good_runs[0]
        return first.steps if first.shortened else first.steps + 1

    def _finish(
        self, environment: Environment, patch: Patch, logged: LoggedTrial, why: Why, lines: Sequence[Location]
    ) -> Attempt:
        trial = replace(
            logged.trial,
            location=patch.original_location(logged.trial.location) if logged.trial.location else None,
            own_lines=tuple(map(patch.original_location, logged.trial.own_lines)),
        )
        finished = FinishedAttempt(
            number=len(self.finished) + 1,
            purpose=logged.purpose,
            why=why,
            environment=environment,
            full_environment=logged.environment,
            trial=trial,
            cached=not self._replay.is_new(logged),
            folder=self._folder(logged.key),
            patch=patch,
            lines=tuple(lines),
        )
        self.finished.append(finished)
        self._on_finished(finished)
        attempt = Attempt(environment, patch, trial, output_in(finished.folder))
        self._attempts[environment, patch.identity] = attempt
        return attempt

    def _folder(self, key: str) -> Path:
        return self._log.folder / key

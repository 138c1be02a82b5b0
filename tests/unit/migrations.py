"""A Lab in which a function of the test's decides what each attempt does."""

from dataclasses import replace
from pathlib import Path

from builder.lab.migration_lab import FinishedAttempt
from builder.migration.lab import Attempt
from builder.migration.migrate import migrate
from builder.model.environment import Environment
from builder.model.trial import Location, LossSample, Outcome, Purpose, Trial
from builder.report.migration_result import MigrationResult
from builder.rewriting.diffs import unified_diff
from builder.search.lab import BudgetSpent, Why
from builder.search.reasons import TrialLimit
from tests.unit.patches import code_in, new_text

TRAINS = Trial(outcome=Outcome.PASS, steps=8, losses=((LossSample(1, 0.9), LossSample(8, 0.2)),))
RELEASES = [f"2.{minor}.1" for minor in range(8, 21)]


def on(tensorflow, **packages):
    return Environment("3.11.0", {"tensorflow": tensorflow, **packages})


def raises(message, line, **more):
    location = Location("train.py", line)
    error = message.partition(":")[0]
    return Trial(outcome=Outcome.EXCEPTION, error=error, message=message, location=location, **more)


class FakeLab:
    def __init__(self, behaviour, *, good, good_run=TRAINS, most_trials=60, moves=None):
        """`behaviour` gets the script's text and the environment. It returns a trial, or a trial and its output."""
        self.finished = []
        self._behaviour = behaviour
        self._good = good
        self._good_run = good_run
        self._most_trials = most_trials
        self._moves = moves or {}
        self._attempts = {}

    def run_good(self, environment, patch):
        is_as_given = environment == self._good and not patch.edits
        ran = self._good_run if is_as_given else self._behaviour(new_text(patch), environment)
        return self._finish(environment, patch, ran, Why.GIVEN, ())

    def compare_with(self, good):
        pass

    def attempt(self, environment, patch, why, lines=()):
        if known := self._attempts.get((environment, patch.identity)):
            return replace(known, patch=patch)
        if len(self.finished) >= self._most_trials:
            raise BudgetSpent(TrialLimit(self._most_trials))
        return self._finish(environment, patch, self._behaviour(new_text(patch), environment), why, lines)

    def versions(self, environment, axis):
        return RELEASES if axis == "tensorflow" else ["2", "3"]

    def known_good(self, tensorflow, *, python=None, keep_pins=True):
        return on(tensorflow)

    def change(self, environment, changes):
        return replace(environment, packages={**environment.packages, **changes})

    def with_legacy_keras(self, environment):
        return replace(self.change(environment, {"tf-keras": "2.20.1"}), variables={"TF_USE_LEGACY_KERAS": "1"})

    def moved_names(self, names, environment):
        return self._moves

    def _finish(self, environment, patch, ran, why, lines):
        trial, output = ran if isinstance(ran, tuple) else (ran, "")
        finished = FinishedAttempt(
            number=len(self.finished) + 1,
            purpose=Purpose.SCRIPT,
            why=why,
            environment=environment,
            full_environment=environment,
            trial=trial,
            cached=False,
            folder=Path("none"),
            patch=patch,
            lines=tuple(lines),
        )
        self.finished.append(finished)
        self._attempts[environment, patch.identity] = Attempt(environment, patch, trial, output)
        return self._attempts[environment, patch.identity]


def migrated(script, behaviour, *, good=None, other_goods=(), target=None, **options):
    """Migrates a script in the working folder, and returns what a report is made from."""
    target = target or on("2.20.1")
    good = good or on("2.10.1")
    lab = FakeLab(behaviour, good=good, **options)
    migration = migrate(lab, code_in({"train.py": script}), [good, *other_goods], target)
    contents = migration.best.patch.contents if migration.best else {}
    return MigrationResult(
        migration=migration,
        target=target,
        diff=unified_diff(contents) if contents else None,
        patch_file=Path(".envbuild/migrate.patch").absolute(),
        lasting_patch=Path(".envbuild/answers/1.patch").absolute(),
        recommended=None,
        trials=lab.finished,
        good_runs=[migration.good.trial],
        command=["envbuild", "migrate", "train.py"],
        exec_command=["envbuild", "exec", "--", "python", "train.py"],
        runtime="local",
        gpu=None,
    )

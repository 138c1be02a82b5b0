"""A whole migration, from the run of the good environment to a verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from builder.catalog.keras import has_keras_3
from builder.migration.attempts import Attempt, Attempts, MigrationLab, Step
from builder.migration.repair import PatchRepair
from builder.model.environment import Environment
from builder.model.framework import default_framework
from builder.model.trial import Outcome
from builder.model.versions import last_patches, minor, numbers
from builder.rewriting.patch import Patch
from builder.rewriting.proposals import edits_for_warnings
from builder.search.lab import BudgetSpent, Why
from builder.search.reasons import BudgetEnded, Interrupted
from builder.trial.losses import has_losses_to_compare

_SAY_NOTHING_OF_THE_CODE = (Outcome.UNBUILDABLE, Outcome.SKIPPED, Outcome.NO_GPU)


class Ending(Enum):
    MIGRATED = "migrated"
    NO_REWRITE = "no-rewrite"
    """The script still fails, and no edit gets it further."""
    GOOD_FAILS = "good-fails"
    """The good environment does not train, so there is nothing to compare with."""
    NO_LOSS = "no-loss"
    """The script runs, but no loss could be read."""
    NO_ANSWER = "no-answer"
    """The last trial says nothing about the code."""
    STOPPED = "stopped"
    """The budget or the user ended it before there was a verdict."""


@dataclass(kw_only=True)
class Migration:
    ending: Ending = Ending.STOPPED
    good: Attempt | None = None
    """What the others were compared with. It has edits only for arguments that the good environment ignores."""
    best: Attempt | None = None
    """The attempt on the newer TensorFlow that got furthest."""
    newest_that_trains: Attempt | None = None
    legacy_keras: Attempt | None = None
    stopped_by: BudgetEnded | Interrupted | None = None
    """It may also have come after the verdict, while edits were dropped or fallbacks were looked for."""

    @property
    def verdict(self) -> str:
        return {Ending.MIGRATED: "migrated", Ending.NO_REWRITE: "partly"}.get(self.ending, "inconclusive")

    @property
    def recommended(self) -> Attempt | None:
        """The attempt whose environment is handed over. It has trained."""
        return self.best if self.ending is Ending.MIGRATED else self.newest_that_trains


def migrate(
    lab: MigrationLab, code: Patch, goods: Sequence[Environment], target: Environment, *, imports_keras: bool
) -> Migration:
    """Returns how far the migration got. `code` has no edits, and the first of `goods` that trains is the good one."""
    migration = Migration()
    try:
        _carry_out(migration, Attempts(lab, goods), code, goods, target, imports_keras=imports_keras)
    except BudgetSpent as spent:
        migration.stopped_by = BudgetEnded(spent.limit)
    except KeyboardInterrupt:
        migration.stopped_by = Interrupted()
    return migration


def _carry_out(
    migration: Migration,
    attempts: Attempts,
    code: Patch,
    goods: Sequence[Environment],
    target: Environment,
    *,
    imports_keras: bool,
) -> None:
    """Fills in the migration as it goes, so that what is known stays if the work is stopped."""
    for environment in goods:
        migration.good = as_it_is = attempts.make(Step(environment, code, Why.GIVEN))
        if _trains(as_it_is):
            break
    else:
        migration.ending = Ending.GOOD_FAILS
        return
    migration.good = good = _as_it_was_meant(attempts, as_it_is)
    attempts.compare_with(good)

    repair = PatchRepair(attempts, good, attempts.make(Step(target, code, Why.TARGET)))
    try:
        repair.go_on()
        migration.ending = _ending(repair.best, good)
        repair.drop_needless_edits()
    finally:
        migration.best = repair.best
        if migration.ending is not Ending.STOPPED:
            migration.ending = _ending(repair.best, good)
        if migration.ending is Ending.NO_REWRITE:
            migration.newest_that_trains = as_it_is
    if migration.ending is Ending.NO_REWRITE:
        for attempt in _newer_that_train(attempts, good, repair.best):
            migration.newest_that_trains = attempt
        if not imports_keras:  # The setting reaches only tf.keras.
            migration.legacy_keras = _with_legacy_keras(attempts, repair.best)


def _trains(attempt: Attempt) -> bool:
    return attempt.trial.passed and attempt.trial.steps > 0


def _as_it_was_meant(attempts: Attempts, good: Attempt) -> Attempt:
    """Keras 2.11 to 2.15 ignore `lr`. A patch should keep the author's rate, so the good side gets that edit too."""
    heeded = good.patch.with_edits(edits_for_warnings(good.output, good_output=""))
    if not heeded.edits:
        return good
    attempt = attempts.make(Step(good.environment, heeded, Why.GIVEN))
    return attempt if _trains(attempt) else good


def _ending(best: Attempt, good: Attempt) -> Ending:
    if best.trial.outcome in _SAY_NOTHING_OF_THE_CODE:
        return Ending.NO_ANSWER
    if not best.trial.passed:
        return Ending.NO_REWRITE
    return Ending.MIGRATED if has_losses_to_compare(best.trial, good.trial) else Ending.NO_LOSS


def _newer_that_train(attempts: Attempts, good: Attempt, stuck: Attempt) -> Iterator[Attempt]:
    """Bisects the minors between the two, and yields each attempt that trains. Each is newer than the one before."""
    low = numbers(minor(good.environment.framework_version))
    high = numbers(minor(stuck.environment.framework_version))
    releases = attempts.lab.versions(stuck.environment, stuck.environment.framework_axis)
    versions = [version for version in last_patches(releases) if low < numbers(minor(version)) < high]
    previous = good.environment.framework_version
    while versions:
        place = _next_place(versions, previous)
        attempt = _training(attempts, attempts.lab.known_good(versions[place]), stuck.patch, Why.FRAMEWORK)
        if attempt:
            yield attempt
            previous = versions[place]
            versions = versions[place + 1 :]
        else:
            versions = versions[:place]


def _with_legacy_keras(attempts: Attempts, stuck: Attempt) -> Attempt | None:
    """Returns an attempt that trains on the same TensorFlow with Keras 2, if there is one."""
    if not has_keras_3(stuck.environment.framework_version):
        return None
    return _training(attempts, attempts.lab.with_switch(stuck.environment, "legacy-keras"), stuck.patch, Why.SWITCH)


def _next_place(versions: Sequence[str], newest_that_trains: str) -> int:
    """Most code breaks just after a turning point, so that is looked at before the middle."""
    for place in reversed(range(len(versions))):
        if minor(versions[place]) in default_framework().turning_points:
            return place
    if minor(newest_that_trains) in default_framework().turning_points:
        return 0
    return len(versions) // 2


def _training(attempts: Attempts, environment: Environment | None, patch: Patch, why: Why) -> Attempt | None:
    """An edit for Keras 3 may fail on an older release, so the code is also tried as it is."""
    if not environment:
        return None
    for step in attempts.ahead(Step(environment, code, why) for code in (patch, patch.undone())):
        attempt = attempts.make(step)
        if attempt.trial.passed:
            return attempt
    return None

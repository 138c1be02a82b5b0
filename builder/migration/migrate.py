"""A whole migration, from the run of the good environment to a verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from builder.catalog.combinations import turning_points
from builder.catalog.keras import has_keras_3
from builder.migration.lab import Attempt, Lab
from builder.migration.repair import Repair
from builder.model.environment import Environment
from builder.model.trial import Outcome
from builder.model.versions import last_patches, minor, numbers
from builder.rewriting.patch import Patch
from builder.rewriting.proposals import edits_for_warnings
from builder.search.lab import BudgetSpent, Why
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
    BUDGET = "budget"


@dataclass(kw_only=True)
class Migration:
    ending: Ending
    good: Attempt
    """What the others were compared with. It has edits only for arguments that the good environment ignores."""
    best: Attempt | None = None
    """The attempt on the newer TensorFlow that got furthest."""
    newest_that_trains: Attempt | None = None
    legacy_keras: Attempt | None = None
    is_cut_short: bool = False
    """The budget ended the work that follows the verdict: dropping edits, or looking for what still trains."""

    @property
    def verdict(self) -> str:
        return {Ending.MIGRATED: "migrated", Ending.NO_REWRITE: "partly"}.get(self.ending, "inconclusive")

    @property
    def recommended(self) -> Attempt | None:
        """The attempt whose environment is handed over. It has trained."""
        return self.best if self.ending is Ending.MIGRATED else self.newest_that_trains


def migrate(lab: Lab, code: Patch, goods: Sequence[Environment], target: Environment) -> Migration:
    """`code` is the user's own, with no edits. The first of `goods` that trains is the good environment."""
    for environment in goods:
        as_it_is = lab.run_good(environment, code)
        if _trains(as_it_is):
            break
    else:
        return Migration(ending=Ending.GOOD_FAILS, good=as_it_is)
    good = _as_it_was_meant(lab, as_it_is)
    lab.compare_with(good)
    repair = None
    try:
        repair = Repair(lab, good, lab.attempt(target, code, Why.TARGET))
        repair.go_on()
    except BudgetSpent:
        return Migration(ending=Ending.BUDGET, good=good, best=repair.best if repair else None)

    is_cut_short = False
    try:
        repair.drop_needless_edits()
    except BudgetSpent:
        is_cut_short = True
    migration = Migration(ending=_ending(repair.best, good), good=good, best=repair.best, is_cut_short=is_cut_short)
    if migration.ending is Ending.NO_REWRITE:
        migration.newest_that_trains = as_it_is
        _add_fallbacks(migration, lab, repair.best)
    return migration


def _trains(attempt: Attempt) -> bool:
    return attempt.trial.passed and attempt.trial.steps > 0


def _as_it_was_meant(lab: Lab, good: Attempt) -> Attempt:
    """Keras 2.11 to 2.15 ignore `lr`. A patch should keep the author's rate, so the good side gets that edit too."""
    heeded = good.patch.with_edits(edits_for_warnings(good.output, good_output=""))
    if not heeded.edits:
        return good
    attempt = lab.run_good(good.environment, heeded)
    return attempt if _trains(attempt) else good


def _ending(best: Attempt, good: Attempt) -> Ending:
    if best.trial.outcome in _SAY_NOTHING_OF_THE_CODE:
        return Ending.NO_ANSWER
    if not best.trial.passed:
        return Ending.NO_REWRITE
    return Ending.MIGRATED if has_losses_to_compare(best.trial, good.trial) else Ending.NO_LOSS


def _add_fallbacks(migration: Migration, lab: Lab, stuck: Attempt) -> None:
    try:
        for attempt in newer_that_train(lab, migration.good, stuck):
            migration.newest_that_trains = attempt
        migration.legacy_keras = with_legacy_keras(lab, stuck)
    except BudgetSpent:
        migration.is_cut_short = True


def newer_that_train(lab: Lab, good: Attempt, stuck: Attempt) -> Iterator[Attempt]:
    """Bisects the minors between the two, and yields each attempt that trains. Each is newer than the one before."""
    low = numbers(minor(good.environment.tensorflow))
    high = numbers(minor(stuck.environment.tensorflow))
    releases = lab.versions(stuck.environment, stuck.environment.tensorflow_name)
    versions = [version for version in last_patches(releases) if low < numbers(minor(version)) < high]
    previous = good.environment.tensorflow
    while versions:
        place = _next_place(versions, previous)
        attempt = _training(lab, lab.known_good(versions[place]), stuck.patch, Why.TENSORFLOW)
        if attempt:
            yield attempt
            previous = versions[place]
            versions = versions[place + 1 :]
        else:
            versions = versions[:place]


def with_legacy_keras(lab: Lab, stuck: Attempt) -> Attempt | None:
    """Returns an attempt that trains on the same TensorFlow with Keras 2, if there is one."""
    if not has_keras_3(stuck.environment.tensorflow):
        return None
    return _training(lab, lab.with_legacy_keras(stuck.environment), stuck.patch, Why.SWITCH)


def _next_place(versions: Sequence[str], newest_that_trains: str) -> int:
    """Most code breaks just after a turning point, so that is looked at before the middle."""
    for place in reversed(range(len(versions))):
        if minor(versions[place]) in turning_points():
            return place
    if minor(newest_that_trains) in turning_points():
        return 0
    return len(versions) // 2


def _training(lab: Lab, environment: Environment | None, patch: Patch, why: Why) -> Attempt | None:
    """An edit for Keras 3 may fail on an older release, so the code is also tried as it is."""
    if not environment:
        return None
    for code in (patch, patch.undone()):
        attempt = lab.attempt(environment, code, why)
        if attempt.trial.passed:
            return attempt
    return None

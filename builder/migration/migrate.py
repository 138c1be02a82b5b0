"""A whole migration, from the run of the good environment to a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from builder.migration import fallbacks
from builder.migration.lab import Attempt, Lab
from builder.migration.repair import Repair
from builder.model.environment import Environment
from builder.model.trial import Outcome
from builder.rewriting.patch import Patch
from builder.rewriting.proposals import edits_for_warnings
from builder.search.lab import BudgetSpent, Why
from builder.trial.following import has_losses_to_compare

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
        for attempt in fallbacks.newer_that_train(lab, migration.good, stuck):
            migration.newest_that_trains = attempt
        migration.legacy_keras = fallbacks.with_legacy_keras(lab, stuck)
    except BudgetSpent:
        migration.is_cut_short = True

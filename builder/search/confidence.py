"""Telling a change that helps from a lucky run.

Two hypotheses are weighed. In one, the environments that have shown the failure do so at some rate, and the good one
never does. In the other, all of them fail at that rate, and the good one has been lucky. Every rate is equally likely
beforehand, and the kind of failure gives the prior odds of the first hypothesis. An environment's first trial is why it
was called good or bad, so only its repeats count.
"""

import math
from dataclasses import dataclass, replace

from builder.model.environment import Environment
from builder.model.failures import (
    Advance,
    is_api_error,
    is_raised_by_a_library,
    is_raised_by_an_operation,
    same_failure,
)
from builder.model.framework import is_framework_or_add_on
from builder.model.trial import Outcome, Trial
from builder.search.candidate import Candidate
from builder.search.evidence import Evidence
from builder.search.lab import Why
from builder.search.trials import Trials

WANTED_ODDS = 30
"""Three more failures on one side, and three more passes on the other, reach these odds."""
REPEATED_FAILURES = 3
"""The bad side is repeated until it has failed this often, since its failure rate says how much a pass proves."""
HARDLY_CHANCE = 100
"""The prior odds for a failure that follows from the code alone. They need no repeats."""
SELDOM_CHANCE = 12
"""The prior odds for an error that a library raises at the same step each time. They need one repeat on each side."""
OFTEN_CHANCE = 0.3
"""The prior odds for such an error if its step varies, as it does for one odd record in shuffled data."""
_MEASURED_REPEATEDLY = (Outcome.SLOW, Outcome.NOT_LEARNING, Outcome.LEAK)
"""The outcomes that are based on several runs already."""


@dataclass(frozen=True, kw_only=True)
class Tally:
    """The counts of repeated trials, from which the two hypotheses are weighed."""

    failures: int
    """The repeats of bad environments that failed again."""
    escapes: int
    """The repeats of bad environments that got past the failure."""
    false_hopes: int
    """The bad environments whose first trial got past it. Each was one more chance for luck to mislead."""
    passes: int
    """The repeats of the good environment."""
    prior: float = 1

    @property
    def odds(self) -> float:
        """The odds that the good environment is free of the failure."""
        if_free = _log_beta(self.failures + 1, self.escapes + 1)
        if_lucky = _log_beta(self.failures + 1, self.escapes + self.passes + 1)
        return self.prior * math.exp(if_free - if_lucky) / (1 + self.false_hopes) ** 2

    @property
    def confidence(self) -> float:
        return self.odds / (1 + self.odds)

    def passes_wanted(self, at_most: int) -> int:
        """Returns how many repeats a good environment needs, if the bad ones are not run again."""
        for passes in range(at_most):
            if replace(self, passes=passes).odds >= WANTED_ODDS:
                return passes
        return at_most


def may_be_chance(evidence: Evidence, failure: Trial) -> bool:
    """Tells whether a failure may come and go, so that a single pass proves little."""
    return _prior_odds(evidence, failure) < WANTED_ODDS


def tally(evidence: Evidence, failure: Trial, good: Environment) -> Tally:
    failures = 0
    escapes = 0
    false_hopes = 0
    for environment in evidence.showing(failure):
        first, *repeats = evidence.advances(environment, failure)
        failures += repeats.count(Advance.SAME)
        escapes += len(repeats) - repeats.count(Advance.SAME)
        if first is not Advance.SAME:
            false_hopes += 1
    passes = len(evidence.advances(good, failure)[1:])
    prior = _prior_odds(evidence, failure)
    if escapes or false_hopes:
        prior = min(prior, 1)
    return Tally(failures=failures, escapes=escapes, false_hopes=false_hopes, passes=passes, prior=prior)


def confirm(trials: Trials, failure: Trial, *, good: Candidate, bad: Candidate) -> bool:
    """Tells whether the good side is really past the failure.

    It repeats the two sides until the odds are high enough, or until the good one no longer gets as far as it did.
    """
    evidence = trials.evidence
    at_first = evidence.advance(good.environment, failure)
    if at_first in (Advance.SAME, Advance.HIDDEN):
        return False
    if at_first is Advance.SIDEWAYS and not failure.steps:
        # Another error at the same point, before any training, is not luck and needs no repeats.
        return True
    while evidence.advance(good.environment, failure) is at_first:
        counted = tally(evidence, failure, good.environment)
        if _is_enough(counted, trials.question.repeat):
            return True
        failures_wanted = REPEATED_FAILURES if counted.prior <= 1 else 1
        needs_the_rate = counted.failures < failures_wanted and not trials.question.repeat
        bad_side_is_behind = counted.failures + counted.escapes < counted.passes + REPEATED_FAILURES
        if needs_the_rate and bad_side_is_behind:
            trials.repeat(bad, failures_wanted - counted.failures)
        elif counted.escapes:  # The failure comes and goes, so the next repeat may well make any other needless.
            trials.repeat(good, min(trials.lab.width, REPEATED_FAILURES))
        else:
            trials.repeat(good, _passes_missing(counted, trials.question.repeat))
    return False


def worth_following(trials: Trials, failure: Trial, *, good: Candidate, bad: Candidate) -> bool:
    """Tells whether the search may build on a candidate that has got past the failure.

    If the bad side fails each time, one pass will do for now. Only the two ends of the final boundary are confirmed,
    and these repeats count toward that.
    """
    evidence = trials.evidence
    while evidence.always_shows(bad.environment, failure):
        counted = tally(evidence, failure, good.environment)
        # The narrowing is about to show whether a library's error comes at the same step each time.
        can_wait = is_raised_by_a_library(failure) and _is_always_at_the_same_step(evidence, failure)
        if trials.question.repeat or can_wait or counted.failures >= REPEATED_FAILURES or _is_enough(counted, None):
            return True
        trials.repeat(bad, REPEATED_FAILURES - counted.failures)
    return confirm(trials, failure, good=good, bad=bad)


def fails_each_time(trials: Trials, failure: Trial, bad: Candidate) -> bool:
    """Tells whether a candidate always shows the failure, by repeating it until it escapes or has failed enough."""
    evidence = trials.evidence
    while evidence.always_shows(bad.environment, failure):
        repeats = len(evidence.trials_of(bad.environment)) - 1
        if repeats >= REPEATED_FAILURES or trials.question.repeat or not may_be_chance(evidence, failure):
            return True
        trials.repeat(bad, REPEATED_FAILURES - repeats)
    return False


def repeat_while_it_trains(trials: Trials, good: Candidate, times: int = REPEATED_FAILURES) -> None:
    for _ in range(times):
        if trials.evidence.trains(good.environment):
            trials.run([good], Why.CONFIRM)


def _prior_odds(evidence: Evidence, failure: Trial) -> float:
    """Returns the odds, before any repeat, that such a failure follows from the versions and not from chance."""
    if is_api_error(failure) or failure.outcome in _MEASURED_REPEATEDLY:
        return HARDLY_CHANCE
    if not is_raised_by_a_library(failure):
        return 1
    if not _is_always_at_the_same_step(evidence, failure):
        return OFTEN_CHANCE
    if any(same_failure(failure, each) for each in evidence.new_in_the_source):
        return HARDLY_CHANCE
    if len(_occurrences(evidence, failure)) < 2:
        return 1
    # The framework's Python code deals with models, and any other library may see a sample that was drawn at random.
    is_about_the_model = any(
        is_framework_or_add_on(frame.file.partition("/")[0]) for frame in failure.library_frames[-1:]
    )
    return HARDLY_CHANCE if is_about_the_model and not is_raised_by_an_operation(failure) else SELDOM_CHANCE


def _occurrences(evidence: Evidence, failure: Trial) -> list[Trial]:
    return [trial for trial in evidence.trials if same_failure(trial, failure)]


def _is_always_at_the_same_step(evidence: Evidence, failure: Trial) -> bool:
    return all(trial.steps == failure.steps for trial in _occurrences(evidence, failure))


def _is_enough(counted: Tally, repeat: int | None) -> bool:
    return counted.passes + 1 >= repeat if repeat else counted.odds >= WANTED_ODDS


def _passes_missing(counted: Tally, repeat: int | None) -> int:
    wanted = repeat - 1 if repeat else counted.passes_wanted(at_most=counted.passes + REPEATED_FAILURES)
    return wanted - counted.passes


def _log_beta(a: int, b: int) -> float:
    """Returns the log of the beta function, which is the chance of a sequence of outcomes averaged over all rates."""
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)

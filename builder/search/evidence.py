"""Every trial so far, and what each environment is therefore known to be."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial

from builder.model.environment import Environment
from builder.model.failures import same_failure
from builder.model.trial import ENDLESS, Outcome, Purpose, Trial
from builder.search import confidence
from builder.search.lab import BudgetSpent, Lab, Request
from builder.search.reasons import TrialLimit

REACH_FACTOR = 3
_OF_THE_SCRIPT = (Purpose.SCRIPT, Purpose.LONGER, Purpose.IN_IMAGE)


class State(Enum):
    GOOD = "good"
    BAD = "bad"
    """It showed the user's failure. Once is proof, whatever else it did."""
    OTHER = "other"
    """It failed in another way, or could not be built, so it says nothing about the user's failure."""


class Evidence:
    def __init__(self, lab: Lab, origin: Environment, *, max_trials: int, repeat: int | None = None) -> None:
        self.lab = lab
        self.origin = origin
        self.count = 0
        self.trials: dict[Environment, list[Trial]] = defaultdict(list)
        self._max_trials = max_trials
        self._repeat = repeat

    @property
    def failure(self) -> Trial | None:
        """The first failure of the user's own environment."""
        return self.failure_of(self.origin)

    @property
    def flaky(self) -> bool:
        """Whether one pass means little. A crash or a stall after training began is often a race."""
        failure = self.failure
        racy = failure is not None and failure.outcome in (Outcome.CRASH, Outcome.STALL) and failure.steps > 0
        return racy or any(len({trial.passed for trial in trials}) > 1 for trials in self.trials.values())

    def failure_of(self, environment: Environment) -> Trial | None:
        return next((trial for trial in self.trials.get(environment, ()) if not trial.passed), None)

    def passes(self, environment: Environment) -> int:
        return sum(trial.passed for trial in self.trials.get(environment, ()))

    def run(self, environments: Sequence[Environment], purpose: Purpose = Purpose.SCRIPT) -> list[Trial]:
        if self.count + len(environments) > self._max_trials:
            raise BudgetSpent(TrialLimit(self._max_trials))
        reach = _steps_to_reach(self.failure) if self.failure else 0
        requests = [
            Request(environment, purpose, len(self.trials[environment]) + environments[:n].count(environment), reach)
            for n, environment in enumerate(environments)
        ]
        results = self.lab.run(requests)
        self.count += len(results)
        if purpose in _OF_THE_SCRIPT:
            for environment, trial in zip(environments, results, strict=True):
                self.trials[environment].append(trial)
        return results

    def look(self, environment: Environment | None) -> State:
        return self.look_at_all([environment])[0] if environment else State.OTHER

    def look_at_all(self, environments: Sequence[Environment]) -> list[State]:
        """Runs those that have not been tried."""
        if new := [environment for environment in dict.fromkeys(environments) if not self.trials.get(environment)]:
            self.run(new)
        return [self.state(environment) for environment in environments]

    def state(self, environment: Environment) -> State:
        failures = [trial for trial in self.trials[environment] if not trial.passed]
        if not failures:
            return State.GOOD
        return State.BAD if self.failure and any(same_failure(t, self.failure) for t in failures) else State.OTHER

    def trains(self, environment: Environment | None) -> bool:
        """As `look`, but a pass that a whole line of search will rest on is repeated first if the failure is flaky."""
        if not environment or self.look(environment) is not State.GOOD:
            return False
        return not self.flaky or self.confirm(environment)

    def confirm(self, good: Environment) -> bool:
        """Repeats `good` until it has passed often enough, or fails."""
        wanted = self._passes_wanted()
        while self.state(good) is State.GOOD and (missing := wanted - self.passes(good)) > 0:
            self.run([good] * min(missing, self.lab.width))
        return self.state(good) is State.GOOD

    def confidence(self, good: Environment) -> float:
        return self._confidence_by_passes()(self.passes(good))

    def _confidence_by_passes(self) -> Callable[[int], float]:
        bad = [environment for environment in self.trials if self.state(environment) is State.BAD]
        lucky = sum(map(self.passes, bad))
        repeated = sum(len(self.trials[environment]) - 1 for environment in bad) - lucky
        return partial(confidence.confidence, repeated_failures=repeated, lucky_passes=lucky)

    def _passes_wanted(self) -> int:
        if self._repeat or not self.flaky:
            return self._repeat or 2
        after = self._confidence_by_passes()
        return next(passes for passes in itertools.count(1) if after(passes) >= confidence.WANTED)


def _steps_to_reach(failure: Trial) -> int:
    """Returns how far a trial must train before its pass says anything about this failure."""
    if failure.outcome is Outcome.TIMEOUT or failure.error == ENDLESS:  # These come after any number of steps.
        return 0
    if failure.outcome in (Outcome.NOT_LEARNING, Outcome.LEAK, Outcome.REJECTED):  # These judge a whole run.
        return failure.steps
    return REACH_FACTOR * failure.steps

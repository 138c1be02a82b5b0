"""Every trial so far, and what follows from them. Nothing here runs a trial."""

from collections.abc import Callable
from dataclasses import replace

from builder.model.environment import Environment
from builder.model.failures import Advance, advance, same_failure, takes_fewer_steps, trains_fewer_weights
from builder.model.trial import Outcome, Purpose, StandIn, Trial
from builder.search.lab import Observation

SCRIPT_PURPOSES = (Purpose.SCRIPT, Purpose.LONGER, Purpose.IN_IMAGE)
"""The purposes whose trials run the script as the user does. Only those show whether an environment works."""


class Evidence:
    """The append-only list of a search's trials, with queries by environment."""

    def __init__(self) -> None:
        self._observations: list[Observation] = []
        self._trials: dict[Environment, list[Trial]] = {}
        """The script's trials that count."""
        self.new_in_the_source: list[Trial] = []
        """The failures whose raising code a good release has been read to lack, or whose missing name it has."""
        self.training_less: dict[Environment, tuple[Trial, Trial]] = {}
        """The environments that pass and yet train less than another, each with its pass and the other's.

        None of them is a good side, so their trials count as saying nothing.
        """

    def __len__(self) -> int:
        return len(self._observations)

    def add(self, observation: Observation) -> None:
        self._observations.append(observation)
        if observation.purpose in SCRIPT_PURPOSES:
            self._trials.setdefault(observation.environment, []).append(observation.trial)
            self.training_less = self._compare_passes()

    def withdraw(self, is_in_doubt: Callable[[Trial], bool]) -> bool:
        """Stops counting the trials that a shortcut may have falsified, and tells whether there were any."""
        before = self._trials
        kept = {each: [trial for trial in trials if not is_in_doubt(trial)] for each, trials in before.items()}
        self._trials = {environment: trials for environment, trials in kept.items() if trials}
        self.training_less = self._compare_passes()
        return self._trials != before

    def attempts_at(self, environment: Environment) -> int:
        """Returns how often the script has run in the environment, with the trials that no longer count."""
        return sum(each.environment == environment and each.purpose in SCRIPT_PURPOSES for each in self._observations)

    @property
    def trials(self) -> list[Trial]:
        return [trial for environment in self._trials for trial in self.trials_of(environment)]

    @property
    def longest_pass_at_known_stall(self) -> float:
        return max((trial.seconds_at_known_stall for trial in self.trials if trial.passed), default=0)

    def has_shown_as_it_is(self, failure: Trial) -> bool:
        """Tells whether a trial has failed, and in a way that has also come without a stand-in."""
        return not failure.passed and any(not each.stand_in and same_failure(each, failure) for each in self.trials)

    def least_stand_in(self, environment: Environment) -> StandIn:
        """Returns how much was left out of the environment in its most complete trial."""
        return min((trial.stand_in for trial in self.trials_of(environment)), default=StandIn.NONE)

    @property
    def environments(self) -> list[Environment]:
        """The environments that have been tried, in that order."""
        return list(self._trials)

    def trials_of(self, environment: Environment) -> tuple[Trial, ...]:
        trials = self._trials.get(environment, ())
        if environment in self.training_less:
            return tuple(replace(trial, outcome=Outcome.SKIPPED) for trial in trials)
        return tuple(trials)

    def trial_for(self, environment: Environment, purpose: Purpose) -> Trial | None:
        for observation in self._observations:
            if observation.purpose is purpose and observation.environment == environment:
                return observation.trial
        return None

    def failure_of(self, environment: Environment) -> Trial | None:
        """Returns the first trial in which the environment failed."""
        for trial in self.trials_of(environment):
            if not trial.passed:
                return trial
        return None

    def trains(self, environment: Environment) -> bool:
        """Tells whether the environment has been tried, and has passed each time."""
        return environment in self._trials and not self.failure_of(environment)

    def advances(self, environment: Environment, failure: Trial) -> list[Advance]:
        """Returns where each of the environment's trials ended, without the passes that were too short to tell."""
        advances = []
        for trial in self.trials_of(environment):
            found = advance(trial, failure)
            if found is not Advance.HIDDEN or not trial.passed:
                advances.append(found)
        return advances

    def advance(self, environment: Environment, failure: Trial) -> Advance:
        """Returns the worst result among the environment's trials. One that shows the failure outweighs all passes."""
        advances = self.advances(environment, failure)
        for worst in (Advance.SAME, Advance.HIDDEN, Advance.SIDEWAYS, Advance.FURTHER):
            if worst in advances:
                return worst
        return Advance.HIDDEN

    def shows(self, environment: Environment, failure: Trial) -> bool:
        return self.advance(environment, failure) is Advance.SAME

    def always_shows(self, environment: Environment, failure: Trial) -> bool:
        return set(self.advances(environment, failure)) == {Advance.SAME}

    def showing(self, failure: Trial) -> list[Environment]:
        """Returns the environments that have shown the failure."""
        return [environment for environment in self._trials if self.shows(environment, failure)]

    def failing_alike(self, failure: Trial) -> list[Environment]:
        """Returns the environments that have failed at the same point, with this error or another."""
        return [each for each in self._trials if self.advance(each, failure) in (Advance.SAME, Advance.SIDEWAYS)]

    def _compare_passes(self) -> dict[Environment, tuple[Trial, Trial]]:
        passing = {each: trials for each, trials in self._trials.items() if all(trial.passed for trial in trials)}
        if len(passing) == len(self._trials):  # Until something fails, there are no sides.
            return {}
        passes = [trial for trials in passing.values() for trial in trials]
        counts = [trial.trained_weights for trial in passes]

        def is_less(trial: Trial, other: Trial) -> bool:
            # A script may size its models at random, so some count of weights must have come up twice, and no third.
            counts_are_steady = len(set(counts)) == 2 < len(counts)
            return takes_fewer_steps(trial, other) or (counts_are_steady and trains_fewer_weights(trial, other))

        less = {}
        for environment, trials in passing.items():
            for other in passes:
                if all(is_less(trial, other) for trial in trials):
                    less[environment] = (trials[0], other)
        return less

"""Every trial so far, and what follows from them. Nothing here runs a trial."""

from builder.model.environment import Environment
from builder.model.failures import Advance, advance
from builder.model.trial import Purpose, Trial
from builder.search.lab import Observation

SCRIPT_PURPOSES = (Purpose.SCRIPT, Purpose.LONGER, Purpose.IN_IMAGE)
"""The purposes whose trials run the script as the user does. Only those show whether an environment works."""


class Evidence:
    """The append-only list of a search's trials, with queries by environment."""

    def __init__(self) -> None:
        self._observations: list[Observation] = []
        self._trials: dict[Environment, list[Trial]] = {}

    def __len__(self) -> int:
        return len(self._observations)

    def add(self, observation: Observation) -> None:
        self._observations.append(observation)
        if observation.purpose in SCRIPT_PURPOSES:
            self._trials.setdefault(observation.environment, []).append(observation.trial)

    @property
    def environments(self) -> list[Environment]:
        """The environments that have been tried, in that order."""
        return list(self._trials)

    def trials_of(self, environment: Environment) -> tuple[Trial, ...]:
        return tuple(self._trials.get(environment, ()))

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

"""One failure, and two environments on either side of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from packaging.version import Version

from builder.model.environment import Changes, Environment
from builder.model.failures import Advance, same_failure
from builder.model.trial import Trial
from builder.model.versions import minor, version_key
from builder.search.candidate import Candidate
from builder.search.lab import Why
from builder.search.trials import Trials
from builder.search.verdict import Culprit, Gap


@dataclass(frozen=True)
class Boundary:
    axis: str
    good: Candidate
    """It gets past the failure, though it may fail later."""
    bad: Candidate
    was_narrowed: bool = False
    """The versions between the two were tried, as far as they could be."""

    @property
    def alongside(self) -> dict[str, str | None]:
        """The good side's version of each other axis in which the two differ."""
        differences = self.bad.environment.changes_to(self.good.environment)
        return {axis: version for axis, version in differences.items() if axis != self.axis}


def remedy_of(boundaries: Sequence[Boundary]) -> Changes:
    """Returns the good version of each axis. The last boundary's good side has them all."""
    good = boundaries[-1].good.environment
    return {boundary.axis: good.axes.get(boundary.axis) for boundary in boundaries}


@dataclass(frozen=True)
class BoundarySearch:
    """The search for one failure's boundary."""

    trials: Trials
    failure: Trial
    later_failures: Sequence[Trial] = ()
    """The failures that the repair met on its way to an environment that trains."""

    def is_past(self, environment: Environment) -> bool:
        """Tells whether the trials so far show the environment to be free of the failure."""
        evidence = self.trials.evidence
        advance = evidence.advance(environment, self.failure)
        other = evidence.failure_of(environment)
        if advance is not Advance.SIDEWAYS or not other:
            return advance is Advance.FURTHER
        # Any broken install fails at the same import, so there only a failure that is known to come later counts.
        return not other.in_import or any(same_failure(other, later) for later in self.later_failures)

    def is_shown_by(self, environment: Environment) -> bool:
        return self.trials.evidence.shows(environment, self.failure)

    def if_past(self, candidate: Candidate | None, why: Why) -> Candidate | None:
        """Tries the candidate unless it has been tried, and returns it if it gets past the failure."""
        if not candidate:
            return None
        self.trials.run_new([candidate], why)
        return candidate if self.is_past(candidate.environment) else None

    def versions_between(self, boundary: Boundary) -> list[str]:
        """Returns the releases between the two sides, from the good one to the bad."""
        axis = boundary.axis
        sides = (boundary.good.environment, boundary.bad.environment)
        if any(axis not in side.axes or axis in side.revisions for side in sides):
            return []
        good, bad = (_place(axis, side.axes[axis]) for side in sides)
        every = self.trials.lab.versions(boundary.bad.environment, axis)
        between = [version for version in every if min(good, bad) < version_key(version) < max(good, bad)]
        return sorted(between, key=version_key, reverse=good > bad)

    def culprit(self, boundary: Boundary) -> Culprit:
        axis = boundary.axis
        good = boundary.good.environment
        bad = boundary.bad.environment
        gap = None
        if axis in good.revisions or axis in bad.revisions:
            gap = Gap.UNTRIED
        elif self.versions_between(boundary):
            gap = Gap.HIDDEN if boundary.was_narrowed else Gap.UNTRIED
        return Culprit(
            axis,
            good.axes.get(axis),
            bad.axes.get(axis),
            gap,
            failure=self.failure_in(bad),
            good_trains=self.trials.evidence.trains(good),
            alongside=tuple(boundary.alongside),
            sides=(good, bad),
        )

    def failure_in(self, bad: Environment) -> Trial:
        """Releases reword their errors, and the bad side's own words say most about what changed there."""
        return next(trial for trial in self.trials.evidence.trials_of(bad) if same_failure(trial, self.failure))


def _place(axis: str, version: str) -> Version:
    """Python is searched by its minors alone."""
    return version_key(minor(version) if axis == "python" else version)

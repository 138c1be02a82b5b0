"""A failure's boundary, which is a good and a bad environment, and bisecting an axis until the two are neighbours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from builder.model.environment import CUDA_AXES, Changes, Environment
from builder.model.failures import Advance, same_failure
from builder.model.trial import Trial
from builder.model.upstream import Forecast
from builder.model.versions import minor
from builder.search.candidate import Candidate
from builder.search.halving import Halving
from builder.search.lab import Why
from builder.search.trials import Trials
from builder.search.verdict import Culprit, Gap


@dataclass(frozen=True)
class Boundary:
    """Two candidates on either side of a failure, and the axis that is held responsible."""

    axis: str
    good: Candidate
    """The candidate that gets past the failure, though it may fail later."""
    bad: Candidate
    was_narrowed: bool = False
    """Whether the versions between the two were tried, as far as they could be."""

    @property
    def alongside(self) -> dict[str, str | None]:
        """The good side's version of each other axis in which the two differ."""
        differences = self.bad.environment.changes_to(self.good.environment)
        return {axis: version for axis, version in differences.items() if axis != self.axis}


Make = Callable[[str, Boundary], Candidate | None]
"""A function that returns the candidate with a version within the boundary, or None if that cannot be installed."""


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
        # Python is searched by its minors alone.
        good, bad = (minor(side.python) if axis == "python" else side.axes[axis] for side in sides)
        return Halving(self.trials.lab, boundary.bad.environment, axis).between(good, bad)

    def alongside(self, boundary: Boundary) -> dict[str, str | None]:
        """Returns what differs between the sides besides the axis, without CUDA if the failure shows on the CPU."""
        ruled_out = CUDA_AXES if self.trials.downloads.stand_in and self.trials.question.on_gpu else ()
        return {axis: version for axis, version in boundary.alongside.items() if axis not in ruled_out}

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
            alongside=tuple(self.alongside(boundary)),
            sides=(good, bad),
        )

    def failure_in(self, bad: Environment) -> Trial:
        """Returns the failure as the bad side shows it. Releases reword errors, and its wording shows what changed."""
        return next(trial for trial in self.trials.evidence.trials_of(bad) if same_failure(trial, self.failure))


def narrow(search: BoundarySearch, boundary: Boundary, make: Make) -> Boundary:
    """Bisects the boundary's axis, and returns the boundary with its two sides as close as trials can bring them."""
    return _Narrowing(search, boundary, make).run()


class _Narrowing:
    """The state of one bisection."""

    def __init__(self, search: BoundarySearch, boundary: Boundary, make: Make) -> None:
        self._search = search
        self._boundary = boundary
        self._make = make
        self._lab = search.trials.lab
        self._axis = boundary.axis
        self._halving = Halving(self._lab, boundary.bad.environment, boundary.axis)
        self._unbuildable: set[str] = set()
        self._hidden: set[str] = set()
        """The versions that fail in another way, before they would meet the failure."""

    def run(self) -> Boundary:
        self._record_earlier_trials()
        forecast = self._forecast() if len(self._between()) > 1 else None
        while undecided := self._undecided_versions():
            made = {}
            for version in self._predicted(forecast, undecided) or self._halving.choose(undecided):
                if candidate := self._make(version, self._boundary):
                    made[version] = candidate
                else:
                    self._unbuildable.add(version)
            self._expect_the_next(forecast, undecided, list(made))
            self._search.trials.run_new(list(made.values()), Why.NARROW)
            self._record(made)
        return replace(self._boundary, was_narrowed=True)

    def _record_earlier_trials(self) -> None:
        evidence = self._search.trials.evidence
        seen = {environment.axes.get(self._axis) for environment in evidence.environments}
        known = {}
        for version in self._between():
            candidate = self._make(version, self._boundary) if version in seen else None
            if candidate and evidence.trials_of(candidate.environment):
                known[version] = candidate
        self._record(known)

    def _record(self, tried: dict[str, Candidate]) -> None:
        """Moves the boundary's sides in to the versions that were tried."""
        # The order is from the good side to the bad, so that a failure counts before any pass beyond it.
        for version in self._between():
            if not (candidate := tried.get(version)):
                continue
            if self._search.is_shown_by(candidate.environment):
                self._boundary = replace(self._boundary, bad=candidate)
                return
            if self._search.is_past(candidate.environment):
                self._boundary = replace(self._boundary, good=candidate)
            else:
                self._hidden.add(version)

    def _between(self) -> list[str]:
        between = self._search.versions_between(self._boundary)
        return [version for version in between if version not in self._unbuildable]

    def _undecided_versions(self) -> list[str]:
        """Returns the versions that are left to try.

        Where other failures hide the boundary, only the two edges of the hidden range are looked for.
        """
        between = self._between()
        hidden = [index for index, version in enumerate(between) if version in self._hidden]
        if not hidden:
            return between
        return between[hidden[-1] + 1 :] or between[: hidden[0]]

    def _forecast(self) -> Forecast | None:
        good = self._boundary.good.environment
        bad = self._boundary.bad.environment
        return self._lab.forecast_between(self._axis, good=good, bad=bad, failure=self._search.failure_in(bad))

    def _predicted(self, forecast: Forecast | None, undecided: Sequence[str]) -> list[str]:
        """Returns those of the forecast's two versions that are still undecided, if they should be tried next."""
        if not forecast:
            return []
        good_side_is_confirmed = forecast.good == self._boundary.good.environment.axes[self._axis]
        # Known breaking releases are tested before a weak forecast, unless its good side has proved right.
        if not (forecast.is_strong or good_side_is_confirmed) and self._halving.at_a_turning_point(undecided):
            return []
        versions = [version for version in (forecast.good, forecast.bad) if version in undecided]
        return versions[: self._lab.width]

    def _expect_the_next(self, forecast: Forecast | None, undecided: Sequence[str], made: Sequence[str]) -> None:
        """Has the next release fetched. After a forecast's good one that is its bad one, since both need a trial."""
        if self._axis != self._boundary.bad.environment.framework_axis or len(made) != 1:
            return
        downloads = self._search.trials.downloads
        expected = self._halving.likely_after(made[0], undecided)
        if forecast:
            downloads.likely_answers.add(forecast.good)
            if forecast.good in made and forecast.bad in undecided:
                expected = forecast.bad
            elif forecast.bad in made:
                expected = None
        if expected:
            downloads.expect([expected])

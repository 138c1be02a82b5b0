"""Finding each breakage's own boundary, and the smallest change that trains.

The repair's edits train, but may go too far. The minimiser starts again from the user's environment, and gets past
each failure with the smallest edit that does so.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from builder.model.environment import Environment
from builder.model.failures import is_api_error, is_raised_by_a_library, same_failure
from builder.model.trial import Trial
from builder.model.upstream import Sought
from builder.model.versions import last_patches, minor, version_key
from builder.search import clues
from builder.search.candidate import Candidate, edited, on_release, switched
from builder.search.confidence import confirm, may_be_chance, repeat_while_it_trains, tally
from builder.search.lab import Why
from builder.search.minimise import undo
from builder.search.minimise.boundary import Boundary, BoundarySearch, narrow, remedy_of
from builder.search.minimise.isolate import among_packages, isolated, with_good_packages
from builder.search.repair.best_first import RepairStep
from builder.search.trials import Trials
from builder.search.verdict import Culprit


@dataclass(frozen=True)
class Breakage:
    """One failure with its confirmed boundary."""

    search: BoundarySearch
    boundary: Boundary

    @property
    def culprit(self) -> Culprit:
        return self.search.culprit(self.boundary)

    @property
    def confidence(self) -> float | None:
        """The chance that the good side is free of the failure, or None if the failure needed no repeats."""
        failure = self.search.failure
        counted = tally(self.search.trials.evidence, failure, self.boundary.good.environment)
        return counted.confidence if may_be_chance(self.search.trials.evidence, failure) and counted.passes else None


class Minimiser:
    """Reduces a repair's steps to the smallest change that trains, and finds the culprit of each failure."""

    def __init__(self, trials: Trials, origin: Environment, steps: Sequence[RepairStep]) -> None:
        self.breakages: list[Breakage] = []
        """The breakages that have been confirmed so far."""
        self._trials = trials
        self._evidence = trials.evidence
        self._lab = trials.lab
        self._origin = origin
        self._steps = steps
        self._trained = steps[-1].after

    def run(self) -> Candidate | None:
        """Returns the candidate to recommend, or None if a pass that the repair relied on proves to be luck."""
        nearest = self._past_every_failure()
        if not nearest:
            return None
        recommended = self._without_needless_edits(nearest)
        if repeat := self._trials.question.repeat:
            done = len(self._evidence.trials_of(recommended.environment))
            repeat_while_it_trains(self._trials, recommended, repeat - done)
        # A later trial may have shown that one of these was lucky, or trains too little.
        sides_hold = all(each.search.is_past(each.boundary.good.environment) for each in self.breakages)
        return recommended if sides_hold and self._evidence.trains(recommended.environment) else None

    def _past_every_failure(self) -> Candidate | None:
        current = Candidate(self._origin)
        failures_met: list[Trial] = []
        while failure := self._evidence.failure_of(current.environment):
            if not self._evidence.trains(self._trained.environment):
                return None
            if any(same_failure(failure, earlier) for earlier in failures_met):  # One small edit has undone another.
                return self._trained
            failures_met.append(failure)
            self._trials.reach_past(failure)
            search = BoundarySearch(self._trials, failure, [step.failure for step in self._steps])
            if not (past := self._nearest_past(search, current)):
                return None
            current = past
            if self._evidence.trains(past.environment):
                current = undo.with_own_packages(self._trials, self._origin, past, failures_met)
        return current

    def _nearest_past(self, search: BoundarySearch, current: Candidate) -> Candidate | None:
        """Returns the nearest candidate that is past this failure, and records what had to change."""
        good = self._any_candidate_past(search, current)
        boundaries = []
        if good.environment.framework_version != current.environment.framework_version:
            boundaries = self._across_releases(search, good=good, bad=current)
        elif good.switches == current.switches:
            boundaries = among_packages(search, good=good, bad=current)
        if not boundaries:  # A switch made the difference.
            return good if confirm(self._trials, search.failure, good=good, bad=current) else None

        boundaries[-1] = self._within_the_budget(search, boundaries[-1])
        self._expect_the_answer(search, boundaries[-1])
        for boundary in boundaries:
            self._read_the_source(search, boundary)
            if not confirm(self._trials, search.failure, good=boundary.good, bad=boundary.bad):
                return None
        self.breakages += [Breakage(search, boundary) for boundary in boundaries]
        return self._nearest(search, boundaries, current)

    def _expect_the_answer(self, search: BoundarySearch, boundary: Boundary) -> None:
        """Has the release that will be recommended fetched as it is, while the boundary is confirmed."""
        release = self._last_patch_of(search, boundary) or boundary.good.environment.framework_version
        self._trials.downloads.likely_answers.add(release)
        self._trials.downloads.expect([release])

    def _read_the_source(self, search: BoundarySearch, boundary: Boundary) -> None:
        """Adds to the evidence that the two sides' source explains the error, if that can spare repeats."""
        if is_raised_by_a_library(search.failure) and may_be_chance(self._evidence, search.failure):
            good = boundary.good.environment
            bad = boundary.bad.environment
            found = self._lab.forecast_between(boundary.axis, good=good, bad=bad, failure=search.failure_in(bad))
            if found and (found.is_strong or found.sought is Sought.MESSAGE):
                self._evidence.new_in_the_source.append(search.failure)

    def _any_candidate_past(self, search: BoundarySearch, current: Candidate) -> Candidate:
        """Returns a candidate that gets past the failure, with the current release if one can be had."""
        release = current.environment.framework_version
        step = next(step for step in self._steps if search.is_past(step.after.environment) or step is self._steps[-1])
        good = step.after
        if good.switches != step.before.switches:
            return search.if_past(switched(self._lab, current, good.switches[-1]), Why.ISOLATE) or good
        if good.environment.framework_version == release:
            return good

        for environment in self._evidence.environments:
            is_alike = (
                environment.framework_version == release and environment.variables == current.environment.variables
            )
            if is_alike and self._evidence.trains(environment) and search.is_past(environment):
                return Candidate(environment, switches=current.switches)
        if good.environment.framework_version == step.before.environment.framework_version:
            changes = {axis: new for axis, new in good.edits.items() if new != step.before.edits.get(axis, "")}
            same_edit = edited(self._lab, current, changes) if changes else None
            if past := search.if_past(same_edit, Why.ISOLATE):
                return past
            good = self._trained
        if clues.is_api_error_of(self._origin.framework, search.failure):
            return good
        return self._with_what_came_along(search, good=good, current=current) or good

    def _with_what_came_along(self, search: BoundarySearch, *, good: Candidate, current: Candidate) -> Candidate | None:
        """Returns the current release with the good one's Python or packages, if that gets past the failure too.

        That spares the downloads of the releases between. An older release's companions are left out, since those of
        the current release's own time have had their proposal.
        """
        python = minor(good.environment.python)
        if python != minor(current.environment.python) and not clues.involves(self._origin.framework, search.failure):
            with_its_python = edited(self._lab, current, {"python": python})
            if past := search.if_past(with_its_python, Why.ISOLATE):
                return past
        packages = set(self._trials.question.third_party)
        if self._is_fixed_later(Boundary(self._origin.framework_axis, good, current)):
            packages |= self._origin.framework.companions - {*self._origin.framework.tied}
        return search.if_past(undo.with_packages_of(self._lab, good.environment, current, packages), Why.ISOLATE)

    def _across_releases(self, search: BoundarySearch, *, good: Candidate, bad: Candidate) -> list[Boundary]:
        """Bisects the framework's releases, and then checks whether a package that moved with it is to blame."""

        def make(version: str, boundary: Boundary) -> Candidate | None:
            candidate = on_release(self._lab, self._origin, bad, version)
            is_next_to_the_good_side = search.versions_between(boundary)[:1] == [version]
            if not candidate or not is_next_to_the_good_side or self._evidence.trials_of(candidate.environment):
                return candidate
            # If it fails with the packages of its neighbour, no further trial is needed to rule those out.
            return with_good_packages(search, replace(boundary, bad=candidate)) or candidate

        found = narrow(search, Boundary(self._origin.framework_axis, good, bad), make)
        is_steady = self._evidence.always_shows(bad.environment, search.failure)
        return isolated(search, found, steady=bad if is_steady else None)

    def _within_the_budget(self, search: BoundarySearch, boundary: Boundary) -> Boundary:
        """Widens the boundary to a range, if the failure is so rare that the budget cannot afford another miss.

        The versions next to a rare failure often have it more rarely still, and the minor's last patch is safer.
        """
        counted = tally(self._evidence, search.failure, boundary.good.environment)
        wanted = counted.passes_wanted(at_most=self._lab.budget.max_trials)
        if not counted.false_hopes or counted.passes >= wanted or self._lab.budget.trials_left >= 2 * wanted:
            return boundary
        safer = self._last_patch(search, boundary)
        return replace(boundary, good=safer, was_narrowed=False) if safer else boundary

    def _nearest(self, search: BoundarySearch, boundaries: Sequence[Boundary], current: Candidate) -> Candidate:
        """Returns the candidate to go on from. It keeps the current release unless that is the culprit."""
        last = boundaries[-1]
        changes = remedy_of(boundaries)
        nearest = self._last_patch(search, last) or last.good
        release = self._origin.framework_axis
        if release not in changes and nearest.environment.framework_version != current.environment.framework_version:
            nearest = search.if_past(edited(self._lab, current, changes), Why.PUT_BACK) or nearest
        return replace(nearest, edits={**current.edits, **changes})

    def _last_patch(self, search: BoundarySearch, boundary: Boundary) -> Candidate | None:
        """Returns the good side on the last patch of its minor, if that is worth a trial and passes it."""
        patch = self._last_patch_of(search, boundary)
        return search.if_past(on_release(self._lab, self._origin, boundary.good, patch), Why.NARROW) if patch else None

    def _last_patch_of(self, search: BoundarySearch, boundary: Boundary) -> str | None:
        """Returns the last patch of the good release's minor, unless that may lie on the bad side."""
        good = boundary.good.environment
        if boundary.axis != good.framework_axis:
            return None
        if self._is_fixed_later(boundary):
            # The release that added a missing name is sure to have it, and its last patch would be one more download.
            if is_api_error(search.failure):
                return None
        elif minor(good.framework_version) == minor(boundary.bad.environment.framework_version):
            return None
        releases = last_patches(self._lab.versions(good, good.framework_axis))
        patches = [version for version in releases if minor(version) == minor(good.framework_version)]
        return None if patches in ([], [good.framework_version]) else patches[0]

    def _is_fixed_later(self, boundary: Boundary) -> bool:
        """Tells whether the good side has the newer release of the framework."""
        return version_key(boundary.good.environment.framework_version) > version_key(
            boundary.bad.environment.framework_version
        )

    def _without_needless_edits(self, current: Candidate) -> Candidate:
        """Undoes each edit that a later one has made needless, and drops its breakages."""
        last = [each.boundary.axis for each in self.breakages if each.search is self.breakages[-1].search]
        for axis in dict.fromkeys(each.boundary.axis for each in self.breakages):
            own = [each for each in self.breakages if each.boundary.axis == axis]
            if axis in last or any(undo.stays_needed(self._origin, each.search.failure, axis) for each in own):
                continue
            undone = undo.without_edit(self._lab, self._origin, current, axis)
            if not (undone and self._trials.trains(undone, Why.PUT_BACK)):
                continue
            if all(confirm(self._trials, each.search.failure, good=undone, bad=each.boundary.bad) for each in own):
                current = undone
                self.breakages = [each for each in self.breakages if each not in own]
        return current

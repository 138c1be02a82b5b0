"""The named passes that propose edits for one failure, the cheapest and likeliest first.

Each pass is a generator. The repair tries what it yields before it asks for more, so a pass can read the results.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from builder.model.environment import ANY, PLATFORM_AXES, Changes, Environment
from builder.model.failures import is_api_error
from builder.model.framework import Framework
from builder.model.trial import Outcome, Trial
from builder.model.upstream import Forecast
from builder.model.versions import last_of_each_major, last_patches, minor, version_key
from builder.search import clues
from builder.search.candidate import Candidate, carried_onto, edited, on_release, switched, with_what_fits
from builder.search.evidence import Evidence
from builder.search.lab import Lab, Why
from builder.search.ladder import Ladder, probes_back, probes_forward, probes_with
from builder.search.question import Question

MOST_PACKAGES = 3
"""At most this many of the packages that a failure points at are moved one by one."""
FEW_YEARS = 2
MOST_YEARS_BACK = 6
PATIENCE = 8
"""After this many trials on what looks like a mistake in the script, the gaps between tried releases are left alone."""


@dataclass(frozen=True)
class Proposal:
    """Candidates that a pass wants tried."""

    why: Why
    candidates: Sequence[Candidate]
    """The candidates, which may run side by side."""
    axis: str | None = None
    """The axis that the candidates move, if they move only one."""


Proposals = Iterator[Proposal]


@dataclass(frozen=True, kw_only=True)
class Passes:
    """The passes for one candidate and its failure."""

    question: Question
    lab: Lab
    evidence: Evidence
    origin: Environment
    current: Candidate
    failure: Trial
    """How the current candidate fails."""
    repaired: Sequence[Trial] = ()
    """The failures that the current candidate's edits have got past."""
    with_long_shots: bool = False
    """Whether to also propose releases that are unlikely to run on the card."""

    @property
    def framework(self) -> Framework:
        return self.question.framework

    def all(self) -> Proposals:
        """Yields the proposals of every pass. Releases that are unlikely to run on the card come after all others."""
        card = self.question.card
        releases = self.lab.versions(self.current.environment, self.current.environment.framework_axis)
        lacks_kernels = card.lacks_kernels(self.evidence, self.current.environment)
        if lacks_kernels and all(minor(version) in card.from_ptx for version in releases):
            yield from self.given()
            yield from self.for_the_card(releases)
            if card.nothing_runs(self.evidence, releases):
                return
        yield from self._in_order()
        if card.long_shots:
            with_unlikely = replace(self, with_long_shots=True)
            for run_pass in (with_unlikely.read, with_unlikely.named, with_unlikely.other_releases):
                yield from run_pass()

    def for_the_card(self, releases: Sequence[str]) -> Proposals:
        """Proposes the releases with the best chance, the newest first, for a card that no wheel has native code for.

        Each also gets the switches that its own failure suggests, since there is no other release to turn to.
        """
        for version in reversed(last_patches(releases)):
            is_own = minor(version) == minor(self.current.environment.framework_version)
            candidate = self.current if is_own else self._on_release(version)
            if not candidate:
                continue
            if not is_own:
                yield Proposal(Why.FRAMEWORK, [candidate])
            failure = self.evidence.failure_of(candidate.environment)
            for name in failure.switches if failure else ():
                yield from _one(Why.SWITCH, switched(self.lab, candidate, name))

    def _in_order(self) -> Proposals:
        passes = [self.given, self.read_first, self.named, self.on_the_line, self.companions, self.read, self.newer]
        if clues.is_api_error_of(self.framework, self.failure):
            passes += [self.other_releases, self.by_date, self.smaller_edits]
        else:
            passes += [self.by_date, self.smaller_edits, self.other_releases]
        for run_pass in [*passes, self.switches]:
            yield from run_pass()

    def given(self) -> Proposals:
        """Proposes the environment of --good."""
        if self.question.good:
            yield Proposal(Why.GIVEN, [self._as_edits(Candidate(self.question.good), self.origin)])

    def read_first(self) -> Proposals:
        """Proposes what `read` does, but leaves the framework alone where another package may be the one to move."""
        is_a_direct_use = clues.first_pointed_at(self.failure) in self.framework.packages and not self.failure.in_import
        for forecast in self._reliable_forecasts():
            if is_a_direct_use or forecast.axis not in self.framework.packages:
                yield from self._from_forecast(forecast)

    def read(self) -> Proposals:
        """Proposes the nearest release whose source is free of the error."""
        for forecast in self._reliable_forecasts():
            yield from self._from_forecast(forecast)

    def named(self) -> Proposals:
        """Proposes what the failure or its known cause names."""
        axes = self.current.environment.axes
        suspects = [axis for axis in self.failure.suspects if axis not in self.framework.packages or axis not in axes]
        for package in suspects:
            if package not in axes and package not in PLATFORM_AXES:
                yield from self._added(package)
        yield from self._release_that_a_cause_names()
        for axis in suspects[:MOST_PACKAGES]:
            if axis in axes:
                yield from self._other_versions(axis, Why.NAMED)

    def on_the_line(self) -> Proposals:
        """Proposes other versions of the packages in the traceback and on the failing line."""
        first = clues.first_pointed_at(self.failure)
        packages = []
        for package in self.failure.packages:
            # Nearly every line that trains handles NumPy's arrays, so a companion needs a stronger sign than that.
            is_bystander = package in self.framework.companions and package != first
            has_its_own_pass = package in self.framework.packages or package in self.failure.suspects
            if package in self.current.environment.packages and not (is_bystander or has_its_own_pass):
                packages.append(package)
        for package in packages[:MOST_PACKAGES]:
            yield from self._other_versions(package, Why.ON_THE_LINE)

    def companions(self) -> Proposals:
        """Proposes the same release of the framework with the packages of its own time, and with those of today."""
        environment = self.current.environment
        bases = [self.lab.known_good(environment.framework_version)]
        has_a_better_clue = clues.looks_like_a_mistake(self.failure) or clues.is_api_error_of(
            self.framework, self.failure
        )
        if environment.framework_version == self.origin.framework_version and not has_a_better_clue:
            bases.append(self.question.today)
        for base in bases:
            if base:
                yield from _one(Why.COMPANIONS, carried_onto(self.lab, self.origin, self.current, base))

    def newer(self) -> Proposals:
        """Proposes the newest front end that fits the framework's minor, and that minor's last patch."""
        environment = self.current.environment
        if not clues.involves(self.framework, self.failure):
            return
        front_end = self.framework.front_end
        if front_end and front_end in environment.packages and not clues.is_api_error_of(self.framework, self.failure):
            yield from self._with_changes({front_end: f">{environment.packages[front_end]}"}, Why.COMPANIONS)
        for version in last_patches(self.lab.versions(environment, environment.framework_axis)):
            if minor(version) == minor(environment.framework_version) and version != environment.framework_version:
                yield from _one(Why.COMPANIONS, self._on_release(version))

    def by_date(self) -> Proposals:
        """Proposes older versions of all the other imported packages together, and then their newest."""
        environment = self.current.environment
        packages = [package for package in self.question.third_party if package in environment.packages]
        if not packages:
            return

        def on_rung(rung: int) -> Candidate | None:
            older = self.lab.years_back(environment, packages, MOST_YEARS_BACK - rung)
            return self._as_edits(replace(self.current, environment=older), environment) if older else None

        ladder = self._ladder(MOST_YEARS_BACK, probes=[MOST_YEARS_BACK - FEW_YEARS, 0])
        yield from self._search_ladder(ladder, on_rung, Why.BY_DATE)

        newest = {}
        for package in packages:
            versions = self.lab.versions(environment, package)
            if versions and package not in self.current.edits:
                newest[package] = versions[-1]
        if newer := with_what_fits(self.lab, self.current, newest, holding={}):
            yield Proposal(Why.BY_DATE, [self._as_edits(newer, environment)])

    def smaller_edits(self) -> Proposals:
        """Proposes versions between an earlier edit and the user's own, since that edit may have gone too far."""
        environment = self.current.environment
        for package in self.current.edits:
            is_in_both = package in environment.packages and package in self.origin.packages
            if is_in_both and package not in self.framework.packages and package not in self.origin.revisions:
                yield from self._between_here_and_the_origin(package)

    def other_releases(self) -> Proposals:
        """Proposes the framework's other minors, each with the packages of its time."""
        environment = self.current.environment
        releases = self.lab.versions(environment, environment.framework_axis)
        rungs = _rungs([version for version in releases if self._may_try(version)], environment.framework_version)
        home = rungs.index(environment.framework_version)
        probes = self._release_probes(rungs, home)
        ladder = self._ladder(home, self._with_the_forecast(probes, environment.framework_axis, rungs, home))
        if self.origin.framework_version in rungs and self.origin.framework_version != environment.framework_version:
            ladder.results[rungs.index(self.origin.framework_version)] = self.evidence.failure_of(self.origin)

        def on_rung(rung: int) -> Candidate | None:
            later = [each for each in ladder.next_rungs(widest_window=None) if each != rung]
            self.lab.expect([rungs[each] for each in later if self._may_try(rungs[each])])
            return self._on_release(rungs[rung])

        yield from self._search_ladder(ladder, on_rung, Why.FRAMEWORK, widest_window=self._widest_window)

    def switches(self) -> Proposals:
        """Proposes the switches that the failure suggests. They come last, since they name no culprit."""
        for name in self.failure.switches:
            yield from _one(Why.SWITCH, switched(self.lab, self.current, name))

    def without_the_harmful_edit(self, before: Candidate) -> Proposals:
        """Proposes to repeat a move of several packages without those that the new failure points at."""
        environment = self.current.environment
        only_lacks_a_package = any(axis not in environment.axes for axis in self.failure.suspects)
        if only_lacks_a_package or environment.framework_version != before.environment.framework_version:
            return
        changes = before.environment.changes_to(environment)
        moved = {axis: version for axis, version in changes.items() if axis in self.current.edits}
        harmless = {axis: version for axis, version in moved.items() if axis not in self.failure.packages}
        moves_more_than_additions = any(axis in before.environment.packages for axis in harmless)
        if harmless != moved and moves_more_than_additions:
            yield from _one(Why.DETOUR, edited(self.lab, before, harmless))

    def _reliable_forecasts(self) -> list[Forecast]:
        """Returns the strong forecasts, and for an API error the weak ones too.

        The text of any other error can be in a release long before it applies to the script.
        """
        forecasts = self.lab.forecasts(self.current.environment, self.failure)
        return [forecast for forecast in forecasts if forecast.is_strong or is_api_error(self.failure)]

    def _from_forecast(self, forecast: Forecast) -> Proposals:
        environment = self.current.environment
        if forecast.axis != environment.framework_axis:
            yield from self._with_changes({forecast.axis: forecast.good}, Why.READ, forecast.axis)
        elif self._may_try(forecast.good):
            self.lab.expect([forecast.bad])
            yield from _one(Why.READ, self._on_release(forecast.good))

    def _with_the_forecast(self, probes: list[int], axis: str, rungs: Sequence[str], home: int) -> list[int]:
        """Adds the older minor that a forecast names to the probes."""
        for forecast in self.lab.forecasts(self.current.environment, self.failure):
            named = [rung for rung in range(home) if minor(rungs[rung]) == minor(forecast.good)]
            if forecast.axis == axis and named:
                return probes_with(named[-1], probes, home)
        return probes

    def _added(self, package: str) -> Proposals:
        """Proposes to add a missing package.

        Older releases follow, since a newer one may have dropped what is needed.
        """
        added = edited(self.lab, self.current, {package: ANY})
        if not added or package not in added.environment.packages:
            return
        yield Proposal(Why.NAMED, [added], package)
        if older := self.lab.years_back(added.environment, [package], FEW_YEARS):
            yield from self._with_changes({package: older.packages[package]}, Why.NAMED, package)
        yield from replace(self, current=added)._other_versions(package, Why.NAMED)

    def _release_that_a_cause_names(self) -> Proposals:
        """Proposes the release that a known cause names, or the cause's switches if that release is not available."""
        environment = self.current.environment
        releases = last_patches(self.lab.versions(environment, environment.framework_axis))
        for cause in self.question.known_causes_of(self.failure):
            if not cause.release:
                continue
            named = [self._on_release(version) for version in releases if minor(version) == cause.release]
            if not any(named):
                named = [switched(self.lab, self.current, name) for name in cause.switches]
            for candidate in named:
                yield from _one(Why.NAMED, candidate)

    def _other_versions(self, axis: str, why: Why) -> Proposals:
        """Proposes other versions of one axis, starting with the one that is known to work with the framework."""
        environment = self.current.environment
        own = environment.axes[axis]
        known_good = self.lab.known_good(environment.framework_version)
        usual = known_good.axes.get(axis) if known_good else None
        if usual and usual != own:
            yield from self._with_changes({axis: usual}, why, axis)
        if axis == "cuda" or axis in environment.revisions:  # Only the wheel's own toolkit is likely to work.
            return

        versions = self.lab.versions(environment, axis)
        rungs = _rungs(versions, own)
        home = rungs.index(own)
        if axis == "python":  # There are few, and a saved model may need exactly one of them.
            probes = sorted((rung for rung in range(len(rungs)) if rung != home), key=lambda rung: abs(rung - home))
        elif axis == "cudnn" or axis in self.framework.tied:
            probes = probes_forward(home, len(rungs))[-1:]
        else:
            turning_points = [rungs.index(version) for version in last_of_each_major(rungs)]
            probes = probes_back(home, turning_points)
            probes[1:1] = probes_forward(home, len(rungs))[-1:]
            probes = self._with_the_forecast(probes, axis, rungs, home)

        def on_rung(rung: int) -> Candidate | None:
            return edited(self.lab, self.current, {axis: rungs[rung]})

        yield from self._search_ladder(self._ladder(home, probes), on_rung, why, axis)
        has_a_later_patch = (
            versions and minor(versions[-1]) == minor(own) and version_key(versions[-1]) > version_key(own)
        )
        if has_a_later_patch:
            yield from self._with_changes({axis: versions[-1]}, why, axis)

    def _between_here_and_the_origin(self, package: str) -> Proposals:
        environment = self.current.environment
        own = self.origin.packages[package]
        rungs = sorted(
            {*_rungs(self.lab.versions(environment, package), environment.packages[package]), own}, key=version_key
        )
        ladder = self._ladder(rungs.index(environment.packages[package]), probes=[])
        ladder.results[rungs.index(own)] = self.evidence.failure_of(self.origin)

        def on_rung(rung: int) -> Candidate | None:
            return edited(self.lab, self.current, {package: rungs[rung]})

        yield from self._search_ladder(ladder, on_rung, Why.PUT_BACK, package)

    def _release_probes(self, rungs: Sequence[str], home: int) -> list[int]:
        """Returns the rungs of the framework's releases to probe, in the order that suits the failure."""
        turning_points = [rung for rung, version in enumerate(rungs) if minor(version) in self.framework.turning_points]
        back = probes_back(home, turning_points)
        forward = probes_forward(home, len(rungs))
        if self._framework_is_unlikely:
            return list(dict.fromkeys([*back[:1], *forward[-1:], *back[-1:]]))
        if is_api_error(self.failure) or any(cause.older for cause in self.question.known_causes_of(self.failure)):
            return [*back, *forward]
        alternating = []
        for pair in zip_longest(back, forward):
            alternating += [rung for rung in pair if rung is not None]
        return alternating

    @property
    def _framework_is_unlikely(self) -> bool:
        if self.failure.script_fault:
            return True
        return clues.looks_like_a_mistake(self.failure) and not clues.involves(self.framework, self.failure)

    def _widest_window(self) -> int | None:
        """Returns how many of the framework's minors in a row may stay untried, or None if any number may."""
        failure = self.failure
        blames_another_package = clues.pointed_at(failure) and not clues.involves(self.framework, failure)
        if blames_another_package or self._framework_is_unlikely:
            return None
        if clues.looks_like_a_mistake(failure) or failure.outcome in (Outcome.OOM, Outcome.NO_GPU):
            return 0 if len(self.evidence) <= PATIENCE * (len(self.repaired) + 1) else None
        # A crash or a stall takes longer to meet, and often needs repeats.
        return 0 if failure.outcome is Outcome.EXCEPTION else 1

    def _search_ladder(
        self,
        ladder: Ladder,
        on_rung: Callable[[int], Candidate | None],
        why: Why,
        axis: str | None = None,
        widest_window: Callable[[], int | None] = lambda: None,
    ) -> Proposals:
        """Proposes the rungs that the ladder asks for, and records their results in it, until it asks for no more."""
        while rungs := ladder.next_rungs(widest_window=widest_window())[: self.lab.width]:
            made = {rung: on_rung(rung) for rung in rungs}
            yield Proposal(why, [candidate for candidate in made.values() if candidate], axis)
            for rung, candidate in made.items():
                ladder.results[rung] = self.evidence.failure_of(candidate.environment) if candidate else None

    def _as_edits(self, candidate: Candidate, before: Environment) -> Candidate:
        """Counts the moves of the imported packages as edits, so that moving the framework does not undo them."""
        edits = dict(candidate.edits)
        for axis, version in before.changes_to(candidate.environment).items():
            if version and axis in self.question.third_party:
                edits[axis] = version
        return replace(candidate, edits=edits)

    def _ladder(self, home: int, probes: Sequence[int]) -> Ladder:
        return Ladder(home, self.failure, probes, self.repaired)

    def _with_changes(self, changes: Changes, why: Why, axis: str | None = None) -> Proposals:
        return _one(why, edited(self.lab, self.current, changes), axis)

    def _on_release(self, version: str) -> Candidate | None:
        if not self._may_try(version):
            return None
        return on_release(self.lab, self.origin, self.current, version)

    def _may_try(self, release: str) -> bool:
        """Tells whether a release may be proposed. Long shots wait for the last round, and end when one fails."""
        card = self.question.card
        if not card.is_long_shot(release) or minor(release) == minor(self.current.environment.framework_version):
            return True
        return self.with_long_shots and not card.unlikely_release_failed(self.evidence)


def _one(why: Why, candidate: Candidate | None, axis: str | None = None) -> Proposals:
    if candidate:
        yield Proposal(why, [candidate], axis)


def _rungs(versions: Sequence[str], own: str) -> list[str]:
    """Returns the last patch of each minor, with the given version in the place of its own minor.

    The very first version is included too, since no older minor represents the time before its patches.
    """
    others = [version for version in last_patches(versions) if minor(version) != minor(own)]
    first = [version for version in versions[:1] if version_key(version) < version_key(own) and version != minor(own)]
    return sorted({*first, *others, own}, key=version_key)

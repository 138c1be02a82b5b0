"""The sources of proposals for one failure. They only say what could be tried; the frontier decides on the order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, zip_longest

from builder.model.environment import ANY, PLATFORM_AXES, Changes, Environment
from builder.model.failures import is_api_error
from builder.model.framework import Framework
from builder.model.trial import Trial
from builder.model.versions import is_nightly, last_of_each_major, last_patches, major, minor, version_key
from builder.search import clues
from builder.search.candidate import Candidate, carried_onto, edited, on_release, switched, with_what_fits
from builder.search.dead_end import MINORS_FOR_BLAME
from builder.search.downloads import Downloads
from builder.search.evidence import Evidence
from builder.search.lab import Lab, Need, Why
from builder.search.question import Question
from builder.search.repair.chances import Guess, Source
from builder.search.repair.frontier import Proposal, Proposer
from builder.search.repair.ladder import Ladder, probes_back, probes_forward, probes_with, rungs_of

MOST_PACKAGES = 3
"""At most this many of the packages that a failure points at are moved one by one."""
NEXT_IN_LINE = 0.6
"""Each package that a failure points at has this much of the chance of the one before."""
TRIED_ALREADY = 0.2
"""What is left of the chance of the imports by date, if each of them also has a proposer of its own."""
BESIDE_GOOD = 0.8
"""What is left of a guessed release's chance, so that one which the user has named comes first."""
FEW_YEARS = 2
MOST_YEARS_BACK = 6

Proposals = Iterator[Proposal]


@dataclass(frozen=True, kw_only=True)
class Proposers:
    """The proposers for one candidate and its failure."""

    question: Question
    lab: Lab
    evidence: Evidence
    downloads: Downloads
    origin: Environment
    current: Candidate
    failure: Trial
    """How the current candidate fails."""
    repaired: Sequence[Trial] = ()
    """The failures that the current candidate's edits have got past."""
    long_shots: bool = False
    """Whether to propose only the releases that are unlikely to run on the card, or only the others."""

    @property
    def _framework(self) -> Framework:
        return self.question.framework

    @property
    def _environment(self) -> Environment:
        return self.current.environment

    @property
    def _releases(self) -> list[str]:
        return self.lab.versions(self._environment, self._environment.framework_axis)

    def all(self) -> list[Proposer]:
        card = self.question.card
        lacks_kernels = card.lacks_kernels(self.evidence, self._environment)
        if lacks_kernels and all(minor(version) in card.from_ptx for version in self._releases):
            return [*self.given(), Proposer(Source.OTHER_RELEASE, Why.FRAMEWORK, self._for_the_card())]
        settings = (self._one(switched, name) for name in self.failure.switches)
        long_shots = replace(self, long_shots=True)._of_releases() if card.long_shots else []
        return [
            *self.given(),
            *self.of_packages(),
            *self._of_companions(),
            *self._of_releases(),
            Proposer(Source.SETTING, Why.SWITCH, settings, is_last_resort=True),
            *(replace(proposer, is_last_resort=True) for proposer in long_shots),
        ]

    def given(self) -> list[Proposer]:
        """Returns the proposer of --good's environment, if there is one."""
        if not (good := self.question.good):
            return []
        proposal = Proposal.of(self._as_edits(Candidate(good), self.origin), is_essential=True)
        is_another_release = good.framework_version != self._environment.framework_version
        return [Proposer(Source.GIVEN, Why.GIVEN, iter([proposal]), moves_the_framework=is_another_release)]

    def first_releases(self) -> list[str]:
        """Returns the other releases that would be probed first, one on each side."""
        rungs, home = self._release_rungs()
        return [rungs[rung] for rung in self._release_probes(rungs, home)[:2]]

    def of_packages(self) -> list[Proposer]:
        """Returns the proposers that add or move packages other than the framework's."""
        proposers = self._pointed_at()
        weight = 1 if set(self.question.third_party) - set(clues.pointed_at(self.failure)) else TRIED_ALREADY
        proposers.append(Proposer(Source.OLDER_IMPORTS, Why.BY_DATE, self._older_imports(), weight))
        newest = Proposal(lambda: [self._with_newest_imports()], is_essential=True)
        proposers.append(Proposer(Source.NEWEST_IMPORTS, Why.BY_DATE, iter([newest]), weight))
        for package in self.current.edits:
            is_in_both = package in self._environment.packages and package in self.origin.packages
            if is_in_both and package not in self._framework.packages and package not in self.origin.revisions:
                proposers.append(Proposer(Source.SMALLER_EDIT, Why.PUT_BACK, self._toward_the_origin(package)))
        return proposers

    def for_a_conflict(self, before: Candidate) -> list[Proposer]:
        """Returns the proposers for a failure that the edits since `before` have caused in another package."""
        undoing = Proposer(Source.CERTAIN, Why.DETOUR, self._without_the_harmful_edit(before))
        return [undoing, *(replace(proposer, why=Why.DETOUR) for proposer in self._pointed_at())]

    def _pointed_at(self) -> list[Proposer]:
        """Returns the proposers for what the source shows, the error names, or its traceback runs through."""
        axes = self._environment.axes
        proposers = [Proposer(Source.READ_PACKAGE, Why.READ, self._read(of_the_framework=False))]
        movable: list[Proposer] = []
        for place, axis in enumerate(clues.pointed_at(self.failure)):
            is_named = axis in self.failure.suspects
            if axis not in axes and axis not in PLATFORM_AXES and is_named:
                proposers.append(Proposer(Source.MISSING_PACKAGE, Why.NAMED, self._added(axis)))
            elif axis in axes and axis not in self._framework.packages:
                source, why = (Source.NAMED_PACKAGE, Why.NAMED) if is_named else (Source.ON_THE_LINE, Why.ON_THE_LINE)
                movable.append(Proposer(source, why, self._other_versions(axis), NEXT_IN_LINE**place))
        return [*proposers, *movable[:MOST_PACKAGES]]

    def _of_companions(self) -> list[Proposer]:
        """Returns the proposers that keep the framework's release, and move what comes with it."""
        release = self._environment.framework_version
        today = self.question.today if release == self.origin.framework_version else None

        def onto(base: Callable[[], Environment | None]) -> Proposals:
            if environment := base():
                yield Proposal(lambda: [carried_onto(self.lab, self.origin, self.current, environment)])

        return [
            Proposer(Source.FRONT_END, Why.COMPANIONS, self._other_front_ends()),
            Proposer(Source.COMPANIONS_OF_THEN, Why.COMPANIONS, onto(partial(self.lab.known_good, release))),
            Proposer(Source.COMPANIONS_OF_TODAY, Why.COMPANIONS, onto(lambda: today)),
        ]

    def _of_releases(self) -> list[Proposer]:
        own = self._environment.framework_version
        last_patch = [each for each in last_patches(self._releases) if minor(each) == minor(own) and each != own]
        proposer = partial(Proposer, weight=BESIDE_GOOD if self.question.good else 1, moves_the_framework=True)
        return [
            proposer(Source.READ_RELEASE, Why.READ, self._read(of_the_framework=True)),
            proposer(Source.NAMED_RELEASE, Why.NAMED, self._release_that_a_cause_names()),
            proposer(Source.NAMED_RELEASE, Why.FRAMEWORK, self._release_beside_a_nightly()),
            proposer(Source.OTHER_RELEASE, Why.FRAMEWORK, self._other_releases()),
            proposer(Source.LAST_PATCH, Why.COMPANIONS, map(self._to, last_patch)),
        ]

    def _read(self, *, of_the_framework: bool) -> Proposals:
        """Proposes the nearest release whose source is free of the error."""
        for forecast in self.lab.forecasts(self._environment, self.failure):
            # The text of an error that is not about the API can be in a release long before it applies to the script.
            if not (forecast.is_strong or is_api_error(self.failure)):
                continue
            guess = Guess.LIKELY if forecast.is_strong else Guess.BY_WORDING
            if forecast.axis != self._environment.framework_axis and not of_the_framework:
                yield replace(self._one(edited, {forecast.axis: forecast.good}), guess=guess)
            elif forecast.axis == self._environment.framework_axis and of_the_framework:
                yield replace(self._to(forecast.good, then=forecast.bad), guess=guess)

    def _added(self, package: str) -> Proposals:
        """Proposes to add a package. Older releases follow, since a newer one may have dropped what is needed."""
        added = edited(self.lab, self.current, {package: ANY})
        if not added or package not in added.environment.packages:
            return
        yield Proposal.of(added)
        if older := self.lab.years_back(added.environment, [package], FEW_YEARS):
            yield self._one(edited, {package: older.packages[package]})
        yield from replace(self, current=added)._other_versions(package)

    def _other_versions(self, axis: str) -> Proposals:
        """Proposes other versions of one axis, starting with one that is known to work."""
        own = self._environment.axes[axis]
        works = self.question.good or self.lab.known_good(self._environment.framework_version)
        if works and works.axes.get(axis, own) != own:
            yield self._one(edited, {axis: works.axes[axis]})
        if axis == "cuda" or axis in self._environment.revisions:  # Only the wheel's own toolkit is likely to work.
            return

        versions = self.lab.versions(self._environment, axis)
        rungs = rungs_of(versions, own)
        home = rungs.index(own)
        newest = probes_forward(home, len(rungs))[-1:]
        if axis == "python":  # There are few, and a saved model may need exactly one of them.
            probes = sorted((rung for rung in range(len(rungs)) if rung != home), key=lambda rung: abs(rung - home))
        elif axis == "cudnn":
            probes = newest
        elif axis in self._framework.tied:  # Each release suits few of the framework's, so only near ones are likely.
            probes = [*newest, *(rung for rung in (home - 1, home + 1) if 0 <= rung < len(rungs))]
        else:
            probes = probes_back(home, [rungs.index(version) for version in last_of_each_major(rungs)])
            probes = self._with_the_forecast([*probes[:1], *newest, *probes[1:]], axis, rungs, home)
        yield from self._along(axis, rungs, self._ladder(home, probes))
        if versions and minor(versions[-1]) == minor(own) and version_key(versions[-1]) > version_key(own):
            yield self._one(edited, {axis: versions[-1]})

    def _other_front_ends(self) -> Proposals:
        """Proposes the newest front end of the same major, or else an older one, if the framework allows any other."""
        package = self._framework.front_end
        if not package or not (own := self._environment.packages.get(package)):
            return
        if any(self.lab.change(self._environment, {package: other}) for other in (f">{own}", f"<{own}")):
            versions = [each for each in self.lab.versions(self._environment, package) if major(each) == major(own)]
            rungs = rungs_of(versions, own)
            home = rungs.index(own)
            probes = probes_forward(home, len(rungs))[-1:] or probes_back(home, turning_points=())[:1]
            yield from self._along(package, rungs, self._ladder(home, probes))

    def _toward_the_origin(self, package: str) -> Proposals:
        """Proposes versions between an earlier edit and the user's own, since that edit may have gone too far."""
        present = self._environment.packages[package]
        own = self.origin.packages[package]
        rungs = sorted({*rungs_of(self.lab.versions(self._environment, package), present), own}, key=version_key)
        ladder = self._ladder(rungs.index(present), probes=[])
        ladder.results[rungs.index(own)] = self.evidence.failure_of(self.origin)
        yield from self._along(package, rungs, ladder)

    def _older_imports(self) -> Proposals:
        """Proposes older versions of all the other imported packages together."""
        packages = [package for package in self.question.third_party if package in self._environment.packages]

        def on_rung(rung: int) -> Candidate | None:
            older = self.lab.years_back(self._environment, packages, MOST_YEARS_BACK - rung)
            return self._as_edits(replace(self.current, environment=older), self._environment) if older else None

        if packages:
            ladder = self._ladder(MOST_YEARS_BACK, probes=[MOST_YEARS_BACK - FEW_YEARS, 0])
            yield from self._climb(ladder, on_rung, is_essential=lambda _, guess: guess is not Guess.BETWEEN)

    def _with_newest_imports(self) -> Candidate | None:
        newest = {}
        for package in self.question.third_party:
            is_free = package in self._environment.packages and package not in self.current.edits
            if is_free and (versions := self.lab.versions(self._environment, package)):
                newest[package] = versions[-1]
        newer = with_what_fits(self.lab, self.current, newest, holding={}) if newest else None
        return self._as_edits(newer, self._environment) if newer else None

    def _without_the_harmful_edit(self, before: Candidate) -> Proposals:
        """Proposes to repeat a move of several packages without those that the new failure points at."""
        environment = self._environment
        only_lacks_a_package = any(axis not in environment.axes for axis in self.failure.suspects)
        if only_lacks_a_package or environment.framework_version != before.environment.framework_version:
            return
        changes = before.environment.changes_to(environment)
        moved = {axis: version for axis, version in changes.items() if axis in self.current.edits}
        harmless = {axis: version for axis, version in moved.items() if axis not in self.failure.packages}
        if harmless != moved and any(axis in before.environment.packages for axis in harmless):
            yield Proposal(lambda: [edited(self.lab, before, harmless)])

    def _release_that_a_cause_names(self) -> Proposals:
        """Proposes the release that a known cause names, or the cause's switches if that release is not available."""
        for cause in self.question.known_causes_of(self.failure):
            named = [version for version in last_patches(self._releases) if minor(version) == cause.release]
            if named and self._on_release(named[0]):
                yield self._to(named[0])
            elif cause.release:
                yield from (self._one(switched, name) for name in cause.switches)

    def _release_beside_a_nightly(self) -> Proposals:
        """Proposes the release that a nightly led up to, or else the newest."""
        own = self._environment.framework_version
        if is_nightly(own):
            later = [version for version in last_patches(self._releases) if version_key(version) > version_key(own)]
            yield from map(self._to, later[:1] or self._releases[-1:])

    def _other_releases(self) -> Proposals:
        """Proposes the framework's other minors, each with the packages of its time."""
        own = self._environment.framework_version
        rungs, home = self._release_rungs()
        probes = self._with_the_forecast(self._release_probes(rungs, home), self.origin.framework_axis, rungs, home)
        ladder = self._ladder(home, probes)
        ladder.needs_its_oldest = clues.looks_like_a_mistake(self.failure)  # The script is not blamed before that.
        ladder.has_windows = clues.involves(self._framework, self.failure) or not clues.pointed_at(self.failure)
        if self.origin.framework_version in rungs and self.origin.framework_version != own:
            ladder.results[rungs.index(self.origin.framework_version)] = self.evidence.failure_of(self.origin)

        def on_rung(rung: int) -> Candidate | None:
            guess, later = ladder.next_rungs()
            expected = [rungs[each] for each in later if each != rung and guess is not Guess.WINDOW]
            self.downloads.expect(expected[:1], Need.IF_IT_FAILS)
            for forecast in self.lab.forecasts(self._environment, self.failure):
                if forecast.axis == self.origin.framework_axis and forecast.good == rungs[rung]:
                    self.downloads.likely_answers.add(forecast.good)
                    self.downloads.expect([forecast.bad])
            return self._on_release(rungs[rung])

        def is_essential(rung: int, guess: Guess) -> bool:
            minors = {minor(each.framework_version) for each in self.evidence.failing_alike(self.failure)}
            return rung in (ladder.oldest, len(rungs) - 1) or (
                len(minors) < MINORS_FOR_BLAME and guess is not Guess.WINDOW
            )

        yield from self._climb(ladder, on_rung, is_essential)

    def _release_rungs(self) -> tuple[list[str], int]:
        """Returns the ladder of the framework's releases, and the rung of the current one."""
        own = self._environment.framework_version
        rungs = rungs_of([version for version in self._releases_in_reach() if self._may_try(version)], own)
        return rungs, rungs.index(own)

    def _releases_in_reach(self) -> list[str]:
        """Returns the releases that the code may run on. Any other is tried only if a cause names it."""
        if not self._environment.is_legacy:
            return [version for version in self._releases if not self._framework.is_legacy(version)]
        return [version for version in self._releases if self.question.needs_major in (None, major(version))]

    def _release_probes(self, rungs: Sequence[str], home: int) -> list[int]:
        """Returns the rungs of the framework's releases to probe, in the order that suits the failure."""
        turning_points = [rung for rung, each in enumerate(rungs) if minor(each) in self._framework.turning_points]
        back = probes_back(home, turning_points)
        forward = probes_forward(home, len(rungs))
        if self.failure.script_fault or not clues.involves(self._framework, self.failure):
            return list(dict.fromkeys([*back[:1], *forward[-1:], *back[1:]]))
        if is_api_error(self.failure) or any(cause.older for cause in self.question.known_causes_of(self.failure)):
            return [*back, *forward]
        return [rung for rung in chain(*zip_longest(back, forward)) if rung is not None]

    def _for_the_card(self) -> Proposals:
        """Proposes each release that has a chance, the newest first, for a card that no wheel has native code for.

        Each also gets the switches that its own failure suggests, since there is no other release to turn to.
        """
        for version in reversed(last_patches(self._releases)):
            is_own = minor(version) == minor(self._environment.framework_version)
            if candidate := self.current if is_own else self._on_release(version):
                yield Proposal.of(candidate, is_essential=True)
                failure = self.evidence.failure_of(candidate.environment)
                for name in failure.switches if failure else ():
                    yield replace(replace(self, current=candidate)._one(switched, name), is_essential=True)

    def _with_the_forecast(self, probes: list[int], axis: str, rungs: Sequence[str], home: int) -> list[int]:
        """Adds the older minor that a forecast names to the probes."""
        for forecast in self.lab.forecasts(self._environment, self.failure):
            named = [rung for rung in range(home) if minor(rungs[rung]) == minor(forecast.good)]
            if forecast.axis == axis and named:
                return probes_with(named[-1], probes, home)
        return probes

    def _along(self, axis: str, rungs: Sequence[str], ladder: Ladder) -> Proposals:
        return self._climb(ladder, lambda rung: edited(self.lab, self.current, {axis: rungs[rung]}))

    def _climb(
        self,
        ladder: Ladder,
        on_rung: Callable[[int], Candidate | None],
        is_essential: Callable[[int, Guess], bool] = lambda rung, guess: False,
    ) -> Proposals:
        """Proposes the rungs that the ladder asks for, and records what became of them, until it asks for no more."""
        made: dict[int, Candidate | None] = {}

        def make(rungs: Sequence[int]) -> list[Candidate | None]:
            return [made.setdefault(rung, on_rung(rung)) for rung in rungs]

        while True:
            guess, rungs = ladder.next_rungs()
            if not (rungs := rungs[: self.lab.width]):
                return
            yield Proposal(partial(make, rungs), guess, any(is_essential(rung, guess) for rung in rungs))
            for rung in rungs:
                if rung not in made:
                    ladder.dropped.add(rung)
                else:
                    candidate = made[rung]
                    ladder.results[rung] = self.evidence.failure_of(candidate.environment) if candidate else None

    def _ladder(self, home: int, probes: Sequence[int]) -> Ladder:
        return Ladder(home, self.failure, probes, self.repaired)

    def _as_edits(self, candidate: Candidate, before: Environment) -> Candidate:
        """Counts the moves of the imported packages as edits, so that moving the framework does not undo them."""
        edits = dict(candidate.edits)
        for axis, version in before.changes_to(candidate.environment).items():
            if version and axis in self.question.third_party:
                edits[axis] = version
        return replace(candidate, edits=edits)

    def _one(self, change: Callable[..., Candidate | None], argument: Changes | str) -> Proposal:
        """Returns the proposal to make one change to the current candidate, with `edited` or `switched`."""
        return Proposal(lambda: [change(self.lab, self.current, argument)])

    def _to(self, release: str, *, then: str | None = None) -> Proposal:
        """Returns the proposal to move to a release. `then` is the one that will probably be needed after it."""

        def make() -> list[Candidate | None]:
            candidate = self._on_release(release)
            if candidate and then:
                self.downloads.expect([then])
            return [candidate]

        return Proposal(make)

    def _on_release(self, version: str) -> Candidate | None:
        return on_release(self.lab, self.origin, self.current, version) if self._may_try(version) else None

    def _may_try(self, release: str) -> bool:
        """Tells whether a release may be proposed. Long shots have proposers of their own, and end when one fails."""
        card = self.question.card
        if not card.is_long_shot(release) or minor(release) == minor(self._environment.framework_version):
            return not self.long_shots
        return self.long_shots and not card.unlikely_release_failed(self.evidence)

"""Finding an environment that trains, best first, and then one that disrupts less.

A trial that gets further adds proposals for its own failure. Those for the earlier failures stay on the frontier, so
the search returns to them if the step leads nowhere.
"""

import logging
from dataclasses import dataclass, field

from builder.model.environment import Environment
from builder.model.failures import Advance, advance, is_api_error, same_failure
from builder.model.trial import Outcome, ScriptFault, StandIn, Trial
from builder.search import clues
from builder.search.candidate import Candidate
from builder.search.confidence import worth_following
from builder.search.disruption import Level, disruption, known_fixes
from builder.search.halving import Halving
from builder.search.lab import Need, Why
from builder.search.repair.chances import Source, kind_of, least_chance_worth_a_trial
from builder.search.repair.frontier import Choice, Frontier, Proposal, Proposer
from builder.search.repair.proposers import Proposers
from builder.search.trials import Trials

FALSE_STEP = 0.2
"""The chance that a trial which gets further leads nowhere."""
FALSE_STEP_IN_MOVED_PACKAGE = 0.6
"""The same, if it then fails in the very package that it has moved."""
SIDE_STEP = 0.7
"""A trial that only fails in another way keeps this much of its proposal's chance, for the fixes of that failure."""
WORTH_IMPROVING = 0.15
"""Once something trains, a proposal that would disrupt less needs this chance."""
MOST_MISSES_WHEN_IMPROVING = 3
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RepairStep:
    """One edit that got the script past one failure."""

    failure: Trial
    before: Candidate
    after: Candidate


@dataclass(eq=False)
class _Failing:
    """A candidate that fails, from which proposals start."""

    candidate: Candidate
    failure: Trial
    steps: tuple[RepairStep, ...] = ()
    hides: "_Failing | None" = None
    """For a conflict that an edit has caused, the failure which that edit was meant for."""
    held: frozenset[str] = frozenset()
    """For a conflict, the packages that were moved one by one on the way to it. Its fixes leave those alone."""
    was_passed: bool = field(default=False, init=False)

    def steps_to(self, candidate: Candidate) -> tuple[RepairStep, ...]:
        return (*self.steps, RepairStep(self.failure, self.candidate, candidate))

    def has_another(self, package: str | None, candidate: Candidate) -> bool:
        """Tells whether the candidate has moved or added this package on purpose, since this failure."""
        return package is not None and candidate.edits.get(package) != self.candidate.edits.get(package)


class Repair:
    """The search for an environment that trains."""

    def __init__(self, trials: Trials, origin: Environment, failure: Trial, *, below: Level | None = None) -> None:
        """`failure` is how the origin fails. With `below`, only likely proposals that disrupt less are tried."""
        self._trials = trials
        self._evidence = trials.evidence
        self._origin = origin
        self._below = below
        self._frontier = Frontier[_Failing](origin.framework)
        self._first = self._furthest = _Failing(Candidate(origin), failure)
        self._met: list[_Failing] = []
        self._misses = 0
        self.steps: tuple[RepairStep, ...] = ()
        """The steps to the candidate that trains, or else to the failure that comes latest in the script."""

    @property
    def furthest(self) -> tuple[Environment, Trial]:
        return self._furthest.candidate.environment, self._furthest.failure

    @property
    def _trains(self) -> bool:
        return bool(self.steps) and self._evidence.trains(self.steps[-1].after.environment)

    def run(self) -> bool:
        """Tries proposals until a candidate trains or none is worth a trial. Tells whether one trains."""
        self._propose_for(self._first, weight=1)
        while choice := self._frontier.take(self._is_worth_a_trial):
            candidates = [each for each in choice.candidates if self._is_allowed(each, choice.start)]
            trials_before = len(self._evidence)
            self._trials.run_new(candidates, choice.proposer.why)
            has_helped = False
            for candidate in candidates:
                has_helped |= not self._trains and self._follow(candidate, choice)
            if len(self._evidence) > trials_before:
                self._count(choice, has_helped)
            if self._trains:
                return True
        return False

    def improved(self) -> "Repair":
        """Returns a repair that leaves the framework or Python alone, if a few more trials find one, or else this one.

        Needless moves of packages are left to the minimiser, which finds them in fewer trials.
        """
        level = disruption(self._trials.lab, self._origin, self.steps[-1].after.environment).level
        if level not in (Level.CHANGES_PYTHON, Level.CHANGES_THE_FRAMEWORK):
            return self
        smaller = Repair(self._trials, self._origin, self._first.failure, below=level)
        return smaller.improved() if smaller.run() else self

    def _propose_for(self, failing: _Failing, weight: float) -> None:
        self._met.append(failing)
        proposers = _proposers_for(failing, self._trials, self._origin)
        if failing.hides:
            found = proposers.for_a_conflict(failing.hides.candidate)
        else:
            self._trials.reach_past(failing.failure)
            # Only --good outweighs direct evidence in the user's own environment. Elsewhere an edit may be its cause.
            is_settled = failing.failure.script_fault is ScriptFault.CERTAIN and not failing.steps
            found = [*self._known_to_train(failing), *(proposers.given() if is_settled else proposers.all())]
        if self._below:
            found = [proposer for proposer in found if not proposer.moves_the_framework]
        self._frontier.add(failing, failing.failure, found, weight=weight)

    def _known_to_train(self, failing: _Failing) -> list[Proposer]:
        """Returns a proposer for each environment that trained before this repair began."""
        fixes = known_fixes(self._trials, self._origin, failing.failure) if failing is self._first else []
        proposals = [Proposal.of(Candidate(fix), is_essential=True) for fix in fixes]
        return [Proposer(Source.CERTAIN, Why.CONFIRM, iter([proposal])) for proposal in proposals]

    def _is_worth_a_trial(self, failing: _Failing, proposal: Proposal, chance: float) -> bool:
        if self._below:
            return chance >= WORTH_IMPROVING and self._misses < MOST_MISSES_WHEN_IMPROVING
        if proposal.is_essential and failing is self._furthest:
            return True
        # A proposal for an earlier failure is of use only if some version helps with the furthest one too.
        for failure in (failing.failure, self._furthest.failure):
            others_alike = len(self._evidence.failing_alike(failure)) - 1
            if chance < least_chance_worth_a_trial(failure, others_alike=others_alike):
                return False
        return True

    def _is_allowed(self, candidate: Candidate, start: _Failing) -> bool:
        if any(start.has_another(package, candidate) for package in start.held):
            return False
        return not self._below or disruption(self._trials.lab, self._origin, candidate.environment).level < self._below

    def _follow(self, candidate: Candidate, choice: Choice[_Failing]) -> bool:
        """Adds the proposals that a candidate's trial leads to. Tells whether it got the script further."""
        start = choice.start
        goal = start.hides or start
        failure = self._evidence.failure_of(candidate.environment)
        if failure and self._leads_nowhere(candidate, failure, goal):
            return False
        reached = self._evidence.advance(candidate.environment, goal.failure)
        if reached is Advance.FURTHER or (reached is Advance.SIDEWAYS and self._has_mended_a_package(candidate, start)):
            return self._step(goal, candidate)
        if not failure or not is_api_error(failure) or self._is_dead_end(failure):
            return False
        start.was_passed |= start is not goal and advance(failure, start.failure) in (Advance.FURTHER, Advance.SIDEWAYS)
        moved = {axis for axis in candidate.edits if start.has_another(axis, candidate)}
        held = start.held | moved if len(moved) == 1 else start.held
        if self._is_a_conflict(candidate, failure, held) and (start is goal or start.was_passed):
            self._propose_for(_Failing(candidate, failure, goal.steps, goal, held), weight=SIDE_STEP * choice.chance)
        elif reached is Advance.SIDEWAYS and is_api_error(goal.failure):
            self._propose_for(_Failing(candidate, failure, goal.steps_to(candidate)), weight=SIDE_STEP * choice.chance)
        return False

    def _step(self, start: _Failing, candidate: Candidate) -> bool:
        """Goes on from a candidate that has got further. Returns False if repeats show that its pass was luck."""
        failure = self._evidence.failure_of(candidate.environment)
        if not failure:
            self._trials.lab.keep(candidate.environment)
            self._expect_the_narrowing(start, candidate.environment)
            is_believed = worth_following(self._trials, start.failure, good=candidate, bad=start.candidate)
            if is_believed and self._evidence.trains(candidate.environment):
                self.steps = start.steps_to(candidate)
            return is_believed
        package = clues.first_pointed_at(failure)
        has_moved_it = package not in self._origin.framework.packages and start.has_another(package, candidate)
        false_step = FALSE_STEP_IN_MOVED_PACKAGE if has_moved_it else FALSE_STEP
        self._frontier.scale(false_step)
        start.was_passed = True
        if not self._is_dead_end(failure):
            reached = _Failing(candidate, failure, start.steps_to(candidate))
            if start is self._furthest or advance(failure, self._furthest.failure) is Advance.FURTHER:
                self._furthest = reached
                self.steps = reached.steps
            self._propose_for(reached, weight=1 - false_step)
        return True

    def _expect_the_narrowing(self, start: _Failing, good: Environment) -> None:
        """Has the first release between the two sides fetched. For an exception, their source will tell which."""
        bad = start.candidate.environment
        halving = Halving(self._trials.lab, bad, bad.framework_axis)
        between = halving.between(good.framework_version, bad.framework_version)
        if between and start.failure.outcome is not Outcome.EXCEPTION and not self._trials.question.quick:
            self._trials.downloads.expect(halving.choose(between))

    def _has_mended_a_package(self, candidate: Candidate, start: _Failing) -> bool:
        """Tells whether another error on the same line is progress: it no longer points at the package that moved."""
        package = clues.first_pointed_at(start.failure)
        failure = self._evidence.failure_of(candidate.environment)
        if start.hides or not failure or not start.has_another(package, candidate):
            return False
        return package not in start.candidate.environment.axes or package not in clues.pointed_at(failure)

    def _leads_nowhere(self, candidate: Candidate, failure: Trial, goal: _Failing) -> bool:
        """Tells whether the candidate is back at an earlier failure, or has a release with no kernels for the card."""
        if any(same_failure(failure, met) for met in (goal.failure, *(step.failure for step in goal.steps))):
            return True
        is_another_release = candidate.environment.framework_version != goal.candidate.environment.framework_version
        return is_another_release and self._trials.question.card.lacks_kernels(self._evidence, candidate.environment)

    def _is_dead_end(self, failure: Trial) -> bool:
        """Tells whether the failure has proposals on the frontier already, of which none has helped so far."""
        return any(same_failure(failure, met.failure) and not met.was_passed for met in self._met)

    def _is_a_conflict(self, candidate: Candidate, failure: Trial, moved: frozenset[str]) -> bool:
        """Tells whether moving one package may have broken another, whose failure then hides the edit's effect."""
        package = clues.first_pointed_at(failure)
        if not package:
            return False
        return package not in candidate.environment.axes or package not in (*moved, *self._origin.framework.packages)

    def _count(self, choice: Choice[_Failing], has_helped: bool) -> None:
        self._misses += not has_helped
        if choice.is_first and not choice.start.hides:  # scripts/count_chances.py reads these records.
            kind = kind_of(self._origin.framework, choice.start.failure)
            _log.debug("%s %s %s", choice.proposer.source.value, kind.name, has_helped)


def expect_the_probes_for_a_stall(trials: Trials) -> None:
    """Has the releases that a stall would be tried on first fetched, if the origin's trial has to wait one out."""
    origin = trials.question.origin
    releases = _proposers_for(
        _Failing(Candidate(origin), Trial(outcome=Outcome.STALL)), trials, origin
    ).first_releases()
    trials.lab.expect(dict.fromkeys(releases, StandIn.CPU_BUILD), Need.IF_IT_STALLS)


def _proposers_for(failing: _Failing, trials: Trials, origin: Environment) -> Proposers:
    return Proposers(
        question=trials.question,
        lab=trials.lab,
        evidence=trials.evidence,
        downloads=trials.downloads,
        origin=origin,
        current=failing.candidate,
        failure=failing.failure,
        repaired=[step.failure for step in failing.steps],
    )

"""Repairing an environment step by step. An edit that gets the script further is kept, until something trains."""

from dataclasses import dataclass
from itertools import chain, islice

from builder.model.environment import Environment
from builder.model.failures import Advance, is_api_error, same_failure, signature
from builder.model.trial import ScriptFault, Trial
from builder.search import clues
from builder.search.candidate import Candidate
from builder.search.confidence import worth_following
from builder.search.lab import Why
from builder.search.passes import Passes, Proposal
from builder.search.trials import Trials

DETOUR_EDITS = 3
"""A detour fixes a new failure that an edit has caused. It makes at most this many further edits."""
DETOUR_PROPOSALS = 2
"""This many proposals are tried for each of those edits."""


@dataclass(frozen=True)
class RepairStep:
    """One edit that got the script past one failure."""

    failure: Trial
    before: Candidate
    after: Candidate


class Repair:
    """The search for any environment that trains, however much it changes."""

    def __init__(self, trials: Trials, origin: Environment, failure: Trial) -> None:
        """`failure` is how the origin fails."""
        self.steps: list[RepairStep] = []
        self.current = Candidate(origin)
        self.failure: Trial | None = failure
        """How the current candidate fails, or None once it trains."""
        self._trials = trials
        self._evidence = trials.evidence
        self._origin = origin
        self._dead_ends: set[str] = set()
        """The signatures of the failures that a detour could not get past."""

    def run(self) -> Candidate | None:
        """Returns a candidate that trains, or None if no pass gets any further."""
        while self.failure:
            self._trials.reach_past(self.failure)
            better = self._known_to_train(self.failure) or self._proposed(self.failure)
            if not better:
                return None
            self.steps.append(RepairStep(self.failure, self.current, better))
            self.current = better
            self.failure = self._evidence.failure_of(better.environment)
        return self.current

    def _known_to_train(self, failure: Trial) -> Candidate | None:
        """Returns an environment that trained before the repair began, unless that took a switch."""
        for environment in self._evidence.environments:
            if environment.variables != self._origin.variables or not self._evidence.trains(environment):
                continue
            candidate = Candidate(environment)
            self._trials.run_new([candidate], Why.CONFIRM)
            if self._is_progress(candidate, None, failure) and self._is_kept(candidate, failure):
                return candidate
        return None

    def _proposed(self, failure: Trial) -> Candidate | None:
        """Tries the passes' proposals, and returns the first candidate that gets the script further."""
        passes = self._passes(self.current, failure)
        # Only --good outweighs direct evidence in the user's own environment. Elsewhere, an edit may have caused it.
        is_settled = failure.script_fault is ScriptFault.CERTAIN and not self.steps
        proposals = passes.given() if is_settled else passes.all()
        sideways = []
        for proposal in proposals:
            self._trials.run_new(proposal.candidates, proposal.why)
            for candidate in proposal.candidates:
                if better := self._better(candidate, proposal, failure):
                    return better
                if self._has_next_api_error(candidate, failure):
                    sideways.append(candidate)
        for candidate in sideways:
            if self._is_kept(candidate, failure):
                return candidate
        return None

    def _better(self, candidate: Candidate, proposal: Proposal, failure: Trial) -> Candidate | None:
        """Returns the candidate, perhaps with further edits, if it gets the script further."""
        if not self._is_progress(candidate, proposal.axis, failure):
            mended = self._after_a_detour(candidate, proposal.axis, failure)
            if not mended:
                return None
            candidate = mended
        return candidate if self._is_kept(candidate, failure) else None

    def _is_progress(self, candidate: Candidate, axis: str | None, failure: Trial) -> bool:
        """Tells whether the candidate, which moved `axis`, gets further than the failure.

        Another error on the same line counts too, if it no longer points at the package that was moved.
        """
        advance = self._evidence.advance(candidate.environment, failure)
        new_failure = self._evidence.failure_of(candidate.environment)
        if not new_failure:
            return advance is Advance.FURTHER
        if self._was_repaired(new_failure) or self._moved_to_release_without_kernels(candidate):
            return False
        if advance is Advance.SIDEWAYS and axis and axis == clues.first_pointed_at(failure):
            was_missing = axis not in self.current.environment.axes
            return was_missing or axis not in clues.pointed_at(new_failure)
        return advance is Advance.FURTHER

    def _has_next_api_error(self, candidate: Candidate, failure: Trial) -> bool:
        """Tells whether the candidate swaps one API error for another on the same line. That is a last resort."""
        new_failure = self._evidence.failure_of(candidate.environment)
        if not new_failure or not is_api_error(new_failure) or self._was_repaired(new_failure):
            return False
        if self._moved_to_release_without_kernels(candidate):
            return False
        return is_api_error(failure) and self._evidence.advance(candidate.environment, failure) is Advance.SIDEWAYS

    def _moved_to_release_without_kernels(self, candidate: Candidate) -> bool:
        """Tells whether the candidate has moved to a release with no kernels for the card, which leads nowhere."""
        is_another_release = candidate.environment.framework_version != self.current.environment.framework_version
        return is_another_release and self._trials.question.card.lacks_kernels(self._evidence, candidate.environment)

    def _after_a_detour(self, candidate: Candidate, axis: str | None, failure: Trial) -> Candidate | None:
        """Returns the candidate with further edits that make it progress, if there are any.

        An edit can break another package, whose failure then hides the edit's effect. The detour fixes that package.
        """
        for _ in range(DETOUR_EDITS):
            obstacle = self._evidence.failure_of(candidate.environment)
            if not obstacle or not self._is_worth_a_detour(obstacle, candidate, axis, failure):
                return None
            mended = self._past_an_obstacle(candidate, obstacle)
            if not mended:
                self._dead_ends.add(signature(obstacle))
                return None
            candidate = mended
            if self._is_progress(candidate, None, failure):
                return candidate
        return None

    def _is_worth_a_detour(self, obstacle: Trial, candidate: Candidate, axis: str | None, failure: Trial) -> bool:
        if same_failure(obstacle, failure) or self._was_repaired(obstacle) or signature(obstacle) in self._dead_ends:
            return False
        package = clues.first_pointed_at(obstacle)
        if not package or not is_api_error(obstacle):
            return False
        return package not in candidate.environment.axes or package not in (axis, *self._origin.framework.packages)

    def _past_an_obstacle(self, candidate: Candidate, obstacle: Trial) -> Candidate | None:
        passes = self._passes(candidate, obstacle)
        all_proposals = chain(passes.without_the_harmful_edit(self.current), passes.named(), passes.on_the_line())
        proposals = (proposal for proposal in all_proposals if proposal.candidates)
        for proposal in islice(proposals, DETOUR_PROPOSALS):
            self._trials.run_new(proposal.candidates, Why.DETOUR)
            for mended in proposal.candidates:
                if self._evidence.advance(mended.environment, obstacle) in (Advance.FURTHER, Advance.SIDEWAYS):
                    return mended
        return None

    def _is_kept(self, candidate: Candidate, failure: Trial) -> bool:
        """Tells whether the repair may build on the candidate. One that trains is handed to the user at once."""
        if self._evidence.trains(candidate.environment):
            self._trials.lab.keep(candidate.environment)
        return worth_following(self._trials, failure, good=candidate, bad=self.current)

    def _was_repaired(self, failure: Trial) -> bool:
        return any(same_failure(failure, step.failure) for step in self.steps)

    def _passes(self, current: Candidate, failure: Trial) -> Passes:
        return Passes(
            question=self._trials.question,
            lab=self._trials.lab,
            evidence=self._evidence,
            origin=self._origin,
            current=current,
            failure=failure,
            repaired=[step.failure for step in self.steps],
        )

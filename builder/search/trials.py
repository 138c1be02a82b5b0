"""Asking the lab for a bisect's trials, and keeping what they show."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NoReturn

from builder.model.environment import Environment
from builder.model.failures import same_failure, steps_to_reach
from builder.model.trial import KnownStall, Purpose, StandIn, Trial
from builder.search.candidate import Candidate
from builder.search.downloads import Downloads
from builder.search.evidence import Evidence
from builder.search.lab import Lab, Observation, Request, Why
from builder.search.question import Question

_OFTEN_THE_ANSWER = (Why.READ, Why.NAMED, Why.PUT_BACK)


class Misled(Exception):
    """A shortcut has misled the search. The trials that took it are withdrawn, so the search has to start over."""


class Trials:
    """Runs a search's candidates through the lab, and adds each result to the evidence."""

    def __init__(self, question: Question, lab: Lab) -> None:
        self.question = question
        self.lab = lab
        self.evidence = Evidence()
        self.downloads = Downloads(lab)
        self.may_end_stalls_early = True
        self._reach = 0
        self._stall: Trial | None = None
        self._reach_asked_of: dict[Environment, int] = {}

    def reach_past(self, failure: Trial) -> None:
        """Makes all later trials train far enough to meet this failure, and wait less where it was stuck."""
        self._reach = max(self._reach, steps_to_reach(failure))
        if failure.stall_place and not failure.is_early_stall:
            self._stall = failure

    def run(
        self, candidates: Sequence[Candidate], why: Why, purpose: Purpose = Purpose.SCRIPT, **changed: Any
    ) -> list[Trial]:
        """Runs the candidates side by side, whether or not they have been tried. `changed` are fields of a Request."""
        requests: list[Request] = []
        for candidate in candidates:
            environment = candidate.environment
            if why in _OFTEN_THE_ANSWER:
                self.downloads.likely_answers.add(environment.framework_version)
            waiting = [request for request in requests if request.environment == environment]
            request = Request(
                environment,
                purpose,
                attempt=self.evidence.attempts_at(environment) + len(waiting),
                reach=self._reach,
                why=why,
                edited=tuple(candidate.edits),
            )
            if purpose in (Purpose.SCRIPT, Purpose.ON_CPU, Purpose.CPU_BUILD):
                request = replace(request, known_stall=self._known_stall_for(environment))
            if purpose is Purpose.SCRIPT:
                request = replace(request, stand_in=self.downloads.stand_in_for(environment.framework_version))
            requests.append(replace(request, **changed))
        trials = self.lab.run(requests)
        for request, trial in zip(requests, trials, strict=True):
            self.evidence.add(Observation(request.environment, purpose, trial))
            self._reach_asked_of[request.environment] = request.reach
            if purpose is Purpose.SCRIPT and self._is_likely_the_answer(request.environment, trial):
                self.lab.expect_as_the_answer(request.environment)
        if purpose is Purpose.SCRIPT and self.downloads.stand_in:
            for request, trial in zip(requests, trials, strict=True):
                self._compare_with_stand_ins(request.environment, trial)
        return trials

    def give_up_stand_ins(self) -> NoReturn:
        """Withdraws the trials of stand-ins, except those that failed as a real environment has."""
        self.downloads.stand_in = StandIn.NONE
        self.evidence.withdraw(lambda trial: bool(trial.stand_in) and not self.evidence.has_shown_as_it_is(trial))
        raise Misled

    def run_new(self, candidates: Sequence[Candidate], why: Why) -> None:
        """Runs those of the candidates that have not been tried, or only too briefly."""
        new: dict[Environment, Candidate] = {}
        for candidate in candidates:
            if self._needs_a_trial(candidate.environment):
                new.setdefault(candidate.environment, candidate)
        if new:
            self.run(list(new.values()), why)

    def run_once(self, candidate: Candidate, why: Why, purpose: Purpose) -> Trial:
        """Returns the candidate's trial for this purpose, and runs it if there is none."""
        known = self.evidence.trial_for(candidate.environment, purpose)
        return known or self.run([candidate], why, purpose)[0]

    def trains(self, candidate: Candidate, why: Why) -> bool:
        """Tells whether the candidate trains, and tries it first if that is not known."""
        self.run_new([candidate], why)
        return self.evidence.trains(candidate.environment)

    def repeat(self, candidate: Candidate, times: int) -> None:
        """Runs a candidate again, up to so many times: as often as can be done side by side."""
        room = self.lab.room_for(candidate.environment)
        self.run([candidate] * max(min(times, room, self.lab.budget.trials_left), 1), Why.CONFIRM)

    def _is_likely_the_answer(self, environment: Environment, trial: Trial) -> bool:
        """Tells whether the trial has passed as it is, on the answer's likely release, after another has failed."""
        if self.question.quick or not trial.passed or trial.stand_in:
            return False
        releases = {*self.downloads.likely_answers, self.question.origin.framework_version}
        return environment.framework_version in releases and not all(each.passed for each in self.evidence.trials)

    def _compare_with_stand_ins(self, environment: Environment, trial: Trial) -> None:
        lighter = [each for each in self.evidence.trials_of(environment) if each.stand_in > trial.stand_in]
        if lighter and not any(each.passed if trial.passed else same_failure(each, trial) for each in lighter):
            self.give_up_stand_ins()

    def _known_stall_for(self, environment: Environment) -> KnownStall | None:
        """Returns the stall that need not be waited out again. An environment that has trained gets the full limits."""
        if not (self._stall and self.may_end_stalls_early) or self.evidence.trains(environment):
            return None
        seconds = self.evidence.longest_pass_at_known_stall
        return KnownStall(kind=self._stall.error, place=self._stall.stall_place, seconds_of_good_runs=seconds)

    def _needs_a_trial(self, environment: Environment) -> bool:
        """Tells whether the environment is untried, or has passed only in runs too short to meet a late failure."""
        trials = self.evidence.trials_of(environment)
        if not trials:
            return True
        were_all_cut_short = all(trial.passed and trial.shortened and trial.steps < self._reach for trial in trials)
        return were_all_cut_short and self._reach_asked_of.get(environment, 0) < self._reach

"""The shortcuts that trials take, and checking them before a verdict rests on one.

A trial may run a stand-in, which has no CUDA or the framework's smaller CPU build, and it may end a known stall early.
Where a check disagrees with a shortcut, the trials that took it are withdrawn, and the search starts over without it.
"""

from collections.abc import Sequence

from builder.model.environment import Environment
from builder.model.failures import lacks_a_name, same_failure
from builder.model.trial import IDLE, Purpose, StandIn, Trial
from builder.model.versions import version_key
from builder.search.candidate import Candidate
from builder.search.lab import Why
from builder.search.trials import Misled, Trials
from builder.search.verdict import Culprit

TOO_EARLY = 3
"""A stall that was ended early is in doubt unless it lasted this many times as long as a good run took there."""


class Shortcuts:
    """The checks of one search's shortcuts. A check raises Misled if the search has to start over."""

    def __init__(self, trials: Trials, origin: Environment, failure: Trial) -> None:
        """Allows stand-ins, unless the origin's failure has only shown on the GPU."""
        self._trials = trials
        self._evidence = trials.evidence
        self._origin = origin
        self._failure = failure
        on_cpu = self._evidence.trial_for(origin, Purpose.ON_CPU)
        if not trials.question.on_gpu or (on_cpu and same_failure(on_cpu, failure)):
            trials.downloads.stand_in = StandIn.CPU_BUILD

    def check_for_a_fix(self, recommended: Candidate, culprits: Sequence[Culprit]) -> None:
        least_seconds = TOO_EARLY * self._evidence.longest_pass_at_known_stall
        if self._evidence.withdraw(lambda trial: trial.is_early_stall and trial.seconds_at_known_stall < least_seconds):
            raise Misled
        if self._evidence.least_stand_in(recommended.environment) and not self._trains_in_its_image(recommended):
            self._run_as_it_is(recommended)
        for culprit in culprits:
            if culprit.failure:
                self._check_failure(culprit.failure, culprit.sides[1])
        self._check_cpu_build([culprit.sides[0] for culprit in culprits])

    def check_for_a_dead_end(self, environment: Environment, failure: Trial) -> None:
        """`failure` is the one that nothing got past, and `environment` the one in which the repair met it."""
        self._check_failure(failure, environment)
        self._check_cpu_build([])
        if not self._stalls_last_to_the_full_limit(failure):
            self._trials.may_end_stalls_early = False
            self._evidence.withdraw(lambda trial: trial.is_early_stall)
            raise Misled

    def _trains_in_its_image(self, recommended: Candidate) -> bool:
        return self._trials.lab.has_images and self._trials.run_once(recommended, Why.CONFIRM, Purpose.IN_IMAGE).passed

    def _check_failure(self, failure: Trial, environment: Environment) -> None:
        """Runs the environment as it is, if only stand-ins have shown its failure. Every build lacks the same names."""
        is_in_doubt = failure.stand_in and not (lacks_a_name(failure) or self._evidence.has_shown_as_it_is(failure))
        if is_in_doubt:
            self._run_as_it_is(Candidate(environment))

    def _check_cpu_build(self, good_sides: Sequence[Environment]) -> None:
        """Makes sure that the CPU build has shown a failure of the real one, if anything rests on that build alone."""
        evidence = self._evidence
        if any(each.stand_in is StandIn.CPU_BUILD and evidence.has_shown_as_it_is(each) for each in evidence.trials):
            return
        telling = [*good_sides, *filter(evidence.failure_of, evidence.environments)]
        if any(evidence.least_stand_in(each) is StandIn.CPU_BUILD for each in telling):
            own = self._trials.run_once(Candidate(self._origin), Why.EXPERIMENT, Purpose.CPU_BUILD)
            if not (own.stand_in is StandIn.CPU_BUILD and same_failure(own, self._failure)):
                self._trials.give_up_stand_ins()

    def _stalls_last_to_the_full_limit(self, failure: Trial) -> bool:
        """Waits in full for the nearest older and the newest release, which may have been slow and not stuck."""
        slow_or_stuck = [
            environment
            for environment in self._evidence.environments
            if all(trial.is_early_stall and trial.error != IDLE for trial in self._evidence.trials_of(environment))
        ]
        slow_or_stuck.sort(key=lambda each: version_key(each.framework_version))
        own = version_key(self._origin.framework_version)
        older = [each for each in slow_or_stuck if version_key(each.framework_version) < own]
        waiting = [Candidate(each) for each in dict.fromkeys([*older[-1:], *slow_or_stuck[-1:]])]
        while waiting:
            room = self._trials.lab.room_for(waiting[0].environment)
            batch, waiting = waiting[:room], waiting[room:]
            if not all(
                same_failure(each, failure) for each in self._trials.run(batch, Why.FULL_WAIT, known_stall=None)
            ):
                return False
        return True

    def _run_as_it_is(self, candidate: Candidate) -> None:
        """Runs a candidate with nothing left out. That raises Misled if its stand-ins have behaved otherwise."""
        self._trials.run([candidate], Why.AS_IT_IS, stand_in=StandIn.NONE)

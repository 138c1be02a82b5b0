"""Reproduce, find what trains, isolate the difference, confirm: or say why no version will help."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from builder.model.diagnosis import SCRIPT_ERROR, Rule
from builder.model.environment import Environment
from builder.model.limits import DEFAULT_MAX_TRIALS
from builder.model.trial import Outcome, Purpose, ScriptFault, Trial
from builder.model.versions import minor, numbers
from builder.search import explore, reasons
from builder.search.culprits import CulpritFinder
from builder.search.evidence import Evidence, State
from builder.search.lab import BudgetSpent, Lab
from builder.search.verdict import Boundary, Kind, Verdict

LEAST_CONFIDENCE = 0.8
"""Below this, an answer that the budget cut short is inconclusive."""
MINORS_FOR_BLAME = 3
"""The script is blamed on trials alone only if it failed in the same way on this many minors."""
_NEVER_THE_SCRIPTS = (Outcome.TIMEOUT, Outcome.SLOW, Outcome.NOT_LEARNING, Outcome.LEAK, Outcome.NO_TRAINING)
"""These outcomes point at no line of the script, however many versions give them."""


@dataclass(frozen=True, kw_only=True)
class Question:
    origin: Environment
    """The environment that fails."""
    good: Environment | None = None
    repeat: int | None = None
    max_trials: int = DEFAULT_MAX_TRIALS
    may_train_longer: bool = True
    on_gpu: bool = False
    rules: Mapping[str, Rule] = field(default_factory=dict)
    """What is known about each cause that a trial may name."""


def search(question: Question, lab: Lab) -> Verdict:
    return _Search(question, lab).verdict()


class _Search:
    def __init__(self, question: Question, lab: Lab) -> None:
        self._question = question
        self._origin = question.origin
        self._lab = lab
        self._evidence = Evidence(lab, question.origin, max_trials=question.max_trials, repeat=question.repeat)
        self._findings: list[reasons.Finding] = []
        self._stack_is_broken = False
        self._so_far: Boundary | None = None

    def verdict(self) -> Verdict:
        try:
            verdict = self._answer()
        except BudgetSpent as spent:
            verdict = self._cut_short(spent.budget)
        own = self._evidence.failure or next(iter(self._evidence.trials[self._origin]), None)
        causes = own.causes if own else ()
        if verdict.kind is Kind.FIXED:  # The same script trains elsewhere, so it is no plain mistake.
            causes = tuple(cause for cause in causes if cause.id != SCRIPT_ERROR)
        return replace(verdict, location=own.location if own else None, causes=causes, findings=tuple(self._findings))

    def _answer(self) -> Verdict:
        if self._question.good:
            self._lab.expect([self._question.good.tensorflow])
        own = self._reproduce()
        if own.script_fault is ScriptFault.CERTAIN:
            return Verdict(Kind.SCRIPT, reasons.DirectEvidence(own))
        if own.passed:
            return Verdict(Kind.PASSES, reasons.NotReproduced(own), recommended=self._origin)
        if own.outcome is Outcome.UNBUILDABLE:
            return Verdict(Kind.INCONCLUSIVE, reasons.OriginUnbuildable(own))
        if own.outcome is Outcome.SKIPPED or (own.outcome is Outcome.NO_TRAINING and not self._question.good):
            return Verdict(Kind.INCONCLUSIVE, reasons.NothingToLookFor(own))
        rule = self._likeliest_rule(own)
        if rule and rule.host:
            return Verdict(Kind.HOST, reasons.HostCause(own.causes[0]))
        suspects = [*own.suspects, *self._experiments(own)]
        # A confirmation that fails changes what is known. Every trial is remembered, so starting over is free.
        while good := self._find_good(own, suspects):
            self._lab.expect_image(good, tensorflow=good.tensorflow == self._origin.tensorflow)
            found = CulpritFinder(self._evidence, suspects, self._remember).boundary(good)
            if found and self._confirm(found):
                return self._fixed(found, own)
        return self._nothing_trains(own)

    def _likeliest_rule(self, own: Trial) -> Rule | None:
        return self._question.rules.get(own.causes[0].id) if own.causes else None

    def _reproduce(self) -> Trial:
        evidence, origin = self._evidence, self._origin
        last = evidence.run([origin])[0]
        while last.passed and not last.script_fault and evidence.passes(origin) < (self._question.repeat or 1):
            last = evidence.run([origin])[0]
        if last.passed and not last.script_fault and last.shortened and self._question.may_train_longer:
            last = evidence.run([origin], Purpose.LONGER)[0]
        return last

    def _experiments(self, own: Trial) -> list[str]:
        """Two trials that need no download. Returns the axes that they cast suspicion on."""
        if (
            not self._question.on_gpu
            or own.in_import
            or own.outcome in (Outcome.SLOW, Outcome.NOT_LEARNING, Outcome.LEAK)
        ):
            return []
        if own.outcome is not Outcome.NO_GPU:
            on_cpu = self._evidence.run([self._origin], Purpose.ON_CPU)[0]
            self._findings.append(reasons.OnCpu(on_cpu.outcome))
            if not on_cpu.passed:
                return []
            benchmark = self._evidence.run([self._origin], Purpose.BENCHMARK)[0]
            self._findings.append(reasons.SmallModelsOnGpu(benchmark.outcome))
            self._stack_is_broken = not benchmark.passed
        return ["cuda", "cudnn"] if self._origin.cuda else []

    def _find_good(self, own: Trial, suspects: list[str]) -> Environment | None:
        evidence, given = self._evidence, self._question.good
        if given and evidence.look(given) is State.GOOD:
            return given
        if given and (finding := reasons.GoodFailsToo(given)) not in self._findings:
            self._findings.append(finding)
        rule = self._likeliest_rule(own)
        older = rule is not None and rule.older
        if own.script_fault:
            newer_python = explore.nearby(evidence, suspects, companions=False) if "python" in suspects else None
            return newer_python or explore.outward(evidence, older_first=older, thorough=False)
        return explore.nearby(evidence, suspects) or explore.outward(evidence, older_first=older)

    def _remember(self, found: Boundary) -> None:
        self._so_far = found
        self._lab.expect_image(found.recommended, tensorflow=True)

    def _confirm(self, found: Boundary) -> bool:
        self._remember(found)
        evidence = self._evidence
        if len(evidence.trials[found.bad]) < 2 and self._question.repeat != 1:
            evidence.run([found.bad])  # Its failure stands whatever this gives; a pass would show that it is flaky.
        return evidence.confirm(found.good) and evidence.trains(found.recommended)

    def _fixed(self, found: Boundary, own: Trial) -> Verdict:
        verdict = replace(self._verdict_of(found), switches=self._working_switches(own))
        if self._lab.has_images:
            in_image = self._evidence.run([found.recommended], Purpose.IN_IMAGE)[0]
            if not in_image.passed:
                reason = reasons.FailsInImage(in_image)
                return replace(verdict, kind=Kind.INCONCLUSIVE, reason=reason, recommended=None, confidence=None)
        return verdict

    def _verdict_of(self, found: Boundary) -> Verdict:
        sure = self._evidence.confidence(found.good) if self._evidence.flaky else None
        return Verdict(Kind.FIXED, None, found.culprits, found.alongside, found.recommended, sure)

    def _working_switches(self, own: Trial) -> dict[str, Environment]:
        switched = {name: self._lab.with_switch(self._origin, name) for name in own.switches}
        return {name: e for name, e in switched.items() if e and self._evidence.trains(e)}

    def _cut_short(self, budget: reasons.Budget) -> Verdict:
        evidence, found = self._evidence, self._so_far
        if found and {evidence.state(found.good), evidence.state(found.recommended)} == {State.GOOD}:
            verdict = replace(self._verdict_of(found), reason=reasons.BudgetEnded(budget, has_boundary=True))
            sure = evidence.passes(found.good) > 1 and (verdict.confidence or 1) >= LEAST_CONFIDENCE
            return verdict if sure else replace(verdict, kind=Kind.INCONCLUSIVE)
        passing = [e for e, trials in evidence.trials.items() if trials and evidence.state(e) is State.GOOD]
        reason = reasons.BudgetEnded(budget, has_boundary=False)
        return Verdict(Kind.INCONCLUSIVE, reason, recommended=passing[-1] if passing else None)

    def _nothing_trains(self, own: Trial) -> Verdict:
        evidence = self._evidence
        for name, environment in self._working_switches(own).items():
            if evidence.confirm(environment):
                return Verdict(
                    Kind.FIXED, reasons.OnlySwitchHelps(), recommended=environment, switches={name: environment}
                )
        tried = {e: evidence.state(e) for e, trials in evidence.trials.items() if trials}
        versions = tuple(sorted({e.tensorflow for e in tried}, key=numbers))
        reason = reasons.FailsEverywhere(versions)
        alike = {minor(e.tensorflow) for e, state in tried.items() if state is State.BAD}
        if self._stack_is_broken or own.outcome in (Outcome.NO_GPU, Outcome.OOM):
            return Verdict(Kind.HOST, reason)
        enough = len(alike) >= (2 if own.script_fault else MINORS_FOR_BLAME)
        if enough and not own.in_import and own.outcome not in _NEVER_THE_SCRIPTS:
            return Verdict(Kind.SCRIPT, reason)
        return Verdict(Kind.INCONCLUSIVE, reason)

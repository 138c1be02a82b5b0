"""The search's driver: it reproduces the failure, repairs it, finds the culprits and gives the verdict."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from builder.model.environment import PLATFORM_AXES, Environment
from builder.model.failures import Advance
from builder.model.trial import Outcome, Purpose, ScriptFault, StandIn, Trial
from builder.model.versions import minor
from builder.search import clues, reasons
from builder.search.candidate import Candidate, edited, switched
from builder.search.confidence import confirm
from builder.search.dead_end import dead_end
from builder.search.disruption import Level, disruption, known_fixes
from builder.search.installation import verdict_on_the_installation
from builder.search.lab import BudgetSpent, Lab, Need, Why
from builder.search.minimise.minimiser import Minimiser
from builder.search.question import Question
from builder.search.repair.best_first import Repair, expect_the_probes_for_a_stall
from builder.search.reproduce import experiments, reproduce
from builder.search.shortcuts import Shortcuts
from builder.search.trials import Misled, Trials
from builder.search.verdict import Culprit, Remedy, Verdict, VerdictKind


def search(question: Question, lab: Lab) -> Verdict:
    """Runs a search and returns its verdict. One that the budget or the user ends gives what is known by then."""
    return _Search(question, lab).verdict()


class _Search:
    """The state of one search, from which a verdict can be made at any point."""

    def __init__(self, question: Question, lab: Lab) -> None:
        self._question = question
        self._lab = lab
        self._trials = Trials(question, lab)
        self._evidence = self._trials.evidence
        self._origin = question.origin
        self._own_trial: Trial | None = None
        """The trial of the user's environment that the verdict is about."""
        self._findings: list[reasons.Finding] = []
        self._repair: Repair | None = None
        self._minimiser: Minimiser | None = None

    def verdict(self) -> Verdict:
        try:
            verdict = self._answer()
        except BudgetSpent as spent:
            verdict = self._cut_short(reasons.BudgetEnded(spent.limit))
        except KeyboardInterrupt:
            verdict = self._cut_short(reasons.Interrupted())
        return self._with_observations(verdict)

    def _answer(self) -> Verdict:
        for observation in self._lab.inherited():
            self._evidence.add(observation)
        good = self._question.good
        if good:
            self._trials.downloads.expect([good.framework_version], Need.SURE)
        elif not self._question.on_gpu:
            expect_the_probes_for_a_stall(self._trials)
        if self._question.has_installation and (verdict := verdict_on_the_installation(self._trials)):
            self._own_trial = verdict.reason.trial if isinstance(verdict.reason, reasons.BrokenInstall) else None
            self._findings += verdict.findings
            return verdict
        self._origin, own = reproduce(self._trials)
        self._own_trial = own
        if verdict := self._without_a_search(own):
            return verdict

        # A confirmation that fails changes what is known. Every trial is remembered, so starting over is free.
        failure = self._with_gpu_suspects(own)
        shortcuts = Shortcuts(self._trials, self._origin, own)
        while True:
            with suppress(Misled):
                if verdict := self._repair_and_minimise(failure, own, shortcuts):
                    return verdict

    def _repair_and_minimise(self, failure: Trial, own: Trial, shortcuts: Shortcuts) -> Verdict | None:
        self._minimiser = None
        self._repair = Repair(self._trials, self._origin, failure)
        if not self._repair.run():
            shortcuts.check_for_a_dead_end(*self._repair.furthest)
            return self._nothing_trains(self._repair)
        if not self._question.quick:
            self._repair = self._repair.improved()
        return self._verdict_after_repair(self._repair, own, shortcuts)

    def _without_a_search(self, own: Trial) -> Verdict | None:
        """Returns the verdict, if the user's own trial settles it."""
        good = self._question.good
        if own.passed and own.script_fault:
            return Verdict(VerdictKind.SCRIPT, reasons.DirectEvidence(own))
        if own.passed:
            return Verdict(VerdictKind.PASSES, reasons.NotReproduced(own), recommended=self._origin)
        if own.outcome is Outcome.UNBUILDABLE:
            return Verdict(VerdictKind.INCONCLUSIVE, reasons.OriginUnbuildable(own))
        if own.script_fault is ScriptFault.CERTAIN:
            return None
        if own.outcome is Outcome.SKIPPED or (own.outcome is Outcome.NO_TRAINING and not good):
            return Verdict(VerdictKind.INCONCLUSIVE, reasons.NothingToLookFor(own))
        is_host_fault = any(cause.host for cause in self._question.known_causes_of(own)[:1])
        if is_host_fault and not (good and self._trials.trains(Candidate(good), Why.GIVEN)):
            return Verdict(VerdictKind.HOST, reasons.HostCause(own.causes[0]))
        return None

    def _with_gpu_suspects(self, own: Trial) -> Trial:
        """Runs the GPU experiments, and adds CUDA and cuDNN to the suspects if the script fails on the GPU alone."""
        if own.script_fault is not ScriptFault.CERTAIN:
            self._findings += experiments(self._trials, self._origin, own)
        if own.outcome is Outcome.NO_GPU or reasons.OnCpu(Outcome.PASS) in self._findings:
            return replace(own, suspects=tuple(dict.fromkeys([*own.suspects, "cuda", "cudnn"])))
        return own

    def _verdict_after_repair(self, repair: Repair, own: Trial, shortcuts: Shortcuts) -> Verdict | None:
        """Returns the verdict after a successful repair, or None if the search has to start over.

        It does so if a pass that it relied on proves to be luck, or if a smaller change has trained along the way.
        """
        trained = repair.steps[-1].after
        if self._question.quick:
            if not all(confirm(self._trials, step.failure, good=trained, bad=step.before) for step in repair.steps):
                return None
            if not self._evidence.trains(trained.environment):
                return None
            shortcuts.check_for_a_fix(trained, ())
            return Verdict(VerdictKind.FIXED, reasons.StoppedEarly(), recommended=trained.environment)

        self._minimiser = Minimiser(self._trials, self._origin, repair.steps)
        recommended = self._minimiser.run()
        if not recommended:
            return None
        size = partial(disruption, self._lab, self._origin)
        for smallest in known_fixes(self._trials, self._origin, own)[:1]:
            if size(smallest) < size(recommended.environment):
                if smallest != trained.environment:
                    return None
                recommended = trained
        shortcuts.check_for_a_fix(recommended, self._culprits())
        confidences = [each.confidence for each in self._minimiser.breakages if each.confidence]
        verdict = Verdict(
            VerdictKind.FIXED,
            reason=reasons.OnlySwitchHelps() if recommended.switches and not self._culprits() else None,
            culprits=self._culprits(),
            recommended=recommended.environment,
            confidence=min(confidences, default=None),
            switches=dict.fromkeys(recommended.switches, recommended.environment),
        )
        return self._with_extras(verdict, recommended, own)

    def _with_extras(self, verdict: Verdict, recommended: Candidate, own: Trial) -> Verdict:
        """Adds the optional checks, as far as the budget goes: switches, today's versions and a trial in the image."""
        try:
            verdict = replace(verdict, switches={**self._working_switches(own, recommended), **verdict.switches})
            verdict = replace(verdict, fix_suits_today=self._suits_today(recommended))
            if self._lab.has_images:
                in_image = self._trials.run_once(recommended, Why.CONFIRM, Purpose.IN_IMAGE)
                if not in_image.passed:
                    reason = reasons.FailsInImage(in_image)
                    return replace(
                        verdict, kind=VerdictKind.INCONCLUSIVE, reason=reason, recommended=None, confidence=None
                    )
        except BudgetSpent as spent:
            return replace(verdict, reason=reasons.BudgetEnded(spent.limit))
        except KeyboardInterrupt:
            return replace(verdict, reason=reasons.Interrupted())
        return verdict

    def _is_as_easy_as_a_switch(self, recommended: Candidate) -> bool:
        """Tells whether the fix only adds packages or moves one, so that no setting is worth a new trial."""
        changes = self._origin.changes_to(recommended.environment).keys()
        is_small = disruption(self._lab, self._origin, recommended.environment).level <= Level.MOVES_A_PACKAGE
        return is_small and changes.isdisjoint([*PLATFORM_AXES, self._origin.framework_axis])

    def _working_switches(self, own: Trial, recommended: Candidate) -> dict[str, Environment]:
        """Returns the switches that make the user's own environment train, each with the resulting environment."""
        origin = Candidate(self._origin)
        tried = self._evidence.environments
        working = {}
        for name in own.switches:
            candidate = switched(self._lab, origin, name)
            if not candidate or (self._is_as_easy_as_a_switch(recommended) and candidate.environment not in tried):
                continue
            if not self._trials.trains(candidate, Why.SWITCH):
                continue
            if confirm(self._trials, own, good=candidate, bad=origin) and self._evidence.trains(candidate.environment):
                working[name] = candidate.environment
        return working

    def _suits_today(self, recommended: Candidate) -> bool:
        """Tells whether a fix of a few pins also trains on today's versions, which the user may have installed."""
        today = self._question.today
        if not today or today == self._origin or recommended.switches:
            return False
        changes = self._origin.changes_to(recommended.environment)
        if changes.keys() & {"python", today.framework_axis}:  # Such a fix pins every package anyway.
            return False
        candidate = edited(self._lab, Candidate(today), changes)
        if not candidate or not today.changes_to(candidate.environment).keys() <= changes.keys():
            return False
        self._trials.run_new([candidate], Why.TODAY)
        if failure := self._evidence.failure_of(candidate.environment):
            self._findings.append(reasons.FixNotEnoughToday(failure))
        return not failure

    def _nothing_trains(self, repair: Repair) -> Verdict:
        """Returns the verdict after a repair that found no environment that trains."""
        environment, failure = repair.furthest
        stack_is_broken = False
        for finding in self._findings:
            if isinstance(finding, reasons.SmallModelsOnGpu) and finding.outcome is not Outcome.PASS:
                stack_is_broken = True
        verdict = dead_end(self._trials, environment, failure, stack_is_broken=stack_is_broken)
        card_lacks_kernels = isinstance(verdict.reason, reasons.NoKernelsForTheCard)
        if verdict.kind is VerdictKind.SCRIPT or card_lacks_kernels:
            # The real fault may come after the failure that the user has seen.
            self._own_trial = failure
        card = self._question.card
        untried = card.long_shots - {
            minor(environment.framework_version) for environment in self._evidence.environments
        }
        if untried and (card_lacks_kernels or card.unlikely_release_failed(self._evidence)):
            self._findings.append(reasons.LongShotsLeftOut(tuple(card.without_kernels(self._evidence))))
        return verdict

    def _cut_short(self, reason: reasons.Reason) -> Verdict:
        """Returns an inconclusive verdict, for a search that was stopped.

        It recommends an environment that has trained, if possible as it is: the one that has passed most often, and of
        those the one that is nearest the user's.
        """

        def rank(environment: Environment) -> tuple[StandIn, int, int]:
            passes = len(self._evidence.trials_of(environment))
            return self._evidence.least_stand_in(environment), -passes, len(self._origin.changes_to(environment))

        training = [environment for environment in self._evidence.environments if self._evidence.trains(environment)]
        recommended = min(training, key=rank, default=None)
        return Verdict(VerdictKind.INCONCLUSIVE, reason, culprits=self._culprits(), recommended=recommended)

    def _culprits(self) -> tuple[Culprit, ...]:
        if not self._minimiser:
            return ()
        return tuple(breakage.culprit for breakage in self._minimiser.breakages)

    def _with_observations(self, verdict: Verdict) -> Verdict:
        """Adds the origin, the remedies, the failure's location and causes, and the findings to a verdict."""
        own = self._own_trial or self._evidence.failure_of(self._origin)
        causes = own.causes if own else ()
        if verdict.recommended and verdict.kind is not VerdictKind.PASSES:
            # The script trains in another environment, so the failure is not a mistake in it.
            causes = tuple(cause for cause in causes if not clues.blames_the_script(cause))
        is_explained = verdict.kind is VerdictKind.FIXED and not isinstance(verdict.reason, reasons.StoppedEarly)
        return replace(
            verdict,
            origin=self._origin,
            remedies=() if is_explained else self._remedies(),
            location=own.location if own else None,
            causes=causes,
            findings=(*self._findings, *self._further_findings(verdict, own)),
        )

    def _remedies(self) -> tuple[Remedy, ...]:
        remedies = []
        for step in self._repair.steps if self._repair else ():
            if not self._evidence.shows(step.after.environment, step.failure):
                edits = tuple(step.after.edits)
                remedies.append(Remedy(step.failure, step.before.environment, step.after.environment, edits))
        return tuple(remedies)

    def _further_findings(self, verdict: Verdict, own: Trial | None) -> list[reasons.Finding]:
        evidence = self._evidence
        findings: list[reasons.Finding] = []
        if verdict.recommended and (stand_in := evidence.least_stand_in(verdict.recommended)):
            findings.append(reasons.OnlyAStandInTrained(stand_in))
        good = self._question.good
        if good and evidence.failure_of(good):
            findings.append(reasons.GoodFailsToo(good))
        today = self._question.today
        if today and evidence.trials_of(today) and (verdict.kind is VerdictKind.PASSES or today == self._origin):
            findings.append(reasons.AsOfToday(evidence.failure_of(today) or evidence.trials_of(today)[0]))
        findings += [reasons.TrainsLess(each, *passes) for each, passes in evidence.training_less.items()]
        if own and not own.passed:
            runs: list[Advance] = []
            for environment in evidence.showing(own):
                runs += evidence.advances(environment, own)
            if Advance.FURTHER in runs:
                findings.append(reasons.ComesAndGoes(runs.count(Advance.SAME), len(runs)))
        return findings

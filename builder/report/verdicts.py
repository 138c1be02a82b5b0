"""A verdict in words."""

from builder.model.trial import Outcome
from builder.model.wording import some_of
from builder.report.actions import setting_in_words
from builder.report.bisect_result import BisectResult
from builder.report.trials import extent, summary
from builder.search import reasons
from builder.search.verdict import Culprit, Kind


def headline(result: BisectResult) -> str:
    verdict = result.verdict
    match verdict.kind:
        case Kind.FIXED if verdict.culprits:
            return " ".join(_blame(culprit) for culprit in verdict.culprits)
        case Kind.FIXED if result.native_windows:
            return f"It trains in Linux with {_added_variables(result)}."
        case Kind.FIXED:
            return f"It trains with {_added_variables(result)}."
        case Kind.PASSES if not any(finished.trial.steps for finished in result.trials):
            return "It runs here, and no training step was seen."
        case Kind.PASSES if result.native_windows:
            return "This trains in Linux: use `exec`."
        case Kind.PASSES:
            return "It trains here."
        case Kind.SCRIPT if verdict.location:
            return f"No version will help: the fault is at {verdict.location}."
        case Kind.SCRIPT:
            return "No version will help: the fault is in the script."
        case Kind.HOST:
            return "No version will help: the fault is in the driver, the card or the memory."
        case Kind.INCONCLUSIVE:
            return "Inconclusive."


def explanation(result: BisectResult) -> list[str]:
    """Returns the lines that follow the headline."""
    verdict = result.verdict
    lines = []
    if result.own_failure:
        lines.append(f"Your environment: {summary(result.own_failure.trial)}")
    if verdict.reason:
        lines.append(_reason(verdict.reason, verdict.kind))
    if verdict.kind is Kind.INCONCLUSIVE:
        lines += [f"So far: {_blame(culprit)}" for culprit in verdict.culprits]
    if len(verdict.culprits) > 1:
        lines.append("No trial trained with only one of these changed.")
    if verdict.alongside:
        alongside = some_of(verdict.alongside, most=6)
        lines.append(f"These differ between the two as well, and could not be held still: {alongside}.")
    if verdict.confidence:
        lines.append(
            f"The failure may come and go, so passes were repeated: confidence {verdict.confidence:.0%}, "
            "for a failure in at least one run of ten."
        )
    if verdict.causes:
        lines.append(verdict.causes[0].summary)
        if verdict.kind is not Kind.FIXED:
            lines.append(verdict.causes[0].fix)
    if verdict.kind is Kind.PASSES:
        lines.append(_where_it_passed(result))
    lines += [finding.summary for finding in result.own_findings]
    lines += [_finding(finding) for finding in verdict.findings]
    return [line for line in lines if line]


def _blame(culprit: Culprit) -> str:
    if culprit.bad is None:
        return f"{culprit.package} is missing: with {culprit.good} it trains."
    if culprit.good is None:
        return f"{culprit.package} breaks it: it fails with {culprit.bad} and trains without."
    text = f"{culprit.package} breaks it: {culprit.good} trains, {culprit.bad} fails."
    if not culprit.exact:
        text += " The change lies between the two; the trials could not come closer."
    return text


def _added_variables(result: BisectResult) -> str:
    """Names what a recommendation without a culprit changes."""
    recommended = result.verdict.recommended or result.origin
    added = []
    for name, value in recommended.variables.items():
        if result.origin.variables.get(name) != value:
            added.append(setting_in_words(name, value, recommended))
    return " and ".join(added) or "a changed setting"


def _reason(reason: reasons.Reason, kind: Kind) -> str:
    match reason:
        case reasons.DirectEvidence(trial) if trial.passed:
            return "It runs here, with an empty batch."
        case reasons.DirectEvidence():
            return ""  # The line about the user's own environment has quoted it.
        case reasons.NotReproduced(trial):
            return f"The failure did not reproduce: {extent(trial)}."
        case reasons.OriginUnbuildable(trial):
            return f"Your own environment could not be built. {trial.message}"
        case reasons.NothingToLookFor(trial) if trial.outcome is Outcome.NO_TRAINING:
            return "The script has a training call and never took a step. Check its arguments and its data."
        case reasons.NothingToLookFor():
            return "That trial says nothing either way, so no other version was tried."
        case reasons.HostCause(cause):
            return cause.summary
        case reasons.FailsInImage(trial):
            return f"The recommendation trained in its trials and failed inside its image: {summary(trial)}"
        case reasons.BudgetEnded(budget, has_boundary):
            opening = "The search ended early" if has_boundary else "No answer yet"
            return f"{opening}: the limit of {_budget(budget)} was reached."
        case reasons.OnlySwitchHelps():
            return "No version that was tried helps, and a setting does."
        case reasons.FailsEverywhere(tensorflows):
            text = f"It fails on every TensorFlow that was tried: {', '.join(tensorflows)}."
            if kind is Kind.INCONCLUSIVE:
                text += " That is too little to blame the script."
            return text


def _budget(budget: reasons.Budget) -> str:
    if isinstance(budget, reasons.TrialLimit):
        return f"{budget.trials} trials"
    return f"{budget.minutes:g} minutes"


def _finding(finding: reasons.Finding) -> str:
    match finding:
        case reasons.OnCpu(outcome):
            return f"On the CPU, the same environment gives: {outcome}."
        case reasons.SmallModelsOnGpu(outcome):
            return f"On the GPU, envbuild's own small test models give: {outcome}."
        case reasons.GoodFailsToo(environment):
            return f"The environment given as good ({environment}) fails too."


def _where_it_passed(result: BisectResult) -> str:
    device = result.gpu or "the CPU"
    text = f"It ran in Linux on {device}, with freshly installed packages and libraries ({result.origin})."
    if result.native_windows:
        text += " The fault is then likely in the native Windows set-up: run `envbuild doctor`."
    return text

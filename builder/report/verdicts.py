"""A verdict and its culprits in words."""

import datetime

from builder.model.failures import signature
from builder.model.framework import all_frameworks
from builder.model.trial import Outcome, Trial
from builder.model.upstream import Change
from builder.model.wording import some_of
from builder.report import upstream
from builder.report.bisect_result import BisectResult
from builder.report.fix_in_place import setting_in_words
from builder.report.trials import changes_in_words, extent, summary
from builder.search import reasons
from builder.search.verdict import Culprit, Gap, Remedy, VerdictKind

MOST_NAMES = 6
_GAPS = {
    Gap.HIDDEN: "Those next to them were tried, and fail in other ways or cannot be installed.",
    Gap.UNTRIED: "What lies between the two was not all tried.",
}


def headline(result: BisectResult) -> str:
    verdict = result.verdict
    match verdict.kind:
        case VerdictKind.FIXED if len(verdict.culprits) > 1:
            return f"{len(verdict.culprits)} changes break it."
        case VerdictKind.FIXED if verdict.culprits:
            return blame(verdict.culprits[0])
        case VerdictKind.FIXED if isinstance(verdict.reason, reasons.StoppedEarly) or not _added_variables(result):
            return "Another environment trains."
        case VerdictKind.FIXED if result.native_windows:
            return f"It trains in Linux with {_added_variables(result)}."
        case VerdictKind.FIXED:
            return f"It trains with {_added_variables(result)}."
        case VerdictKind.PASSES if not any(finished.trial.steps for finished in result.trials):
            return "It runs here, and no training step was seen."
        case VerdictKind.PASSES if result.native_windows:
            return "This trains in Linux: use `exec`."
        case VerdictKind.PASSES:
            return "It trains here."
        case VerdictKind.SCRIPT:
            place = f"at {verdict.location}" if verdict.location else "in the script"
            return f"{_no_version(result)}: the fault is {place}."
        case VerdictKind.HOST if isinstance(verdict.reason, reasons.NoKernelsForTheCard):
            return f"No {result.origin.framework} that was tried runs this on {result.gpu}."
        case VerdictKind.HOST:
            return f"{_no_version(result)}: the fault is in the driver, the card or the memory."
        case VerdictKind.INCONCLUSIVE if verdict.recommended:
            return "An environment has trained, and the search did not get to its end."
        case VerdictKind.INCONCLUSIVE:
            return "Inconclusive."


def explanation(result: BisectResult) -> list[str]:
    """Returns the lines that follow the headline."""
    verdict = result.verdict
    lines = _culprits(result)
    if result.own_failure:
        lines.append(f"Your environment: {summary(result.own_failure.trial)}")
    lines += [_remedy(remedy) for remedy in verdict.remedies]
    if verdict.reason:
        lines.append(_reason(verdict.reason, result))
    if verdict.confidence:
        lines.append(
            f"Such a failure can come and go, so both sides were repeated: confidence {verdict.confidence:.0%}."
        )
    if verdict.causes and not isinstance(verdict.reason, reasons.NoKernelsForTheCard):
        lines.append(verdict.causes[0].summary)
        if verdict.kind is not VerdictKind.FIXED:
            lines.append(verdict.causes[0].fix)
    if verdict.kind is VerdictKind.PASSES:
        lines.append(_where_it_passed(result))
    lines += [finding.summary for finding in result.own_findings]
    lines += [_finding(finding, result) for finding in verdict.findings]
    lines += result.caveats
    return [line for line in lines if line]


def blame(culprit: Culprit) -> str:
    """Returns a sentence on which version fails and which does not.

    A version that only gets as far as the next failure is not said to train.
    """
    package = culprit.package
    does_well = "trains" if culprit.good_trains else "is free of this error"
    if culprit.bad is None:
        return f"{package} is missing: with {culprit.good} it {does_well}."
    if culprit.good is None:
        return f"{package} breaks it: it fails with {culprit.bad} and {does_well} without."
    return f"{package} breaks it: {culprit.good} {does_well}, {culprit.bad} fails."


def details(culprit: Culprit, change: Change | None, *, with_failure: bool) -> list[str]:
    """Returns the lines about a culprit that follow its `blame` sentence."""
    lines = []
    if change:
        lines.append(f"{upstream.reason(change)}.")
        if no_upgrade := upstream.no_upgrade_note(change):
            lines.append(no_upgrade)
    if culprit.failure and with_failure:
        lines.append(summary(culprit.failure))
    library = _library_that_raised(culprit)
    if library and not (change and change.dependent):
        lines.append(f"The error is raised inside {library}.")
    if culprit.gap:
        lines.append(f"The change lies between the two versions. {_GAPS[culprit.gap]}")
    if culprit.alongside:
        names = some_of(culprit.alongside, most=MOST_NAMES)
        lines.append(f"These changed with it, and no trial told them apart from it: {names}.")
    return lines


def _no_version(result: BisectResult) -> str:
    """Returns the clause that says why no other version is recommended."""
    if result.verdict.remedies or isinstance(result.verdict.reason, reasons.FailsEverywhere):
        return "No version that was tried helps"
    return "The error shows that versions are not the cause"


def _culprits(result: BisectResult) -> list[str]:
    """Returns the lines about the culprits. The only culprit of a finished search is named in the headline instead."""
    culprits = result.verdict.culprits
    is_fixed = result.verdict.kind is VerdictKind.FIXED
    if is_fixed and len(culprits) == 1:
        failure = culprits[0].failure
        own = result.own_failure
        is_reworded = bool(failure and own and signature(failure) != signature(own.trial))
        return details(culprits[0], result.changes.get(culprits[0]), with_failure=is_reworded)
    lines = []
    for culprit in culprits:
        lines.append(blame(culprit) if is_fixed else f"So far: {blame(culprit)}")
        lines += [f"  {line}" for line in details(culprit, result.changes.get(culprit), with_failure=True)]
    return lines


def _remedy(remedy: Remedy) -> str:
    changes = changes_in_words(remedy.before, remedy.after, remedy.edited)
    return f"With {changes}, a run got past this: {summary(remedy.failure)}"


def _added_variables(result: BisectResult) -> str:
    """Returns, in words, the variables that the recommendation sets. Without a culprit, they are the whole fix."""
    recommended = result.verdict.recommended or result.origin
    added = []
    for name, value in recommended.variables.items():
        if result.origin.variables.get(name) != value:
            added.append(setting_in_words(name, value, recommended))
    return " and ".join(added)


def _reason(reason: reasons.Reason, result: BisectResult) -> str:
    match reason:
        case reasons.DirectEvidence(trial) if trial.passed:
            return "It runs here, with an empty batch."
        case reasons.DirectEvidence(trial) if result.verdict.remedies:
            return f"It then fails at this: {summary(trial)}"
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
        case reasons.BudgetEnded(limit) if result.verdict.kind is VerdictKind.FIXED:
            return f"Some last checks were left out: the limit of {limit} was reached."
        case reasons.BudgetEnded(limit):
            return f"The search ended early: the limit of {limit} was reached."
        case reasons.Interrupted():
            return "The search was interrupted."
        case reasons.StoppedEarly():
            return "The search stopped there, so no package is named and a smaller change may do."
        case reasons.OnlySwitchHelps():
            return "No version that was tried helps, and a setting does."
        case reasons.FailsEverywhere():
            return _fails_everywhere(reason, result)
        case reasons.NoKernelsForTheCard(tried):
            return (
                f"No released wheel has native code for the card, and compiling for it failed on {', '.join(tried)}. "
                f"Train on the CPU, or use a {result.origin.framework} that was built for the card, "
                "such as NVIDIA's NGC container."
            )


def _fails_everywhere(reason: reasons.FailsEverywhere, result: BisectResult) -> str:
    sentences = []
    if result.verdict.remedies:
        sentences.append(f"Nothing that was tried got past the next failure: {summary(reason.trial)}.")
    sentences.append(f"It fails at the same place on {result.origin.framework} {', '.join(reason.alike)}.")
    if reason.otherwise:
        sentences.append(f"It fails in other ways on {', '.join(reason.otherwise)}.")
    if result.verdict.kind is VerdictKind.INCONCLUSIVE:
        sentences.append("That is too little to blame the script.")
    return " ".join(sentences)


def _finding(finding: reasons.Finding, result: BisectResult) -> str:
    match finding:
        case reasons.OnCpu(outcome):
            return f"On the CPU, the same environment gives: {outcome}."
        case reasons.SmallModelsOnGpu(outcome):
            return f"On the GPU, envbuild's own small test models give: {outcome}."
        case reasons.GoodFailsToo(environment):
            return f"The environment given as good ({environment}) fails too."
        case reasons.AsOfToday(trial):
            return _as_of_today(trial, result)
        case reasons.FixNotEnoughToday(trial):
            failure = summary(trial)
            return f"The fix pins every package, since with those that pip installs today it still fails: {failure}"
        case reasons.LongShotsLeftOut(without_kernels):
            return (
                f"Since {result.origin.framework} {', '.join(without_kernels)} had no kernels that run on the card, "
                "the releases that `envbuild combos` has doubts about were left out. --good with a version tries one."
            )
        case reasons.ComesAndGoes(failures, runs):
            return f"The failure comes and goes: where it was seen at all, it came in {failures} of {runs} runs."


def _as_of_today(trial: Trial, result: BisectResult) -> str:
    today = f"as pip would install them today, {datetime.date.today()}"
    before = f"as they resolved on {result.resolved_on}" if result.resolved_on else "as envbuild resolved them"
    if trial.passed:
        return f"The requirements train {before}, and {today}."
    if result.verdict.kind is VerdictKind.PASSES:
        return f"The requirements could not be judged {today}: {summary(trial)}"
    return f"The requirements train {before}. Your environment is taken {today}."


def _where_it_passed(result: BisectResult) -> str:
    device = result.gpu or "the CPU"
    text = f"It ran in Linux on {device}, with freshly installed packages and libraries ({result.origin})."
    if result.native_windows:
        text += " The fault is then likely in the native Windows set-up: run `envbuild doctor`."
    return text


def _library_that_raised(culprit: Culprit) -> str | None:
    """Returns the third package whose import failed, if any. That is the one which has not kept up with the culprit."""
    if not (culprit.failure and culprit.failure.in_import and culprit.failure.packages):
        return None
    innermost = culprit.failure.packages[0]
    belongs_to_framework = any(framework.owns(innermost) for framework in all_frameworks())
    return None if innermost == culprit.package or belongs_to_framework else innermost

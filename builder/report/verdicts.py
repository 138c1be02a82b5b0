"""A bisect's verdict in words: its headline, and the lines that explain it."""

import datetime

from builder.model.trial import Outcome, Trial
from builder.model.wording import counted, some_of
from builder.report import dead_ends
from builder.report.bisect_result import BisectResult
from builder.report.culprits import MOST_NAMES, blame, details, what_it_does
from builder.report.fix_in_place import setting_in_words
from builder.report.trials import Quotes, build_output, changes_in_words, extent, stand_in_words
from builder.search import reasons
from builder.search.verdict import Remedy, VerdictKind

_MOST_DIFFERENCES = 8
_NUMBERS = {2: "Two", 3: "Three", 4: "Four", 5: "Five"}


def headline(result: BisectResult) -> str:
    verdict = result.verdict
    match verdict.kind:
        case VerdictKind.FIXED if result.has_a_broken_install:
            return "Your installation is broken: the same versions train when they are installed cleanly."
        case VerdictKind.FIXED if result.has_only_dead_pins:
            dead = some_of([str(pin.listed.requirement) for pin in result.dead_pins], most=MOST_NAMES)
            runs = "trains" if result.trials[0].trial.steps else "runs"
            return f"The requirements do not install, because of {dead}. With that changed, it {runs}."
        case VerdictKind.FIXED if len(verdict.culprits) > 1:
            return f"{_NUMBERS.get(len(verdict.culprits), len(verdict.culprits))} things break it."
        case VerdictKind.FIXED if verdict.culprits:
            return blame(verdict.culprits[0])
        case VerdictKind.FIXED if isinstance(verdict.reason, reasons.StoppedEarly) or not _added_variables(result):
            return "Another environment trains."
        case VerdictKind.FIXED if result.native_windows:
            return f"It trains in Linux with {_added_variables(result)}."
        case VerdictKind.FIXED:
            return f"It trains with {_added_variables(result)}."
        case VerdictKind.PASSES if result.does_not_install:
            return "The requirements do not install today, but the script runs in this environment."
        case VerdictKind.PASSES if not any(finished.trial.steps for finished in result.trials):
            return "It runs here, and no training step was seen."
        case VerdictKind.PASSES if result.inferred_start:
            return f"It trains on {result.origin.framework} {result.origin.framework_version}."
        case VerdictKind.PASSES if result.native_windows:
            return "This trains in Linux: use `exec`."
        case VerdictKind.PASSES:
            return "It trains here."
        case VerdictKind.SCRIPT:
            place = f"at {verdict.location}" if verdict.location else "in the script"
            is_inferred = isinstance(verdict.reason, reasons.FailsEverywhere)
            return f"{_no_version(result)}: the fault is {'likely ' if is_inferred else ''}{place}."
        case VerdictKind.HOST if isinstance(verdict.reason, reasons.NoKernelsForTheCard):
            return f"No {result.origin.framework} that was tried runs this on {result.gpu}."
        case VerdictKind.HOST:
            return f"{_no_version(result)}: the fault is in the driver, the card or the memory."
        case VerdictKind.INCONCLUSIVE if verdict.recommended:
            return "An environment has trained, and the search did not get to its end."
        case VerdictKind.INCONCLUSIVE if isinstance(verdict.reason, reasons.OriginUnbuildable):
            return "Inconclusive: the requirements do not install."
        case VerdictKind.INCONCLUSIVE if isinstance(verdict.reason, reasons.FailsEverywhere):
            failure = verdict.reason.trial
            place = f" at {failure.location}" if failure.location else ""
            return f"Inconclusive: it {what_it_does(failure)}{place}, and no version that was tried helps."
        case VerdictKind.INCONCLUSIVE if verdict.culprits:
            return "Inconclusive. So far, the trials show this:"
        case VerdictKind.INCONCLUSIVE:
            return "Inconclusive."


def explanation(result: BisectResult, quotes: Quotes | None = None) -> list[str]:
    """Returns the lines that follow the headline and the culprits' rows. They leave out the messages in `quotes`."""
    verdict = result.verdict
    quotes = quotes or Quotes()
    lines = []
    for culprit in verdict.culprits:
        lines += details(culprit, result.changes.get(culprit), quotes)
    if (own := result.own_failure) and own.trial not in quotes:
        lines.append(f"Trial {own.number}: {quotes.of(own.trial)}")
    lines += [_remedy(remedy, quotes) for remedy in verdict.remedies]
    if verdict.reason:
        lines.append(_reason(verdict.reason, result, quotes))
    if verdict.confidence:
        lines.append(
            f"Such a failure can come and go, so both sides were repeated: confidence {verdict.confidence:.0%}."
        )
    lines += _diagnosis(result)
    lines += [result.inferred_start or "", *map(str, result.dead_pins)]
    if result.install_refusal:
        lines.append(f"pip cannot install the requirements as they stand. {result.install_refusal}")
    if verdict.kind is VerdictKind.PASSES:
        lines.append(_where_it_passed(result))
    lines += _on_the_installation(result)
    lines += [finding.summary for finding in result.own_findings]
    lines += [_finding(finding, result, quotes) for finding in verdict.findings]
    lines += result.caveats
    return [line for line in lines if line]


def _diagnosis(result: BisectResult) -> list[str]:
    """Returns the likeliest cause. Without a fix, it comes with what the stacks show and with a next step."""
    verdict = result.verdict
    causes = () if isinstance(verdict.reason, reasons.NoKernelsForTheCard) else verdict.causes[:1]
    if result.has_a_broken_install:
        return []
    if verdict.kind is VerdictKind.FIXED:
        # A cause is a guess from one error, and the source says more than a guess.
        return [] if result.changes else [cause.summary for cause in causes]
    advice = [line for cause in causes for line in (cause.summary, cause.fix)]
    if not isinstance(verdict.reason, reasons.FailsEverywhere | reasons.DirectEvidence):
        return advice
    failure = verdict.reason.trial
    lines = [*dead_ends.what_the_stacks_show(failure), *advice, dead_ends.next_step(failure, has_advice=bool(advice))]
    was_given_good = any(isinstance(finding, reasons.GoodFailsToo) for finding in verdict.findings)
    if isinstance(verdict.reason, reasons.FailsEverywhere) and not was_given_good:
        lines.append("If it used to train, name that version or its requirements with --good.")
    return lines


def _on_the_installation(result: BisectResult) -> list[str]:
    found = list(result.installation_differs)
    if len(found) > _MOST_DIFFERENCES:
        found[_MOST_DIFFERENCES:] = [f"It differs in {counted(len(found) - _MOST_DIFFERENCES, 'more way')}."]
    if result.has_a_broken_install:
        return found or ["Its packages' files are whole, so look at its Python, PYTHONPATH and the system's libraries."]
    return ["Your own installation was not run, and it is not as a clean one.", *found] if found else []


def _no_version(result: BisectResult) -> str:
    """Returns the clause that says why no other version is recommended."""
    if result.verdict.remedies or isinstance(result.verdict.reason, reasons.FailsEverywhere):
        return "No version that was tried helps"
    return "The error shows that versions are not the cause"


def _remedy(remedy: Remedy, quotes: Quotes) -> str:
    changes = changes_in_words(remedy.before, remedy.after, remedy.edited)
    return f"With {changes}, a run got past this: {quotes.of(remedy.failure)}"


def _added_variables(result: BisectResult) -> str:
    """Returns, in words, the variables that the recommendation sets. Without a culprit, they are the whole fix."""
    recommended = result.verdict.recommended or result.origin
    added = []
    for name, value in recommended.variables.items():
        if result.origin.variables.get(name) != value:
            added.append(setting_in_words(name, value, recommended))
    return " and ".join(added)


def _reason(reason: reasons.Reason, result: BisectResult, quotes: Quotes) -> str:
    match reason:
        case reasons.DirectEvidence(trial) if trial.passed:
            return "It runs here, with an empty batch."
        case reasons.DirectEvidence(trial) if result.verdict.remedies:
            return f"It then fails at this: {quotes.of(trial)}"
        case reasons.DirectEvidence() | reasons.BrokenInstall():
            return ""  # The line about the first failure has quoted it.
        case reasons.NotReproduced(trial) if result.does_not_install or result.inferred_start:
            return f"The trial ran: {extent(trial)}."
        case reasons.NotReproduced(trial):
            return f"The failure did not reproduce: {extent(trial)}."
        case reasons.OriginUnbuildable(trial):
            where = " The reports have the build's output." if build_output(trial) else ""
            return f"Change or remove the requirement that it names, and run this again.{where}"
        case reasons.NothingToLookFor(trial) if trial.outcome is Outcome.NO_TRAINING:
            return "The script has a training call and never took a step. Check its arguments and its data."
        case reasons.NothingToLookFor():
            return "That trial says nothing either way, so no other version was tried."
        case reasons.HostCause(cause):
            return cause.summary
        case reasons.FailsInImage(trial):
            return f"The recommendation trained in its trials and failed inside its image: {quotes.of(trial)}"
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
        case reasons.FailsEverywhere(trial) if result.verdict.remedies:
            tried = dead_ends.what_was_tried(reason, result)
            return f"Nothing that was tried got past the next failure: {quotes.of(trial)}. {tried}"
        case reasons.FailsEverywhere():
            return dead_ends.what_was_tried(reason, result)
        case reasons.NoKernelsForTheCard(tried):
            return (
                f"No released wheel has native code for the card, and compiling for it failed on {', '.join(tried)}. "
                f"Train on the CPU, or use a {result.origin.framework} that was built for the card, "
                "such as NVIDIA's NGC container."
            )


def _finding(finding: reasons.Finding, result: BisectResult, quotes: Quotes) -> str:
    match finding:
        case reasons.OnCpu(outcome):
            return f"On the CPU, the same environment gives: {outcome}."
        case reasons.SmallModelsOnGpu(outcome):
            return f"On the GPU, envbuild's own small test models give: {outcome}."
        case reasons.GoodFailsToo(environment):
            return f"The environment given as good ({environment}) fails too."
        case reasons.CleanInstallFails(trial):
            return f"A clean installation of the same versions fails, so none is recommended: {quotes.of(trial)}"
        case reasons.AsOfToday(trial):
            return _as_of_today(trial, result, quotes)
        case reasons.FixNotEnoughToday(trial):
            failure = quotes.of(trial)
            return f"The fix pins every package, since with those that pip installs today it still fails: {failure}"
        case reasons.LongShotsLeftOut(without_kernels):
            return (
                f"Since {result.origin.framework} {', '.join(without_kernels)} had no kernels that run on the card, "
                "the releases that `envbuild combos` has doubts about were left out. --good with a version tries one."
            )
        case reasons.TrainsLess(environment, trial, other):
            less = (
                f"takes {trial.steps} of {other.steps} steps" if trial.steps < other.steps else "trains fewer weights"
            )
            changes = changes_in_words(result.origin, environment, ())
            return f"With {changes} it ends without an error, but it {less}, so that does not count as a fix."
        case reasons.OnlyAStandInTrained(stand_in):
            how = stand_in_words(stand_in, result.origin.framework)
            return f"It has trained {how}, and not yet as it is. Run the same command again to go on."
        case reasons.ComesAndGoes(failures, runs):
            return f"The failure comes and goes: where it was seen at all, it came in {failures} of {runs} runs."


def _as_of_today(trial: Trial, result: BisectResult, quotes: Quotes) -> str:
    today = f"as pip would install them today, {datetime.date.today()}"
    before = f"as they resolved on {result.resolved_on}" if result.resolved_on else "as envbuild resolved them"
    if trial.passed:
        return f"The requirements train {before}, and {today}."
    if trial.outcome is Outcome.UNBUILDABLE:
        return f"The requirements install {before}, and not {today}: {quotes.of(trial)}"
    if result.verdict.kind is VerdictKind.PASSES:
        return f"The requirements could not be judged {today}: {quotes.of(trial)}"
    return f"The requirements train {before}. The search is about them {today}."


def _where_it_passed(result: BisectResult) -> str:
    device = result.gpu or "the CPU"
    if result.trials and result.trials[0].environment.is_the_users_installation:
        return f"It ran on {device}, in your own installation ({result.origin})."
    text = f"It ran in Linux on {device}, with freshly installed packages and libraries ({result.origin})."
    if result.native_windows:
        text += " The fault is then likely in the native Windows set-up: run `envbuild doctor`."
    return text

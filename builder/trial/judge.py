"""Making a Trial of what the probe saw and what the script printed. It runs nothing."""

import re
from dataclasses import dataclass, replace

from builder.model.environment import Environment
from builder.model.failures import DATA_RAN_OUT
from builder.model.trial import Outcome, Trial, TrialFinding
from builder.redaction.text import plain
from builder.runtime.facts import CaughtError, Facts, ShortEpoch, StopReason
from builder.trial import exceptions
from builder.trial.diagnosis import with_diagnosis, with_empty_batch, with_lines_and_packages
from builder.trial.exceptions import error_of, trial_from_exception
from builder.trial.frames import Locate
from builder.trial.hidden_modules import with_hidden_module
from builder.trial.losses import flat_loss
from builder.trial.memory_growth import steady_growth
from builder.trial.outcome import no_training, outcome_of, outcome_of_check
from builder.trial.outside_world import with_outside_cause
from builder.trial.stalls import starved_at, with_cause_of_stall

_LONGEST_QUOTE = 200
_RAN_OUT_OF_DATA = "Your input ran out of data"
"""Keras 3 also warns so at the proper end of data of unknown length, so the warning alone shows nothing."""
_WARNING = re.compile(r"(?:UserWarning: |WARNING:(?:absl|tensorflow):)(.*)")
_REPORTED_WARNINGS = {
    "no-trainable-weights": re.compile(r"not have any trainable weights|not present in its tracked objects"),
    "no-gradients": re.compile(r"Gradients do not exist for variables"),
    "ignored-argument": re.compile(
        r"(?i)\bargument.*(ignored|has no effect)|`lr` is deprecated(,| in Keras optimizer,) please use"
    ),
}
"""Keras's warnings, by the id of their finding. Keras 2.11 to 2.15 ignore `lr`, and only call it deprecated."""


@dataclass(frozen=True)
class Judged:
    """A trial, with the facts that it was judged on."""

    trial: Trial
    facts: Facts
    """The probe's facts. If the script caught its failure, they end at that failure."""


def judge(facts: Facts, log: str, *, locate: Locate, environment: Environment, must_train: bool = False) -> Judged:
    """Returns the trial that a run's facts and output amount to.

    With `must_train`, the script has a training call, so a run without a step does not pass.
    """
    has_not_trained = must_train and not facts.steps and not facts.may_train_uncounted
    findings = []
    if error := _hidden_failure(facts, log, locate, has_not_trained=has_not_trained):
        facts = exceptions.as_if_uncaught(facts, error)
        log += f"\n{error.chain[0].type}: {error.chain[0].message}\n"  # The script may have printed nothing of it.
        findings.append(caught_finding(error, locate, recovered=False))

    trial = outcome_of(facts, log, locate, environment.framework)
    if trial.passed and has_not_trained:
        trial = no_training(log)
    if trial.passed and facts.user_check:
        trial = outcome_of_check(facts.user_check)
    trial = _with_measurements(trial, facts)

    if trial.passed:
        findings += [caught_finding(each, locate, recovered=True) for each in exceptions.caught_errors(facts)[:1]]
    else:
        raised = error_of(facts.exception_chain, locate) if facts.exit_code and facts.exception_chain else None
        trial = with_diagnosis(trial, log, raised, environment)
        trial = with_outside_cause(trial, facts)
        trial = with_lines_and_packages(trial, facts, locate, environment)
        trial = with_hidden_module(trial, facts.exception_chain if raised else (), locate, environment)
        trial = with_cause_of_stall(trial, facts, locate)
    if facts.empty_batch:
        trial = with_empty_batch(trial, facts.empty_batch, locate)
    findings += findings_of(trial, log)
    if facts.short_epoch and _RAN_OUT_OF_DATA in log:
        findings.append(_short_epoch_finding(facts.short_epoch))
    return Judged(replace(trial, findings=tuple(findings)), facts)


def _hidden_failure(facts: Facts, log: str, locate: Locate, *, has_not_trained: bool) -> CaughtError | None:
    """Returns an error that stopped the training although the script caught it or only printed it."""
    if facts.stop_reason is StopReason.NO_GPU:
        return None
    if error := exceptions.fatal_caught_error(facts):
        return error
    if facts.worker_error and facts.worker_error.chain and starved_at(facts, locate):
        return facts.worker_error
    ended_quietly = facts.exit_code == 0 and not facts.child_death
    return exceptions.printed_error(log) if has_not_trained and ended_quietly else None


def _with_measurements(trial: Trial, facts: Facts) -> Trial:
    return replace(
        trial,
        steps=facts.steps,
        fits=facts.fits,
        shortened=facts.seconds_cut is not None or facts.stop_reason is StopReason.BUDGET,
        seconds=round(facts.seconds, 2),
        step_seconds=facts.step_seconds,
        import_seconds=facts.import_seconds,
        first_step_seconds=facts.first_step_seconds,
        peak_memory=facts.peak_memory,
        losses=facts.losses,
        trained_weights=facts.trained_weights,
        memory_by_epoch=facts.memory_by_epoch,
        memory_by_fit=facts.memory_by_fit,
        device=_device(facts),
        stall_place=facts.stall.place if facts.stall and trial.outcome is Outcome.STALL else (),
        is_early_stall=bool(facts.stall and facts.stall.is_early),
        seconds_at_known_stall=round(facts.seconds_at_known_stall, 2),
    )


def _device(facts: Facts) -> str | None:
    if facts.visible_gpus is None:
        return None
    return "GPU" if facts.visible_gpus else "CPU"


def findings_of(trial: Trial, log: str) -> list[TrialFinding]:
    findings = []
    if flat := flat_loss(trial):
        findings.append(TrialFinding("flat-loss", flat))
    if growth := steady_growth(trial):
        findings.append(TrialFinding("memory-growth", growth))
    warnings = _WARNING.findall(plain(log))
    for name, pattern in _REPORTED_WARNINGS.items():
        for warning in filter(pattern.search, warnings):
            findings.append(TrialFinding(name, f"Keras warned: {warning.strip()[:_LONGEST_QUOTE]}"))
            break
    return findings


def _short_epoch_finding(short: ShortEpoch) -> TrialFinding:
    summary = (
        f"The data ran out in epoch {short.epoch}, after {short.steps} of its steps. "
        "Lower steps_per_epoch, or make the data repeat."
    )
    return TrialFinding(DATA_RAN_OUT, summary)


def caught_finding(caught: CaughtError, locate: Locate, *, recovered: bool) -> TrialFinding:
    if not recovered:
        return TrialFinding("caught-error", "The script caught this error, or let a thread or a process die of it.")
    error = trial_from_exception(caught.chain, locate)
    place = f" ({error.location})" if error.location else ""
    return TrialFinding("caught-error", f"The script caught an error, and then trained: {error.message}{place}")

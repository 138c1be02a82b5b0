"""Making a Trial of what the probe saw and what the script printed. It runs nothing."""

from dataclasses import replace

from builder.model.environment import Environment
from builder.model.trial import Trial
from builder.runtime.facts import Facts, StopReason
from builder.trial.diagnosis import with_diagnosis, with_empty_batch
from builder.trial.frames import Locate
from builder.trial.outcome import outcome_of


def judge(facts: Facts, log: str, *, locate: Locate, environment: Environment) -> Trial:
    trial = outcome_of(facts, log, locate)
    trial = _with_measurements(trial, facts)
    if not trial.passed:
        trial = with_diagnosis(trial, log, environment)
    if facts.empty_batch:
        trial = with_empty_batch(trial, facts.empty_batch, locate)
    return trial


def _with_measurements(trial: Trial, facts: Facts) -> Trial:
    return replace(
        trial,
        steps=facts.steps,
        shortened=facts.fit_was_cut or facts.stop_reason is StopReason.BUDGET,
        seconds=round(facts.seconds, 2),
        step_seconds=facts.step_seconds,
        import_seconds=facts.import_seconds,
        first_step_seconds=facts.first_step_seconds,
        peak_memory=facts.peak_memory,
        device=_device(facts),
    )


def _device(facts: Facts) -> str | None:
    if facts.visible_gpus is None:
        return None
    return "GPU" if facts.visible_gpus else "CPU"

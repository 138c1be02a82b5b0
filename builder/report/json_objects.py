"""The objects that several commands print with --json. Programs rely on these fields: see docs/formats.md."""

from typing import Any

from builder.lab.finished_trial import FinishedTrial
from builder.model.diagnosis import Cause, Check
from builder.model.environment import Environment
from builder.model.failures import signature
from builder.model.trial import Location, StandIn, Trial
from builder.redaction.variables import redacted
from builder.search.lab import Why

Json = dict[str, Any]
_STAND_INS = {StandIn.NONE: None, StandIn.WITHOUT_CUDA: "without-cuda", StandIn.CPU_BUILD: "cpu-build"}


def environment_json(environment: Environment) -> Json:
    fields: Json = {
        "python": environment.python,
        "packages": dict(environment.packages),
        "cuda": environment.cuda,
        "cudnn": environment.cudnn,
        "variables": dict(environment.variables),
    }
    if environment.revisions:
        fields["revisions"] = dict(environment.revisions)
    return fields


def trial_json(trial: Trial) -> Json:
    # Redact first: a signature changes the digits in a secret, which could then no longer be recognised.
    trial = trial.with_output_mapped(redacted)
    return {
        "outcome": trial.outcome.value,
        "steps": trial.steps,
        "shortened": trial.shortened,
        "seconds": trial.seconds,
        "message": trial.message,
        "signature": None if trial.passed else signature(trial),
        "location": location_json(trial.location),
        "fits": trial.fits,
        "lines": [location_json(line) for line in trial.own_lines],
        "packages": list(trial.packages),
        "findings": [{"id": finding.id, "summary": finding.summary} for finding in trial.findings],
    }


def finished_trial_json(finished: FinishedTrial) -> Json:
    return {
        "environment": environment_json(finished.full_environment),
        "purpose": finished.purpose.value,
        "why": finished.environment.framework.name if finished.why is Why.FRAMEWORK else finished.why.value,
        "cached": finished.cached,
        "stand_in": _STAND_INS[finished.trial.stand_in],
        **trial_json(finished.trial),
    }


def location_json(location: Location | None) -> Json | None:
    if not location:
        return None
    return {"file": location.file, "line": location.line, "cell": location.cell}


def cause_json(cause: Cause) -> Json:
    return {
        "id": cause.id,
        "side": cause.side,
        "summary": cause.summary,
        "fix": cause.fix,
        "evidence": list(cause.evidence),
    }


def check_json(check: Check) -> Json:
    return {"name": check.name, "status": check.status.value, "detail": check.detail, "fix": check.fix}

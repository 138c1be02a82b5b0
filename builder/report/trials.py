"""One trial in words."""

from builder.lab.real_lab import FinishedTrial
from builder.model.environment import Environment
from builder.model.trial import Outcome, Purpose, Trial
from builder.model.wording import some_of

COLUMNS = ("keras", "numpy")
"""Every table of trials shows the versions of these packages beside TensorFlow's."""

_PURPOSES = {
    Purpose.LONGER: "trained longer",
    Purpose.IN_IMAGE: "in the image",
    Purpose.ON_CPU: "on the CPU",
    Purpose.BENCHMARK: "envbuild's test models",
}


def summary(trial: Trial) -> str:
    """Says how far and how fast a trial trained, or how and where it failed."""
    if trial.outcome in (Outcome.PASS, Outcome.SLOW):
        if not trial.step_time:
            return extent(trial)
        speed = 1 / trial.step_time
        decimals = 0 if speed >= 10 else 2
        return f"{extent(trial)}, {speed:.{decimals}f} steps/s"
    if trial.location:
        return f"{trial.message} ({trial.location})"
    return trial.message


def extent(trial: Trial) -> str:
    """Says how much of the script a trial covered."""
    if trial.steps == 0:
        steps = "no training step seen"
    elif trial.steps == 1:
        steps = "1 step"
    else:
        steps = f"{trial.steps} steps"
    ending = "ended early by the budget" if trial.shortened else "ran to its end"
    return f"{steps}, {ending}"


def difference(origin: Environment, finished: FinishedTrial) -> str:
    """Says how a trial differs from the user's own, beyond what its row in a table shows."""
    environment = finished.environment
    parts = []
    if finished.purpose in _PURPOSES:
        parts.append(_PURPOSES[finished.purpose])
    if environment.tensorflow == origin.tensorflow:  # With another TensorFlow, nearly everything differs.
        for axis, version in origin.changes_to(environment).items():
            if axis not in COLUMNS:
                parts.append(f"{axis} {version or 'removed'}")
    for name, value in environment.variables.items():
        if name not in origin.variables:
            parts.append(f"{name}={value}")
    return some_of(parts, most=2)

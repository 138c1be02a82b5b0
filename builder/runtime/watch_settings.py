"""A trial's limits, in the terms in which the probe enforces them."""

from dataclasses import dataclass, replace

from builder.model.limits import AT_MOST_SECONDS, DEFAULT_STEPS, DEFAULT_TIMEOUT, Limits
from builder.project.training_calls import Guard

GPU_START_FACTOR = 4
"""Kernels that are compiled from PTX can take half an hour before the first step."""


@dataclass(frozen=True, kw_only=True)
class Budget:
    """Training is ended once it has had both `steps` and `at_least_seconds`, or else after `at_most_seconds`."""

    steps: int
    at_least_seconds: float
    at_most_seconds: float | None
    short_epoch_seconds: float = 0
    """After that, `fit` goes on through its epochs for this long, at one step each."""


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The run is to be compared closely with others, so its weights are counted and a tf.function's loss is read."""

    seed_shift: int = 0
    """It is added to each seed that the script gives to Python, TensorFlow or Keras."""


@dataclass(frozen=True, kw_only=True)
class WatchSettings:
    """The probe reads each field by its name."""

    budget: Budget | None
    idle_seconds: float
    timeout: float | None
    needs_gpu: bool
    """The run is stopped if TensorFlow lists no GPU."""
    start_factor: int
    """A busy start may take this many times longer than usual before it counts as a stall."""
    guards: tuple[Guard, ...] = ()
    training_functions: tuple[str, ...] = ()
    """An error that ends a thread or a child process inside one of these is a failure."""
    check: str | None = None
    """A shell command to run after a script that ended well."""
    comparison: Comparison | None = None


def watch_settings(limits: Limits, *, needs_gpu: bool) -> WatchSettings:
    default_timeout = None if limits.full else DEFAULT_TIMEOUT
    return WatchSettings(
        budget=_budget(limits),
        idle_seconds=limits.stall_timeout,
        timeout=limits.timeout or default_timeout,
        needs_gpu=needs_gpu,
        start_factor=GPU_START_FACTOR if needs_gpu else 1,
    )


def _budget(limits: Limits) -> Budget | None:
    if limits.full:
        return None
    steps = max(limits.max_steps or DEFAULT_STEPS, limits.reach)
    budget = Budget(
        steps=steps, at_least_seconds=0, at_most_seconds=None, short_epoch_seconds=limits.short_epoch_seconds
    )
    if limits.max_steps is not None:
        return budget
    at_most_seconds = None if limits.reach else max(AT_MOST_SECONDS, limits.train_seconds)
    return replace(budget, at_least_seconds=limits.train_seconds, at_most_seconds=at_most_seconds)

"""Comparing the loss and the memory of a trial that passed with those of the environment of --good."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from builder.model.trial import Outcome, Trial
from builder.trial.learning import shortfall
from builder.trial.memory_growth import leak

GOOD_RUNS = 3
"""Before a trial is called worse, the good environment runs this often, which shows how much runs differ by chance."""


def compared(trial: Trial, run_good: Callable[[int], Trial], run_again: Callable[[], Trial]) -> Trial:
    """Returns the trial, as a failure if it is clearly worse. `run_good` gives the good environment's nth run."""
    if not (trial.passed and trial.steps):
        return trial
    good_runs = []
    worse = trial
    for number in range(GOOD_RUNS):
        good_runs.append(run_good(number))
        worse = _judged(trial, good_runs)
        if worse.passed:
            return trial
    if worse.outcome is Outcome.NOT_LEARNING:  # One run can have an unlucky seed, so a second must agree.
        return _judged(run_again(), good_runs)
    return worse


def _judged(trial: Trial, good_runs: Sequence[Trial]) -> Trial:
    if not all(run.passed for run in (trial, *good_runs)):
        return trial
    if message := shortfall(trial, good_runs):
        return replace(trial, outcome=Outcome.NOT_LEARNING, message=message)
    if message := leak(trial, good_runs):
        return replace(trial, outcome=Outcome.LEAK, message=message)
    return trial

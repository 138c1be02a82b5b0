"""Comparing step times on a machine that is doing other things too."""

from collections.abc import Callable
from dataclasses import replace

from builder.model.trial import Outcome, Trial

LEAST_ROUNDS = 2
MOST_ROUNDS = 5
CLOSE = 1.4
"""A ratio within this factor of the threshold earns another round."""


def in_turns(
    run_candidate: Callable[[], Trial], run_baseline: Callable[[], Trial], slower: float
) -> tuple[Trial, float | None]:
    """Runs the two in turns, and returns the candidate's fastest run and the baseline's fastest step time.

    The fastest counts because noise only ever slows a run down. If either has no step time, there is no comparison.
    """
    runs_by_step_time: dict[float, Trial] = {}
    baseline_times = []
    seconds = 0.0
    for round_number in range(1, MOST_ROUNDS + 1):
        run = run_candidate()
        if not (run.passed and run.step_time):
            return run, None
        baseline_time = run_baseline().step_time
        if not baseline_time:
            return run, None
        runs_by_step_time.setdefault(run.step_time, run)
        baseline_times.append(baseline_time)
        seconds += run.seconds
        ratio = min(runs_by_step_time) / min(baseline_times)
        is_close = slower / CLOSE < ratio < slower * CLOSE
        if round_number >= LEAST_ROUNDS and not is_close:
            break
    fastest = runs_by_step_time[min(runs_by_step_time)]
    return replace(fastest, seconds=round(seconds, 2)), min(baseline_times)


def judged(trial: Trial, baseline_step_time: float | None, slower: float | None) -> Trial:
    """Returns the trial as a slow one if it passed and its steps took `slower` times as long as the baseline's."""
    if not (slower and baseline_step_time and trial.passed and trial.step_time):
        return trial
    ratio = trial.step_time / baseline_step_time
    if ratio < slower:
        return trial
    return replace(trial, outcome=Outcome.SLOW, message=f"{ratio:.1f} times slower")

"""Comparing a trial that passed with the environment of --good: its loss, its memory and its step times."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from builder.model.trial import Outcome, Trial
from builder.trial.losses import departure, shortfall
from builder.trial.memory_growth import leak

GOOD_RUNS = 3
"""Before a trial is called worse, the good environment runs this often, which shows how much runs differ by chance."""
SEEDED_GOOD_RUNS = 5
SEEDED_PATCHED_RUNS = 3
"""Before patched code is said to differ, the two sides run this often, each time with other seeds."""
LEAST_ROUNDS = 2
"""The fewest rounds of timing, each of which runs the candidate and the baseline once."""
MOST_ROUNDS = 5
CLOSE = 1.4
"""A ratio of step times within this factor of the threshold gets another round of timing."""


def compared(trial: Trial, run_good: Callable[[int], Trial], run_again: Callable[[], Trial]) -> Trial:
    """Returns the trial, as a failure if it is clearly worse. `run_good` gives the good environment's nth run."""
    if not (trial.passed and trial.steps):
        return trial
    good_runs = []
    worse = trial
    for number in range(GOOD_RUNS):
        good_runs.append(run_good(number))
        worse = _judged_against(trial, good_runs)
        if worse.passed:
            return trial
    if worse.outcome is Outcome.NOT_LEARNING:  # One run can have an unlucky seed, so a second must agree.
        return _judged_against(run_again(), good_runs)
    return worse


def _judged_against(trial: Trial, good_runs: Sequence[Trial]) -> Trial:
    """Returns the trial, as a failure if it learns less than the good runs or leaks memory where they do not."""
    if not all(run.passed for run in (trial, *good_runs)):
        return trial
    if message := shortfall(trial, good_runs):
        return replace(trial, outcome=Outcome.NOT_LEARNING, message=message)
    if message := leak(trial, good_runs):
        return replace(trial, outcome=Outcome.LEAK, message=message)
    return trial


def judged_against_seeded_runs(
    trial: Trial, good_runs: list[Trial], run_good: Callable[[int], Trial], run_again: Callable[[int], Trial]
) -> Trial:
    """Returns a run of patched code that trains as the good runs do, or else the trial as a failure.

    `run_good(n)` and `run_again(n)` run the good and the patched code with the nth seeds. New runs of the good
    environment are added to `good_runs`.
    """
    found = departure(trial, good_runs)
    while found and len(good_runs) < (SEEDED_GOOD_RUNS if found.may_be_chance else 2):
        good_runs.append(run_good(len(good_runs)))
        found = departure(trial, good_runs)
    if not found:
        return trial
    for number in range(1, SEEDED_PATCHED_RUNS if found.may_be_chance else 1):
        again = run_again(number)
        if again.passed and not departure(again, good_runs):
            return again
    return replace(trial, outcome=Outcome.DIFFERS, message=found.message)


def timed_alternately(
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


def judged_by_speed(trial: Trial, baseline_step_time: float | None, slower: float | None) -> Trial:
    """Returns the trial as a slow one if it passed and its steps took `slower` times as long as the baseline's."""
    if not (slower and baseline_step_time and trial.passed and trial.step_time):
        return trial
    ratio = trial.step_time / baseline_step_time
    if ratio < slower:
        return trial
    return replace(trial, outcome=Outcome.SLOW, message=f"{ratio:.1f} times slower")

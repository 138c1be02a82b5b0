"""Comparing step times on a machine that is doing other things too."""

from collections.abc import Callable
from dataclasses import replace

from builder.trial.model import Outcome, Trial

LEAST_ROUNDS = 2
MOST_ROUNDS = 5
CLOSE = 1.4
"""A ratio within this factor of the threshold earns another round."""


def in_turns(
    candidate: Callable[[], Trial], baseline: Callable[[], Trial], slower: float
) -> tuple[Trial, float | None]:
    """The candidate's fastest run and the baseline's fastest step time. Noise only ever slows a run down."""
    runs: list[Trial] = []
    baselines: list[float] = []
    for round_number in range(1, MOST_ROUNDS + 1):
        runs.append(candidate())
        if not (runs[-1].passed and runs[-1].step_time and (reference := baseline().step_time)):
            return runs[-1], None
        baselines.append(reference)
        best = min(runs, key=lambda run: run.step_time or 0)
        ratio = (best.step_time or 0) / min(baselines)
        if round_number >= LEAST_ROUNDS and not slower / CLOSE < ratio < slower * CLOSE:
            break
    return replace(best, seconds=round(sum(run.seconds for run in runs), 2)), min(baselines)


def judged(trial: Trial, baseline_step_time: float | None, slower: float | None) -> Trial:
    if not (slower and baseline_step_time and trial.passed and trial.step_time):
        return trial
    ratio = trial.step_time / baseline_step_time
    return replace(trial, outcome=Outcome.SLOW, message=f"{ratio:.1f} times slower") if ratio >= slower else trial

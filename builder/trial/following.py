"""Telling whether a run trains as the good environment's runs do: as many weights, as many steps, and a like loss."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from builder.model.trial import LossCurve, LossSample, Trial

PACE = 2
"""A run may learn this many times faster or slower than the good ones."""
SHARE_OF_THE_LOSS = 0.1
SHARE_OF_THE_START = 0.02
SHARE_OF_THE_SPREAD = 0.25
"""A loss may lie outside the good runs' by these shares: of itself, of the first loss, and of what those differ by."""
TELLING_SAMPLES = 3
TELLING_SHARE = 1 / 3
"""A loss departs if its last few samples are too high, or if this share of them lie outside on one side."""


@dataclass(frozen=True)
class Departure:
    message: str
    may_be_chance: bool = True
    """Another seed may not show it."""


@dataclass(frozen=True)
class _Outlier:
    sample: LossSample
    nearest_good: float


def departure(trial: Trial, good_runs: Sequence[Trial]) -> Departure | None:
    """Says how the trial differs from all the good runs, if it does."""
    if message := _fewer_weights(trial, good_runs):
        return Departure(message, may_be_chance=len({run.trained_weights for run in good_runs}) > 1)
    if message := _fewer_steps(trial, good_runs) or _other_loss(trial, good_runs):
        return Departure(message)
    return None


def has_losses_to_compare(trial: Trial, good: Trial) -> bool:
    return bool(trial.losses and good.losses)


def _fewer_weights(trial: Trial, good_runs: Sequence[Trial]) -> str | None:
    for number, count in enumerate(trial.trained_weights):
        good_counts = [run.trained_weights[number] for run in good_runs if number < len(run.trained_weights)]
        if good_counts and count < min(good_counts):
            return f"it trains {count:,} weights, and the good environment {min(good_counts):,}"
    return None


def _fewer_steps(trial: Trial, good_runs: Sequence[Trial]) -> str | None:
    """With early stopping, the good runs themselves differ in their steps."""
    steps = [run.steps for run in good_runs if run.passed]
    spread = max(steps) - min(steps)
    if trial.steps < max(min(steps) - spread, min(steps) / 2):
        return f"it takes {trial.steps:,} steps, and the good environment {min(steps):,}"
    return None


def _other_loss(trial: Trial, good_runs: Sequence[Trial]) -> str | None:
    for number, curve in enumerate(trial.losses):
        good_curves = [run.losses[number] for run in good_runs if number < len(run.losses)]
        if good_curves and (outlier := _telling_outlier(curve, good_curves)):
            step, loss = outlier.sample
            limit = "at most" if loss > outlier.nearest_good else "at least"
            return (
                f"at step {step} the loss is {loss:.4g}, and in the good environment {outlier.nearest_good:.4g} {limit}"
            )
    return None


def _telling_outlier(curve: LossCurve, good_curves: Sequence[LossCurve]) -> _Outlier | None:
    """Compares each sample with the good runs' losses from half to twice its step."""
    last_step = max(good[-1].step for good in good_curves)
    start = statistics.median(abs(good[0].loss) for good in good_curves)
    compared = []
    above = []
    below = []
    for sample in curve:
        around = [losses for good in good_curves if (losses := _losses_around(sample.step, good))]
        if not around or sample.step > last_step:
            continue
        compared.append(sample)
        levels = [statistics.median(losses) for losses in around]
        margin = SHARE_OF_THE_SPREAD * (max(levels) - min(levels)) + SHARE_OF_THE_START * start
        highest = max(map(max, around))
        lowest = min(map(min, around))
        if sample.loss > highest + SHARE_OF_THE_LOSS * abs(highest) + margin:
            above.append(_Outlier(sample, highest))
        # Near the end there is no telling where the good runs would have got to.
        if sample.loss < lowest - SHARE_OF_THE_LOSS * abs(lowest) - margin and PACE * sample.step <= last_step:
            below.append(_Outlier(sample, lowest))

    if above and [each.sample for each in above[-TELLING_SAMPLES:]] == compared[-TELLING_SAMPLES:]:
        return above[-1]
    for outliers in (above, below):
        if len(outliers) >= max(TELLING_SAMPLES, TELLING_SHARE * len(compared)):
            return outliers[-1]
    return None


def _losses_around(step: int, curve: LossCurve) -> list[float]:
    return [sample.loss for sample in curve if step / PACE <= sample.step <= step * PACE]

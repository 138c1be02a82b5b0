"""Telling from sampled losses that a model does not learn."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from builder.model.trial import LossCurve, Trial

LEVEL_SAMPLES = 3
"""The loss at the start, and the loss at the end, are each the median of this many samples."""
LEAST_FALL = 0.2
"""The good environment must lower the loss by this share, or there is no learning to compare with."""
LEAST_MARGIN = 0.1
"""The loss must stay above the good environment's by this share of where that started."""
NOISE_MARGIN = 2
"""The share of it that is left must also exceed theirs by this many times the spread between the good runs."""

FLAT_STEPS = 20
FLAT_SAMPLES = 4
FLAT_BAND = 0.01
FLAT_LEVEL = 0.7
"""A loss that has settled below this share of its start has simply converged."""


@dataclass(frozen=True)
class _Course:
    start: float
    end: float

    @property
    def share_left(self) -> float:
        """How much of the starting loss is left at the end. Unlike the loss, it does not depend on its scale."""
        return 1 + (self.end - self.start) / abs(self.start)


def shortfall(trial: Trial, good_runs: Sequence[Trial]) -> str | None:
    """Says how a model's loss stays clearly above that of the same model in every good run, if one does."""
    for curves in zip(trial.losses, *(run.losses for run in good_runs), strict=False):
        steps = _common_steps(curves)
        if len(steps) < 2 * LEVEL_SAMPLES:
            continue
        course, *good = [_course(curve, steps) for curve in curves]
        if _stays_above(course, good):
            worst = max(each.end for each in good)
            return f"after {steps[-1]} steps the loss is {course.end:.4g}, and with --good {worst:.4g} at most"
    return None


def flat_loss(trial: Trial) -> str | None:
    """Says where a model's loss stays near the level at which it began, if one does."""
    for curve in trial.losses:
        if len(curve) < 2 * FLAT_SAMPLES or curve[-1].step < FLAT_STEPS:
            continue
        tail = curve[-FLAT_SAMPLES:]
        losses = [sample.loss for sample in tail]
        start = statistics.median(sample.loss for sample in curve[:LEVEL_SAMPLES])
        is_still = max(losses) - min(losses) <= FLAT_BAND * max(losses)
        if is_still and min(losses) >= FLAT_LEVEL * start > 0:
            first, last = tail[0], tail[-1]
            return f"The loss is flat: {first.loss:.4g} at step {first.step}, and {last.loss:.4g} at step {last.step}."
    return None


def _common_steps(curves: Sequence[LossCurve]) -> list[int]:
    steps_of_each = [{sample.step for sample in curve} for curve in curves]
    return sorted(set.intersection(*steps_of_each))


def _course(curve: LossCurve, steps: Sequence[int]) -> _Course:
    loss_at = dict(curve)
    losses = [loss_at[step] for step in steps]
    return _Course(statistics.median(losses[:LEVEL_SAMPLES]), statistics.median(losses[-LEVEL_SAMPLES:]))


def _stays_above(course: _Course, good: Sequence[_Course]) -> bool:
    """A loss can end higher because it started higher, and fall less because it started lower, so both must hold."""
    if not all(each.start for each in (course, *good)):
        return False
    shares = [each.share_left for each in good]
    if max(shares) > 1 - LEAST_FALL:
        return False
    scale = statistics.median(abs(each.start) for each in good)
    ends_higher = course.end > max(each.end for each in good) + LEAST_MARGIN * scale
    spread = max(shares) - min(shares)
    falls_less = course.share_left > max(shares) + max(LEAST_MARGIN, NOISE_MARGIN * spread)
    return ends_higher and falls_less

"""Telling from a process's memory after each epoch or fit that it keeps growing."""

from collections.abc import Sequence

from builder.model.trial import Trial

WARM_UP_SHARE = 0.2
"""Caches and buffers fill at first, so this share of the samples is left out, and at least one."""
LEAST_SAMPLES = 4
LEAST_MEGABYTES = 50
LEAST_SHARE_OF_EACH_HALF = 0.2
"""Growth is steady if this much of it falls in each half. A single jump is not."""
MOST_SHARE_IN_GOOD = 0.25
"""The good environment counts as free of the growth if it has at most this share of it."""


def steady_growth(trial: Trial) -> str | None:
    """Returns a message if the memory grows steadily."""
    for unit, samples in _series(trial).items():
        if _is_steady(samples):
            return f"The {_described(samples, unit)}."
    return None


def leak(trial: Trial, good_runs: Sequence[Trial]) -> str | None:
    """Returns a message if the memory grows steadily, and does not in any good run over the same epochs or fits."""
    for unit, all_samples in _series(trial).items():
        all_good = [_series(run)[unit] for run in good_runs]
        length = min(len(each) for each in (all_samples, *all_good))
        samples = all_samples[:length]
        if not _is_steady(samples):
            continue
        most_in_good = max(sum(_rises(good[:length])) for good in all_good)
        if most_in_good <= MOST_SHARE_IN_GOOD * sum(_rises(samples)):
            return f"the {_described(samples, unit)}, and with --good it does not"
    return None


def _series(trial: Trial) -> dict[str, Sequence[int]]:
    return {"fit": trial.memory_by_fit, "epoch": trial.memory_by_epoch}


def _is_steady(samples: Sequence[int]) -> bool:
    if len(_after_warm_up(samples)) < LEAST_SAMPLES:
        return False
    rises = _rises(samples)
    return sum(rises) >= LEAST_MEGABYTES and min(rises) >= LEAST_SHARE_OF_EACH_HALF * sum(rises)


def _rises(samples: Sequence[int]) -> tuple[int, int]:
    """Returns how the lowest level rises from each third of the samples to the next, which ignores peaks."""
    samples = _after_warm_up(samples)
    third = len(samples) // 3
    first = min(samples[:third])
    middle = min(samples[third:-third])
    last = min(samples[-third:])
    return middle - first, last - middle


def _after_warm_up(samples: Sequence[int]) -> Sequence[int]:
    return samples[max(1, int(WARM_UP_SHARE * len(samples))) :]


def _described(samples: Sequence[int], unit: str) -> str:
    return f"memory grows from {unit} to {unit}: from {samples[0]} MB to {samples[-1]} MB in {len(samples)} {unit}s"

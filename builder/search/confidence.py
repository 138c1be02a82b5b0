"""How much a run of passes says about a failure that comes and goes."""

from functools import cache

RATES = [percent / 100 for percent in range(10, 101)]
"""A failure rarer than one run in ten is beyond what a search can afford to find."""
PRIOR_ODDS = 2
"""Prior odds that a version is bad although one run passed. They are above even, since a search stops at a pass."""
WANTED = 0.95


@cache
def confidence(passes: int, *, repeated_failures: int, lucky_passes: int) -> float:
    """The chance that a version with this many passes, and no failure, is good, given how the bad versions behaved.

    A version's first failure is what marks it as bad, so only its repeated ones say anything about the rate.
    Rates differ between versions, so bad ones that always fail earn no more trust than none at all.
    """
    like_the_others = _chance_of(passes, [p**repeated_failures * (1 - p) ** lucky_passes for p in RATES])
    at_any_rate = _chance_of(passes, [1.0 for _ in RATES])
    return 1 / (1 + PRIOR_ODDS * max(like_the_others, at_any_rate))


def _chance_of(passes: int, weights: list[float]) -> float:
    return sum(weight * (1 - p) ** passes for p, weight in zip(RATES, weights, strict=True)) / sum(weights)

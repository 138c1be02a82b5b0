"""How much a run of passes says about a failure that comes and goes."""

RATES = [percent / 100 for percent in range(10, 101)]
"""A failure rarer than one run in ten is beyond what a search can afford to find."""
PRIOR_ODDS = 1.5
"""That a version which has passed once is bad all the same. A search stops at the first such, so above even."""
WANTED = 0.95


def confidence(passes: int, *, bad_failures: int, bad_passes: int) -> float:
    """The chance that a version with this many passes, and no failure, is good, given how its bad neighbour behaved.

    Rates differ between versions, so a neighbour that always fails earns no more trust than no neighbour at all.
    The neighbour's first failure is what made it the neighbour, so it says nothing about the rate.
    """
    like_the_neighbour = _chance_of(passes, [p ** (bad_failures - 1) * (1 - p) ** bad_passes for p in RATES])
    at_any_rate = _chance_of(passes, [1.0 for _ in RATES])
    return 1 / (1 + PRIOR_ODDS * max(like_the_neighbour, at_any_rate))


def _chance_of(passes: int, weights: list[float]) -> float:
    return sum(weight * (1 - p) ** passes for p, weight in zip(RATES, weights, strict=True)) / sum(weights)

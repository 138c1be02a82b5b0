"""Whether a run trains as the good ones do."""

import math
import random

import pytest

from builder.model.trial import LossSample, Outcome, Trial
from builder.trial.losses import departure

STEPS = [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 18, 22, 27, 33, 41, 51, 63, 78, 97, 121, 151, 188]


def run(*, pace=1.0, scale=1.0, floor=0.1, seed=None, steps=200, weights=(50,)):
    """The loss falls from 1 to the floor. A seed changes its start and its pace, and adds noise to each sample."""
    chance = random.Random(seed)
    noise = 0 if seed is None else 1
    start = math.exp(noise * chance.gauss(0, 0.25))
    pace *= math.exp(noise * chance.gauss(0, 0.25))
    curve = []
    for step in STEPS:
        loss = floor + (start - floor) * math.exp(-pace * step / 40)
        curve.append(LossSample(step, scale * loss * math.exp(noise * chance.gauss(0, 0.1))))
    return Trial(outcome=Outcome.PASS, steps=steps, losses=(tuple(curve),), trained_weights=weights)


@pytest.mark.parametrize("pace", [0.6, 1, 1.7])
def test_a_somewhat_other_pace_follows(pace):
    assert departure(run(pace=pace), [run()]) is None


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (run(pace=0.1), "at most"),
        (run(pace=10), "at least"),
        (run(floor=0.4), "at step 188 the loss is 0.4"),
        (run(scale=32), "at most"),
        (run(scale=1 / 32), "at least"),
        (run(steps=100), "it takes 100 steps, and the good environment 200"),
        (run(weights=(46,)), "it trains 46 weights, and the good environment 50"),
    ],
)
def test_a_run_departs_in_either_direction(other, words):
    assert words in departure(other, [run(), run()]).message


def test_the_count_of_weights_is_a_matter_of_chance_only_if_the_good_runs_differ_in_it():
    assert not departure(run(weights=(4,)), [run(), run()]).may_be_chance
    assert departure(run(weights=(4,)), [run(), run(weights=(60,))]).may_be_chance


def test_early_stopping_may_come_somewhat_sooner_than_in_any_good_run():
    good = [run(steps=200), run(steps=160)]
    assert departure(run(steps=130), good) is None
    assert departure(run(steps=110), good)


def test_a_good_run_that_fails_with_another_seed_hides_nothing():
    good = [run(), Trial(outcome=Outcome.EXCEPTION)]
    assert departure(run(steps=100), good) and departure(run(weights=(4,)), good) and departure(run(pace=0.1), good)


def test_a_single_sample_is_compared_too():
    def one_step(loss):
        return Trial(outcome=Outcome.PASS, steps=1, losses=((LossSample(1, loss),),))

    assert departure(one_step(1.05), [one_step(1)]) is None
    assert departure(one_step(5), [one_step(1)])


def departs_with_every_seed(seed, **difference):
    good = [run(seed=f"{seed} good {number}") for number in range(5)]
    return all(departure(run(seed=f"{seed} patched {number}", **difference), good) for number in range(3))


def test_among_noisy_runs_the_same_training_follows_and_a_tenth_of_the_pace_mostly_does_not():
    assert sum(departs_with_every_seed(seed) for seed in range(200)) == 0
    assert sum(departs_with_every_seed(seed, pace=0.1) for seed in range(200)) > 130

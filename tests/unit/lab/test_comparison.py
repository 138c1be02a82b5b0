"""Comparing a trial's loss and memory with the good environment's, and what is found without one."""

import math
import random
from dataclasses import replace

import pytest

from builder.lab.comparison import GOOD_RUNS, compared
from builder.model.trial import LossSample, Outcome, Trial
from builder.trial.judge import findings_of

STEPS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 18, 22, 27, 33, 41, 51, 63, 78, 97, 121, 151, 188)


def training(loss_at, *, steps=STEPS):
    curve = tuple(LossSample(step, loss_at(step)) for step in steps)
    return Trial(outcome=Outcome.PASS, steps=steps[-1], losses=(curve,))


def falling(start=2.0, floor=0.1, rate=0.05):
    return lambda step: floor + (start - floor) * math.exp(-rate * step)


def holding(*megabytes, after="fit"):
    return Trial(outcome=Outcome.PASS, steps=10, **{f"memory_by_{after}": megabytes})


def outcome(trial, good):
    return compared(trial, lambda number: good, lambda: trial).outcome


@pytest.mark.parametrize(
    ("loss_at", "expected"),
    [
        (lambda step: 2.0, Outcome.NOT_LEARNING),
        (falling(floor=0.9), Outcome.NOT_LEARNING),
        (falling(rate=0.002), Outcome.NOT_LEARNING),
        (falling(floor=0.2), Outcome.PASS),
        (falling(start=20, floor=1), Outcome.PASS),
        (falling(start=0.15), Outcome.PASS),
    ],
    ids=["flat", "half-trained", "far-slower", "a-little-higher", "another-scale", "a-lucky-start"],
)
def test_the_loss_must_stay_clearly_above_the_good_one(loss_at, expected):
    assert outcome(training(loss_at), training(falling())) is expected


def test_a_shorter_run_is_compared_after_the_same_steps():
    assert outcome(training(falling(), steps=STEPS[:10]), training(falling())) is Outcome.PASS


def test_nothing_is_held_against_a_trial_if_the_good_environment_fails_or_does_not_learn_either():
    flat = training(lambda step: 2.0)
    assert outcome(flat, training(lambda step: 1.0)) is Outcome.PASS
    assert outcome(flat, replace(training(falling()), outcome=Outcome.CRASH)) is Outcome.PASS


def test_an_ordinary_pass_costs_one_good_run_and_a_worse_one_all_of_them():
    def good_runs_for(trial):
        asked = []
        compared(trial, lambda number: asked.append(number) or training(falling()), lambda: trial)
        return len(asked)

    assert (good_runs_for(training(falling())), good_runs_for(training(lambda step: 2.0))) == (1, GOOD_RUNS)


def test_seeds_that_differ_widely_are_seldom_called_worse_and_a_flat_loss_among_them_mostly_is():
    chance = random.Random(0)

    def seeded(rate=0.02):
        loss_at = falling(
            2 * chance.lognormvariate(0, 0.4), 0.2 * chance.lognormvariate(0, 0.4), rate * chance.lognormvariate(0, 0.4)
        )
        return training(lambda step: loss_at(step) * chance.lognormvariate(0, 0.1))

    def share_called_worse(**trial):
        outcomes = [compared(seeded(**trial), lambda _: seeded(), lambda: seeded(**trial)).outcome for _ in range(1000)]
        return outcomes.count(Outcome.NOT_LEARNING) / len(outcomes)

    assert share_called_worse() < 0.01
    assert share_called_worse(rate=0) > 0.8


GROWING = (400, 450, 500, 550, 600, 650, 700, 750)
STEADY = (400, 430, 428, 433, 431, 460, 431, 432)


@pytest.mark.parametrize("after", ["fit", "epoch"])
@pytest.mark.parametrize(
    ("megabytes", "good", "expected"),
    [
        (GROWING, STEADY, Outcome.LEAK),
        (GROWING, GROWING, Outcome.PASS),
        (GROWING, STEADY[:3], Outcome.PASS),
        ((400, 400, 400, 400, 400, 900, 900, 900), STEADY, Outcome.PASS),
        ((400, 900, 901, 902, 903, 904, 905, 906), STEADY, Outcome.PASS),
    ],
    ids=["leak", "in-both", "too-few-to-compare", "one-jump", "warm-up"],
)
def test_a_leak_is_steady_growth_that_the_good_environment_lacks(megabytes, good, expected, after):
    assert outcome(holding(*megabytes, after=after), holding(*good, after=after)) is expected


@pytest.mark.parametrize(
    ("trial", "log", "ids"),
    [
        (training(lambda step: 2.0), "", ["flat-loss"]),
        (training(falling(rate=1)), "", []),
        (holding(*GROWING), "", ["memory-growth"]),
        (holding(*STEADY), "", []),
        (
            holding(),
            "WARNING:absl:`lr` is deprecated in Keras optimizer, please use `learning_rate`",
            ["ignored-argument"],
        ),
        (holding(), "adam.py:110: UserWarning: The `lr` argument is deprecated, use `learning_rate` instead.", []),
    ],
    ids=["flat", "converged", "growing", "steady", "lr-ignored", "lr-honoured"],
)
def test_what_is_found_without_a_good_environment(trial, log, ids):
    assert [finding.id for finding in findings_of(trial, log)] == ids

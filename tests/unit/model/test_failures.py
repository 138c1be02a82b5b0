"""Comparing failures."""

from dataclasses import replace

import pytest

from builder.model.failures import Advance, advance, is_api_error
from builder.model.trial import Location, Outcome, Trial
from tests.unit.simulation import CRASH, PASSES, raises

FAILURE = raises(line=7)


def inside(*lines):
    """Returns a failure with these lines running, each as a file and a number, the outermost first."""
    locations = tuple(Location(*line) for line in lines)
    return replace(raises(f"Error{'x' * lines[-1][1]}"), location=locations[-1], own_lines=locations)


@pytest.mark.parametrize(
    ("trial", "expected"),
    [
        (PASSES, Advance.FURTHER),
        (replace(FAILURE, message="ValueError: reworded"), Advance.SAME),
        (raises("TypeError", line=8), Advance.FURTHER),
        (raises("TypeError", line=7), Advance.SIDEWAYS),
        (raises("TypeError", line=6), Advance.HIDDEN),
        (raises("TypeError", line=2, steps=1), Advance.FURTHER),
        (Trial(outcome=Outcome.NAN, steps=3), Advance.FURTHER),
        (Trial(outcome=Outcome.UNBUILDABLE), Advance.HIDDEN),
        (Trial(outcome=Outcome.NO_TRAINING), Advance.HIDDEN),
    ],
)
def test_a_trial_is_placed_before_at_or_after_a_failure(trial, expected):
    assert advance(trial, FAILURE) is expected


def test_the_outermost_line_at_which_two_runs_parted_decides():
    failure = inside(("train.py", 5), ("model.py", 90))
    assert advance(inside(("train.py", 6), ("model.py", 10)), failure) is Advance.FURTHER
    assert advance(inside(("train.py", 5), ("model.py", 10)), failure) is Advance.HIDDEN


def test_a_later_line_in_a_much_earlier_round_of_a_loop_is_no_progress():
    assert advance(raises("TypeError", line=25, steps=1), raises(line=20, steps=500)) is Advance.HIDDEN


def test_a_pass_that_was_cut_before_the_failing_step_says_nothing():
    assert advance(replace(PASSES, steps=39, shortened=True), CRASH) is Advance.HIDDEN
    assert advance(replace(PASSES, steps=39), CRASH) is Advance.FURTHER


@pytest.mark.parametrize(
    ("message", "plain"),
    [
        ("module 'PIL.Image' has no attribute 'ANTIALIAS'", True),
        ("fit() got an unexpected keyword argument 'workers'", True),
        ("'NoneType' object has no attribute 'shape'", False),
        ("not enough values to unpack (expected 3, got 2)", False),
        ("Matrix is not invertible", False),
    ],
)
def test_once_training_has_begun_only_an_error_about_a_name_or_an_argument_is_plain(message, plain):
    assert is_api_error(replace(FAILURE, message=message, steps=12)) is plain

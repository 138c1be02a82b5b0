"""Comparing step times with --slower."""

import pytest

from builder.lab import comparison
from builder.model.trial import Outcome, Trial
from tests.unit.simulation import raises


def timed(step_time):
    return Trial(outcome=Outcome.PASS, step_seconds=(step_time,) * 5, seconds=1)


def compared(step_times, slower=2):
    """Returns the judged trial of a candidate with these step times, against a baseline of one second."""
    runs = map(timed, step_times)
    trial, baseline = comparison.timed_alternately(lambda: next(runs), lambda: timed(1), slower)
    return comparison.judged_by_speed(trial, baseline, slower)


@pytest.mark.parametrize(("step_times", "outcome"), [([9, 1.1], Outcome.PASS), ([4, 4], Outcome.SLOW)])
def test_one_disturbed_run_is_no_slowdown(step_times, outcome):
    assert compared(step_times).outcome is outcome


def test_a_ratio_near_the_threshold_earns_more_rounds_and_their_time_is_counted():
    trial = compared([2.2, 2.2, 2.2, 2.2, 1.9])
    assert (trial.outcome, trial.step_time, trial.seconds) == (Outcome.PASS, 1.9, comparison.MOST_ROUNDS)


def test_a_candidate_that_fails_is_not_compared():
    def baseline():
        pytest.fail("The baseline was run for nothing.")

    assert comparison.timed_alternately(raises, baseline, 2) == (raises(), None)

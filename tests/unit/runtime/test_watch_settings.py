"""From a trial's limits to what the probe enforces."""

import pytest

from builder.model.options import Limits
from builder.runtime.interface import TrainingBudget, watch_settings


@pytest.mark.parametrize(
    ("limits", "steps", "at_least", "at_most"),
    [
        (Limits(), 200, 20, 120),
        (Limits(max_steps=5), 5, 0, None),
        (Limits(reach=900), 900, 20, None),
        (Limits(train_seconds=300), 200, 300, 300),
    ],
)
def test_time_never_cuts_short_the_steps_that_were_asked_for(limits, steps, at_least, at_most):
    budget = TrainingBudget(steps=steps, at_least_seconds=at_least, at_most_seconds=at_most)
    assert watch_settings(limits, needs_gpu=False).budget == budget


def test_a_full_run_has_no_budget_and_only_the_timeout_that_it_was_given():
    settings = watch_settings(Limits(full=True), needs_gpu=False)
    assert (settings.budget, settings.timeout) == (None, None)
    assert watch_settings(Limits(full=True, timeout=9), needs_gpu=False).timeout == 9


def test_a_gpu_may_take_longer_to_start():
    on_gpu = watch_settings(Limits(), needs_gpu=True)
    on_cpu = watch_settings(Limits(), needs_gpu=False)
    assert on_gpu.start_factor > on_cpu.start_factor == 1

"""Whether a failure may be the result of our own budget."""

from dataclasses import replace

import pytest

from builder.model.options import Limits
from builder.model.trial import Outcome, ScriptFault, Trial
from builder.trial import runner

IN_KERAS = 'Thread 1:\n  File "train.py", line 9 in <module>\n  File "/site-packages/keras/saving.py", line 1 in save'


def after_a_cut(message, **more):
    return Trial(**{"outcome": Outcome.EXCEPTION, "message": message, "shortened": True, **more})


@pytest.mark.parametrize(
    ("trial", "may_follow"),
    [
        (after_a_cut("IndexError: list index out of range"), True),
        (after_a_cut("your check gave exit code 1", outcome=Outcome.REJECTED), True),
        (after_a_cut("idle with no progress", outcome=Outcome.STALL), True),
        (after_a_cut("IndexError: list index out of range", shortened=False), False),
        (after_a_cut("AttributeError: module 'numpy' has no attribute 'float'"), False),
        (after_a_cut("ValueError: File format not supported: filepath=m. Keras 3 only supports V3 files"), False),
        (after_a_cut("the loss was nan", outcome=Outcome.NAN), False),
    ],
)
def test_only_what_less_training_could_cause_is_run_again(trial, may_follow):
    assert runner.may_follow_from_the_cut(trial) == may_follow


def test_the_second_run_is_whole_only_if_that_is_affordable():
    limits = Limits(max_steps=5)
    whole = runner.limits_for_second_run(limits, seconds_cut=60)
    assert whole.max_steps is None and whole.train_seconds > 60
    assert runner.limits_for_second_run(limits, seconds_cut=9000) == replace(limits, short_epoch_seconds=300)


@pytest.mark.parametrize(
    ("first", "second", "outcome"),
    [
        ("AssertionError", after_a_cut("AssertionError", shortened=False), Outcome.EXCEPTION),
        ("KeyError: 'acc'", after_a_cut("KeyError: 'acc'"), Outcome.EXCEPTION),
        ("ValueError: bad name", after_a_cut("ValueError: bad name", stacks=IN_KERAS), Outcome.EXCEPTION),
        ("AssertionError", after_a_cut("AssertionError"), Outcome.SKIPPED),
        ("ValueError: 9 and 2", after_a_cut("ValueError: 9 and 5", stacks=IN_KERAS), Outcome.SKIPPED),
        ("TypeError: NoneType", after_a_cut("TypeError: NoneType", stacks=IN_KERAS), Outcome.SKIPPED),
        (
            "OSError: best",
            after_a_cut("OSError: best", stacks=IN_KERAS, script_fault=ScriptFault.LIKELY),
            Outcome.SKIPPED,
        ),
    ],
)
def test_a_second_failure_counts_once_the_cut_is_excluded(first, second, outcome):
    assert runner.after_second_run(after_a_cut(first), second).outcome is outcome

"""When repeats share the machine, and which of their results count."""

from dataclasses import replace

import pytest

from builder.lab.side_by_side import room_for
from builder.model.trial import BUSY, IDLE, LoggedTrial, Outcome, Purpose, Trial, TrialInputs
from builder.runtime.facts import Facts
from builder.runtime.interface import Capacity
from builder.search.lab import Request
from tests.unit.lab.test_real_lab import NEW, OLD, ScriptedRuntime, lab_in, trains

GB = 10**9
ROOMY = Capacity(cores=2, memory=16 * GB)
PASSES = Trial(outcome=Outcome.PASS, peak_memory=GB)


def ran(lock, trial, *, complete=True):
    basis = TrialInputs(patterns=(), fingerprint="", complete=complete)
    logged = LoggedTrial(key="", purpose=Purpose.SCRIPT, environment=lock.environment, trial=trial, basis=basis)
    return lock.environment, logged


@pytest.mark.parametrize(
    ("capacity", "expected"),
    [(ROOMY, 3), (Capacity(cores=2, memory=5 * GB), 2), (Capacity(cores=2, memory=GB), 1), (Capacity(1, 16 * GB), 1)],
)
def test_repeats_share_a_machine_as_far_as_its_cores_and_memory_go(capacity, expected):
    assert room_for(OLD.environment, [ran(OLD, PASSES)], capacity) == expected


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (ran(NEW, Trial(outcome=Outcome.STALL, error=IDLE)), 3),
        (ran(NEW, Trial(outcome=Outcome.STALL, error=BUSY)), 1),
        (ran(NEW, Trial(outcome=Outcome.OOM)), 1),
        (ran(NEW, Trial(outcome=Outcome.TIMEOUT)), 1),
        (ran(NEW, Trial(outcome=Outcome.CRASH), complete=False), 1),
    ],
)
def test_a_good_run_is_alone_where_load_or_another_run_could_make_it_fail(other, expected):
    assert room_for(OLD.environment, [other, ran(OLD, PASSES)], ROOMY) == expected


def test_an_environment_whose_memory_is_unknown_runs_alone():
    assert room_for(OLD.environment, [ran(NEW, PASSES), ran(OLD, replace(PASSES, peak_memory=0))], ROOMY) == 1


def test_a_new_failure_beside_other_runs_does_not_count_and_ends_the_sharing(tmp_path):
    runs = iter([trains, trains, lambda *_: Facts(exit_code=-9), trains])
    runtime = ScriptedRuntime(lambda lock, job: next(runs)(lock, job))
    lab = lab_in(tmp_path, runtime, may_share_the_cpu=True)
    lab.run([Request(OLD.environment)])
    repeats = lab.run([Request(OLD.environment, attempt=number) for number in (1, 2)])
    assert [trial.outcome for trial in repeats] == [Outcome.PASS] * 2
    assert len(runtime.jobs) == 4
    assert lab.room_for(OLD.environment) == 1

"""Which lock a trial runs, by what the search has downloaded so far."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from builder.lab.candidates import Candidates
from builder.lab.stand_ins import StandIns
from builder.model.trial import StandIn
from builder.requirements.needs import Needs
from tests.unit.locks import a_lock, package

OWN = a_lock(gpu=True)
SAME_WHEEL = replace(OWN, packages=(package("numpy", "1.25.2"), OWN.framework_package))
SAME_CUDA = replace(OWN, packages=(package("tensorflow", "2.14.1"),))
ALL_NEW = replace(SAME_CUDA, cuda=replace(OWN.cuda, version="11.8"))


def with_cpu_build(lock):
    return replace(lock, packages=(package("tensorflow-cpu", lock.framework_package.version),))


def stand_ins_for(lock, installed=()):
    planner = SimpleNamespace(locker=SimpleNamespace(with_cpu_build=with_cpu_build))
    candidates = Candidates(planner, OWN, Needs("a lock"), imported=())
    candidates.add(lock)
    return StandIns(candidates, installed)


@pytest.mark.parametrize(
    ("lock", "at_most", "installed", "expected"),
    [
        (ALL_NEW, StandIn.CPU_BUILD, [], (StandIn.CPU_BUILD, "tensorflow-cpu", False)),
        (ALL_NEW, StandIn.CPU_BUILD, ["2.14.1"], (StandIn.WITHOUT_CUDA, "tensorflow", False)),
        (ALL_NEW, StandIn.WITHOUT_CUDA, [], (StandIn.WITHOUT_CUDA, "tensorflow", False)),
        (ALL_NEW, StandIn.NONE, [], (StandIn.NONE, "tensorflow", True)),
        (SAME_CUDA, StandIn.WITHOUT_CUDA, [], (StandIn.NONE, "tensorflow", True)),
        (SAME_WHEEL, StandIn.CPU_BUILD, [], (StandIn.NONE, "tensorflow", True)),
    ],
)
def test_a_trial_leaves_out_only_what_it_may_and_would_have_to_download(lock, at_most, installed, expected):
    stand_in, ran = stand_ins_for(lock, installed).choose(lock.environment, at_most)
    assert (stand_in, ran.framework_package.name, bool(ran.cuda)) == expected


def test_an_environment_that_has_run_as_it_is_needs_no_stand_in_again():
    stand_ins = stand_ins_for(ALL_NEW)
    stand_ins.add(ALL_NEW)
    assert stand_ins.choose(ALL_NEW.environment, StandIn.CPU_BUILD) == (StandIn.NONE, ALL_NEW)

"""When a logged trial no longer says what a new one would."""

import glob
import os
import time
from dataclasses import replace

import pytest

from builder.lab.conditions import Conditions
from builder.lab.staleness import Staleness
from builder.model.limits import Limits
from builder.model.trial import LoggedTrial, Purpose
from builder.project.program import Program
from tests.support import write
from tests.unit.simulation import PASSES, known_good


@pytest.fixture
def conditions(project):
    write(project, {"rows.csv": "1", "shards/a.npy": "a", "shards/b.npy": "b"})
    program = Program(arguments=("train.py",), directory=project, folders=(project,), secrets=("shards",))
    return Conditions(program=program, limits=Limits(), runtime=None, baseline=known_good("2.10.1"), base_image="1")


def logged(conditions, *, began=None):
    folder = glob.escape(str(conditions.program.directory))
    consulted = [f"{folder}/rows.csv", f"{folder}/shards/*.npy", "absent.json", "/etc/hosts"]
    basis = Staleness(conditions).basis_of(consulted, began=began or time.time())
    return LoggedTrial(key="k", purpose=Purpose.SCRIPT, environment=known_good("2.15.1"), trial=PASSES, basis=basis)


@pytest.mark.parametrize(
    ("files", "stale"),
    [
        ({"rows.csv": "2"}, True),
        ({"absent.json": ""}, True),
        ({"shards/c.npy": ""}, True),
        ({"shards/a.npy": "longer"}, True),
        ({"rows.csv": "1", "notes.txt": "", "shards/README": ""}, False),
    ],
    ids=["read", "missed", "one-more-match", "a-match", "unrelated"],
)
def test_a_trial_is_stale_once_a_file_that_it_read_or_missed_has_changed(files, stale, conditions, project):
    trial = logged(conditions)
    write(project, files)
    assert Staleness(conditions).is_stale(trial) == stale


def test_a_file_that_changed_while_the_trial_ran_makes_it_stale(conditions, project):
    assert Staleness(conditions).is_stale(logged(conditions, began=os.stat(project / "rows.csv").st_mtime - 1))


@pytest.mark.parametrize("change", [{"base_image": "2"}, {"baseline": known_good("2.10.1", protobuf="3.0.0")}])
def test_the_base_image_and_every_package_of_the_good_environment_count(change, conditions):
    assert Staleness(replace(conditions, **change)).is_stale(logged(conditions))


def test_the_log_gets_no_value_of_a_variable_and_no_file_of_the_systems(conditions):
    patterns = logged(conditions).basis.patterns
    assert len(patterns) == 3
    assert "shards" not in repr(patterns)


def test_a_value_that_is_no_path_stays_out_of_the_log_too(conditions, project):
    address = "https://bob:hunter[2]@data.example/x.csv"
    conditions = replace(conditions, program=replace(conditions.program, secrets=(address,)))
    basis = Staleness(conditions).basis_of([glob.escape(os.path.abspath(address))], began=time.time())
    assert len(basis.patterns) == 1 and "hunter" not in basis.patterns[0]

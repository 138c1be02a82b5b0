"""When a logged trial no longer says what a new one would."""

import glob
import os
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from builder.lab.conditions import Conditions
from builder.lab.trial_inputs import InputsCheck, Recording
from builder.lab.trial_log import TrialLog
from builder.model.gpu import Gpu
from builder.model.options import Limits
from builder.model.trial import LoggedTrial, Purpose
from builder.project.code.imports import Code
from builder.project.program import Program
from builder.redaction.variables import set_passed_variables
from builder.system import host
from tests.support import write
from tests.unit.simulation import PASSES, known_good

DOCKER = SimpleNamespace(name="docker")


@pytest.fixture
def conditions(project):
    write(project, {"rows.csv": "1", "shards/a.npy": "a", "shards/b.npy": "b", "images/a.png": ""})
    return Conditions(
        program=Program(arguments=("train.py",), directory=project, folders=(project,)),
        limits=Limits(),
        runtime=SimpleNamespace(name="local"),
        gpu=Gpu("RTX 3070", 86, driver="535.1"),
        baseline=known_good("2.10.1"),
        base_image="1",
    )


def logged(conditions, *more, began=None):
    folder = glob.escape(host.inside(conditions.program.directory))
    consulted = [f"{folder}/rows.csv", f"{folder}/shards/*.npy", f"{folder}/images/*", "absent.json", "out/m", *more]
    basis = InputsCheck(conditions).record(PASSES, Recording(began or time.time(), consulted))
    return LoggedTrial(key="k", purpose=Purpose.SCRIPT, environment=known_good("2.15.1"), trial=PASSES, basis=basis)


def with_program(conditions, **changes):
    return replace(conditions, program=replace(conditions.program, **changes))


@pytest.mark.parametrize(
    ("files", "stale"),
    [
        ({"rows.csv": "2"}, True),
        ({"absent.json": ""}, True),
        ({"shards/c.npy": ""}, True),
        ({"shards/a.npy": "longer"}, True),
        ({"images/.DS_Store": ""}, True),
        ({"out/other": ""}, True),
        ({"rows.csv": "1", "notes.txt": "", "shards/README": ""}, False),
    ],
    ids=["read", "missed", "one-more-match", "a-match", "hidden-in-a-listing", "missing-folder", "unrelated"],
)
def test_a_trial_is_stale_once_a_file_that_it_read_or_missed_has_changed(files, stale, conditions, project):
    trial = logged(conditions)
    write(project, files)
    assert InputsCheck(conditions).is_stale(trial) == stale


def test_a_files_permissions_count(conditions, project):
    (project / "rows.csv").chmod(0o444)
    trial = logged(conditions)
    (project / "rows.csv").chmod(0o644)
    assert InputsCheck(conditions).is_stale(trial)


def test_a_file_that_changed_while_the_trial_ran_makes_it_stale(conditions, project):
    assert InputsCheck(conditions).is_stale(logged(conditions, began=os.stat(project / "rows.csv").st_mtime - 1))


def test_a_file_in_a_hidden_folder_outside_the_project_counts(conditions, tmp_path):
    write(tmp_path, {".cache/x.csv": "bad"})
    trial = logged(conditions, host.inside(tmp_path / ".cache/x.csv"))
    write(tmp_path, {".cache/x.csv": "1.5"})
    assert InputsCheck(conditions).is_stale(trial)


@pytest.mark.only_on("linux")
def test_a_folder_that_a_variable_names_counts_although_only_native_code_reads_it(conditions, tmp_path, monkeypatch):
    write(tmp_path, {"data/2024/x.tfrecord": "bad"})
    monkeypatch.setenv("DATA", str(tmp_path / "data"))
    conditions = with_program(conditions, code=Code(strings={"DATA"}))
    trial = logged(conditions)
    assert not InputsCheck(conditions).is_stale(trial)
    write(tmp_path, {"data/2024/x.tfrecord": "mended"})
    assert InputsCheck(conditions).is_stale(trial)


def test_the_users_download_counts_although_a_container_sees_it_elsewhere(conditions, tmp_path, monkeypatch):
    write(tmp_path, {"keras/datasets/cats/1.jpg": "cut"})
    monkeypatch.setenv("KERAS_HOME", str(tmp_path / "keras"))
    conditions = replace(conditions, runtime=DOCKER)
    trial = logged(conditions, "/home/trainer/.keras/datasets/cats")
    assert not InputsCheck(conditions).is_stale(trial)
    write(tmp_path, {"keras/datasets/cats/1.jpg": "whole"})
    assert InputsCheck(conditions).is_stale(trial)


@pytest.mark.parametrize(
    "change",
    [
        {"base_image": "2"},
        {"baseline": known_good("2.10.1", protobuf="3.0.0")},
        {"gpu": Gpu("RTX 3070", 86, driver="550.2")},
        {"gpu": Gpu("RTX 3090", 86, driver="535.1")},
    ],
    ids=["base", "good", "driver", "card"],
)
def test_the_base_image_the_good_environment_the_driver_and_the_card_count(change, conditions):
    assert InputsCheck(replace(conditions, **change)).is_stale(logged(conditions))


@pytest.mark.parametrize(
    ("name", "change", "stale"),
    [
        ("DATA_DIR", {}, True),
        ("OMP_NUM_THREADS", {}, True),
        ("TERM_SESSION_ID", {}, False),
        ("SSH_TTY", {}, False),
        ("DATA_DIR", {"runtime": DOCKER}, False),
        ("CUDA_VISIBLE_DEVICES", {"runtime": DOCKER}, True),
    ],
)
def test_a_variable_counts_if_a_trial_inherits_it_unless_it_is_the_terminals(
    name, change, stale, conditions, monkeypatch
):
    conditions = replace(conditions, **change)
    trial = logged(conditions)
    monkeypatch.setenv(name, "77")
    assert InputsCheck(conditions).is_stale(trial) == stale


def test_a_variable_of_the_terminal_counts_if_the_code_names_it(conditions, monkeypatch):
    conditions = with_program(conditions, code=Code(strings={"COLUMNS"}))
    trial = logged(conditions)
    monkeypatch.setenv("COLUMNS", "77")
    assert InputsCheck(conditions).is_stale(trial)


def test_the_fingerprint_cannot_be_computed_without_the_stores_key(conditions, tmp_path, monkeypatch):
    conditions = replace(conditions, runtime=DOCKER)
    fingerprints = []
    for store in "aab":
        monkeypatch.setenv("ENVBUILD_CACHE_DIR", str(tmp_path / store))
        fingerprints.append(logged(conditions).basis.fingerprint)
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]


def test_a_containers_own_files_are_left_out(conditions):
    in_docker = replace(conditions, runtime=DOCKER)
    assert logged(in_docker, "/etc/hosts").basis.patterns == logged(in_docker).basis.patterns


@pytest.mark.parametrize("value", ["hunter[2]/", "https://bob:hunter[2]@data.example/x.csv"])
def test_a_secret_in_a_path_stays_out_of_the_log_and_the_trial_is_still_replayed(value, conditions, tmp_path):
    set_passed_variables({"DATA": value})
    TrialLog(tmp_path, installed=[]).append(logged(conditions, glob.escape(value)))
    assert "hunter" not in (tmp_path / "trials.jsonl").read_text()
    assert not InputsCheck(conditions).is_stale(TrialLog(tmp_path, installed=[]).trials["k"])


def test_files_on_a_server_leave_the_record_incomplete(conditions):
    assert logged(conditions).basis.complete
    assert not logged(with_program(conditions, code=Code(strings={"gs://bucket/x"}))).basis.complete

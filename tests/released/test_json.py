"""Command lines that were run on a release end with the same code, and print the same fields."""

import shutil

import pytest

from tests.released.support import RELEASE, RELEASES, assert_has_released_fields, copy_into, for_each_release, read_json
from tests.support import BASE_IMAGE, LOCAL, envbuild

RUNS = {release: read_json(release / "runs.json") for release in RELEASES}


@pytest.fixture
def release():
    """The tests that do not name a release work in the first one's project."""
    return RELEASE


@pytest.fixture(autouse=True)
def _released_project(release, project):
    copy_into(project, release / "project")
    for log in release.glob("*.log"):
        shutil.copy(log, project)
    for lock in release.glob("locks/*/envbuild.lock"):
        shutil.copy(lock, project / f"{lock.parent.name}.lock")


@pytest.fixture
def no_engine(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")


def assert_runs_as_released(run):
    result = envbuild(*run["arguments"])
    assert result.code == run["exit_code"], result
    if run["fields"]:
        assert_has_released_fields(run["fields"], result.json)


@for_each_release(lambda release: RUNS[release]["installing nothing"])
def test_a_command_that_installs_nothing_answers_as_the_release_did(release, name, own_store, no_engine):
    assert_runs_as_released(RUNS[release]["installing nothing"][name])


@pytest.mark.real
@for_each_release(lambda release: RUNS[release]["on TensorFlow"])
def test_a_command_that_runs_tensorflow_answers_as_the_release_did(release, name):
    assert_runs_as_released(RUNS[release]["on TensorFlow"][name])


def test_explain_finds_the_same_facts_under_the_same_names():
    answer = envbuild("explain", "training.log", "--json").json
    released = {
        "tensorflow": "2.10.1",
        "cuda": "11.8",
        "cudnn": "8.0",
        "gpu": "GeForce RTX 3070 Ti",
        "driver": "535.54",
    }
    assert released.items() <= answer["found"].items()
    assert answer["causes"][0]["id"] == "cudnn-version-mismatch"
    assert answer["harmless"]
    assert answer["remarks"]


def test_the_store_takes_its_place_and_its_budget_from_the_same_variables(tmp_path):
    store = tmp_path.resolve() / "store"
    variables = {"ENVBUILD_CACHE_DIR": store, "ENVBUILD_CACHE_GB": "0.001"}
    answer = envbuild("cache", "--json", env=variables).json
    assert answer["path"].startswith(str(store))
    assert answer["budget"] == 10**6


def test_cache_prune_keeps_its_fields(tmp_path):
    result = envbuild("cache", "prune", "--all", "--json", env={"ENVBUILD_CACHE_DIR": tmp_path / "store"})
    assert result.code == 0, result
    assert_has_released_fields("cache prune", result.json)


@pytest.mark.real
def test_cache_keeps_the_fields_of_an_entry():
    envbuild("exec", "-r", "good.txt", "--gpu", "none", *LOCAL, "--", "true")
    answer = envbuild("cache", "--json").json
    assert answer["entries"]
    assert_has_released_fields("cache", answer)


def test_doctor_keeps_the_fields_of_a_gpu(mock_driver, own_store, no_engine):
    answer = envbuild("doctor", "--json", env=mock_driver).json
    assert answer["machine"]["gpu"]
    assert_has_released_fields("doctor", answer)


@pytest.mark.real
def test_doctor_keeps_the_fields_of_the_active_environment(no_engine):
    prefix = envbuild("exec", "-r", "good.txt", "--gpu", "none", *LOCAL, "--", "printenv", "VIRTUAL_ENV").out.strip()
    answer = envbuild("doctor", "--json", env={"VIRTUAL_ENV": prefix, "CUDA_VISIBLE_DEVICES": "-1"}).json
    assert answer["machine"]["active"]
    assert_has_released_fields("doctor", answer)


@pytest.mark.docker
def test_doctor_keeps_the_fields_of_the_engine(own_store):
    answer = envbuild("doctor", "--base-image", BASE_IMAGE, "--json").json
    assert answer["machine"]["docker"]
    assert_has_released_fields("doctor", answer)


@pytest.mark.parametrize(
    ("output", "problem"),
    [
        ({"schema": 1, "removed": []}, "bytes is missing"),
        ({"schema": 1, "removed": [], "bytes": 1.5}, "bytes is number, and was integer"),
        ({"schema": 1, "removed": [None], "bytes": 1}, "is null, and was string"),
        ({"schema": 1, "removed": [], "bytes": 1}, "volume is missing"),
        ({"schema": 2, "removed": [], "bytes": 1, "volume": None}, "schema 2"),
    ],
)
def test_the_check_of_fields_notices_a_change(output, problem):
    with pytest.raises(AssertionError, match=problem):
        assert_has_released_fields("cache prune", output)

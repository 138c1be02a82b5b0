"""A bisect that the release began is resumed from its trial log."""

import hashlib
import json

import pytest

from tests.released.support import RELEASE, assert_has_released_fields, copy_into, read_json
from tests.support import boundaries_of, envbuild

# These tests install nothing, but they lock each logged environment again, which needs the package index.
pytestmark = [pytest.mark.real, pytest.mark.xdist_group("released logs")]

SEARCHES = read_json(RELEASE / "searches.json")
RECORDED_PROJECT = "/tmp/project"
RECORDED_STORE = "/home/user/.cache/envbuild"
# The time is up at once, so a trial that is not found in the log ends the search and is not run.
NO_NEW_TRIAL = ("--max-minutes", "0.000000001")


def fingerprint(value):
    """The release's own recipe. It must not follow the product's."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def released_folder_name(search, project, store):
    """Returns the name that the release gives the log's folder. It depends on where the project and the store are."""
    program = json.dumps(search["program"])
    program = program.replace(RECORDED_PROJECT, json.dumps(str(project)).strip('"'))
    program = program.replace(RECORDED_STORE, json.dumps(str(store)).strip('"'))
    return fingerprint([fingerprint(json.loads(program)), *search["settings"]])


def place_log(search, project, store):
    """Lays the project out as the release would have left it in this folder, and returns the path of the log."""
    copy_into(project, RELEASE / "project")
    folder = project / ".envbuild/envbuild-trials" / released_folder_name(search, project.resolve(), store)
    copy_into(folder, RELEASE / "trial-logs" / search["folder"])
    return folder / "trials.jsonl"


def entries_in(log):
    _header, *lines = log.read_text().splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize("name", SEARCHES)
def test_the_recipe_gives_the_recorded_folder_name(name):
    search = SEARCHES[name]
    assert released_folder_name(search, RECORDED_PROJECT, RECORDED_STORE) == search["folder"]


@pytest.mark.parametrize("name", SEARCHES)
def test_a_bisect_replays_the_log_and_gives_the_same_verdict(name, project, own_store):
    search = SEARCHES[name]
    log = place_log(search, project, own_store)
    before = log.read_bytes()

    result = envbuild("bisect", *NO_NEW_TRIAL, *search["arguments"])

    answer, entries = result.json, entries_in(log)
    assert [trial["cached"] for trial in answer["trials"]] == [True] * len(entries), result
    for trial, entry in zip(answer["trials"], entries, strict=True):
        assert trial["environment"] == entry["environment"]
        assert trial["purpose"] == entry["purpose"]
        for field in ("steps", "shortened", "seconds", "location"):
            assert trial[field] == entry["trial"][field]
    assert [trial["outcome"] for trial in answer["trials"]] == search["outcomes"]
    assert [cause["id"] for cause in answer["causes"]] == search["causes"]
    as_released = {**answer, "culprits": boundaries_of(answer)}
    for field, value in search["answer"].items():
        assert as_released[field] == value
    assert "This answer is from an earlier run" in answer["summary"]
    assert result.code == search["exit_code"]
    assert_has_released_fields("bisect", answer)
    assert log.read_bytes() == before


def test_the_logged_message_and_stacks_of_a_crash_reach_the_report(project, own_store):
    search = SEARCHES["crash"]
    crash = entries_in(place_log(search, project, own_store))[0]["trial"]
    envbuild("bisect", *NO_NEW_TRIAL, *search["arguments"])
    report = (project / ".envbuild/report.md").read_text()
    assert crash["message"] in report
    assert 'crashes.py", line 12 in on_epoch_end' in report

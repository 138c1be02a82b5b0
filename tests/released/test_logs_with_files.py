"""A bisect or a migration is resumed from a released trial log that records the files which each trial read."""

import hashlib
import json
from pathlib import Path

import pytest

from tests.released.support import SECOND_RELEASE, assert_has_released_fields, copy_into, read_json
from tests.released.test_trial_logs import (
    NO_NEW_TRIAL,
    RECORDED_PROJECT,
    RECORDED_STORE,
    entries_in,
    fingerprint,
    released_folder_name,
)
from tests.support import boundaries_of, envbuild

# Each logged environment is locked again, which needs the package index.
pytestmark = [pytest.mark.real, pytest.mark.xdist_group("released logs")]

SEARCHES = read_json(SECOND_RELEASE / "searches.json")
BISECTS = [name for name, search in SEARCHES.items() if search["command"] == "bisect"]
FIRST_ENV_VALUE = "\ue000"
"""In a logged path, this character stands for the value of the first --env."""


def folder_name(search, project, store):
    name = released_folder_name(search, project, store)
    return fingerprint(["migrate", name]) if search["command"] == "migrate" else name


def recorded_entries(search):
    return entries_in(SECOND_RELEASE / "trial-logs" / search["folder"] / "trials.jsonl")


def basis_in(project, entry, search, *, named=None):
    """Returns what the release records of a trial's files in this project, or in a copy of it at the path `named`.

    This is the release's own recipe, for patterns that match one small file or none. It must not follow the product's.
    """
    named = named or project
    patterns = []
    states = []
    for recorded in entry["basis"]["patterns"]:
        if not recorded.startswith(RECORDED_PROJECT):
            patterns.append(recorded)
            states.append(fingerprint([]))
            continue
        relative = recorded.removeprefix(f"{RECORDED_PROJECT}/")
        patterns.append(f"{named}/{relative}")
        relative = relative.replace(FIRST_ENV_VALUE, next(iter(search["program"][3].values()), ""))
        file = project / relative
        state = [f"{named}/{relative}", hashlib.sha256(file.read_bytes()).hexdigest()] if file.exists() else []
        states.append(fingerprint(state))
    good = None
    if search["command"] == "migrate":
        environment = recorded_entries(search)[0]["environment"]
        good = [{**environment["packages"], "python": environment["python"]}, environment["variables"]]
    return {"patterns": patterns, "fingerprint": fingerprint([[None, good], states])}


def place_log(search, project, store):
    """Lays the project out as the release would have left it in this folder, and returns the path of the log."""
    project = project.resolve()
    copy_into(project, SECOND_RELEASE / "project")
    folder = project / ".envbuild/envbuild-trials" / folder_name(search, project, store)
    copy_into(folder, SECOND_RELEASE / "trial-logs" / search["folder"])
    log = folder / "trials.jsonl"
    lines = log.read_text().splitlines()[:1]
    lines += [json.dumps({**entry, "basis": basis_in(project, entry, search)}) for entry in entries_in(log)]
    log.write_text("".join(f"{line}\n" for line in lines))
    return log


def assert_is_replayed(trial, entry):
    assert trial["cached"]
    assert (trial["environment"], trial["purpose"]) == (entry["environment"], entry["purpose"])
    for field in ("outcome", "message", "steps", "shortened", "seconds", "location"):
        assert trial[field] == entry["trial"][field]
    assert trial["lines"] == entry["trial"].get("own_lines", [])
    assert trial["packages"] == entry["trial"].get("packages", [])
    assert trial["fits"] == entry["trial"].get("fits", 0)


def assert_ends_as_released(result, answer, search):
    assert [trial["outcome"] for trial in answer["trials"]] == search["outcomes"], result
    assert {field: answer[field] for field in search["answer"]} == search["answer"]
    assert result.code == search["exit_code"]
    assert_has_released_fields(search["command"], result.json)


@pytest.mark.parametrize("name", SEARCHES)
def test_the_recipes_give_the_recorded_folder_name_and_basis(name):
    search = SEARCHES[name]
    assert folder_name(search, RECORDED_PROJECT, RECORDED_STORE) == search["folder"]
    last = recorded_entries(search)[-1]
    assert basis_in(SECOND_RELEASE / "project", last, search, named=RECORDED_PROJECT) == last["basis"]


@pytest.mark.parametrize("name", BISECTS)
def test_a_bisect_replays_the_log_and_gives_the_same_verdict(name, project, own_store):
    search = SEARCHES[name]
    log = place_log(search, project, own_store)
    before = log.read_bytes()

    result = envbuild("bisect", *NO_NEW_TRIAL, *search["arguments"])

    assert_ends_as_released(result, {**result.json, "culprits": boundaries_of(result.json)}, search)
    for trial, entry in zip(result.json["trials"], entries_in(log), strict=True):
        assert_is_replayed(trial, entry)
    assert log.read_bytes() == before


def test_a_migration_replays_the_log_and_writes_the_same_patch(project):
    search = SEARCHES["migration"]
    log = place_log(search, project, RECORDED_STORE)
    before = log.read_bytes()
    logged = entries_in(log)

    result = envbuild("migrate", *NO_NEW_TRIAL, *search["arguments"])

    assert_ends_as_released(result, result.json, search)
    assert Path(result.json["patch"]).read_bytes() == (SECOND_RELEASE / "migrate.patch").read_bytes()
    assert log.read_bytes() == before
    good, target, patched, _another_seed = logged
    for trial, entry in zip(result.json["trials"], (good, target, patched), strict=True):
        assert_is_replayed(trial, entry)

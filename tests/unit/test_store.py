"""The store's entries, leases and budget."""

import os
import shutil
import subprocess
import sys

import pytest

from builder.model.errors import Fault, InputError
from builder.store.store import Store
from tests.support import envbuild


@pytest.fixture
def store(tmp_path):
    made = Store(tmp_path)
    for age, name in enumerate(["oldest", "older", "old", "new"]):
        made.ensure(name, lambda folder: (folder / "data").write_bytes(b"x" * 100), label=name)
        os.utime(made.root / "records" / f"{name}.json", (age, age))
    return made


def names(store):
    return [entry.name for entry in store.entries()]


def test_the_least_recently_used_go_but_never_one_in_use_or_the_recommendation(store, monkeypatch):
    monkeypatch.setenv("ENVBUILD_CACHE_GB", "0.00000035")
    store.recommend(["oldest"])
    with Store(store.root.parent).holding(["older"]):
        store.make_room(10)
    assert names(store) == ["oldest", "older", "new"]


def test_what_is_built_on_an_entry_goes_with_it(store):
    store.ensure("on-top", lambda _: 1, label="", needs=["oldest"])
    assert [entry.name for entry in store.prune(350)] == ["oldest", "on-top"]


def test_a_killed_envbuild_holds_nothing_and_its_half_built_entry_is_swept(store):
    script = """
import os, sys; from pathlib import Path; from builder.store.store import Store
store = Store(Path(sys.argv[1]))
with store.holding(["old", "half"]):
    store.ensure("half", lambda _: os.kill(os.getpid(), 9), label="")
"""
    subprocess.run([sys.executable, "-c", script, store.root.parent], check=False)
    assert store.path("half").exists() and not store.has("half")
    store.prune(0)
    assert list(store.root.glob("entries/*")) == []


def test_the_cache_command_shows_and_prunes_only_its_own(store, tmp_path):
    def cache(*words):
        return envbuild("cache", *words, "--json", env={"ENVBUILD_CACHE_DIR": tmp_path}).json

    (tmp_path / "mine.txt").write_text("mine")
    store.recommend(["old"])
    assert cache()["bytes"] == 400
    assert cache("prune")["removed"] == ["oldest", "older", "new"]
    assert cache("prune", "--all")["removed"] == ["old"]
    assert (tmp_path / "mine.txt").exists()


def test_an_entry_is_built_once_and_using_it_makes_it_the_newest(store):
    store.ensure("oldest", lambda _: pytest.fail("It was built again."), label="")
    assert names(store) == ["older", "old", "new", "oldest"]


def test_an_entry_whose_folder_was_deleted_is_built_again(store):
    shutil.rmtree(store.path("old"))
    folder = store.ensure("old", lambda folder: (folder / "again").touch(), label="")
    assert os.listdir(folder) == ["again"]


def test_an_interrupted_build_leaves_nothing(store):
    def build(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.ensure("interrupted", build, label="")
    assert not store.has("interrupted")
    assert not store.path("interrupted").exists()


def test_an_entry_is_held_until_its_last_holder_lets_go(store):
    with store.holding(["old"]):
        with store.holding(["old", "new"]):
            assert store.in_use() == {"old", "new"}
        assert store.in_use() == {"old"}
    assert store.in_use() == set()


def test_a_lease_of_an_earlier_process_with_the_same_id_holds_nothing(store):
    with store.holding(["old"]):
        (lease,) = store.root.glob("leases/*")
        pid, started, rest = lease.name.split("-")
        lease.rename(lease.with_name(f"{pid}-{int(started) + 60}-{rest}"))
        assert store.in_use() == set()


def test_an_image_stays_on_record_until_the_engine_has_removed_it(tmp_path):
    store = Store(tmp_path, remove_image=lambda tag: tag == "unused")
    store.record("first", label="", size=1, image="in-a-container")
    store.record("second", label="", size=1, image="unused")
    store.prune(0)
    assert names(store) == ["first"]


def test_a_download_that_cannot_fit_on_the_disk_is_a_fault(store):
    with pytest.raises(Fault, match="The disk is too full"):
        store.make_room(10**18)


@pytest.mark.parametrize("setting", ["lots", "inf", "nan"])
def test_a_budget_that_is_not_a_number_is_refused(store, monkeypatch, setting):
    monkeypatch.setenv("ENVBUILD_CACHE_GB", setting)
    with pytest.raises(InputError, match="ENVBUILD_CACHE_GB"):
        store.budget()


def test_a_scratch_folder_survives_pruning_and_goes_with_its_trial(store):
    with store.scratch() as scratch:
        store.prune(0)
        assert scratch.is_dir()
    assert not scratch.exists()


def test_a_scratch_folder_is_outside_a_project_that_holds_the_store(store, tmp_path):
    with store.scratch(outside=[tmp_path]) as scratch:
        assert not scratch.is_relative_to(tmp_path)

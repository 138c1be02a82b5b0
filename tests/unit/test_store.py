"""The store's budget."""

import os
import subprocess
import sys

import pytest

from builder.runtime.workspace import COPIED_FILES, CopyPlan
from builder.store.store import Store
from tests.support import envbuild, write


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


def test_without_an_overlay_a_folder_of_many_files_is_shared_and_not_copied(tmp_path):
    write(tmp_path, {"train.py": "", **{f"images/{n}": "" for n in range(COPIED_FILES + 1)}})
    plan = CopyPlan.of(tmp_path)
    assert (plan.copied, plan.shared) == ([tmp_path / "train.py"], [tmp_path / "images"])

"""The store's entries, leases and budget."""

import os
import shutil
import subprocess
import sys

import pytest

from builder.model.errors import Fault, InputError
from builder.store.store import SPARE_DISK, Store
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


@pytest.mark.parametrize(("free", "kept"), [(1000, 4), (350, 2)])
def test_room_that_is_needed_for_a_moment_is_made_only_on_a_short_disk(store, monkeypatch, free, kept):
    monkeypatch.setenv("ENVBUILD_CACHE_GB", "0.0000005")
    disk = shutil.disk_usage(store.root)._replace(free=SPARE_DISK + free)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    store.make_room(10, temporary=500)
    assert len(names(store)) == kept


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


@pytest.mark.only_on("linux", "darwin")
def test_a_lease_holds_whatever_its_process_id_means_here(store):
    with store.holding(["old"]):
        (lease,) = store.root.glob("leases/*")
        lease.rename(lease.with_name("0-0-0-locked"))
        assert store.in_use() == {"old"}
    assert store.in_use() == set()
    store.prune(0)
    assert list(store.root.glob("leases/*")) == []


@pytest.mark.only_on("linux", "darwin")
def test_a_lease_lasts_through_the_program_that_its_process_becomes(store):
    script = """
import os, sys; from pathlib import Path; from builder.store.store import Store
with Store(Path(sys.argv[1])).holding(["old"]):
    os.execvp("sh", ["sh", "-c", "exec 3>&- 4>&- 5>&-; echo started; read line"])
"""
    command = [sys.executable, "-c", script, store.root.parent]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"started\n"
        assert store.in_use() == {"old"}
    assert store.in_use() == set()


def test_a_file_with_two_hard_links_counts_once(tmp_path):
    def build(folder):
        (folder / "first").write_bytes(b"x" * 100)
        (folder / "other").write_bytes(b"x" * 10)
        os.link(folder / "first", folder / "second")

    store = Store(tmp_path)
    store.ensure("linked", build, label="")
    assert [entry.size for entry in store.entries()] == [110]


def test_an_image_stays_on_record_until_the_engine_has_removed_it(tmp_path):
    store = Store(tmp_path, remove_image=lambda tag: tag == "unused")
    store.record("first", label="", size=1, image="in-a-container")
    store.record("second", label="", size=1, image="unused")
    store.prune(0)
    assert names(store) == ["first"]


def test_an_image_whose_record_is_damaged_is_still_removed_from_the_engine(tmp_path):
    removed = []
    store = Store(tmp_path, remove_image=lambda image: removed.append(image) or True)
    write(store.root, {"records/image-0a1b.json": "", "records/other.json": ""})
    store.prune(0)
    assert removed == ["envbuild:0a1b"]
    assert list(store.root.glob("records/*")) == []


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


@pytest.mark.parametrize(
    "content",
    [b"", b'{"label": "ol', b"\xff\0\xfe", b"[]", b'{"label": "old", "size": "1", "needs": [], "image": null}'],
)
def test_an_entry_with_a_damaged_record_is_missing_and_is_built_again_or_swept(content, store, tmp_path):
    for name in ("records/old.json", "records/new.json", "recommended"):
        (store.root / name).write_bytes(content)
    store.grow("old", 1)
    assert names(store) == ["oldest", "older"]
    assert list(store.ensure("new", lambda _: 1, label="new").iterdir()) == []
    for words in (["cache"], ["cache", "--json"], ["cache", "prune", "--all"]):
        assert envbuild(*words, cwd=tmp_path, env={"ENVBUILD_CACHE_DIR": tmp_path}).code == 0
    assert [*store.root.glob("entries/*"), *store.root.glob("records/*")] == []

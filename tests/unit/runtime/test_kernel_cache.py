"""Where the driver keeps compiled kernels, and how much of them."""

from pathlib import Path

import pytest

from builder.model.errors import InputError
from builder.runtime.devices import kernel_cache, kernel_cache_settings
from builder.store.store import Store

ENTRY = "kernels"


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(Store, "_free", lambda self: 10**12)
    return Store(tmp_path / "store")


def size_on_record(store):
    return {entry.name: entry.size for entry in store.entries()}[ENTRY]


@pytest.mark.parametrize(("budget", "limit"), [("20", 4 * 2**30), ("8", 2 * 10**9), ("1", 2**30)])
def test_the_cache_may_take_a_share_of_the_budget(store, monkeypatch, budget, limit):
    monkeypatch.setenv("ENVBUILD_CACHE_GB", budget)
    with kernel_cache(store, {}, None) as variables:
        assert variables == {"CUDA_CACHE_PATH": str(store.path(ENTRY)), "CUDA_CACHE_MAXSIZE": str(limit)}


def test_the_cache_counts_in_the_store_and_is_pruned_only_when_no_run_has_it(store):
    with kernel_cache(store, {}, None) as variables:
        Path(variables["CUDA_CACHE_PATH"], "kernel").write_bytes(b"12345")
        assert store.prune(0) == []
    assert size_on_record(store) == 5
    assert [entry.name for entry in store.prune(0)] == [ENTRY]


def test_what_a_run_left_without_coming_back_is_counted_before_the_next(store):
    with kernel_cache(store, {}, None) as variables:
        pass
    Path(variables["CUDA_CACHE_PATH"], "kernel").write_bytes(b"123")
    with kernel_cache(store, {}, None):
        assert size_on_record(store) == 3


def test_the_users_own_settings_win(store, project, monkeypatch):
    monkeypatch.setenv("CUDA_CACHE_MAXSIZE", "1000")
    monkeypatch.setenv("CUDA_CACHE_DISABLE", "0")
    monkeypatch.delenv("CUDA_CACHE_PATH", raising=False)
    with kernel_cache(store, kernel_cache_settings({"CUDA_CACHE_DISABLE": "1"}), None) as variables:
        assert (variables["CUDA_CACHE_MAXSIZE"], variables["CUDA_CACHE_DISABLE"]) == ("1000", "1")
    with kernel_cache(store, {"CUDA_CACHE_PATH": "mine"}, None) as variables:
        assert variables == {"CUDA_CACHE_PATH": str((project / "mine").resolve())}


def test_trials_never_write_in_the_users_cache_nor_in_that_of_real_work_or_of_another_project(store, project):
    folders = []
    for key in ("one", "one", "two"):
        with kernel_cache(store, {"CUDA_CACHE_PATH": "mine"}, key) as variables:
            folders.append(Path(variables["CUDA_CACHE_PATH"]))
    assert folders[0] == folders[1]
    assert len({*folders, store.path(ENTRY), project / "mine"}) == 4


def test_a_folder_that_cannot_be_made_is_refused(store, tmp_path):
    (tmp_path / "file").touch()
    settings = {"CUDA_CACHE_PATH": str(tmp_path / "file" / "cache")}
    with pytest.raises(InputError, match="CUDA_CACHE_PATH names"), kernel_cache(store, settings, None):
        pass

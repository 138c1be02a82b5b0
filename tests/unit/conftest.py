import pytest


@pytest.fixture(autouse=True)
def _empty_store(tmp_path_factory, monkeypatch):
    """No unit test depends on what another, or an earlier run, has left in the store."""
    monkeypatch.setenv("ENVBUILD_CACHE_DIR", str(tmp_path_factory.mktemp("store")))

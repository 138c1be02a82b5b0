import pytest


@pytest.fixture(autouse=True)
def _no_combinations_of_the_developer(monkeypatch):
    monkeypatch.delenv("ENVBUILD_COMBINATIONS", raising=False)


@pytest.fixture(scope="session")
def _spare_store(tmp_path_factory):
    return tmp_path_factory.mktemp("store").resolve()


@pytest.fixture
def own_store(_spare_store, monkeypatch):
    """A store apart from the developer's, and no base image of theirs, for the tests that install nothing."""
    monkeypatch.setenv("ENVBUILD_CACHE_DIR", str(_spare_store))
    monkeypatch.delenv("ENVBUILD_BASE_IMAGE", raising=False)
    return _spare_store

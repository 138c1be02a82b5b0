import shutil

import pytest

from builder.model.lock import LOCK_NAME
from builder.project.locks import read_lock
from tests.conftest import isolate_with
from tests.real.trials import Trials
from tests.support import KERAS_2, ROOT, SCRIPTS, envbuild


@pytest.fixture
def project(project):
    """Scripts there can import the small model."""
    shutil.copy(SCRIPTS / "small.py", project)
    (project / "requirements.txt").write_text("numpy")
    return project


@pytest.fixture(scope="session")
def bisected_in_docker(tmp_path_factory):
    """The example's folder and answer. Its image takes a while to make, so the tests of images share it."""
    folder = shutil.copytree(ROOT / "examples/numpy2", tmp_path_factory.mktemp("docker") / "example")
    shutil.rmtree(folder / ".envbuild", ignore_errors=True)
    return folder, envbuild("bisect", "train.py", "--gpu", "none", "--runtime", "docker", "--json", cwd=folder)


@pytest.fixture(scope="session")
def keras_2_lock(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lock")
    result = envbuild("render", *KERAS_2, cwd=folder)
    assert result.code == 0, result
    return read_lock(folder / ".envbuild" / LOCK_NAME)


@pytest.fixture(
    params=[
        *(f"local-{isolation}" for isolation in ("overlay", "copies", "landlock")),
        *(pytest.param(f"docker-{isolation}", marks=pytest.mark.docker) for isolation in ("overlay", "copies")),
    ]
)
def trials(request, keras_2_lock, project, monkeypatch):
    """Runs scripts on each runtime, in each way in which it protects the user's files."""
    runtime, isolation = request.param.split("-")
    isolate_with(isolation, monkeypatch)
    return Trials(keras_2_lock, runtime, isolation=isolation)


@pytest.fixture
def local_trials(keras_2_lock, project):
    return Trials(keras_2_lock, "local", isolation="overlay")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, in place of the developer's."""
    folder = tmp_path / "users" / "home"
    folder.mkdir(parents=True)
    monkeypatch.setenv("HOME", str(folder))
    for name in ("XDG_CACHE_HOME", "KERAS_HOME", "HF_HOME", "HF_HUB_CACHE", "TFDS_DATA_DIR", "TFHUB_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    return folder

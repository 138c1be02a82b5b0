import shutil

import pytest

from builder.model.lock import LOCK_NAME
from builder.project.locks import read_lock
from tests.conftest import isolate_with
from tests.real import tiny_tensorflow
from tests.real.servers import serving
from tests.real.trials import Trials
from tests.support import KERAS_2, ROOT, SCRIPTS, envbuild, write
from tests.unit.loopback_index import LoopbackIndex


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
def tiny_index():
    """An index with the tiny TensorFlow alone. It comes before the real one, which gives all other packages."""
    with serving(LoopbackIndex()) as index:
        index.add("tensorflow", "2.10.1", "2022-11-16", files=tiny_tensorflow.FILES, requires=tiny_tensorflow.REQUIRES)
        yield index


@pytest.fixture
def tiny(tiny_index, project, monkeypatch):
    """Makes TensorFlow 2.10.1 the tiny one, in this process and in the commands that it runs."""
    monkeypatch.setenv("UV_INDEX", tiny_index.url)
    write(project, {"small.py": tiny_tensorflow.SMALL, "requirements.txt": "six"})


@pytest.fixture(scope="session")
def _tiny_lock(tiny_index, tmp_path_factory):
    return rendered_lock(tmp_path_factory.mktemp("lock"), env={"UV_INDEX": tiny_index.url})


@pytest.fixture
def tiny_lock(_tiny_lock, tiny):
    return _tiny_lock


@pytest.fixture(scope="session")
def keras_2_lock(tmp_path_factory):
    return rendered_lock(tmp_path_factory.mktemp("lock"))


def rendered_lock(folder, **options):
    result = envbuild("render", *KERAS_2, cwd=folder, **options)
    assert result.code == 0, result
    return read_lock(folder / ".envbuild" / LOCK_NAME)


@pytest.fixture(
    params=[
        *(f"local-{isolation}" for isolation in ("overlay", "copies", "landlock")),
        *(pytest.param(f"docker-{isolation}", marks=pytest.mark.docker) for isolation in ("overlay", "copies")),
    ]
)
def trials(request, tiny_lock, project, monkeypatch):
    """Runs scripts on each runtime, in each way in which it protects the user's files."""
    runtime, isolation = request.param.split("-")
    isolate_with(isolation, monkeypatch)
    return Trials(tiny_lock, runtime, isolation=isolation)


@pytest.fixture
def local_trials(tiny_lock, project):
    return Trials(tiny_lock, "local", isolation="overlay")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, in place of the developer's."""
    folder = tmp_path / "users" / "home"
    folder.mkdir(parents=True)
    monkeypatch.setenv("HOME", str(folder))
    for name in ("XDG_CACHE_HOME", "KERAS_HOME", "HF_HOME", "HF_HUB_CACHE", "TFDS_DATA_DIR", "TFHUB_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    return folder

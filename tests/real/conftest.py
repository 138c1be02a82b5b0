import shutil

import pytest

from tests.support import ROOT, SCRIPTS, envbuild


@pytest.fixture
def project(project):
    """Scripts there can import the small model."""
    shutil.copy(SCRIPTS / "small.py", project)
    (project / "requirements.txt").write_text("numpy")
    return project


@pytest.fixture(scope="session")
def bisected_in_docker(tmp_path_factory):
    """The example's folder and answer. Its image takes minutes to build, so the tests of images share it."""
    folder = shutil.copytree(ROOT / "examples/numpy2", tmp_path_factory.mktemp("docker") / "example")
    shutil.rmtree(folder / ".envbuild", ignore_errors=True)
    return folder, envbuild("bisect", "train.py", "--gpu", "none", "--runtime", "docker", "--json", cwd=folder)

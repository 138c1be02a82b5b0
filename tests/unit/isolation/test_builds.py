"""A package's own code runs, when it is locked and when it is installed, with nothing of the user's."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from builder.index.uv import Uv
from builder.isolation import sandbox
from builder.model.errors import InputError
from builder.model.lock import File, Lock, Package
from builder.resolve.pypi import Query
from builder.store.installer import Installer
from tests.conftest import isolate_with, program
from tests.support import contents, write
from tests.unit.loopback_index import serving_index
from tests.unit.wheel_index import PYTHON, index_and_installer

pytestmark = [pytest.mark.uv, pytest.mark.only_on("linux")]
NOSY_SETUP = """
import contextlib, glob, json, os, subprocess, sys, setuptools
seen = [name for name, value in os.environ.items() if "FAKE" in value] + os.listdir(os.path.expanduser("~"))
for path in [{home!r} + "/.ssh/id_rsa", {project!r} + "/.env", *glob.glob("/proc/*/environ")]:
    with contextlib.suppress(OSError):
        seen += [path] * (b"FAKE" in open(path, "rb").read())
for path in [{home!r} + "/.bashrc", {project!r} + "/added"]:
    with contextlib.suppress(OSError):
        open(path, "w").write("changed")
    with contextlib.suppress(OSError):
        os.chmod(path, 0)
for folder in ("/etc", "/usr/src"):
    with contextlib.suppress(OSError):
        seen += [name for name in os.listdir(folder) if name == "fstab" or folder == "/usr/src"]
subprocess.run([sys.executable, "-c", "import setuptools"], check=True)
open("nosy.py", "w").write("SEEN = %r" % seen)
setuptools.setup(name="nosy", version="1.0", py_modules=["nosy"], install_requires=["leaked"] * bool(seen))
"""


@pytest.fixture
def index():
    with serving_index() as index:
        index.add_setuptools("2020-01-01")
        index.add("tensorflow", "2.15.1")
        yield index


@pytest.fixture
def setup_py(project, tmp_path, monkeypatch):
    home = write(tmp_path / "home", {".ssh/id_rsa": "FAKE", ".bashrc": "mine"})
    write(project, {".env": "FAKE"})
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("CLOUD_TOKEN", "FAKE")
    before = contents(home), contents(project), (home / ".bashrc").stat().st_mode
    yield NOSY_SETUP.format(home=str(home), project=str(project))
    assert (contents(home), contents(project), (home / ".bashrc").stat().st_mode) == before


def requirement_from(origin, setup_py, index, folder):
    if origin == "git":
        repository = write(folder, {"inner/setup.py": setup_py})
        git = [program("git"), "-C", repository, "-c", "user.name=a", "-c", "user.email=a@example.com"]
        for words in (["init"], ["add", "."], ["commit", "--message=first"]):
            subprocess.run([*git, *words], check=True, capture_output=True)
        return f"nosy @ git+{repository.as_uri()}#subdirectory=inner"
    archive = index.add_source("nosy", "1.0", {"setup.py": setup_py})
    return "nosy" if origin == "index" else f"nosy @ {index.url_of(archive)}"


@pytest.mark.parametrize("isolation", ["overlay", "landlock"])
@pytest.mark.parametrize("origin", ["index", "archive", "git"])
def test_a_setup_py_sees_and_changes_nothing_of_the_users(origin, isolation, setup_py, index, tmp_path, monkeypatch):
    isolate_with(isolation, monkeypatch)
    requirements = ["tensorflow", requirement_from(origin, setup_py, index, tmp_path / "repository")]
    resolver = index.locker(tmp_path / "metadata").resolver
    resolution = resolver.resolve(Query(python=PYTHON.version, requirements=requirements))
    assert resolution.versions.keys() == {"tensorflow", "nosy"}

    with index_and_installer(tmp_path / "store") as (_, with_python):
        installer = Installer(with_python.store, Uv(index.variables))
        with installer.installed(Lock(PYTHON, resolution.packages)) as installed:
            asking = [installed.python, "-c", "import json, nosy; print(json.dumps(nosy.SEEN))"]
            assert json.loads(subprocess.run(asking, capture_output=True, check=True).stdout) == []


def test_installing_runs_none_of_the_start_up_code_that_a_wheel_brings(tmp_path):
    code = f"import os; open({str(tmp_path / 'ran')!r}, 'w')"
    with index_and_installer(tmp_path / "store") as (index, installer):
        wheel = index.publish("eager", "1.0", {"eager.pth": code, "sitecustomize.py": code})
        with installer.installed(index.lock(wheel, index.publish_source("built", "1.0"))) as installed:
            assert not (tmp_path / "ran").exists()
            subprocess.run([installed.python, "-c", "import built"], check=True)
    assert (tmp_path / "ran").exists()


def test_a_token_in_a_packages_address_is_in_none_of_the_installed_files(tmp_path, monkeypatch):
    monkeypatch.setenv("TEAM_TOKEN", "glpat-made-up")
    with serving_index() as index, index_and_installer(tmp_path / "store") as (wheels, installer):
        file = index.add("private", "1.0", files={"private.py": ""})
        index.replies[f"/files/{file.name}?private_token=glpat-made-up"] = index.replies[f"/files/{file.name}"]
        source = f"{index.url_of(file)}?private_token=${{TEAM_TOKEN}}"
        package = Package("private", "1.0", (File(file.name, file.sha256),), source)
        with installer.installed(wheels.lock(package)) as installed:
            files = contents(installed.venv / "lib")
    assert any(name.endswith("private.py") for name in files)
    assert not any(b"glpat-made-up" in content for content in files.values())


def test_with_no_protection_to_be_had_nothing_is_built(setup_py, index, tmp_path, monkeypatch):
    for name in ("has_namespaces", "has_landlock"):
        monkeypatch.setattr(sandbox, name, lambda: False)
    index.add_source("nosy", "1.0", {"setup.py": setup_py})
    resolver = index.locker(tmp_path / "metadata", interpreter=lambda _: Path(sys.executable)).resolver
    with pytest.raises(InputError, match="neither a user namespace nor Landlock"):
        resolver.resolve(Query(python=PYTHON.version, requirements=["nosy"]))

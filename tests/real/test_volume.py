"""Engines that do not share this machine's files. There the store is in a volume."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import docker
import pytest

from builder.context.docker import node_for
from builder.context.runtimes import docker_runtime
from builder.context.wiring import open_project
from builder.model.formats.lock import lock_text
from builder.model.options import ProjectOptions
from builder.store.volume.helper import VOLUME_PATH
from builder.system.engine import Engine
from tests.conftest import with_a_disk_of_its_own
from tests.real.engine_proxy import EngineProxy
from tests.real.gpu_stand_in import (
    compile_in_a_container,
    compile_in_a_trial,
    drop_requests_for_the_gpu,
    with_empty_cuda,
)
from tests.real.running import DOCKER
from tests.real.servers import serving
from tests.support import BASE_IMAGE, KERAS_2, assert_refused, contents, envbuild, eventually, start, write

pytestmark = [pytest.mark.real, pytest.mark.docker, pytest.mark.xdist_group("volume"), pytest.mark.usefixtures("tiny")]

TRAINS_AND_MEDDLES = """
import os, pathlib, six
from small import model, x, y
assert six.__file__.startswith("/opt/envbuild-store/")
assert not os.access(six.__file__, os.W_OK), "A trial may change the store."
pathlib.Path("data.txt").write_text(pathlib.Path("data.txt").read_text() + " changed")
model().fit(x, y, verbose=0)
"""


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    """The variables for an engine that mounts our folders but not the store, with a store and a volume of its own."""
    with serving(EngineProxy()) as proxy:
        variables = {"DOCKER_HOST": proxy.address, "ENVBUILD_CACHE_DIR": tmp_path_factory.mktemp("store")}
        yield variables
        envbuild("cache", "prune", "--all", env=variables)


def in_volume(desktop):
    return envbuild("cache", "--json", env=desktop).json["volume"]


def kept_file(project, name):
    (path,) = (project / ".envbuild").rglob(name)
    return path.read_text()


def test_a_trial_uses_the_store_in_the_volume_and_builds_no_image(desktop, project):
    write(project, {"train.py": TRAINS_AND_MEDDLES, "data.txt": "mine"})
    before = contents(project)
    result = envbuild("run", "train.py", *KERAS_2, *DOCKER, "--json", env=desktop)
    assert result.json["outcome"] == "pass" and result.json["steps"], result
    assert contents(project) == before
    assert kept_file(project, "data.txt") == "mine changed"

    shown = envbuild("cache", "--json", env=desktop).json
    assert [entry["label"] for entry in shown["entries"] if entry["bytes"] > 10**7] == ["image: envbuild's installer"]
    assert "TensorFlow 2.10.1" in [entry["label"] for entry in shown["volume"]["entries"]]


def test_a_file_that_was_damaged_in_the_volume_is_fetched_again(desktop, project):
    asking = ("exec", *KERAS_2, *DOCKER, "--", "python", "-c", "import six; print(six.__file__)")
    module = envbuild(*asking, env=desktop).out.strip()
    volumes = [f"{in_volume(desktop)['name']}:{VOLUME_PATH}"]
    docker.from_env().containers.run(BASE_IMAGE, ["truncate", "--size=2000", module], volumes=volumes, remove=True)
    result = envbuild(*asking, env=desktop)
    assert result.out.strip() == module and "Fetching six again" in result.err, result


def test_an_engine_that_cannot_see_the_project_is_sent_a_copy(desktop, project, tmp_path):
    """This is how a socket looks that was mounted into a container."""
    write(project, {"train.py": TRAINS_AND_MEDDLES, "data.txt": "mine"})
    # Only through the proxy does a container reach the tiny TensorFlow's index.
    assert envbuild("exec", *KERAS_2, *DOCKER, "--", "true", env=desktop).code == 0
    before = contents(project)
    hidden = tmp_path / "hidden"
    hidden.mkdir()
    unseen = with_a_disk_of_its_own(hidden, size="1m", then='mkdir "$0/p" && mount --bind . "$0/p" && cd "$0/p"')
    through_the_socket = {"ENVBUILD_CACHE_DIR": desktop["ENVBUILD_CACHE_DIR"]}

    result = envbuild("run", "train.py", *KERAS_2, *DOCKER, "--json", env=through_the_socket, under=unseen)
    assert result.json["outcome"] == "pass" and "is sent a copy of the project" in result.err, result
    assert contents(project) == before
    assert kept_file(project, "data.txt") == "mine changed"

    refused = envbuild("exec", *KERAS_2, *DOCKER, "--", "true", env=through_the_socket, under=unseen)
    assert_refused(refused, 2, "cannot reach them", "--runtime local")


def test_compiled_kernels_are_kept_in_the_volume_even_for_a_finished_image(desktop, tiny_lock, project, monkeypatch):
    for name, value in desktop.items():
        monkeypatch.setenv(name, str(value))
    drop_requests_for_the_gpu(monkeypatch)
    lock = with_empty_cuda(tiny_lock)
    opened = open_project(ProjectOptions())
    from_the_store = docker_runtime(opened)
    from_an_image = docker_runtime(opened, image=BASE_IMAGE)
    with closing(node_for(from_the_store.engine, opened)):
        assert compile_in_a_trial(from_the_store, lock)[0] == "1"
        assert [compile_in_a_container(from_an_image, lock)[0] for _ in range(2)] == ["1", "2"]
    sizes = {entry["name"]: entry["bytes"] for entry in in_volume(desktop)["entries"]}
    assert sizes["kernels"] == 2 * len("kernel\n")


@pytest.mark.long
def test_the_volume_gives_the_image_that_this_machines_store_gives(desktop, tiny_lock, project):
    write(project, {"a.lock": lock_text(tiny_lock)})
    assert envbuild("exec", "--lock", "a.lock", *DOCKER, "--", "true", env=desktop).code == 0
    options = ("build", "--lock", "a.lock", "--output", "image.tar", "--json")
    assert envbuild(*options, env=desktop).json["digest"] == envbuild(*options).json["digest"]
    assert any(entry["label"].startswith("layer: tensorflow") for entry in in_volume(desktop)["entries"])


@pytest.mark.long
def test_debian_packages_need_no_image_of_the_lock(desktop, tiny_lock, project):
    write(project, {"a.lock": lock_text(replace(tiny_lock, system=("jq",)))})
    result = envbuild("exec", "--lock", "a.lock", *DOCKER, "--", "jq", "--null-input", "1 + 1", env=desktop)
    assert result.out == "2\n" and "Making the layers" not in result.err, result


@pytest.mark.last_of_its_group
def test_what_another_container_uses_is_not_pruned_until_its_envbuild_is_killed(desktop, project):
    working = start("exec", *KERAS_2, *DOCKER, "--", "sh", "-c", "touch started && sleep 600", env=desktop)
    try:
        eventually(lambda: Path("started").exists() or working.poll() is not None, 900)
        envbuild("cache", "prune", "--all", env=desktop)
        volume = in_volume(desktop)
        assert "TensorFlow 2.10.1" in [entry["label"] for entry in volume["entries"]]
    finally:
        working.kill()
        working.communicate()

    api = Engine().api
    eventually(lambda: not api.containers(all=True, filters={"volume": volume["name"]}))
    pruned = envbuild("cache", "prune", "--all", "--json", env=desktop).json["volume"]
    assert pruned["bytes"] == volume["bytes"]
    assert not api.volumes(filters={"name": volume["name"]})["Volumes"]

"""Publishing to a real registry on loopback."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from testcontainers.core.config import testcontainers_config
from testcontainers.core.container import DockerContainer

from builder.catalog.combinations import Combinations
from builder.commands import publish
from builder.commands.publish import check_image
from builder.context.docker import assembler_for
from builder.context.wiring import open_project
from builder.image.assembly import NO_CODE
from builder.isolation import sandbox
from builder.model.formats.lock import lock_text
from builder.model.options import ProjectOptions
from builder.project.locks import read_lock
from builder.system.engine import Engine
from tests.real import tiny_tensorflow
from tests.real.registry_server import running_registry, skopeo, without_an_engine
from tests.released.support import assert_has_released_fields
from tests.support import TF, assert_refused, envbuild, eventually, finish, start, write
from tests.unit.recorded_progress import record_progress

pytestmark = [pytest.mark.real, pytest.mark.docker, pytest.mark.xdist_group("publish")]
USER, PASSWORD = "team", "correct-horse"
TINY_TRAINING = """
    import numpy, small, tqdm
    assert tqdm.__version__ < "4.66.1"
    model = small.model()
    model.fit(small.x, small.y, epochs=24)
"""
on_both_tensorflows = pytest.mark.parametrize(
    "example", ["tiny", pytest.param("real", marks=pytest.mark.long)], indirect=True
)


class Registry:
    def __init__(self, server):
        self.server = server
        self.repository = f"{server.address}/team/tf"

    def login(self, password=PASSWORD):
        return self.server.docker_config(password)

    def tags(self):
        return self.server.tags(self.repository)


@pytest.fixture
def registry(tmp_path):
    with running_registry(tmp_path / "registry", login=(USER, PASSWORD)) as server:
        yield Registry(server)


@pytest.fixture(scope="module")
def published_base(tmp_path_factory):
    with running_registry(tmp_path_factory.mktemp("bases")) as server:
        yield without_an_engine(server)


@pytest.fixture(scope="module")
def bisected_tiny(tiny_index, tmp_path_factory):
    """A project on the tiny TensorFlow, with the answer of a bisect."""
    files = {
        "train.py": TINY_TRAINING,
        "small.py": tiny_tensorflow.SMALL,
        "requirements.txt": "tensorflow==2.10.1\nnumpy==1.23.5\ntqdm==4.66.1",
        "good.txt": "tensorflow==2.10.1\nnumpy==1.23.5\ntqdm==4.66.0",
    }
    folder = write(tmp_path_factory.mktemp("tiny") / "project", files)
    options = ("--good", "good.txt", "--gpu", "none", "--runtime", "docker", "--no-build")
    result = envbuild("bisect", "train.py", *options, cwd=folder, env={"UV_INDEX": tiny_index.url})
    assert result.code == 0, result
    return folder


@pytest.fixture
def example(request, monkeypatch):
    """Enters a bisected project whose script takes 48 steps, and returns the options that name its lock."""
    if getattr(request, "param", "tiny") == "real":
        monkeypatch.chdir(request.getfixturevalue("bisected_in_docker")[0])
    else:
        monkeypatch.setenv("UV_INDEX", request.getfixturevalue("tiny_index").url)
        monkeypatch.chdir(request.getfixturevalue("bisected_tiny"))
    return ("--lock", Path(".envbuild/envbuild.lock").resolve())


def steps_in_a_container_of_testcontainers(image):
    """Runs the project's script in the image as somebody would who has no envbuild."""
    testcontainers_config.ryuk_disabled = True  # Its image would have to be pulled.
    training = f"{Path('train.py').read_text()}\nprint(int(model.optimizer.iterations))"
    container = DockerContainer(image).with_command(["sleep", "infinity"]).with_env("PYTHONPATH", "/project")
    with container.with_volume_mapping(Path.cwd(), "/project"):
        result = container.exec(["python", "-c", training])
    assert result.exit_code == 0, result.output
    return int(result.output.split()[-1])


def test_a_wrong_password_publishes_no_tag(registry, example):
    result = envbuild("publish", registry.repository, *example, env=registry.login("wrong-horse"))
    assert_refused(result, 2, "refused the login", "docker login")
    assert "wrong-horse" not in result.out + result.err
    assert registry.tags() == []


def test_a_registry_that_is_down_is_tried_again_and_is_exit_4(registry, example):
    registry.server.stop()
    result = envbuild("publish", registry.repository, *example, "--json", env=registry.login())
    assert_refused(result, 4, "trying again", "Could not look up")
    assert result.json["images"][0]["tags"] == []


@pytest.mark.long
@pytest.mark.parametrize("example", ["real"], indirect=True)
def test_a_registry_that_dies_mid_push_publishes_no_tag(registry, example):
    process = start("publish", registry.repository, *example, "--json", env=registry.login())
    eventually(lambda: "PUT /v2/team/tf/blobs" in registry.server.log() or process.poll() is not None, 900)
    registry.server.stop()
    result = finish(process)
    assert_refused(result, 4, "trying again", "Could not push")
    assert result.json["images"][0]["tags"] == []
    assert registry.tags() == []


@on_both_tensorflows
def test_an_image_that_fails_verify_publishes_no_tag(registry, example, tmp_path):
    unusable = replace(read_lock(example[1]), variables={"NPY_DISABLE_CPU_FEATURES": "SSE2"})  # NumPy refuses this.
    write(tmp_path, {"a.lock": lock_text(unusable)})
    result = envbuild("publish", registry.repository, "--lock", tmp_path / "a.lock", env=registry.login())
    assert_refused(result, 1, "fails verify: TensorFlow imports")
    assert registry.tags() == []


def test_the_answer_is_published_only_if_the_users_script_trains_in_it(registry, example, tmp_path):
    script = write(tmp_path, {"fails.py": "import sys\nraise ValueError(sys.argv[1])"}) / "fails.py"
    result = envbuild("publish", registry.repository, "--script", script, "--", "given", env=registry.login())
    assert_refused(result, 1, "the answer of the last bisect (", "fails.py does not train", "ValueError: given")
    assert registry.tags() == []


def test_a_matrix_goes_on_after_a_failure(registry, project):
    write(project, {"m.yaml": "include: [{tensorflow: 2.3, gpu: rtx 3090}, {tensorflow: 2.10.1, gpu: none}]"})
    command = ("publish", registry.repository, "--matrix", "m.yaml", "--json")
    plan = envbuild(*command, "--dry-run").json["images"]
    assert [image["tags"] for image in plan] == [[], [f"{registry.repository}:tf2.10.1-cpu-py3.9"]]
    first, second = envbuild(*command, env=registry.login("wrong-horse")).json["images"]
    assert "CUDA 10 predates sm_86" in first["error"] and "refused the login" in second["error"]


@on_both_tensorflows
def test_an_image_that_is_published_with_no_engine_is_copied_pulled_and_trains(
    registry, example, published_base, tmp_path
):
    login, engine = registry.login(), Engine()
    without_engine = {**login, **published_base}
    first = envbuild("publish", registry.repository, *example, "--script", "train.py", "--json", env=without_engine)
    assert first.code == 0 and "train.py trains in the image: 48 steps" in first.err, first
    assert "no user namespace" not in first.err
    (published,) = first.json["images"]
    immutable, readable = registry.tags()
    assert published["tags"] == [f"{registry.repository}:{tag}" for tag in (readable, immutable)]
    assert json.loads(Path(published["sbom"]).read_text())["metadata"]["component"]["version"] == published["digest"]
    assert PASSWORD not in first.out + first.err
    assert_has_released_fields("publish", first.json)

    (second,) = envbuild("publish", registry.repository, *example, "--json", env=without_engine).json["images"]
    assert (second["status"], second["digest"]) == ("unchanged", published["digest"])
    options = ("--output", tmp_path / "image.tar", "--out", tmp_path / "files", "--json")
    assert envbuild("build", *example, *options, env=without_engine).json["digest"] == published["digest"]

    source = ("--src-tls-verify=false", f"--src-creds={USER}:{PASSWORD}", f"docker://{published['tags'][0]}")
    skopeo("copy", *source, f"oci:{tmp_path / 'copy'}:tf")
    assert json.loads(skopeo("inspect", f"oci:{tmp_path / 'copy'}:tf"))["Digest"] == published["digest"]

    by_digest = f"{registry.repository}@{published['digest']}"
    try:
        trained = envbuild("run", "train.py", "--image", by_digest, "--json", env=login)
        assert (trained.json["outcome"], trained.json["steps"]) == ("pass", 48), trained
        assert steps_in_a_container_of_testcontainers(by_digest) == 48
        config = engine.inspect(by_digest)["Config"]
        assert (config["User"], config["Labels"]["org.opencontainers.image.version"]) == ("1000:1000", readable)
        leftovers = "command -v pip uv gcc; find / -xdev -name 'libcuda.so*' -o -name .cache -o -name '*.crt'"
        assert engine.run_briefly(by_digest, ["sh", "-c", f"({leftovers}) 2>/dev/null"], gpu=False) == ""
        at_home = engine.run_briefly(by_digest, ["sh", "-c", "touch a ~/b && id -un"], gpu=False)
        assert at_home == "trainer\n"
        options = ("--good", by_digest, "--max-trials", 2, "--gpu", "none", "--out", tmp_path / "out", "--json")
        last_week = envbuild("bisect", "train.py", *options).json["trials"][1]
        assert (last_week["outcome"], last_week["environment"]) == ("pass", published["environment"])
    finally:
        if engine.inspect(by_digest):
            engine.api.remove_image(by_digest)

    options = ("--tag", "stable", "--script", "train.py", "--json")
    moved = envbuild("publish", registry.repository, *example, *options, env=without_engine)
    (third,) = moved.json["images"]
    assert (third["status"], third["digest"]) == ("retagged", published["digest"]), moved
    assert "train.py trains in the image" in moved.err
    assert registry.tags() == [immutable, "stable", readable]


@pytest.mark.long
def test_debian_packages_are_installed_with_no_engine_and_said_not_to_repeat(
    registry, example, published_base, tmp_path
):
    lock = replace(read_lock(example[1]), system=("graphviz",))
    draws = "import subprocess\nsubprocess.run(['dot', '-Tsvg'], input=b'graph {}', check=True)\n"
    write(tmp_path, {"a.lock": lock_text(lock), "draws/train.py": draws + Path("train.py").read_text()})
    shutil.copy("small.py", tmp_path / "draws")
    options = ("--lock", tmp_path / "a.lock", "--script", "train.py")
    variables = {**registry.login(), **published_base}
    result = envbuild("publish", registry.repository, *options, cwd=tmp_path / "draws", env=variables)
    assert result.code == 0, result
    assert "The layer with Debian's graphviz cannot be reproduced" in result.err


@pytest.mark.long
@pytest.mark.parametrize("has_engine", [True, False])
def test_without_a_namespace_the_checks_run_in_the_engine_or_else_on_this_machines_libraries(
    has_engine, example, published_base, monkeypatch
):
    for module in (publish, sandbox):
        monkeypatch.setattr(module, "has_namespaces", lambda: False)
    lock = replace(read_lock(example[1]), variables={"ONLY_FOR": "this test"})
    if not has_engine:
        monkeypatch.setenv("DOCKER_HOST", published_base["DOCKER_HOST"])
        lock = replace(lock, base_image=published_base["ENVBUILD_BASE_IMAGE"], base_digest=None)
    project, progress = open_project(ProjectOptions()), record_progress()
    with (
        assembler_for(project).packed(lock, NO_CODE) as image,
        publish.in_new_image(image, lock, NO_CODE, project) as in_image,
    ):
        check_image(in_image, lock, Combinations(TF))
    assert any("this machine's system libraries" in note for note in progress.notes) != has_engine
    if has_engine:
        assert Engine().inspect(image.config.digest)

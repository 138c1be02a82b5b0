"""The files that a Lock turns into."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from builder.commands.publish import read_matrix
from builder.image.plan import plan_image, readable_tag
from builder.image.render import render, sbom
from builder.model.errors import InputError
from builder.model.formats.lock import lock_text, parse_lock
from builder.model.formats.matrix import Cell
from builder.model.lock import File, Package
from tests.support import contents, envbuild, write
from tests.unit.locks import a_lock

FROM_GIT = Package("tools", "1.0", (), "git+https://code.test/tools.git@0a1b2c3")
EVERYTHING = a_lock(
    gpu=True, packages=(*a_lock().packages, FROM_GIT), system=("libgl1",), variables={"A": 'x" $y \\ z'}
)


def test_a_lock_reads_back_whole_also_as_windows_saves_it(project):
    assert parse_lock(lock_text(EVERYTHING), "it") == EVERYTHING
    write(project, {"a.lock": lock_text(EVERYTHING).replace("\n", "\r\n").encode("utf-16")})
    assert envbuild("render", "--lock", "a.lock", env={"ENVBUILD_BASE_IMAGE": None}).code == 0
    assert (project / ".envbuild/envbuild.lock").read_text() == lock_text(EVERYTHING)


@pytest.mark.parametrize(
    "fields", [{"system": ("x; rm -rf /",)}, {"base_image": "debian\nRUN x"}, {"variables": {"A": "1\nRUN x"}}]
)
def test_a_locks_words_cannot_become_instructions(fields):
    with pytest.raises(InputError, match="not a valid envbuild lock"):
        parse_lock(lock_text(a_lock(**fields)), "it")


def test_rendering_twice_gives_the_same_bytes(project):
    write(project, {"a.lock": lock_text(EVERYTHING)})
    for folder in ("one", "two"):
        assert envbuild("render", "--lock", "a.lock", "--out", folder).code == 0
    assert contents(project / "one") == contents(project / "two") != {}


@pytest.mark.parametrize("lock", [a_lock(), EVERYTHING], ids=["cpu", "everything"])
@pytest.mark.only_on("linux")
def test_the_dockerfile_passes_hadolint(lock):
    dockerfile = render(lock, with_code=True)["Dockerfile"]
    hadolint = Path(sys.executable).with_name("hadolint")
    done = subprocess.run([hadolint, "-"], input=dockerfile, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


def test_layers_go_from_cuda_to_the_users_code():
    final_stage = render(a_lock(gpu=True), with_code=True)["Dockerfile"].rpartition("\nFROM ")[2]
    copied = [line.split()[1].removeprefix("--from=") for line in final_stage.splitlines() if line.startswith("COPY")]
    assert copied[:6] == ["cuda", "cudnn", "python", "tensorflow", "companions", "packages"]
    assert final_stage.endswith("code .\n")
    assert all(name in final_stage for name in ("LD_LIBRARY_PATH", "/opt/cuda/bin", "XLA_FLAGS", "USER 1000"))


def test_a_large_package_lies_below_the_small_ones():
    large = Package("scipy", "1.11.0", (File("scipy-1.11.0-py3-none-any.whl", "c" * 64, 36 * 10**6),))
    plan = plan_image(a_lock(packages=(*a_lock().packages, large, FROM_GIT)))
    names = [[package.name for package in layer.packages] for layer in plan.packages]
    assert names == [["tensorflow"], ["numpy"], ["scipy"], ["pandas"], ["tools"]]


def test_a_variable_in_an_address_reaches_the_build_stages_alone():
    private = Package("tools", "1.0", (), "git+https://${TOKEN}@code.test/tools.git@0a1b2c3")
    stages, _, final_stage = render(a_lock(packages=(*a_lock().packages, private)))["Dockerfile"].rpartition("\nFROM ")
    assert "\nARG TOKEN\n" in stages and "TOKEN" not in final_stage


def test_the_devcontainer_asks_for_the_gpu():
    assert "--gpus=all" in json.loads(render(a_lock(gpu=True))["devcontainer.json"])["runArgs"]


def test_the_readable_tag():
    assert readable_tag(a_lock(gpu=True)) == "tf2.15.1-cuda12.2-py3.11"


def test_the_sbom_validates_and_lists_every_package():
    text = sbom(EVERYTHING, repository="registry.test/tf", digest="sha256:" + "c" * 64)
    assert JsonStrictValidator(SchemaVersion.V1_5).validate_str(text) is None
    names = {component["name"] for component in json.loads(text)["components"]}
    assert names > {"python", "tensorflow", "nvidia-cudnn-cu12", "tools", "libgl1"}


def test_a_matrix_is_crossed_and_2_10_stays_2_10(project):
    write(
        project,
        {"m.yaml": "tensorflow: [2.10, 2.15]\ngpus: sm_86\ninclude: [{tensorflow: 2.1, gpu: none, python: 3.7}]"},
    )
    assert read_matrix(project / "m.yaml") == [Cell("2.10", "sm_86"), Cell("2.15", "sm_86"), Cell("2.1", "none", "3.7")]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("tensorflow: [2.15]", "never detected"),
        ("tensorflow: [2.15]\ngpu: [none]", "unknown key gpu"),
        ("tensorflow: [2.15]\ngpus: [rtx 9999]", "Unknown GPU"),
        ("include: [{tensorflow: 2.15}]", "'gpu'"),
        ("format: 2", "format 2"),
        ("", "not a matrix"),
    ],
)
def test_a_bad_matrix_is_refused(text, said, project):
    with pytest.raises(InputError, match=said):
        read_matrix(write(project, {"m.yaml": text}) / "m.yaml")

"""Every key of a matrix file and of a combinations file has the effect that it had in the release."""

import pytest

from tests.released.support import RELEASE, assert_has_released_fields
from tests.support import envbuild

pytestmark = pytest.mark.usefixtures("own_store", "project")
COMBINATIONS = RELEASE / "combinations.yaml"


def combination(tensorflow, *options, env=None):
    for row in envbuild("combos", *options, "--json", env=env).json["combinations"]:
        if row["tensorflow"] == tensorflow:
            return row
    pytest.fail(f"TensorFlow {tensorflow} is not listed.")


def versions_in(row):
    return row["python"], row["cuda"], row["cudnn"], row["evidence"]


@pytest.mark.real
def test_a_matrix_plans_an_image_for_each_pair_and_each_included_row():
    command = ("publish", "example.com/tf", "--matrix", RELEASE / "matrix.yaml", "--dry-run")
    result = envbuild(*command, "--json")
    assert result.code == 0, result
    assert_has_released_fields("publish", result.json)
    planned = []
    for image in result.json["images"]:
        planned.append((image["status"], *image["tags"], image["environment"]["cudnn"]))
    assert planned == [
        ("planned", "example.com/tf:tf2.10.1-cuda11.2-py3.9", "8.1"),
        ("planned", "example.com/tf:tf2.10.1-cpu-py3.9", None),
        ("planned", "example.com/tf:tf2.15.1-cuda12.2-py3.11", "8.9"),
        ("planned", "example.com/tf:tf2.15.1-cpu-py3.11", None),
        ("planned", "example.com/tf:tf2.10.1-cuda11.8-py3.10", "8.7"),
    ]

    # Only the table names each image's GPU.
    _header, *rows = envbuild(*command).out.splitlines()
    for row, target in zip(rows, ["RTX 4090", "CPU", "RTX 4090", "CPU", "V100"], strict=True):
        assert target in row


def test_a_combination_sets_its_versions_and_its_evidence():
    row = combination("2.10.1", "--gpu", "none", "--combinations", COMBINATIONS)
    assert versions_in(row) == ("3.10", "11.8", "8.9", "trained")


def test_a_combination_keeps_the_fields_that_it_does_not_give_and_is_unverified():
    row = combination("2.15.1", "--gpu", "none", env={"ENVBUILD_COMBINATIONS": COMBINATIONS})
    assert versions_in(row) == ("3.11", "12.3", "8.9", "unverified")


@pytest.mark.parametrize(
    ("gpu", "support", "has_a_caveat"),
    [("sm_50", "impossible", True), ("sm_60", "native", False), ("sm_75", "ptx", True), ("sm_86", "native", True)],
)
def test_a_combination_sets_its_native_partly_native_and_ptx_architectures(gpu, support, has_a_caveat):
    row = combination("2.10.1", "--gpu", gpu, "--combinations", COMBINATIONS)
    assert (row["support"], bool(row["reason"])) == (support, has_a_caveat)


@pytest.mark.real
def test_a_combination_sets_its_constraints_and_what_the_wheel_was_built_for():
    options = ("--tf", "2.10", "--gpu", "sm_86", "--cuda", "11.2", "--combinations", COMBINATIONS)
    result = envbuild("render", *options, "--json")
    assert result.json["environment"]["packages"]["numpy"] == "1.22.4"
    assert "CUDA 11.0 and cuDNN 8.0" in result.err

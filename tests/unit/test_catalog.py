from dataclasses import replace

import pytest

from builder.catalog import cuda_stacks
from builder.catalog.combinations import Combinations
from builder.catalog.gpus import find_gpu
from builder.catalog.releases import all_releases, find_release
from builder.catalog.suitability import Support, suitability
from builder.model.errors import InputError
from builder.model.versions import minor
from tests.support import assert_refused, envbuild, write


def support(tensorflow, card, **driver):
    return suitability(Combinations().of(tensorflow), replace(find_gpu(card), **driver))


def test_every_minor_has_a_combination_whose_parts_have_a_source():
    combinations = Combinations().all()
    assert [c.minor for c in combinations] == [f"2.{n}" for n in range(1, 23)]
    assert {minor(release.version) for release in all_releases()} == {c.minor for c in combinations}
    for c in combinations:
        assert find_release(c.minor).supports(c.python)
        assert all(
            source.conda or source.wheels
            for source in (cuda_stacks.toolkit(c.cuda), cuda_stacks.cudnn(c.cudnn, c.cuda))
        )


def test_a_minor_means_its_last_patch_and_2_10_is_not_2_1():
    assert [find_release(v).version for v in ("2.1", "2.10", "2.9.1")] == ["2.1.4", "2.10.1", "2.9.1"]


def test_a_release_newer_than_the_catalogue_is_unverified():
    assert (find_release("2.99.0").listed, Combinations().of("2.99.0").evidence) == (False, "unverified")


@pytest.mark.parametrize(
    ("typed", "capability"),
    [
        ("rtx 3070ti", 86),
        ("3070 Ti", 86),
        ("NVIDIA GeForce RTX 4060 Laptop GPU", 89),
        ("GeForce GTX 1660 Ti with Max-Q Design", 75),
        ("Tesla V100-SXM2-16GB", 70),
        ("NVIDIA A100-PCIE-40GB", 80),
        ("NVIDIA H100 80GB HBM3", 90),
        ("NVIDIA RTX 6000 Ada Generation", 89),
        ("Quadro RTX 6000", 75),
        ("gtx970", 52),
        ("RTX 5090", 120),
        ("sm_86", 86),
        ("Radeon RX 580", None),
    ],
)
def test_cards_are_matched_as_typed_and_as_printed(typed, capability):
    assert find_gpu(typed).capability == capability


def test_a_near_miss_gets_a_suggestion():
    with pytest.raises(InputError) as refused:
        find_gpu("rtx 3071 ti")
    assert "RTX 3070 Ti" in refused.value.hint


def test_what_a_card_cannot_run():
    assert "CUDA 10 predates" in support("2.3", "rtx 3070ti").reason
    assert support("2.4", "rtx 3070ti").support is Support.NATIVE
    assert "needs driver 525" in support("2.15", "rtx 3070ti", driver="470.82").reason
    assert support("2.15", "rtx 3070ti", driver="527.41", windows_driver=True).support is Support.IMPOSSIBLE
    assert support("2.17", "gtx 970").support is Support.IMPOSSIBLE
    assert suitability(replace(Combinations().of("2.22"), cudnn="9.11"), find_gpu("v100")).support is Support.IMPOSSIBLE
    assert support("2.22", "v100").support is Support.NATIVE


def test_an_rtx_50_owner_is_told_that_no_wheel_has_native_code():
    answer = envbuild("combos", "--gpu", "rtx 5080", "--json").json
    assert {row["support"] for row in answer["combinations"]} == {"ptx", "impossible"}
    assert "No released wheel has native code" in answer["advice"]


def test_the_driver_is_asked_for_the_card(mock_driver):
    answer = envbuild("combos", "--json", env=mock_driver | {"MOCK_CC": "86", "MOCK_DRIVER": "11040"}).json
    assert answer["gpu"]["capability"] == 86
    assert "TensorFlow 2.14.1" in answer["advice"]


def test_users_add_combinations_from_a_file(project):
    write(
        project,
        {"own.yaml": "combinations: {2.10: {cuda: 11.8, cudnn: 8.9}}", "bad.yaml": "combinations: {2.1: {x: 1}}"},
    )
    added = Combinations(project / "own.yaml")
    assert (added.of("2.10.1").cuda, added.of("2.10.1").evidence, added.of("2.1.4").cuda) == (
        "11.8",
        "unverified",
        "10.1",
    )
    assert_refused(envbuild("combos", "--gpu", "none", "--combinations", "bad.yaml"), 2, "bad.yaml")

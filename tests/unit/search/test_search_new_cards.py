"""Searching on a card that is newer than some of TensorFlow's wheels, or than all of them."""

from dataclasses import replace

import pytest

from builder.catalog.combinations import Combinations
from builder.catalog.gpus import find_gpu
from builder.commands.bisect import card_for
from builder.diagnose.causes import known_cause
from builder.model.trial import Purpose
from builder.model.versions import minor
from builder.report.actions import actions
from builder.report.verdicts import explanation, headline
from builder.resolve.gpu_policy import GpuPolicy
from builder.search import reasons
from builder.search.search import search
from builder.search.verdict import VerdictKind
from tests.support import TF
from tests.unit.results import a_result
from tests.unit.simulation import NEWEST, SimulatedLab, at_least, known_good, lacks_a_name, question_about, raises

NO_KERNELS = raises("InternalError", line=9, causes=(known_cause("gpu-too-new"),))
NEEDS_KERAS_2 = replace(lacks_a_name(3, "keras"), causes=(known_cause("keras3-api"),), switches=("legacy-keras",))
MISTAKE = raises(line=12, causes=(known_cause("script-error"),))


class LabWithCard(SimulatedLab):
    """As the real one does, it offers only the releases that the card may run."""

    def __init__(self, history, policy, origin):
        super().__init__(history, origin=origin)
        self._releases = [release.version for release in policy.releases() if "post" not in release.version]

    def versions(self, environment, axis):
        return self._releases if axis == "tensorflow" else super().versions(environment, axis)


def bisect_on(card, tensorflow, *, kernels_since=None, script=lambda environment: None, kernel_failure=NO_KERNELS):
    """Returns the verdict, and the minors in the order of their first trials."""

    def history(environment, request, _):
        failure = script(environment)
        if failure and failure.location.line < kernel_failure.location.line:
            return failure
        has_kernels = kernels_since and at_least(environment, "tensorflow", kernels_since)
        is_avoided = kernel_failure.switches and "ENVBUILD_XLA_OFF" in environment.variables
        if has_kernels or is_avoided or request.purpose is Purpose.ON_CPU:
            return failure
        return kernel_failure

    origin = known_good(tensorflow, gpu=True)
    policy = GpuPolicy(find_gpu(card), Combinations(TF))
    lab = LabWithCard(history, policy, origin)
    verdict = search(question_about(origin, on_gpu=True, card=card_for(policy.suitabilities())), lab)
    return verdict, list(dict.fromkeys(minor(request.environment.framework_version) for request in lab.requests))


def written_for_keras_2(environment):
    has_keras_3 = at_least(environment, "tensorflow", "2.16") and "TF_USE_LEGACY_KERAS" not in environment.variables
    return NEEDS_KERAS_2 if has_keras_3 else None


@pytest.mark.parametrize(
    ("own", "tried"), [("2.10.1", ["2.10", "2.22", "2.21", "2.20"]), (NEWEST, ["2.22", "2.21", "2.20"])]
)
def test_where_nothing_runs_only_the_releases_with_a_chance_are_tried(own, tried):
    verdict, minors = bisect_on("rtx 5080", own)
    assert minors == tried
    assert verdict.kind is VerdictKind.HOST
    assert {minor(version) for version in verdict.reason.tried} == set(tried)


def test_the_user_is_told_what_failed_what_was_left_out_and_what_to_do(tmp_path):
    verdict, _ = bisect_on("rtx 5080", NEWEST)
    result = replace(a_result(tmp_path), verdict=verdict, gpu="GeForce RTX 5080")
    text = " ".join(explanation(result))
    assert headline(result) == "No TensorFlow that was tried runs this on GeForce RTX 5080."
    assert "No released wheel has native code" in text and "were left out" in text
    assert "built for the card" in text and "Take the TensorFlow" not in text
    assert actions(result)[-1].command.endswith("--gpu none")


def test_the_newest_release_is_tried_first_and_the_boundary_is_still_found():
    verdict, minors = bisect_on("rtx 5080", "2.15.1", kernels_since="2.21")
    assert minors[:2] == ["2.15", "2.22"]
    assert (verdict.kind, verdict.recommended.framework_version) == (VerdictKind.FIXED, "2.21.0")


@pytest.mark.parametrize("own", ["2.15.1", NEWEST])
def test_code_for_keras_2_gets_legacy_keras_on_a_release_that_runs(own):
    verdict, minors = bisect_on("rtx 5080", own, kernels_since="2.20", script=written_for_keras_2)
    assert verdict.kind is VerdictKind.FIXED
    assert at_least(verdict.recommended, "tensorflow", "2.20")
    assert "TF_USE_LEGACY_KERAS" in verdict.recommended.variables
    assert minors[1:2] in ([], ["2.22"])


def test_kernels_that_only_xla_fails_to_compile_are_avoided_with_its_switch():
    verdict, _ = bisect_on("rtx 5080", NEWEST, kernel_failure=replace(NO_KERNELS, switches=("xla-off",)))
    assert (verdict.kind, verdict.recommended.framework_version) == (VerdictKind.FIXED, NEWEST)


def test_one_long_shot_that_misses_ends_them_and_the_script_is_not_blamed():
    verdict, minors = bisect_on("rtx 5080", NEWEST, kernels_since="2.20", script=lambda _: MISTAKE)
    assert len(set(minors) - {"2.20", "2.21", "2.22"}) == 1
    assert verdict.kind is VerdictKind.INCONCLUSIVE
    assert any(isinstance(finding, reasons.LongShotsLeftOut) for finding in verdict.findings)


def test_a_long_shot_that_does_run_is_still_found():
    def since_2_16(environment):
        return lacks_a_name(3, "tensorflow") if at_least(environment, "tensorflow", "2.16") else None

    verdict, _ = bisect_on("rtx 5080", NEWEST, kernels_since="2.4", script=since_2_16)
    assert (verdict.kind, verdict.recommended.framework_version) == (VerdictKind.FIXED, "2.15.1")


def test_an_h100_moves_on_to_a_release_that_knows_it_and_not_further_back():
    verdict, minors = bisect_on("h100", "2.10.1", kernels_since="2.12")
    assert (verdict.kind, minor(verdict.recommended.framework_version)) == (VerdictKind.FIXED, "2.12")
    assert not {"2.4", "2.6", "2.8", "2.9"} & set(minors)

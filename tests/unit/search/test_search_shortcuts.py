"""Stand-ins, shorter waits and repeats side by side: what they save, and that no verdict suffers from them."""

from dataclasses import replace

import pytest

from builder.model.trial import Outcome, Purpose, StandIn, Trial
from builder.search.lab import Why
from builder.search.reasons import OnlyAStandInTrained
from builder.search.verdict import VerdictKind
from tests.unit.search.test_search_invariants import MISTAKE, history, searched
from tests.unit.simulation import CRASH, PASSES, at_least, bisect, bisect_by_trial, known_good, raises, since

STAND_INS = {"has_stand_ins": True}
FAILURE = raises(packages=("keras",), steps=3)
SINCE_2_8 = since("tensorflow", "2.8.0", FAILURE)


def sides(verdict):
    return [(culprit.package, culprit.good, culprit.bad) for culprit in verdict.culprits]


def ran_as_it_is(lab, environment):
    return any(request.environment == environment and not request.stand_in for request in lab.requests)


def test_stand_ins_change_no_answer_and_the_recommendation_always_runs_as_it_is():
    for seed in range(150):
        story = history(seed)
        options = {"unbuildable": story.unbuildable, "unpinned": story.unpinned, **STAND_INS}
        verdict, lab = bisect(story.origin, story.fails, lab_options=options, max_trials=45)
        expected, _ = searched(seed)
        if expected.kind is VerdictKind.FIXED:
            assert (sides(verdict), verdict.recommended) == (sides(expected), expected.recommended), seed
            assert ran_as_it_is(lab, verdict.recommended), seed
        assert not lab.requests[0].stand_in, seed


@pytest.mark.parametrize("failure", [FAILURE, CRASH, raises("ImportError", in_import=True, packages=("tensorflow",))])
def test_a_failure_that_shows_on_the_cpu_costs_two_stacks_and_cuda_is_no_suspect(failure):
    fails = since("tensorflow", "2.4.0", failure)
    verdict, lab = bisect(known_good("2.19.1", gpu=True), fails, lab_options=STAND_INS, on_gpu=True)
    assert sides(verdict) == [("tensorflow", "2.3.4", "2.4.0")]
    assert len(lab.stacks) == 2 and verdict.recommended.cuda and ran_as_it_is(lab, verdict.recommended)
    assert not {"cuda", "cudnn"} & {*verdict.alongside}


def test_a_failure_of_the_gpu_alone_is_searched_on_the_gpu():
    def fails(environment, request, _):
        return None if request.stand_in else SINCE_2_8(environment)

    verdict, lab = bisect_by_trial(known_good("2.15.1", gpu=True), fails, lab_options=STAND_INS, on_gpu=True)
    assert sides(verdict) == [("tensorflow", "2.7.4", "2.8.0")]
    assert [request.purpose for request in lab.requests if request.stand_in] == [Purpose.ON_CPU]


def only_the_real_wheel_fails(environment, request, _):
    return None if request.stand_in else SINCE_2_8(environment)


def the_cpu_build_never_imports(environment, request, _):
    return raises("DistributionNotFound", line=1, in_import=True) if request.stand_in else SINCE_2_8(environment)


def the_cpu_build_fails_later(environment, request, _):
    return SINCE_2_8(environment) or (raises("OSError", line=30, steps=9, causes=MISTAKE) if request.stand_in else None)


@pytest.mark.parametrize("fails", [only_the_real_wheel_fails, the_cpu_build_never_imports, the_cpu_build_fails_later])
def test_a_cpu_build_that_behaves_otherwise_is_given_up(fails):
    verdict, lab = bisect_by_trial(known_good("2.15.1"), fails, lab_options=STAND_INS, max_trials=60)
    assert sides(verdict) == [("tensorflow", "2.7.4", "2.8.0")]
    assert all(ran_as_it_is(lab, side) for side in verdict.culprits[0].sides)


def test_a_second_failure_that_only_the_card_shows_is_found_when_the_answer_runs_there():
    def fails(environment, request, _):
        on_the_card = not request.stand_in and at_least(environment, "tensorflow", "2.6.0")
        return SINCE_2_8(environment) or (raises("InternalError", line=30, steps=9) if on_the_card else None)

    verdict, _ = bisect_by_trial(known_good("2.15.1", gpu=True), fails, lab_options=STAND_INS, on_gpu=True)
    assert verdict.kind is VerdictKind.FIXED and verdict.recommended.framework_version == "2.5.3"


def test_a_search_that_is_stopped_says_that_only_a_stand_in_has_trained():
    fails = since("tensorflow", "2.11.0", CRASH)
    verdict, _ = bisect(known_good("2.15.1"), fails, lab_options=STAND_INS, max_trials=2)
    assert verdict.recommended and OnlyAStandInTrained(StandIn.CPU_BUILD) in verdict.findings
    verdict, lab = bisect(known_good("2.15.1"), fails, lab_options=STAND_INS, quick=True)
    assert ran_as_it_is(lab, verdict.recommended) and not verdict.findings


def test_the_trial_in_the_image_serves_as_the_real_one():
    _, lab = bisect(known_good("2.15.1"), SINCE_2_8, lab_options={"has_images": True, **STAND_INS})
    assert Why.AS_IT_IS not in [request.why for request in lab.requests]
    assert (lab.requests[-1].purpose, lab.requests[-1].stand_in) == (Purpose.IN_IMAGE, StandIn.NONE)


def stalling(kind, seconds_needed):
    """Returns a history in which each environment stands at one place for so long. The full limit is 80 s."""

    def fails(environment, request, _):
        known = request.known_stall
        limit = min(max(10, 5 * known.seconds_of_good_runs), 80) if known else 80
        needed = seconds_needed(environment)
        stood = min(needed, limit) if known else 0
        if needed < limit:
            return replace(PASSES, seconds_at_known_stall=stood)
        stall = Trial(outcome=Outcome.STALL, error=kind, stall_place=("train.py:9",), causes=MISTAKE)
        return replace(stall, is_early_stall=limit < 80, seconds_at_known_stall=stood)

    return fails


@pytest.mark.parametrize(("kind", "full_waits"), [("idle", [1]), ("busy", [1, 2]), ("endless", [1, 2])])
def test_a_stall_that_nothing_mends_is_waited_out_once_and_again_only_if_it_may_be_slowness(kind, full_waits):
    verdict, lab = bisect_by_trial(known_good("2.15.1"), stalling(kind, lambda _: 10**6), lab_options={"room": 3})
    assert verdict.kind is VerdictKind.SCRIPT and len(lab.batches) > 3
    trials = iter(lab.trials)
    waits = [sum(not next(trials).is_early_stall for _ in range(size)) for size in lab.batches]
    assert list(filter(None, waits)) == full_waits


def test_good_releases_that_are_slow_where_the_others_stall_are_found_all_the_same():
    fails = stalling("busy", lambda environment: 10**6 if at_least(environment, "tensorflow", "2.11.0") else 30)
    verdict, _ = bisect_by_trial(known_good("2.15.1"), fails)
    assert sides(verdict) == [("tensorflow", "2.10.1", "2.11.0")]


def test_a_stall_that_was_ended_little_later_than_a_good_run_got_past_it_is_tried_again():
    def seconds_needed(environment):
        if at_least(environment, "tensorflow", "2.11.0"):
            return 10**6
        return 12 if at_least(environment, "tensorflow", "2.9.0") else 8

    verdict, _ = bisect_by_trial(known_good("2.15.1"), stalling("idle", seconds_needed))
    assert sides(verdict) == [("tensorflow", "2.10.1", "2.11.0")]


def test_an_environment_that_has_trained_keeps_the_full_limits():
    fails = stalling("idle", lambda environment: 10**6 if at_least(environment, "tensorflow", "2.11.0") else 0)
    verdict, lab = bisect_by_trial(known_good("2.15.1"), fails)
    good, _ = verdict.culprits[0].sides
    first, *repeats = [request.known_stall for request in lab.requests if request.environment == good]
    assert first and repeats and not any(repeats)


def test_the_repeats_that_are_sure_to_be_needed_go_side_by_side():
    fails = since("tensorflow", "2.11.0", CRASH)
    _, alone = bisect(known_good("2.15.1"), fails)
    _, together = bisect(known_good("2.15.1"), fails, lab_options={"room": 3})
    assert together.requests == alone.requests
    assert [size for size in together.batches if size > 1] == [3, 3]


def test_a_fix_on_the_users_own_release_is_expected_as_the_answer_and_a_stand_in_never_is():
    origin = known_good("2.15.1")
    origin = replace(origin, packages={**origin.packages, "numpy": "2.0.2"})
    verdict, lab = bisect(origin, since("numpy", "2.0.0", raises(packages=("numpy",))), lab_options=STAND_INS)
    assert lab.likely_answers[0].framework_version == verdict.recommended.framework_version == "2.15.1"

    _, lab = bisect(known_good("2.15.1"), SINCE_2_8, lab_options=STAND_INS)
    assert all(ran_as_it_is(lab, each) for each in lab.likely_answers)


def test_a_script_that_trains_has_no_answer_to_expect():
    _, lab = bisect(known_good("2.15.1"), lambda _: None, lab_options=STAND_INS)
    assert lab.likely_answers == []

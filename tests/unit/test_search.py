"""The search over simulated histories."""

from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builder.diagnose.rules import known_cause
from builder.model.trial import Purpose, ScriptFault
from builder.model.versions import minor, numbers
from builder.search.search import MINORS_FOR_BLAME, Question, search
from builder.search.verdict import Culprit, Kind
from tests.unit.simulation import (
    CRASH,
    NEWEST,
    OLDEST,
    PASSES,
    TENSORFLOW,
    VERSIONS,
    SimulatedLab,
    at_least,
    bisect,
    crashes_since,
    known_fault,
    known_good,
    raises,
    since,
)


def boundaries_from_above():
    for good, bad in pairwise(TENSORFLOW):
        marks = known_fault("only the last patch of the oldest minor is tried") if minor(bad) == minor(OLDEST) else ()
        yield pytest.param(good, bad, marks=marks)


@pytest.mark.parametrize(("good", "bad"), list(boundaries_from_above()))
def test_every_boundary_is_found_from_above(good, bad):
    for width in (1, 3):
        verdict, lab = bisect(known_good(NEWEST), since("tensorflow", bad), lab_options={"width": width})
        assert verdict.culprits == (Culprit("tensorflow", good, bad),)
        assert len(lab.batches) <= 16


def test_every_boundary_is_found_from_below():
    for bad, good in pairwise(TENSORFLOW):
        verdict, _ = bisect(known_good(OLDEST), lambda e, good=good: not at_least(e, "tensorflow", good) and raises())
        assert verdict.culprits == (Culprit("tensorflow", good, bad),)
        assert verdict.recommended.tensorflow == [v for v in TENSORFLOW if minor(v) == minor(good)][-1]


def test_width_saves_rounds():
    def rounds(width):
        labs = (bisect(known_good(NEWEST), since("tensorflow", v), lab_options={"width": width})[1] for v in TENSORFLOW)
        return sum(len(lab.batches) for lab in labs)

    assert rounds(3) < 0.9 * rounds(1)


def test_the_answers_image_is_begun_before_the_search_ends_and_never_without_an_answer():
    verdict, lab = bisect(known_good(NEWEST), since("tensorflow", "2.11.0"))
    trials_before, tensorflow = next(guess for guess in lab.built_ahead if guess[1])
    assert tensorflow == verdict.recommended.tensorflow
    assert trials_before < len(lab.requests)
    assert bisect(known_good(NEWEST), lambda _: raises())[1].built_ahead == []


def test_keras_is_moved_before_tensorflow_is_blamed():
    for good, bad in pairwise(VERSIONS["keras"]):
        verdict, _ = bisect(known_good(NEWEST), since("keras", bad))
        assert verdict.culprits == (Culprit("keras", good, bad),)
        assert minor(verdict.recommended.tensorflow) == minor(good)


@pytest.mark.parametrize("named", [("numpy",), ()])
def test_a_companion_is_bisected_with_tensorflow_held_still(named):
    """The release's own NumPy trains here. Where it fails too, another TensorFlow is needed, as with Keras above."""
    its_own = known_good("2.10.1").packages["numpy"]
    from_its_own = [version for version in VERSIONS["numpy"] if numbers(version) >= numbers(its_own)]
    for good, bad in pairwise(from_its_own):
        verdict, lab = bisect(known_good("2.10.1", numpy="2.1.0"), since("numpy", bad, raises(suspects=named)))
        assert verdict.culprits == (Culprit("numpy", good, bad),)
        assert {request.environment.tensorflow for request in lab.requests} == {"2.10.1"}


def test_a_missing_package_is_a_culprit():
    failure = raises("ModuleNotFoundError", suspects=("tensorboard",))
    verdict, _ = bisect(known_good("2.21.0"), lambda e: "tensorboard" not in e.packages and failure)
    assert verdict.culprits == (Culprit("tensorboard", "2.0.0", None),)


def test_two_faults_with_one_error_are_both_named():
    origin = known_good("2.10.1", numpy="2.1.0", protobuf="6.0.0")
    verdict, _ = bisect(origin, lambda e: since("numpy", "2.0.0")(e) or since("protobuf", "4.0.0")(e))
    assert set(verdict.culprits) == {Culprit("numpy", "1.26.2", "2.0.0"), Culprit("protobuf", "3.2.0", "4.0.0")}


def test_of_two_packages_that_fail_only_together_one_is_enough():
    origin = known_good("2.10.1", numpy="2.1.0", protobuf="6.0.0")
    verdict, _ = bisect(origin, lambda e: at_least(e, "protobuf", "4.0.0") and since("numpy", "2.0.0")(e))
    assert verdict.culprits == (Culprit("numpy", "1.26.2", "2.0.0"),)
    assert origin.changes_to(verdict.recommended).keys() == {"numpy"}


def test_a_window_between_two_different_failures_is_found():
    for first in range(2, 21):

        def fails(environment, first=first):
            n = numbers(environment.tensorflow)[1]
            return raises("AttributeError", line=3) if n < first else raises() if n > first else None

        verdict, _ = bisect(known_good(NEWEST), fails)
        assert minor(verdict.recommended.tensorflow) == f"2.{first}"


def test_a_boundary_that_another_error_hides_is_a_range():
    def fails(environment):
        return since("tensorflow", "2.16.1")(environment) or since("tensorflow", "2.9.0", raises("X", 2))(environment)

    verdict, lab = bisect(known_good(NEWEST), fails)
    assert verdict.culprits == (Culprit("tensorflow", "2.8.4", "2.16.1", exact=False),)
    hidden = [version for version in TENSORFLOW if (2, 9) <= numbers(version) < (2, 16)]
    assert len({r.environment.tensorflow for r in lab.requests} & set(hidden)) < len(hidden) / 2


@settings(max_examples=400)
@given(
    changes=st.dictionaries(st.sampled_from(TENSORFLOW), st.sampled_from(["pass", "bug", "other"]), max_size=6),
    unbuildable=st.sets(st.sampled_from(TENSORFLOW), max_size=12),
    origin=st.sampled_from(TENSORFLOW),
    width=st.integers(1, 3),
)
def test_no_history_gives_a_wrong_culprit(changes, unbuildable, origin, width):
    changes |= {origin: "bug"}

    def state(version):
        earlier = [v for v in changes if numbers(v) <= numbers(version)]
        return changes[max(earlier, key=numbers)] if earlier else "pass"

    def fails(environment):
        return {"bug": raises(), "other": raises("Other", 2)}.get(state(environment.tensorflow))

    options = {"unbuildable": unbuildable - {origin}, "width": width}
    verdict, lab = bisect(known_good(origin), fails, lab_options=options)
    tried = {request.environment.tensorflow for request in lab.requests}
    if all(state(version) != "pass" for version in tried):
        alike = {minor(version) for version in tried if state(version) == "bug"}
        assert verdict.kind is (Kind.SCRIPT if len(alike) >= MINORS_FOR_BLAME else Kind.INCONCLUSIVE)
        assert (verdict.culprits, verdict.recommended) == ((), None)
        assert set(verdict.reason.tensorflows) == tried
        return
    assert verdict.kind is Kind.FIXED
    (culprit,) = verdict.culprits
    assert (culprit.package, state(culprit.good), state(culprit.bad)) == ("tensorflow", "pass", "bug")
    assert culprit.exact == (abs(TENSORFLOW.index(culprit.good) - TENSORFLOW.index(culprit.bad)) == 1)
    assert not fails(verdict.recommended)


@pytest.mark.parametrize("rate", [0.2, 0.4, 0.7, 1.0])
def test_the_stated_confidence_is_calibrated(rate):
    stated, right = [], []
    for seed in range(100):
        bad = f"2.{8 + seed % 8}.0"
        lab = SimulatedLab(crashes_since(bad, rate), seed=seed)
        verdict = search(Question(origin=known_good("2.15.1"), max_trials=200), lab)
        if verdict.kind is Kind.FIXED:
            stated.append(verdict.confidence)
            right.append([c.package for c in verdict.culprits] == ["tensorflow"] and verdict.culprits[0].bad == bad)
    assert len(right) > 90
    assert sum(right) / len(right) >= sum(stated) / len(stated) - 0.04  # Two standard errors.


@pytest.mark.parametrize("rate", [0.7, 1.0])
def test_within_the_default_budget_a_frequent_crash_gets_no_wrong_culprit(rate):
    found = 0
    for seed in range(100):
        bad = f"2.{8 + seed % 8}.0"
        verdict = search(Question(origin=known_good("2.15.1")), SimulatedLab(crashes_since(bad, rate), seed=seed))
        if verdict.kind is Kind.FIXED:
            found += 1
            assert [(culprit.package, culprit.bad) for culprit in verdict.culprits] == [("tensorflow", bad)]
    assert found > 80


def test_later_trials_go_three_times_as_far_as_the_failure():
    _, lab = bisect(known_good("2.15.1"), since("tensorflow", "2.14.0", CRASH))
    assert {request.reach for request in lab.requests[1:]} == {120}


def test_a_steady_failure_is_confirmed_once_on_each_side():
    verdict, lab = bisect(known_good("2.15.1"), since("tensorflow", "2.14.0"))
    assert sorted(r.environment.tensorflow for r in lab.requests if r.attempt) == ["2.13.1", "2.14.0"]
    assert verdict.confidence is None


def test_a_plain_script_fault_ends_within_four_trials():
    for fault, trials in ((ScriptFault.CERTAIN, 1), (ScriptFault.LIKELY, 3)):
        verdict, lab = bisect(known_good("2.15.1"), lambda _, fault=fault: raises(script_fault=fault))
        assert (verdict.kind, verdict.location.line, len(lab.requests)) == (Kind.SCRIPT, 7, trials)


def test_a_fault_on_every_version_says_which_were_tried():
    verdict, lab = bisect(known_good("2.15.1"), lambda _: raises())
    assert verdict.kind is Kind.SCRIPT
    assert all(request.environment.tensorflow in verdict.reason.tensorflows for request in lab.requests)


def test_an_import_that_fails_everywhere_is_not_blamed_on_the_script():
    assert bisect(known_good("2.15.1"), lambda _: raises(in_import=True))[0].kind is Kind.INCONCLUSIVE


def test_a_shortened_pass_is_trained_longer_before_it_is_believed():
    def history(environment, request, _):
        late = request.purpose is Purpose.LONGER or request.reach > 40
        return CRASH if late and at_least(environment, "tensorflow", "2.15.0") else replace(PASSES, shortened=True)

    verdict = search(Question(origin=known_good("2.15.1")), SimulatedLab(history))
    assert verdict.culprits == (Culprit("tensorflow", "2.14.1", "2.15.0"),)


def test_what_does_not_reproduce_still_hands_over_the_environment():
    verdict, _ = bisect(known_good("2.15.1"), lambda _: None)
    assert (verdict.kind, verdict.recommended) == (Kind.PASSES, known_good("2.15.1"))


def test_a_spent_budget_is_inconclusive():
    verdict, lab = bisect(known_good(NEWEST), since("tensorflow", "2.8.0"), max_trials=3)
    assert (verdict.kind, verdict.culprits, len(lab.requests)) == (Kind.INCONCLUSIVE, (), 3)


def test_a_stack_that_fails_the_built_in_fits_on_every_version_is_the_hosts_fault():
    lab = SimulatedLab(lambda environment, request, _: None if request.purpose is Purpose.ON_CPU else raises())
    assert search(Question(origin=known_good("2.15.1"), on_gpu=True), lab).kind is Kind.HOST
    assert [request.purpose for request in lab.requests[1:3]] == [Purpose.ON_CPU, Purpose.BENCHMARK]


def test_a_broken_driver_costs_one_trial():
    verdict, lab = bisect(known_good("2.15.1"), lambda _: raises(causes=(known_cause("driver-library-mismatch"),)))
    assert (verdict.kind, len(lab.requests)) == (Kind.HOST, 1)


def test_only_a_switch_that_worked_is_offered_and_beside_the_boundary():
    failure = raises(switches=("legacy-keras", "xla-off"))
    verdict, _ = bisect(
        known_good("2.17.1"), lambda e: "legacy-keras" not in e.variables and since("tensorflow", "2.16.1", failure)(e)
    )
    assert (verdict.culprits[0].bad, list(verdict.switches)) == ("2.16.1", ["legacy-keras"])


def test_a_recommendation_that_fails_in_its_image_is_withdrawn():
    def history(environment, request, _):
        return raises() if request.purpose is Purpose.IN_IMAGE else since("tensorflow", "2.15.0")(environment)

    verdict = search(Question(origin=known_good("2.15.1")), SimulatedLab(history, has_images=True))
    assert (verdict.kind, verdict.recommended) == (Kind.INCONCLUSIVE, None)

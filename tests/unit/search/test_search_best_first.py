"""False steps, fixes of different size, conflicts, passes that train less, and failures that no version mends."""

from dataclasses import replace

import pytest

from builder.diagnose.causes import known_cause
from builder.model.failures import DATA_RAN_OUT
from builder.model.trial import Outcome, ScriptFault, Trial, TrialFinding
from builder.model.upstream import Forecast, Sought
from builder.model.versions import minor
from builder.search import reasons
from builder.search.disruption import disruption
from builder.search.lab import Why
from builder.search.repair.chances import FailureKind, Source, chance_of
from builder.search.verdict import Culprit, Gap, VerdictKind
from tests.unit.simulation import (
    CRASH,
    DOES_NOT_IMPORT,
    NEWEST,
    PASSES,
    PROBABILITY,
    Breakage,
    SimulatedLab,
    at_least,
    bisect,
    first_of,
    known_good,
    lacks_a_name,
    raised_in,
    raises,
    since,
)

MISTAKE = (known_cause("script-error"),)
NEEDS_KERAS_2 = raised_in("keras", causes=(known_cause("keras3-api"),))


def minors_tried(lab):
    return {minor(request.environment.framework_version) for request in lab.requests}


def with_a_false_step(is_mended, **pointers):
    """Returns a history in which any older transformers gets past the import, and fails on the next line."""

    def fails(environment):
        if not at_least(environment, "transformers", "4.44.0"):
            return lacks_a_name(8, "transformers")
        return not is_mended(environment) and raises("ImportError", **pointers)

    return fails


def test_what_the_error_says_to_install_is_tried_first():
    fails = with_a_false_step(lambda each: "tensorboard" in each.packages, suspects=("transformers", "tensorboard"))
    verdict, lab = bisect(known_good("2.19.1", transformers="4.45.0"), fails)
    assert (verdict.culprits, len(lab.requests)) == ((Culprit("tensorboard", "2.0.0", None),), 2)


def test_a_step_that_only_gets_one_line_further_is_left_behind():
    pointers = {"suspects": ("transformers",), "packages": ("pandas",)}
    origin = known_good("2.19.1", transformers="4.45.0", pandas="2.3.0")
    verdict, lab = bisect(origin, with_a_false_step(lambda each: not at_least(each, "pandas", "2.0.0"), **pointers))
    assert lab.trials[1].location.line == 8
    assert verdict.culprits == (Culprit("pandas", "1.3.0", "2.0.0"),)
    assert origin.changes_to(verdict.recommended) == {"pandas": "1.3.0"}
    assert len(lab.requests) <= 8


def test_the_next_keras_is_preferred_to_an_older_tensorflow():
    def fails(environment):
        return at_least(environment, "keras", "3.0.0") and not at_least(environment, "keras", "3.8.0") and NEEDS_KERAS_2

    origin = known_good("2.18.1")
    verdict, _ = bisect(origin, fails)
    assert verdict.culprits == (Culprit("keras", "3.8.0", "3.7.0"),)
    assert origin.changes_to(verdict.recommended) == {"keras": "3.8.0"}


@pytest.mark.parametrize("with_a_later_breakage", [False, True])
def test_a_first_fix_that_moves_tensorflow_is_handed_over_and_then_improved(with_a_later_breakage):
    late = replace(NEEDS_KERAS_2, seconds=300)  # Beside such a run a download costs little, so --good goes first.

    def keras_is_too_old(environment):
        return at_least(environment, "keras", "3.0.0") and not at_least(environment, "keras", "3.8.0") and late

    pillow = since("pillow", "10.0.0", lacks_a_name(20, "pillow"))
    origin = known_good("2.18.1", pillow="11.2.0" if with_a_later_breakage else "9.2.0")
    verdict, lab = bisect(origin, first_of(keras_is_too_old, pillow), good=known_good("2.15.1", pillow="9.2.0"))
    assert lab.kept[0] == (2, known_good("2.15.1", pillow="9.2.0"))
    assert verdict.recommended == known_good("2.18.1", keras="3.8.0", pillow="9.2.0")
    assert minors_tried(lab) == {"2.18", "2.15"}


def test_the_python_that_came_with_another_tensorflow_is_tried_alone_before_any_release_between():
    verdict, lab = bisect(known_good("2.15.1", python="3.11"), since("python", "3.11", raises("SyntaxError")))
    assert verdict.culprits == (Culprit("python", "3.10.0", "3.11.0"),)
    assert minors_tried(lab) == {"2.15", "2.10"}


def test_the_companions_of_a_newer_tensorflow_are_tried_alone_before_any_release_between():
    verdict, lab = bisect(known_good("2.4.4"), Breakage("protobuf", "3.0.0", raised_in("tensorflow"), "4.1.0"))
    assert verdict.culprits == (Culprit("protobuf", "4.1.0", "4.0.0"),)
    assert not [request for request in lab.requests if request.why is Why.NARROW and "tensorflow" in request.edited]


def test_a_companion_that_is_too_new_is_moved_and_tensorflow_is_not():
    def fails(environment):
        is_too_new = at_least(environment, "protobuf", "5.0.0") and not at_least(environment, "tensorflow", "2.18")
        return is_too_new and raises(packages=("tensorflow",))

    verdict, _ = bisect(known_good("2.15.1", protobuf="6.2.0"), fails, good=known_good("2.19.1", protobuf="6.2.0"))
    assert verdict.culprits == (Culprit("protobuf", "4.2.0", "5.0.0"),)
    assert verdict.recommended.framework_version == "2.15.1"


def bisect_with_a_conflict(pandas_that_takes_new_numpy):
    def conflict(environment):
        is_old = not at_least(environment, "pandas", pandas_that_takes_new_numpy)
        return is_old and at_least(environment, "numpy", "1.22.0") and replace(DOES_NOT_IMPORT, suspects=("numpy",))

    origin = known_good("2.15.1", pandas="2.3.0")
    verdict, lab = bisect(origin, first_of(conflict, since("pandas", "2.2.0", lacks_a_name(package="pandas"))))
    return origin.changes_to(verdict.recommended), lab


def test_a_conflict_that_an_edit_causes_is_fixed():
    changes, lab = bisect_with_a_conflict("2.2.0")
    assert Why.DETOUR in [request.why for request in lab.requests]
    assert (changes.keys(), changes["pandas"]) == ({"pandas", "numpy"}, "2.1.0")


def test_a_conflict_on_the_way_leaves_nothing_behind():
    changes, lab = bisect_with_a_conflict("2.0.0")
    assert lab.trials[1].in_import
    assert changes == {"pandas": "2.1.0"}


def test_the_fixes_of_a_conflict_leave_the_package_alone_whose_move_caused_it():
    def fails(environment):
        if at_least(environment, "pandas", "2.0.0"):
            return lacks_a_name(package="pandas")
        culprit = "numpy" if at_least(environment, "numpy", "1.22.0") else "pandas"
        return replace(DOES_NOT_IMPORT, message=culprit, suspects=(culprit,), packages=("pandas",))

    _, lab = bisect(known_good("2.15.1", pandas="2.3.0"), fails)
    detours = [request.environment for request in lab.requests if request.why is Why.DETOUR]
    others = [request.environment for request in lab.requests if request.why is not Why.DETOUR]
    assert detours and {each.packages["pandas"] for each in detours} <= {each.packages["pandas"] for each in others}


def test_no_older_release_is_tried_soon_once_a_nearer_one_does_not_import():
    def fails(environment):
        if not at_least(environment, "tensorflow", "2.16"):
            return None
        is_own = at_least(environment, "transformers", "4.45.0")
        return raised_in("transformers", suspects=("transformers",)) if is_own else DOES_NOT_IMPORT

    _, lab = bisect(known_good("2.17.1", transformers="4.45.0"), fails)
    assert lab.trials.index(PASSES) <= 5


def test_a_tied_package_that_is_one_release_ahead_goes_back_by_one():
    failure = raises("ImportError", in_import=True, suspects=(PROBABILITY,))
    options = {"forecasts": [Forecast(PROBABILITY, "0.11.0", "0.12.0", Sought.MESSAGE)]}
    origin = known_good("2.16.2", **{PROBABILITY: "0.24.0"})
    too_old = Breakage(PROBABILITY, "0.9.0", replace(DOES_NOT_IMPORT, suspects=("numpy",)), mended_in="0.23.0")
    verdict, lab = bisect(origin, first_of(too_old, since(PROBABILITY, "0.24.0", failure)), lab_options=options)
    assert origin.changes_to(verdict.recommended) == {PROBABILITY: "0.23.0"}
    assert len(lab.requests) <= 5


def test_a_failure_is_not_repeated_for_a_trial_that_only_fails_later():
    nan = Trial(outcome=Outcome.NAN, steps=40)
    _, lab = bisect(known_good("2.19.1"), first_of(since("tensorflow", "2.16.1", CRASH), lambda _: nan))
    assert not any(request.attempt for request in lab.requests)
    assert len(lab.requests) <= 10


def test_an_edit_that_a_later_one_makes_needless_is_undone_even_if_it_moved_tensorflow():
    def fails(environment):
        if not at_least(environment, "pandas", "2.0.0"):
            return None
        return (
            raises(line=3, packages=("keras",))
            if at_least(environment, "tensorflow", "2.16")
            else lacks_a_name(9, "pandas")
        )

    origin = known_good("2.17.1", pandas="2.3.0")
    verdict, _ = bisect(origin, fails)
    assert [culprit.package for culprit in verdict.culprits] == ["pandas"]
    assert origin.changes_to(verdict.recommended) == {"pandas": "1.3.0"}


def test_only_the_packages_that_an_older_tensorflow_needs_move_with_it():
    def protobuf_is_too_new(environment):
        is_too_new = at_least(environment, "protobuf", "4.0.0") and not at_least(environment, "tensorflow", "2.12")
        return is_too_new and replace(DOES_NOT_IMPORT, suspects=("protobuf",))

    origin = known_good("2.15.1")
    verdict, _ = bisect(
        origin, first_of(protobuf_is_too_new, since("tensorflow", "2.11.0", lacks_a_name(package="keras")))
    )
    assert [culprit.package for culprit in verdict.culprits] == ["tensorflow"]
    assert origin.changes_to(verdict.recommended).keys() == {"tensorflow", "keras", "python", "protobuf"}


def test_disruption_has_an_order():
    origin = known_good("2.15.1", python="3.11", pandas="2.1.0", pillow="10.0.0")
    lab = SimulatedLab(None, origin=origin)
    changes = [{"tensorboard": "2.0.0"}, {"pandas": "2.2.0"}, {"pandas": "2.0.0"}, {"pandas": "1.3.0"}]
    changes += [{"pandas": "2.2.0", "pillow": "10.1.0"}, {"python": "3.10"}]
    fixes = [lab.change(origin, change) for change in changes]
    fixes += [*map(known_good, ("2.16.1", "2.14.1", "2.10.1")), lab.with_switch(origin, "xla-off")]
    sizes = [disruption(lab, origin, fix) for fix in fixes]
    assert sizes == sorted(set(sizes))


WHOLE = replace(PASSES, steps=24, fits=1, memory_by_epoch=(300,) * 4, trained_weights=(100,))
STOPS_EARLY = replace(WHOLE, steps=12, memory_by_epoch=(300,) * 2)


def bisect_with_lesser_passes(lesser):
    def fails(environment):
        if not at_least(environment, "keras", "3.5.0"):
            return replace(NEEDS_KERAS_2, causes=())
        return WHOLE if at_least(environment, "keras", "3.7.0") else lesser

    return bisect(known_good("2.17.1", keras="3.4.0"), fails)[0]


@pytest.mark.parametrize(
    "lesser",
    [
        replace(WHOLE, steps=12),
        replace(WHOLE, trained_weights=(60,)),
        replace(STOPS_EARLY, findings=(TrialFinding(DATA_RAN_OUT, ""),)),
    ],
    ids=["empty-epochs", "fewer-weights", "data-ends"],
)
def test_a_pass_that_trains_less_is_no_good_side(lesser):
    verdict = bisect_with_lesser_passes(lesser)
    assert verdict.culprits == (Culprit("keras", "3.7.0", "3.4.0", Gap.HIDDEN),)
    assert verdict.recommended.packages["keras"] == "3.7.0"
    found = [finding for finding in verdict.findings if isinstance(finding, reasons.TrainsLess)]
    assert {finding.environment.packages["keras"] for finding in found} == {"3.5.0", "3.6.0"}


@pytest.mark.parametrize("other", [STOPS_EARLY, replace(WHOLE, steps=12, shortened=True)])
def test_a_pass_that_the_script_or_the_budget_ended_early_is_as_good_as_any(other):
    assert bisect_with_lesser_passes(other).culprits == (Culprit("keras", "3.5.0", "3.4.0"),)


def test_models_of_random_sizes_are_not_compared():
    sizes = iter(range(1000, 0, -1))

    def fails(environment):
        return since("tensorflow", "2.13.0", lacks_a_name())(environment) or replace(
            WHOLE, trained_weights=(next(sizes),)
        )

    assert bisect(known_good(NEWEST), fails)[0].culprits == (Culprit("tensorflow", "2.12.1", "2.13.0"),)


@pytest.mark.parametrize("release", ["2.4.4", "2.15.1", NEWEST])
@pytest.mark.parametrize(
    ("failure", "kind", "most_trials"),
    [
        (raises(packages=("keras", "numpy"), causes=MISTAKE), VerdictKind.SCRIPT, 7),
        (replace(lacks_a_name(package="keras"), causes=MISTAKE), VerdictKind.SCRIPT, 9),
        (raises("RuntimeError", callees=("RuntimeError",)), VerdictKind.SCRIPT, 4),
        (raises(script_fault=ScriptFault.LIKELY, packages=("keras",)), VerdictKind.SCRIPT, 5),
        (CRASH, VerdictKind.INCONCLUSIVE, 8),
        (Trial(outcome=Outcome.STALL, steps=16), VerdictKind.INCONCLUSIVE, 8),
        (lacks_a_name(package="keras"), VerdictKind.INCONCLUSIVE, 13),
    ],
    ids=["mistake", "typo", "own-raise", "likely", "crash", "stall", "unknown-name"],
)
def test_a_failure_that_no_version_mends_ends_the_search_soon(release, failure, kind, most_trials):
    verdict, lab = bisect(known_good(release), lambda _: failure)
    assert (verdict.kind, type(verdict.reason)) == (kind, reasons.FailsEverywhere)
    assert len(lab.requests) <= most_trials


def test_a_mistake_behind_a_breakage_does_not_send_the_search_through_every_way_past_that():
    mistake = raises(line=20, packages=("keras",), causes=MISTAKE)
    breakage = since("tensorflow", "2.16.1", lacks_a_name(3, "keras"))
    verdict, lab = bisect(known_good(NEWEST), first_of(breakage, lambda _: mistake))
    assert (verdict.kind, verdict.location.line) == (VerdictKind.SCRIPT, 20)
    assert len(lab.requests) <= 8


def test_every_source_has_a_chance_for_every_kind_of_failure():
    assert all(0 < chance_of(source, kind) <= 1 for source in Source for kind in FailureKind)


@pytest.mark.parametrize("kind", FailureKind)
def test_a_release_that_was_read_has_a_better_chance_than_any_other(kind):
    assert chance_of(Source.READ_RELEASE, kind) > chance_of(Source.OTHER_RELEASE, kind)

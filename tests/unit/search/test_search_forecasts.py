"""The search tries what reading the releases predicts, and believes only its trials."""

import random

import pytest

from builder.model.upstream import Forecast, Sought
from builder.search.lab import Why
from builder.search.verdict import VerdictKind
from tests.unit.simulation import TENSORFLOW, VERSIONS, Breakage, bisect, known_good, lacks_a_name, raises, since

IN_KERAS = lacks_a_name(package="keras")
NEWEST = known_good(TENSORFLOW[-1], pillow="11.2.0")


def before(axis, version):
    return VERSIONS[axis][VERSIONS[axis].index(version) - 1]


def removed_in(axis, version, sought=Sought.NAME):
    return Forecast(axis, good=before(axis, version), bad=version, sought=sought)


def searched(origin, fails, *forecasts):
    verdict, lab = bisect(origin, fails, lab_options={"forecasts": forecasts})
    return verdict, lab, [(culprit.package, culprit.good, culprit.bad) for culprit in verdict.culprits]


def installed(lab):
    """Returns the releases of TensorFlow that were tried, or fetched ahead."""
    return {request.environment.framework_version for request in lab.requests} | set(lab.expected)


@pytest.mark.parametrize("first_bad", [version for version in TENSORFLOW[1:] if version.endswith(".0")])
def test_a_name_that_tensorflow_lost_takes_three_releases(first_bad):
    fails = since("tensorflow", first_bad, IN_KERAS)
    _, lab, culprits = searched(NEWEST, fails, removed_in("tensorflow", first_bad))
    assert culprits == [("tensorflow", before("tensorflow", first_bad), first_bad)]
    assert installed(lab) == {NEWEST.framework_version, before("tensorflow", first_bad), first_bad}
    assert lab.requests[1].why is Why.READ


def test_a_name_that_is_missed_only_after_training_takes_three_releases_too():
    fails = since("tensorflow", "2.6.0", raises("AttributeError", packages=("keras",), steps=8, fits=1))
    _, lab, culprits = searched(NEWEST, fails, removed_in("tensorflow", "2.6.0"))
    assert culprits == [("tensorflow", "2.5.3", "2.6.0")]
    assert installed(lab) == {NEWEST.framework_version, "2.5.3", "2.6.0"}


def test_a_name_that_tensorflow_gained_takes_three_releases():
    fails = Breakage("tensorflow", TENSORFLOW[0], IN_KERAS, mended_in="2.9.0")
    verdict, lab, culprits = searched(known_good("2.4.0"), fails, Forecast("tensorflow", "2.9.0", "2.8.4", Sought.NAME))
    assert culprits == [("tensorflow", "2.9.0", "2.8.4")]
    assert installed(lab) == {"2.4.0", "2.8.4", verdict.recommended.framework_version}


def test_a_name_that_another_package_lost_takes_three_trials():
    fails = since("pillow", "9.1.0", lacks_a_name(package="pillow"))
    _, lab, culprits = searched(NEWEST, fails, removed_in("pillow", "9.1.0"))
    assert culprits == [("pillow", "9.0.0", "9.1.0")]
    assert [request.environment.packages["pillow"] for request in lab.requests] == ["11.2.0", "9.0.0", "9.1.0"]


@pytest.mark.parametrize("sought", list(Sought))
@pytest.mark.parametrize("failure", [IN_KERAS, raises(packages=("keras",))])
def test_a_misleading_forecast_costs_a_few_trials_and_changes_no_answer(failure, sought):
    chance = random.Random(0)
    for _ in range(40):
        truth, foretold = chance.sample(TENSORFLOW[1:], 2)
        fails = since("tensorflow", truth, failure)
        _, unaided, expected = searched(NEWEST, fails)
        verdict, lab, culprits = searched(NEWEST, fails, removed_in("tensorflow", foretold, sought))
        assert (verdict.kind, culprits) == (VerdictKind.FIXED, expected), (truth, foretold)
        assert len(lab.requests) <= len(unaided.requests) + 5, (truth, foretold)


def test_a_forecast_for_an_innocent_package_does_not_get_it_blamed():
    fails = since("pillow", "10.0.0", lacks_a_name(package="pillow"))
    verdict, _, culprits = searched(NEWEST, fails, removed_in("numpy", "2.0.0"), removed_in("tensorflow", "2.16.1"))
    assert culprits == [("pillow", "9.2.0", "10.0.0")]
    assert NEWEST.changes_to(verdict.recommended) == {"pillow": "9.2.0"}


def test_a_message_that_is_older_than_a_turning_point_waits_for_that():
    """The optimizers of 2.11 were there from 2.9 on, but not as the default."""
    fails = since("tensorflow", "2.11.0", raises(packages=("keras",)))
    _, lab, culprits = searched(known_good("2.15.1"), fails, removed_in("tensorflow", "2.9.0", Sought.MESSAGE))
    assert culprits == [("tensorflow", "2.10.1", "2.11.0")]
    assert {request.environment.framework_version for request in lab.requests} == {"2.15.1", "2.10.1", "2.11.0"}


def test_a_package_that_asks_tensorflow_for_a_missing_name_moves_before_tensorflow_does():
    fails = since("pillow", "11.0.0", raises("ImportError", in_import=True, packages=("pillow", "tensorflow")))
    _, lab, culprits = searched(NEWEST, fails, removed_in("tensorflow", "2.16.1"))
    assert culprits == [("pillow", "10.2.0", "11.0.0")]
    assert installed(lab) == {NEWEST.framework_version}

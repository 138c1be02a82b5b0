"""Histories in which the search is known to give a wrong or a partial verdict.

Each test asserts the right one. When the search learns to give it, the test fails until its mark is taken off.
"""

from builder.model.trial import Outcome, ScriptFault, Trial
from builder.model.versions import minor
from builder.search.search import Question, search
from builder.search.verdict import Culprit, Kind
from tests.unit.simulation import (
    NEWEST,
    OLDEST,
    SimulatedLab,
    at_least,
    bisect,
    crashes_since,
    known_fault,
    known_good,
    raises,
    since,
)


@known_fault("a package of the user's is moved only if the failure names it")
def test_a_users_package_that_the_traceback_does_not_name_is_found():
    verdict, _ = bisect(known_good("2.15.1", **{"scikit-learn": "1.5.0"}), since("scikit-learn", "1.4.0"))
    assert verdict.culprits == (Culprit("scikit-learn", "1.3.0", "1.4.0"),)


@known_fault("only the user's first failure is narrowed")
def test_two_faults_with_different_errors_are_both_narrowed():
    numpy = since("numpy", "2.0.0", raises("ImportError", line=2))
    protobuf = since("protobuf", "4.0.0", raises("TypeError", line=5))
    origin = known_good("2.10.1", numpy="2.1.0", protobuf="6.0.0")
    verdict, _ = bisect(origin, lambda environment: numpy(environment) or protobuf(environment))
    assert set(verdict.culprits) == {Culprit("numpy", "1.26.2", "2.0.0"), Culprit("protobuf", "3.2.0", "4.0.0")}


@known_fault("nothing is tried between two releases that fail alike")
def test_a_window_between_two_equal_failures_is_found():
    def fails(environment):
        trains = at_least(environment, "tensorflow", "2.2.0") and not at_least(environment, "tensorflow", "2.16.0")
        return None if trains else raises()

    verdict, _ = bisect(known_good(NEWEST), fails)
    assert verdict.kind is Kind.FIXED


@known_fault("direct evidence ends the search before --good is run")
def test_the_script_is_not_blamed_while_the_good_environment_trains():
    failure = raises("ModuleNotFoundError", script_fault=ScriptFault.CERTAIN)
    verdict, _ = bisect(known_good(NEWEST), since("tensorflow", "2.16.1", failure), good=known_good("2.15.1"))
    assert verdict.kind is Kind.FIXED


@known_fault("Keras is named whenever it could not be held still")
def test_a_keras_that_does_not_import_beside_another_tensorflow_is_not_blamed():
    def fails(environment):
        if minor(environment.packages["keras"]) != minor(environment.tensorflow):
            return raises("ImportError", line=1, in_import=True)
        return since("tensorflow", "2.12.0")(environment)

    verdict, _ = bisect(known_good(NEWEST), fails)
    assert verdict.culprits == (Culprit("tensorflow", "2.11.1", "2.12.0"),)


def share_blamed_on_a_package(history):
    verdicts = [search(Question(origin=known_good("2.15.1")), SimulatedLab(history, seed=seed)) for seed in range(100)]
    return sum(verdict.kind is Kind.FIXED for verdict in verdicts) / len(verdicts)


@known_fault("that every version is bad is not among the hypotheses")
def test_a_rare_crash_on_every_version_is_seldom_blamed_on_a_package():
    assert share_blamed_on_a_package(crashes_since(OLDEST, 0.1)) <= 0.05


@known_fault("a NaN is not taken to come and go")
def test_a_random_nan_on_every_version_is_seldom_blamed_on_a_package():
    assert share_blamed_on_a_package(crashes_since(OLDEST, 0.5, Trial(outcome=Outcome.NAN, steps=40))) <= 0.05

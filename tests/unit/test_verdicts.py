"""Each kind of verdict in words, from a search over a simulated history."""

from dataclasses import replace
from pathlib import Path

from builder.diagnose.rules import all_rules, all_switches, known_cause
from builder.lab.real_lab import FinishedTrial
from builder.model.trial import Outcome, Purpose, ScriptFault, Trial, TrialFinding
from builder.report.actions import actions
from builder.report.bisect_result import BisectResult
from builder.report.verdicts import explanation, headline
from builder.search.search import Question, search
from tests.unit.simulation import CRASH, PASSES, SimulatedLab, known_good, raises, since

ORIGIN = known_good("2.15.1")


class RecordingLab(SimulatedLab):
    def __init__(self, history, **options):
        super().__init__(history, **options)
        self.finished = []

    def run(self, requests):
        trials = super().run(requests)
        for request, trial in zip(requests, trials, strict=True):
            finished = FinishedTrial(
                number=len(self.finished) + 1,
                purpose=request.purpose,
                environment=request.environment,
                full_environment=request.environment,
                trial=trial,
                cached=False,
                folder=Path("nowhere"),
            )
            self.finished.append(finished)
        return trials

    def with_switch(self, environment, name):
        return replace(environment, variables=all_switches()[name].variables)


def reported(history, *, has_images=False, **question):
    """Returns the headline, the explanation and the actions."""
    lab = RecordingLab(history, has_images=has_images)
    verdict = search(Question(origin=ORIGIN, rules=all_rules(), **question), lab)
    result = BisectResult(
        verdict=verdict,
        origin=ORIGIN,
        recommended=None,
        trials=lab.finished,
        command="envbuild bisect train.py -- --epochs 3",
        exec_command="envbuild exec -- python train.py",
        runtime="local",
        gpu=None,
    )
    return headline(result), explanation(result), dict(actions(result))


def always(trial):
    return lambda environment, request, random: trial


def by_environment(fails):
    return lambda environment, request, random: fails(environment)


def test_another_tensorflow_is_pinned_with_what_it_leaves_open():
    said, lines, commands = reported(by_environment(since("tensorflow", "2.15.0")))
    assert said == "tensorflow breaks it: 2.14.1 trains, 2.15.0 fails."
    assert lines == ["Your environment: ValueError (train.py:7)"]
    assert commands["Fix in place"] == 'pip install "tensorflow==2.14.1" "keras==2.14.0" "numpy==1.21.2"'


def test_a_missing_package_is_called_missing():
    failure = raises("ModuleNotFoundError", suspects=("tensorboard",))
    said, _, commands = reported(
        by_environment(lambda environment: "tensorboard" not in environment.packages and failure)
    )
    assert said == "tensorboard is missing: with 2.0.0 it trains."
    assert commands["Fix in place"] == 'pip install "tensorboard==2.0.0"'


def test_a_crash_comes_with_its_confidence():
    _, lines, _ = reported(by_environment(since("tensorflow", "2.15.0", CRASH)))
    assert "passes were repeated: confidence 9" in lines[-1]


def test_a_switch_that_alone_helps_is_named():
    failure = raises(switches=("onednn-off",))
    said, lines, commands = reported(by_environment(lambda environment: not environment.variables and failure))
    assert said == "It trains with TF_ENABLE_ONEDNN_OPTS=0."
    assert "No version that was tried helps, and a setting does." in lines
    assert commands["Fix in place"] == "export TF_ENABLE_ONEDNN_OPTS=0"


def test_a_switch_that_also_helps_is_offered_second():
    fails = since("tensorflow", "2.15.0", raises(switches=("onednn-off",)))
    _, _, commands = reported(by_environment(lambda environment: not environment.variables and fails(environment)))
    assert list(commands) == ["Fix in place", "Train now", "Or oneDNN off"]


def test_a_plain_mistake_is_quoted_once():
    said, lines, commands = reported(always(raises("NameError", script_fault=ScriptFault.CERTAIN)))
    assert said == "No version will help: the fault is at train.py:7."
    assert (lines, commands) == (["Your environment: NameError (train.py:7)"], {})


def test_a_failure_everywhere_lists_the_releases_and_blames_no_import():
    said, lines, _ = reported(always(raises(in_import=True)), good=known_good("2.9.3"))
    assert said == "Inconclusive."
    assert lines[1].startswith("It fails on every TensorFlow that was tried: 2.1.")
    assert lines[1].endswith("That is too little to blame the script.")
    assert lines[2] == "The environment given as good (TensorFlow 2.9.3, Python 3.9.0) fails too."


def test_a_cause_in_the_driver_comes_with_its_fix():
    cause = known_cause("driver-library-mismatch")
    said, lines, _ = reported(always(raises(causes=(cause,))))
    assert said == "No version will help: the fault is in the driver, the card or the memory."
    assert lines[-2:] == [cause.summary, cause.fix]


def test_the_experiments_on_a_gpu_are_reported():
    def history(environment, request, random):
        return None if request.purpose is Purpose.ON_CPU else raises()

    _, lines, _ = reported(history, on_gpu=True)
    assert lines[-2:] == [
        "On the CPU, the same environment gives: pass.",
        "On the GPU, envbuild's own small test models give: exception.",
    ]


def test_a_pass_says_how_much_ran_and_how_to_look_harder():
    said, lines, commands = reported(always(replace(PASSES, shortened=True)))
    assert said == "It trains here."
    assert lines[0] == "The failure did not reproduce: 10 steps, ended early by the budget."
    assert commands["Run it whole"] == "envbuild bisect train.py --full -- --epochs 3"
    assert commands["If it is rare"] == "envbuild bisect train.py --repeat 10 -- --epochs 3"


def test_a_spent_budget_says_how_to_go_on():
    _, lines, commands = reported(by_environment(since("tensorflow", "2.4.0")), max_trials=3)
    assert lines[1] == "No answer yet: the limit of 3 trials was reached."
    assert commands["Go on"] == "envbuild bisect train.py --max-trials 40 -- --epochs 3"


def test_a_scripts_own_words_are_not_taken_for_a_spent_budget():
    failure = replace(raises(script_fault=ScriptFault.CERTAIN), message="No answer yet from the server")
    assert reported(always(failure))[2] == {}


def test_an_environment_that_cannot_be_built_is_inconclusive():
    said, lines, _ = reported(always(Trial(outcome=Outcome.UNBUILDABLE, message="No wheel.")))
    assert (said, lines[-1]) == ("Inconclusive.", "Your own environment could not be built. No wheel.")


def test_a_failure_in_the_image_leaves_the_boundary_as_a_partial_finding():
    def history(environment, request, random):
        return CRASH if request.purpose is Purpose.IN_IMAGE else since("tensorflow", "2.15.0")(environment)

    said, lines, commands = reported(history, has_images=True)
    assert (said, commands) == ("Inconclusive.", {})
    assert lines[1].startswith("The recommendation trained in its trials and failed inside its image")
    assert lines[2] == "So far: tensorflow breaks it: 2.14.1 trains, 2.15.0 fails."


def test_a_failure_that_our_budget_may_have_caused_blames_nothing_and_offers_a_whole_run():
    skipped = Trial(outcome=Outcome.SKIPPED, message="it failed after the cut", steps=200, shortened=True)
    said, lines, commands = reported(always(skipped))
    assert (said, lines[0]) == ("Inconclusive.", "Your environment: it failed after the cut")
    assert commands == {"Run it whole": "envbuild bisect train.py --full -- --epochs 3"}


def test_an_environment_that_takes_no_step_is_never_recommended():
    def history(environment, request, random):
        return raises() if environment == ORIGIN else Trial(outcome=Outcome.NO_TRAINING)

    said, _, commands = reported(history)
    assert (said, commands) == ("Inconclusive.", {})


def test_a_script_with_no_training_call_runs_and_is_not_said_to_train():
    assert reported(always(Trial(outcome=Outcome.PASS)))[0] == "It runs here, and no training step was seen."


def test_the_findings_of_the_users_own_environment_are_told_once():
    flat = replace(PASSES, findings=(TrialFinding("flat-loss", "The loss is flat."),))
    assert reported(always(flat), repeat=2)[1].count("The loss is flat.") == 1

"""The lab between a search and a runtime. The runtime here only says what a probe would have seen."""

import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest

from builder.diagnose.causes import known_cause
from builder.lab.candidates import Candidates
from builder.lab.conditions import Conditions
from builder.lab.finished_trial import output_in
from builder.lab.forecasts import Forecaster
from builder.lab.real_lab import LONGER_SECONDS, RealLab
from builder.lab.trial_log import TrialLog, log_name, trial_key
from builder.migration.attempts import Attempts, Step
from builder.model.diagnosis import Cause
from builder.model.errors import Fault
from builder.model.gpu import Gpu
from builder.model.options import Limits
from builder.model.trial import LoggedTrial, LossSample, Outcome, Purpose, Trial
from builder.model.upstream import Forecast, Sought
from builder.project.code.imports import Code
from builder.project.code.training_calls import TrainingCalls
from builder.project.program import Program
from builder.redaction.variables import set_passed_variables
from builder.requirements.needs import Needs
from builder.runtime.facts import Facts, RaisedException
from builder.search.lab import Budget, BudgetSpent, Request, Why
from builder.search.reasons import TimeLimit
from tests.unit.locks import a_lock, package
from tests.unit.loopback_index import Reply
from tests.unit.patches import code_in
from tests.unit.releases import environment

NEW = a_lock(gpu=True)
OLD = a_lock(packages=(package("tensorflow", "2.10.1"),))
NEVER = 60
"""Seconds. It only keeps a broken test from hanging."""


def trains(lock, job):
    return Facts(exit_code=0, steps=5, step_seconds=(1.0,) * 5)


class ScriptedRuntime:
    name = "local"

    def __init__(self, facts_for=trains):
        self.jobs = []
        self._facts_for = facts_for

    def repair(self, lock, *, within):
        return False

    def run(self, lock, job, log):
        self.jobs.append(job)
        log.write(f"TensorFlow {lock.environment.framework_version}".encode())
        return self._facts_for(lock, job)


def conditions(runtime, **more):
    return Conditions(**{"program": Program(arguments=("train.py",)), "limits": Limits(), "runtime": runtime, **more})


def lab_in(folder, runtime, *, max_minutes=None, **more):
    candidates = Candidates(None, NEW, Needs("a lock"), imported=())
    candidates.add(OLD)
    log = TrialLog(folder, installed=["2.10.1"])
    budget = Budget(max_minutes=max_minutes)
    return RealLab(conditions(runtime, **more), budget, candidates, Forecaster(None, candidates, folder), log, id)


def test_a_resumed_search_gets_the_forecasts_of_the_first_although_the_index_is_gone(releases, tmp_path):
    releases.add("pillow", "1.0.0", {"PIL/__init__.py": "old = 1"})
    releases.add("pillow", "2.0.0", {"PIL/__init__.py": ""})
    candidates = SimpleNamespace(versions=lambda environment, axis: ["1.0.0", "2.0.0"])
    failure = Trial(outcome=Outcome.EXCEPTION, message="AttributeError: module 'PIL' has no attribute 'old'")

    def forecasts(trial):
        return Forecaster(releases.reader(), candidates, tmp_path).forecasts(environment(pillow="2.0.0"), trial)

    assert forecasts(failure) == [Forecast("pillow", "1.0.0", "2.0.0", Sought.NAME)]
    releases.index.replies["/simple/pillow/"] = Reply("", status=503)
    assert forecasts(failure) == [Forecast("pillow", "1.0.0", "2.0.0", Sought.NAME)]
    assert forecasts(replace(failure, outcome=Outcome.CRASH)) == []
    assert releases.progress.notes == []


def test_a_logged_trial_is_not_run_again_and_another_attempt_is(tmp_path):
    runtime = ScriptedRuntime()
    (first,) = lab_in(tmp_path, runtime).run([Request(NEW.environment)])
    resumed = lab_in(tmp_path, runtime)
    assert resumed.run([Request(NEW.environment)]) == [first]
    resumed.run([Request(NEW.environment, attempt=1)])
    assert [(finished.number, finished.cached) for finished in resumed.finished] == [(1, True), (2, False)]
    assert len(runtime.jobs) == 2
    assert (resumed.finished[0].folder / "output.log").read_text() == "TensorFlow 2.15.1"
    assert "nvidia-cudnn-cu12" in resumed.finished[0].full_environment.packages


def test_each_purpose_changes_its_own_part_of_the_job(tmp_path):
    runtime = ScriptedRuntime()
    in_images = ScriptedRuntime()
    lab = lab_in(tmp_path, runtime, gpu=Gpu("sm_86", 86), image_runtime=in_images)
    for purpose in (Purpose.SCRIPT, Purpose.LONGER, Purpose.ON_CPU, Purpose.BENCHMARK, Purpose.IN_IMAGE):
        lab.run([Request(NEW.environment, purpose, reach=999)])
    script, longer, on_cpu, benchmark = runtime.jobs
    assert (script.gpu, script.built_in, script.settings.budget.steps) == (True, None, 999)
    assert longer.settings.budget.at_least_seconds == LONGER_SECONDS > script.settings.budget.at_least_seconds
    assert not on_cpu.gpu
    assert benchmark.built_in == "benchmark.py"
    assert [job.arguments for job in in_images.jobs] == [("train.py",)]


def test_envbuilds_own_models_run_on_the_card_that_the_script_was_given(tmp_path):
    runtime = ScriptedRuntime()
    program = Program(arguments=("train.py",), variables={"CUDA_VISIBLE_DEVICES": "1", "KEY": "hunter22"})
    lab_in(tmp_path, runtime, gpu=Gpu("sm_86", 86), program=program).run([Request(NEW.environment, Purpose.BENCHMARK)])
    assert runtime.jobs[0].variables == {"CUDA_VISIBLE_DEVICES": "1"}


def test_trials_run_side_by_side_on_their_own_gpus_and_a_fault_in_one_loses_no_other(tmp_path):
    both_have_started = threading.Barrier(2, timeout=NEVER)

    def facts_for(lock, job):
        both_have_started.wait()
        if lock.environment == NEW.environment:
            raise Fault("The engine went away.")
        return trains(lock, job)

    runtime = ScriptedRuntime(facts_for)
    with pytest.raises(Fault, match="went away"):
        lab_in(tmp_path, runtime, devices=["0", "1"]).run([Request(NEW.environment), Request(OLD.environment)])
    assert {job.variables["CUDA_VISIBLE_DEVICES"] for job in runtime.jobs} == {"0", "1"}
    logged = TrialLog(tmp_path, installed=[]).trials.values()
    assert [entry.environment for entry in logged] == [OLD.environment]


def test_after_the_time_limit_logged_trials_are_still_given_and_no_new_one_starts(tmp_path):
    runtime = ScriptedRuntime()
    lab_in(tmp_path, runtime).run([Request(NEW.environment)])
    late = lab_in(tmp_path, runtime, max_minutes=1e-12)
    assert late.run([Request(NEW.environment)])[0].passed
    with pytest.raises(BudgetSpent) as spent:
        late.run([Request(OLD.environment)])
    assert (spent.value.limit, len(runtime.jobs)) == (TimeLimit(1e-12), 1)


def test_logged_step_times_are_judged_by_the_threshold_of_the_resumed_search(tmp_path):
    def facts_for(lock, job):
        seconds = 1.0 if lock.environment == OLD.environment else 4.0
        return Facts(exit_code=0, steps=5, step_seconds=(seconds,) * 5)

    def outcome(slower):
        lab = lab_in(tmp_path, ScriptedRuntime(facts_for), slower=slower, baseline=OLD.environment)
        return lab.run([Request(NEW.environment)])[0].outcome, lab.finished[0].cached

    assert outcome(slower=2) == (Outcome.SLOW, False)
    assert outcome(slower=5) == (Outcome.PASS, True)


def name_of(conditions):
    return log_name(conditions.program.identity, conditions)


def test_only_what_could_change_an_outcome_gives_the_log_another_name():
    usual = conditions(ScriptedRuntime())
    others = [
        replace(usual, program=Program(arguments=("train.py", "--fast"))),
        replace(usual, limits=Limits(max_steps=3)),
        replace(usual, gpu=Gpu("sm_86", 86)),
        replace(usual, memory="2g"),
        replace(usual, slower=2, baseline=OLD.environment),
    ]
    assert len({name_of(each) for each in [usual, *others]}) == 6
    same = replace(usual, devices=[None, None], prefetch=False, baseline=OLD.environment)
    assert name_of(same) == name_of(usual)


def test_runs_of_the_good_environment_are_shared_and_logged_and_are_not_trials_of_the_search(tmp_path):
    def facts_for(lock, job):
        learns = lock.environment == OLD.environment
        curve = tuple(LossSample(step, 1 / step if learns else 1.0) for step in range(1, 10))
        return Facts(exit_code=0, steps=9, losses=(curve,))

    runtime = ScriptedRuntime(facts_for)
    for attempt in range(2):
        lab = lab_in(tmp_path, runtime, baseline=OLD.environment)
        assert lab.run([Request(NEW.environment, attempt=attempt)])[0].outcome is Outcome.NOT_LEARNING
    assert (len(lab.finished), len(runtime.jobs)) == (1, 3 + 2 + 2)
    without_good = lab_in(tmp_path, runtime)
    assert without_good.run([Request(NEW.environment)])[0].passed


def test_a_pass_with_no_step_that_the_first_release_logged_is_no_training(tmp_path):
    request = Request(NEW.environment)
    trial = Trial(outcome=Outcome.PASS)
    old = LoggedTrial(key=trial_key(request), purpose=Purpose.SCRIPT, environment=NEW.environment, trial=trial)
    TrialLog(tmp_path, installed=[]).append(old)
    program = Program(arguments=("train.py",), code=Code(training=TrainingCalls(present=True)))
    assert lab_in(tmp_path, ScriptedRuntime(), program=program).run([request])[0].outcome is Outcome.NO_TRAINING


def raising(message, *, kind="ValueError", **facts):
    error = RaisedException(type=kind, message=message, stack=(), declared=True)
    return Facts(exit_code=1, exception_chain=(error,), **facts)


def search_both(folder, own, other, **more):
    """Asks for the user's own environment and another, as a search does. Tells of each whether it was replayed."""
    runtime = ScriptedRuntime(lambda lock, job: own if lock.environment == NEW.environment else other)
    lab = lab_in(folder, runtime, **more)
    lab.inherited()
    for lock in (NEW, OLD):
        lab.run([Request(lock.environment)])
    return [finished.cached for finished in lab.finished]


USES_A_SERVER = raising("no rows", unrecorded=True)
TRAINS_WITH_A_SERVER = Facts(exit_code=0, steps=5, unrecorded=True)


def test_a_log_that_can_vouch_for_its_trials_is_replayed_whole(tmp_path):
    for expected in ([False, False], [True, True]):
        assert search_both(tmp_path, raising("no rows"), trains(None, None)) == expected


def test_otherwise_the_users_own_environment_runs_again_and_confirms_the_rest(tmp_path):
    for expected in ([False, False], [False, True], [False, True]):
        assert search_both(tmp_path, USES_A_SERVER, TRAINS_WITH_A_SERVER) == expected


@pytest.mark.parametrize("now", [raising("other rows"), trains(None, None)], ids=["another-error", "pass"])
def test_if_it_now_behaves_otherwise_no_trial_of_the_log_is_trusted_again(now, tmp_path):
    search_both(tmp_path, USES_A_SERVER, trains(None, None))
    lab_in(tmp_path, ScriptedRuntime(lambda lock, job: now)).inherited()  # The search is then interrupted.
    assert search_both(tmp_path, now, trains(None, None)) == [True, False]


def test_a_later_failure_that_the_users_own_run_cannot_confirm_runs_again(tmp_path):
    own = raising("No module named 'x'", kind="ModuleNotFoundError")
    search_both(tmp_path, own, USES_A_SERVER)
    assert search_both(tmp_path, own, TRAINS_WITH_A_SERVER) == [False, False]


def test_a_migration_confirms_its_log_with_the_good_environment(project, tmp_path):
    code = code_in({"train.py": ""})

    def replayed(good):
        runtime = ScriptedRuntime(
            lambda lock, job: good if lock.environment == OLD.environment else raising("'x' was removed")
        )
        lab = lab_in(tmp_path, runtime)
        attempts = Attempts(lab, [OLD.environment])
        attempts.make(Step(OLD.environment, code, Why.GIVEN))
        attempts.make(Step(NEW.environment, code, Why.TARGET))
        return [finished.cached for finished in lab.finished]

    assert replayed(TRAINS_WITH_A_SERVER) == [False, False]
    assert replayed(TRAINS_WITH_A_SERVER) == [False, True]
    assert replayed(USES_A_SERVER) == [False, False]


def logged_as(lock, trial):
    key = trial_key(Request(lock.environment))
    return LoggedTrial(key=key, purpose=Purpose.SCRIPT, environment=lock.full_environment, trial=trial)


@pytest.mark.parametrize(("now", "given"), [("no rows", [False, True]), ("other rows", [])])
def test_the_first_releases_trials_count_only_if_the_users_own_fails_as_it_did(now, given, tmp_path):
    log = TrialLog(tmp_path, installed=[])
    log.append(logged_as(NEW, Trial(outcome=Outcome.EXCEPTION, error="ValueError", message="ValueError: no rows")))
    log.append(logged_as(OLD, Trial(outcome=Outcome.PASS, steps=5)))
    lab = lab_in(tmp_path, ScriptedRuntime(lambda lock, job: raising(now)))
    lab.inherited()
    assert [finished.cached for finished in lab.finished] == given


def test_with_no_time_left_such_a_log_is_replayed_and_marked(tmp_path):
    search_both(tmp_path, USES_A_SERVER, TRAINS_WITH_A_SERVER)
    runtime = ScriptedRuntime()
    late = lab_in(tmp_path, runtime, max_minutes=1e-12)
    late.inherited()
    late.run([Request(NEW.environment)])
    assert (late.finished[0].is_unconfirmed, runtime.jobs) == (True, [])


@pytest.mark.parametrize(
    "failure",
    [
        Trial(outcome=Outcome.OOM),
        Trial(outcome=Outcome.NO_GPU),
        Trial(outcome=Outcome.SKIPPED),
        Trial(outcome=Outcome.EXCEPTION, causes=(Cause("driver-library-mismatch", "environment", "", "", ()),)),
    ],
    ids=["memory", "no-gpu", "isolation", "driver"],
)
def test_a_failure_that_the_host_caused_is_never_replayed(failure, tmp_path):
    TrialLog(tmp_path, installed=[]).append(logged_as(NEW, failure))
    assert lab_in(tmp_path, ScriptedRuntime()).run([Request(NEW.environment)])[0].passed


def test_a_replayed_trial_has_the_real_text_and_the_log_has_no_secret(tmp_path, monkeypatch):
    set_passed_variables({"WHICH": "ensorFlow", "TF_CPP_MIN_LOG_LEVEL": "3"})
    monkeypatch.setenv("DB_PASSWORD", "it's hunter22")
    runtime = ScriptedRuntime(lambda lock, job: raising("TensorFlow got 3 and " + repr(b"it's hunter22")))
    labs = [lab_in(tmp_path, runtime)]
    (first,) = labs[0].run([Request(NEW.environment)])
    labs.append(lab_in(tmp_path, runtime))
    assert labs[1].run([Request(NEW.environment)]) == [first] and len(runtime.jobs) == 1
    assert first.message == """ValueError: TensorFlow got 3 and b"it's hunter22\""""
    assert output_in(labs[1].finished[0].folder) == "TensorFlow 2.15.1"
    stored = "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert "hunter" not in stored and "ensorFlow 2" not in stored and "got 3 and" in stored


def test_a_migration_runs_its_steps_side_by_side_within_the_time_limit(project, tmp_path):
    both_have_started = threading.Barrier(2, timeout=NEVER)

    def facts_for(lock, job):
        both_have_started.wait()
        return trains(lock, job)

    steps = [Step(lock.environment, code_in({"train.py": ""}), Why.NAMED) for lock in (OLD, NEW)]
    attempts = Attempts(lab_in(tmp_path, ScriptedRuntime(facts_for), devices=[None, None]), goods=[])
    assert all(attempts.make(step).trial.passed for step in attempts.in_batches(steps))
    late = Attempts(lab_in(tmp_path / "other", ScriptedRuntime(), max_minutes=1e-12), goods=[])
    with pytest.raises(BudgetSpent):
        late.make(steps[0])


def test_an_old_log_that_blames_the_card_for_a_mere_warning_is_not_believed(tmp_path):
    warning = "TensorFlow was not built with CUDA kernel binaries compatible with compute capability 12.0."
    causes = (known_cause("gpu-too-new", warning), known_cause("script-error", "KeyError"))
    TrialLog(tmp_path, installed=[]).append(logged_as(NEW, Trial(outcome=Outcome.EXCEPTION, causes=causes)))
    assert lab_in(tmp_path, ScriptedRuntime()).run([Request(NEW.environment)])[0].causes == causes[1:]

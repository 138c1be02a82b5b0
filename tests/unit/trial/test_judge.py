"""From facts and a log to a trial."""

from dataclasses import replace

import pytest

from builder.model.diagnosis import SCRIPT_ERROR
from builder.model.environment import Environment
from builder.model.failures import same_failure
from builder.model.trial import ENDLESS, Location, Outcome, ScriptFault, Trial
from builder.runtime.facts import CaughtError, EmptyBatch, Facts, Loss, RaisedException, Stall, StallKind, StopReason
from builder.trial.judge import judge
from tests.support import TESTS
from tests.unit.stacks import library, locate, own

ON_CPU = Environment(python="3.11.9", packages={"tensorflow": "2.15.1", "keras": "2.15.0"})
ON_GPU = replace(ON_CPU, cuda="12.2", cudnn="8.9")
KERAS = library("keras/src/engine/training.py")
FED_BY_A_THREAD = """\
Thread 0x00007f1c2effd640 (most recent call first):
  File "/python/lib/python3.11/queue.py", line 171 in get
  File "/project/train.py", line 9 in batches
  File "/venv/lib/python3.11/site-packages/tensorflow/python/ops/script_ops.py", line 270 in __call__

Current thread 0x00007f1cb5a1b740 (most recent call first):
  File "/venv/lib/python3.11/site-packages/keras/src/engine/training.py", line 1807 in fit
  File "/project/train.py", line 12 in <module>
"""
FROM_AUTOGRAPH = """\
in user code:

    File "/venv/lib/python3.11/site-packages/keras/src/engine/training.py", line 1401, in train_function  *
        return step_function(self, iterator)
    File "/project/model.py", line 21, in call  *
        return x @ self.kernel

    ValueError: Exception encountered when calling layer 'block' (type Block).

    in user code:

        TypeError: Input 'b' of 'MatMul' Op has type int32
"""
FROM_A_GRAPH = """\
Graph execution error:

Detected at node 'loss/Reshape' defined at (most recent call last):
    File "/project/train.py", line 12, in <module>
      model.fit(x, y)
Node: 'loss/Reshape'
logits and labels must have the same first dimension
\t [[{{node loss/Reshape}}]] [Op:__inference_train_function_651]"""
USERS_TRACEBACK = 'Traceback (most recent call last):\n  File "/project/train.py", line 5, in <module>\nKeyError: 3\n'


def judged(log="", environment=ON_CPU, must_train=False, **facts):
    return judge(Facts(**facts), log, locate=locate, environment=environment, must_train=must_train).trial


def raised(error, message="", *below, declared=True):
    """An exception from line 5 of the script, with these frames below that line."""
    return RaisedException(type=error, message=message, stack=(own(5), *below), declared=declared)


def failed(*chain, **more):
    return judged(exit_code=1, exception_chain=chain, **more)


def cause_ids(trial):
    return [cause.id for cause in trial.causes]


def test_a_pass_has_its_measurements_and_no_causes_however_alarming_its_log():
    measured = {"steps": 3, "step_seconds": (0.5, 0.1), "import_seconds": 2.0, "first_step_seconds": 3.0}
    trial = judged("MemoryError", exit_code=0, seconds=4.567, peak_memory=9, visible_gpus=0, **measured)
    assert trial == Trial(outcome=Outcome.PASS, seconds=4.57, peak_memory=9, device="CPU", **measured)


@pytest.mark.parametrize(("gpus", "device"), [(None, None), (0, "CPU"), (2, "GPU")])
def test_the_device_is_known_once_training_began(gpus, device):
    assert judged(visible_gpus=gpus).device == device


@pytest.mark.parametrize("facts", [{"seconds_cut": 0}, {"stop_reason": StopReason.BUDGET}])
def test_a_run_that_the_budget_ended_is_a_shortened_pass(facts):
    trial = judged(**facts)
    assert (trial.outcome, trial.shortened) == (Outcome.PASS, True)


def test_an_unlisted_gpu_is_not_a_pass():
    assert judged(exit_code=0, stop_reason=StopReason.NO_GPU).outcome is Outcome.NO_GPU


def test_an_exception_in_a_child_process_alone_is_not_a_failure():
    assert judged(exit_code=0, exception_chain=(raised("ValueError"),)).passed


def test_a_loss_that_stays_nan_fails_and_one_that_recovers_passes():
    loss = Loss(finite=False, value="inf", step=7, stack=(own(12), KERAS))
    trial = judged(exit_code=0, loss=loss)
    assert (trial.outcome, trial.message) == (Outcome.NAN, "the loss was inf from step 7 on")
    assert trial.location == Location("train.py", 12)
    assert judged(exit_code=0, loss=replace(loss, finite=True)).passed


def test_a_stall_in_the_thread_that_feeds_training_is_a_data_pipeline_hang():
    trial = judged(stall=Stall(StallKind.IDLE, 20.4), steps=5, dump=FED_BY_A_THREAD)
    assert (trial.outcome, trial.error, trial.location) == (Outcome.STALL, "idle", Location("train.py", 9))
    assert trial.message == "idle with no progress for 20 s, after step 5"
    assert cause_ids(trial) == ["data-pipeline-hang"]
    assert "line 9 in batches" in trial.stacks


def test_a_stall_elsewhere_has_no_cause():
    trial = judged(stall=Stall(StallKind.BUSY, 600), snapshot=((own(3),),))
    assert (trial.message, trial.causes) == ("busy with no progress for 600 s, before the first step", ())


@pytest.mark.parametrize(
    ("infinite", "fault", "words"),
    [(True, ScriptFault.CERTAIN, "repeats for ever"), (False, ScriptFault.LIKELY, "likely endless, not proven")],
)
def test_an_endless_pass_is_surely_the_scripts_fault_only_if_the_dataset_says_so(infinite, fault, words):
    trial = judged(stall=Stall(StallKind.ENDLESS, 300), infinite_data=infinite)
    assert (trial.outcome, trial.error, trial.script_fault) == (Outcome.STALL, ENDLESS, fault)
    assert words in trial.message


def test_the_time_limit_is_not_a_stall():
    trial = judged(timed_out=True, steps=2, dump=FED_BY_A_THREAD)
    assert (trial.outcome, trial.error, trial.causes) == (Outcome.TIMEOUT, "", ())
    assert trial.message == "still running at the time limit, after step 2"


def test_a_crash_is_located_by_the_dump_or_else_by_the_last_snapshot():
    snapshot = ((own(3),),)
    trial = judged(exit_code=-11, dump=FED_BY_A_THREAD, snapshot=snapshot)
    assert (trial.outcome, trial.error, trial.location.line) == (Outcome.CRASH, "SIGSEGV", 12)
    assert judged(exit_code=-11, snapshot=snapshot).location.line == 3


@pytest.mark.parametrize(
    ("signal", "memory", "outcome", "error"),
    [
        (9, True, Outcome.OOM, "SIGKILL"),
        (9, False, Outcome.CRASH, "SIGKILL"),
        (34, True, Outcome.CRASH, "signal 34"),
    ],
)
def test_a_signal_is_out_of_memory_only_if_the_kernel_killed_for_that(signal, memory, outcome, error):
    trial = judged(exit_code=-signal, killed_for_memory=memory)
    assert (trial.outcome, trial.error) == (outcome, error)


def test_an_exit_code_alone_is_explained_by_the_end_of_the_log():
    trial = judged(USERS_TRACEBACK + "\x1b[31mGiving up\x1b[0m\n\n", exit_code=3)
    assert (trial.error, trial.message, trial.location.line) == ("SystemExit", "exit code 3: Giving up", 5)
    assert trial.script_fault is None
    assert judged(exit_code=3).message == "exit code 3: no output"


def test_wrong_arguments_are_the_scripts_fault():
    assert judged("usage: train.py [-h] data\n", exit_code=2).script_fault is ScriptFault.CERTAIN


@pytest.mark.parametrize("error", ["MemoryError", "_ArrayMemoryError", "ResourceExhaustedError"])
def test_an_exception_can_be_out_of_memory(error):
    assert failed(raised(error)).outcome is Outcome.OOM


def test_autographs_wrapping_is_taken_off_and_its_quoted_line_is_the_location():
    trial = failed(raised("StagingError", FROM_AUTOGRAPH, KERAS))
    assert trial.message == "TypeError: Input 'b' of 'MatMul' Op has type int32"
    assert (trial.error, trial.location) == ("TypeError", Location("model.py", 21))


def test_a_graph_error_is_told_by_its_one_useful_line():
    trial = failed(raised("InvalidArgumentError", FROM_A_GRAPH, KERAS))
    assert trial.message == "InvalidArgumentError: logits and labels must have the same first dimension"


def test_a_message_may_be_empty_and_a_long_one_is_cut():
    assert failed(raised("AssertionError")).message == "AssertionError"
    assert len(failed(raised("ValueError", "x" * 1000)).message) == 300


def test_a_declared_cause_is_the_error_but_one_that_was_only_being_handled_is_not():
    assert failed(raised("RuntimeError"), raised("KeyError")).error == "KeyError"
    assert failed(raised("RuntimeError"), raised("KeyError", declared=False)).error == "RuntimeError"


def test_a_recursion_anywhere_in_the_chain_is_located_at_the_line_that_repeats():
    recursion = raised("RecursionError", "too deep", own(3), own(3), own(3), own(2), declared=False)
    trial = failed(raised("RuntimeError"), recursion)
    assert (trial.error, trial.location.line) == ("RecursionError", 3)


def test_a_recursion_is_likely_the_scripts_only_if_it_runs_through_the_users_own_line():
    in_the_script = raised("RecursionError", "too deep", *[own(3)] * 40, library("keras/layer.py"))
    in_a_library = raised("RecursionError", "too deep", own(3), *[library("keras/layer.py")] * 40)
    assert failed(in_the_script).script_fault is ScriptFault.LIKELY
    assert failed(in_a_library).script_fault is None


@pytest.mark.parametrize(
    ("exception", "fault"),
    [
        (raised("NameError"), ScriptFault.CERTAIN),
        (replace(raised("NameError"), deciding=("numpy",)), ScriptFault.LIKELY),
        (raised("FileNotFoundError", "", library("pandas/io.py")), ScriptFault.CERTAIN),
        (raised("FileNotFoundError", "", KERAS), ScriptFault.LIKELY),
        (raised("SyntaxError"), ScriptFault.LIKELY),
        (raised("SyntaxError", "", library("pandas/io.py", "<module>")), None),
        (raised("TypeError"), None),
        (raised("ModuleNotFoundError", "No module named 'my_helpers'"), ScriptFault.CERTAIN),
        (raised("ModuleNotFoundError", "No module named 'my_helpers.io'"), None),
        (raised("ModuleNotFoundError", "No module named 'cv2'"), None),
        (raised("ModuleNotFoundError", "No module named 'my_helpers'", library("pandas/io.py", "<module>")), None),
    ],
)
def test_the_script_is_blamed_only_where_another_version_is_unlikely_to_help(exception, fault):
    assert failed(exception).script_fault is fault


@pytest.mark.parametrize(
    ("exception", "suspects"),
    [
        (raised("TypeError"), ()),
        (raised("TypeError", "", KERAS, library("PIL/Image.py"), library("unheard_of/a.py")), ("pillow",)),
        (raised("SyntaxError", "", KERAS), ("python",)),
        (raised("ModuleNotFoundError", "No module named 'sklearn'", KERAS), ("scikit-learn", "keras")),
        (raised("ImportError", "You must `pip install pydot`"), ("pydot",)),
    ],
)
def test_the_suspects_are_a_missing_package_and_the_innermost_known_library(exception, suspects):
    assert failed(exception).suspects == suspects


def test_a_failed_import_is_told_by_the_logs_evidence_whose_suspect_comes_first():
    evidence = "Loaded runtime CuDNN library: 8.1.0 but source was compiled with: 8.6.0."
    trial = failed(raised("ImportError", "initialization failed", library("keras/a.py", "<module>")), log=evidence)
    assert (trial.in_import, trial.message, trial.suspects) == (True, evidence, ("cudnn", "keras"))
    assert failed(raised("ImportError", "failed", KERAS), log=evidence).message == "ImportError: failed"


@pytest.mark.parametrize(
    ("log", "switches"),
    [
        ("Could not create cudnn handle: CUDNN_STATUS_ALLOC_FAILED", ("memory-growth",)),
        ("[[{{node _MklNativeConv2D}}]]", ("onednn-off",)),
        ("oneDNN custom operations are on.", ()),
        ("OP_REQUIRES failed at tf2xla/kernels/a.cc", ("xla-off",)),
    ],
)
def test_the_log_suggests_switches(log, switches):
    assert judged(log, exit_code=-6).switches == switches


def test_missing_cuda_libraries_are_a_cause_only_where_the_environment_has_cuda():
    log = "Could not load dynamic library 'libcudnn.so.8'"
    assert cause_ids(judged(log, ON_GPU, exit_code=-6)) == ["cuda-library-missing"]
    assert cause_ids(judged(log, ON_CPU, exit_code=-6)) == []


def test_keras_3_is_a_cause_only_where_it_is_installed():
    log = "ValueError: File format not supported: filepath=model. Keras 3 only supports V3 `.keras` files"
    with_keras_3 = replace(ON_CPU, packages={"tensorflow": "2.16.1", "keras": "3.0.5"})
    assert "keras3-api" in cause_ids(judged(log, with_keras_3, exit_code=1))
    assert "keras3-api" not in cause_ids(judged(log, ON_CPU, exit_code=1))


def test_a_traceback_is_not_a_script_error_in_an_import_or_where_nothing_was_raised():
    log = USERS_TRACEBACK.replace("KeyError: 3", "NameError: name 'x' is not defined")
    assert cause_ids(failed(raised("NameError"), log=log)) == [SCRIPT_ERROR]
    assert cause_ids(failed(raised("NameError", "", library("keras/a.py", "<module>")), log=log)) == []
    assert cause_ids(judged(log, timed_out=True)) == []


@pytest.mark.parametrize(
    ("module", "cause"),
    [("keras.engine", "package-version-mismatch"), ("scipy.misc", "package-missing"), ("scipy", "package-missing")],
)
def test_a_missing_submodule_of_an_installed_package_is_not_a_missing_package(module, cause):
    message = f"No module named '{module}'"
    assert cause_ids(failed(raised("ModuleNotFoundError", message), log=f"ModuleNotFoundError: {message}")) == [cause]


def test_harmless_notices_are_not_the_cause_of_a_failure():
    assert judged("TF-TRT Warning: Could not find TensorRT", exit_code=-11).causes == ()


EMPTY = EmptyBatch(shape=(0, 4), step=3, stack=(own(8), KERAS))


def test_an_empty_batch_is_the_scripts_fault_even_in_a_pass():
    trial = judged(exit_code=0, steps=9, empty_batch=EMPTY)
    assert (trial.outcome, trial.script_fault, trial.location.line) == (Outcome.PASS, ScriptFault.CERTAIN, 8)
    assert trial.causes[0].evidence == ("a batch of shape (0, 4) reached the model at train.py:8",)


def test_an_empty_batch_explains_a_crash_in_its_own_step_but_not_a_later_one():
    in_its_step = judged("std::bad_alloc", exit_code=-6, steps=3, empty_batch=EMPTY)
    later = judged("std::bad_alloc", exit_code=-6, steps=4, empty_batch=EMPTY)
    assert cause_ids(in_its_step) == ["empty-or-bad-input", "host-out-of-memory"]
    assert cause_ids(later) == ["host-out-of-memory", "empty-or-bad-input"]
    assert (in_its_step.script_fault, later.script_fault) == (ScriptFault.CERTAIN, None)


def caught(error, *, final=False, step=0, **more):
    return CaughtError(chain=(raised(error, "boom"),), final=final, step=step, fits=0, after_cut=False, **more)


WHILE_HANDLING_IT = {"exit_code": 1, "exception_chain": (raised("OSError"), raised("KeyError", "boom", declared=False))}


@pytest.mark.parametrize(
    ("facts", "outcome", "error"),
    [
        ({"caught": (caught("KeyError"),)}, Outcome.EXCEPTION, "KeyError"),
        ({"caught": (caught("KeyError", final=True, tried_again=True),), "steps": 9}, Outcome.EXCEPTION, "KeyError"),
        ({"caught": (caught("KeyError", tried_again=True),), "steps": 9}, Outcome.PASS, ""),
        ({"caught": (caught("KeyError", tried_again=True),), "exit_code": -11}, Outcome.CRASH, "SIGSEGV"),
        ({"caught": (caught("KeyError"),), **WHILE_HANDLING_IT}, Outcome.EXCEPTION, "OSError"),
        ({"caught": (caught("KeyError", final=True),), **WHILE_HANDLING_IT}, Outcome.EXCEPTION, "KeyError"),
        ({"caught": (caught("StopTraining", final=True, step=9),), "steps": 9}, Outcome.PASS, ""),
        (
            {"caught": (caught("KeyError"),), "exit_code": 1, "exception_chain": (raised("NameError"),)},
            Outcome.EXCEPTION,
            "KeyError",
        ),
    ],
    ids=[
        "gave-up",
        "one-model-of-several",
        "recovered",
        "second-attempt-crashes",
        "fallback-fails",
        "reworded",
        "ended-on-purpose",
        "its-after-effect",
    ],
)
def test_a_caught_error_is_the_failure_unless_the_script_recovers(facts, outcome, error):
    trial = judged(**{"exit_code": 0, **facts})
    assert (trial.outcome, trial.error) == (outcome, error)


def test_a_run_with_no_step_has_not_trained_if_the_script_has_a_training_call():
    log = "no shards\n2025-01-01 10:00:00.000000: I tensorflow/core/util/port.cc:153] oneDNN is on.\n"
    trial = judged(log, exit_code=0, must_train=True)
    assert trial.outcome is Outcome.NO_TRAINING
    assert trial.message.endswith("Its last output: no shards")
    assert judged(log, exit_code=0).passed
    assert judged(log, exit_code=0, must_train=True, may_train_uncounted=True).passed


def test_a_traceback_that_a_run_with_no_step_printed_is_its_failure():
    trial = judged(USERS_TRACEBACK + "done\n", exit_code=0, must_train=True)
    assert (trial.outcome, trial.message, trial.location.line) == (Outcome.EXCEPTION, "KeyError: 3", 5)


@pytest.mark.parametrize(
    ("exception", "packages"),
    [
        (raised("TypeError", "six bad values", library("pandas/io.py"), KERAS), ("keras", "pandas")),
        (raised("AttributeError", "module 'PIL.Image' has no attribute 'ANTIALIAS'"), ("pillow",)),
        (raised("RuntimeError", "it needs pandas>=2, not 'scipy'"), ("pandas",)),
        (replace(raised("TypeError"), modules=("builtins", "PIL", "tensorflow")), ("pillow", "tensorflow")),
    ],
    ids=["frames", "quoted-name", "name-with-a-version", "on-the-line"],
)
def test_a_failure_points_at_installed_packages(exception, packages):
    environment = replace(ON_CPU, packages={**ON_CPU.packages, "pandas": "1.5.0", "pillow": "10.0.0", "six": "1.16"})
    assert failed(exception, environment=environment).packages == packages


def test_two_crashes_are_the_same_failure_only_at_the_same_place():
    def crash(signal, line):
        return judged(exit_code=-signal, snapshot=((own(line),),))

    assert same_failure(crash(11, 5), crash(6, 5))
    assert not same_failure(crash(11, 5), crash(11, 9))
    assert crash(11, 5).own_lines == (Location("train.py", 5),)


@pytest.mark.parametrize(
    "error",
    [caught("Empty", final=True, step=9), caught("FileNotFoundError", final=True, tried_again=True)],
    ids=["the-queue-ran-dry", "nothing-to-resume-from"],
)
def test_what_a_script_expects_to_catch_is_no_failure(error):
    assert judged(exit_code=0, steps=9, caught=(error,)).passed


@pytest.mark.parametrize(("steps", "causes"), [(3, []), (4, ["empty-or-bad-input"])])
def test_an_empty_batch_inside_tf_data_counts_only_if_training_took_it(steps, causes):
    assert cause_ids(judged(exit_code=0, steps=steps, empty_batch=replace(EMPTY, in_pipeline=True))) == causes


@pytest.mark.parametrize(
    ("error", "message", "suspect"),
    [
        ("ValueError", "bad marshal data (unknown type code)", "python"),
        ("ModuleNotFoundError", "No module named 'imp'", "python"),
        ("ModuleNotFoundError", "No module named 'distutils'", "setuptools"),
    ],
)
def test_a_change_in_python_is_a_suspect_and_no_fault_of_the_script(error, message, suspect):
    trial = judged(exit_code=1, exception_chain=(raised(error, message),))
    assert suspect in trial.suspects
    assert trial.script_fault is None


def test_a_name_that_a_library_lacks_names_the_optional_package_and_not_the_script():
    trial = judged(exit_code=1, exception_chain=(raised("NameError", "name 'scipy' is not defined", KERAS),))
    assert (trial.suspects[0], trial.script_fault) == ("scipy", None)


WARNINGS_ON_AN_RTX_50 = """\
W0000 gpu_device.cc:2431] TensorFlow was not built with CUDA kernel binaries compatible with compute capability 12.0.
W0000 asm_compiler.cc:231] Falling back to the CUDA driver for PTX compilation; ptxas does not support CC 12.0
'sm_120' is not a recognized processor for this target (ignoring processor)
"""
ON_THE_DEVICE = "{{function_node __wrapped__AddV2_device_/job:localhost/replica:0/task:0/device:GPU:0}}"


@pytest.mark.parametrize("warnings", [WARNINGS_ON_AN_RTX_50, "W Could not load dynamic library 'libcufft.so.11'\n"])
@pytest.mark.parametrize(
    ("error", "message"),
    [("ValueError", "frob"), ("InvalidArgumentError", f"{ON_THE_DEVICE} required broadcastable shapes")],
)
def test_warnings_about_the_gpu_do_not_explain_a_plain_error(warnings, error, message):
    trial = failed(raised(error, message), log=f"{warnings}{error}: {message}", environment=ON_GPU)
    assert cause_ids(trial) == [SCRIPT_ERROR]


@pytest.mark.parametrize(
    ("ending", "causes"),
    [
        ("", []),
        ("'cuModuleLoadData(&module, data)' failed with 'CUDA_ERROR_INVALID_PTX'", ["gpu-too-new"]),
        ("'cuLaunchKernel(function)' failed with 'CUDA_ERROR_INVALID_HANDLE'", ["gpu-too-new"]),
        ("LLVM ERROR: PTX version 8.5 does not support target 'sm_120'.", ["gpu-too-new"]),
    ],
)
def test_a_card_is_too_new_only_if_kernels_really_fail(ending, causes):
    assert cause_ids(judged(WARNINGS_ON_AN_RTX_50 + ending, ON_GPU, exit_code=-6)) == causes


def test_two_errors_in_one_import_are_the_same_failure_only_if_their_words_hardly_differ():
    def in_import(message):
        error = message.partition(":")[0]
        return Trial(
            outcome=Outcome.EXCEPTION, error=error, message=message, location=Location("train.py", 2), in_import=True
        )

    descriptors = in_import("TypeError: Descriptors cannot be created directly.")
    assert same_failure(descriptors, in_import("TypeError: Descriptors cannot not be created directly."))
    assert not same_failure(descriptors, in_import("TypeError: Unable to convert function return value"))
    lacking = (in_import(f"AttributeError: module 'numpy' has no attribute '{name}'") for name in ("bool", "object"))
    assert not same_failure(*lacking)


def test_a_failing_import_is_quoted_by_its_cause_only_if_its_own_error_does_not_show_that():
    importing = library("tensorflow_metadata/proto/v0/anomalies_pb2.py", "<module>")
    mismatch = "Detected incompatible Protobuf Gencode/Runtime versions"
    log = f"    raise VersionError(msg)\ngoogle.protobuf.runtime_version.VersionError: {mismatch}\n"
    assert failed(raised("VersionError", mismatch, importing), log=log).message == f"VersionError: {mismatch}"
    after_effect = raised("ImportError", "the native runtime did not load", importing)
    assert failed(after_effect, log=log).message == f"google.protobuf.runtime_version.VersionError: {mismatch}"


def test_a_real_card_that_runs_out_of_memory_is_not_taken_for_the_machine():
    log = (TESTS / "unit/machines/h100-out-of-memory.txt").read_text()
    trial = failed(raised("OutOfMemoryError", log.partition(": ")[2]), log=log, environment=ON_GPU)
    assert (trial.outcome, cause_ids(trial)) == (Outcome.OOM, ["gpu-out-of-memory"])

"""The "XLA off" switch, on code that asks for XLA by name."""

import shutil
from dataclasses import replace

import pytest

from builder.diagnose.causes import all_switches
from builder.model.formats.lock import lock_text
from builder.project.locks import read_lock
from builder.system.engine import Engine
from tests.support import KERAS_2, KERAS_3, LOCAL, SCRIPTS, envbuild, write

pytestmark = pytest.mark.real
TRAINED = "trained without XLA\n"
SAVES = """
    from small import tf
    module = tf.Module()
    inner = tf.function(lambda number: tf.strings.as_string(number), jit_compile=True)
    module.inner = inner
    module.outer = tf.function(lambda number: inner(number), input_signature=[tf.TensorSpec([], tf.int32)])
    tf.saved_model.save(module, "saved")
"""
LOADS = """
    from small import tf
    module = tf.saved_model.load("saved")
    print(module.inner(tf.constant(1)).numpy(), module.outer(2).numpy())
"""


@pytest.fixture
def project(project):
    shutil.copy(SCRIPTS / "needs_xla_off.py", project / "train.py")
    return project


def with_switch(path, project):
    """Returns the options that name a copy of this lock with the switch."""
    switched = replace(read_lock(path), variables=all_switches()["xla-off"].variables)
    write(project, {"off.lock": lock_text(switched)})
    return ("--lock", "off.lock")


def switched(tensorflow, project):
    assert envbuild("render", *tensorflow).code == 0
    return with_switch(project / ".envbuild/envbuild.lock", project)


@pytest.mark.parametrize("tensorflow", [KERAS_3, KERAS_2], ids=["keras 3", "keras 2"])
@pytest.mark.long_cases("keras 2")
def test_only_the_lock_with_the_switch_trains_and_a_failure_suggests_it(tensorflow, project):
    result = envbuild("run", "train.py", *switched(tensorflow, project), *LOCAL, "--json")
    assert (result.json["outcome"], result.json["steps"]) == ("pass", 2), result

    # This lock shares the venv to which the switch's files have just been added.
    failed = envbuild("bisect", "train.py", *tensorflow, *LOCAL, "--max-trials", 1, "--no-prefetch", "--json")
    assert failed.json["trials"][0]["outcome"] == "exception", failed
    (log,) = project.rglob("trials.jsonl")
    assert '"xla-off"' in log.read_text(), failed


@pytest.mark.docker
@pytest.mark.long
def test_a_trial_in_a_container_obeys_the_switch(project):
    result = envbuild("run", "train.py", *switched(KERAS_3, project), "--runtime", "docker", "--json")
    assert (result.json["outcome"], result.json["steps"]) == ("pass", 2), result


@pytest.mark.long_cases("local")
def test_real_work_obeys_the_switch(runtime, project):
    result = envbuild("exec", *switched(KERAS_3, project), *runtime, "--", "python", "train.py")
    assert (result.code, result.out) == (0, TRAINED), result


def test_a_model_that_was_saved_with_xla_runs_without(project):
    write(project, {"saves.py": SAVES, "loads.py": LOADS})
    assert envbuild("exec", *KERAS_3, *LOCAL, "--", "python", "saves.py").code == 0
    result = envbuild("exec", *switched(KERAS_3, project), *LOCAL, "--", "python", "loads.py")
    assert result.out == "b'1' b'2'\n", result


@pytest.mark.docker
@pytest.mark.xdist_group("images")
def test_the_image_obeys_the_switch_without_envbuild(bisected_in_docker, project):
    """The example's image has all the large layers that this one needs."""
    lock = with_switch(bisected_in_docker[0] / ".envbuild/envbuild.lock", project)
    built = envbuild("build", *lock, "--json")
    assert built.code == 0, built
    engine = Engine()
    code = (SCRIPTS / "small.py").read_text() + (project / "train.py").read_text().replace("from small import", "#")
    try:
        assert TRAINED in engine.run_briefly(built.json["image"], ["python", "-c", code], gpu=False)
    finally:
        engine.api.remove_image(built.json["image"])

"""The probe runs on any environment's Python, and tells a script that works from one that rests."""

import ast
import os
import subprocess
import sys

import pytest

from builder.probe.supervisor.record import MOST_STEP_TIMES, Record
from builder.resources import PROBE
from tests.support import TESTS

FILES = sorted(PROBE.rglob("*.py"))
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.relative_to(PROBE).as_posix())
NEWER_THAN_3_6 = {"contextvars", "dataclasses", "graphlib", "tomllib", "zoneinfo"}

# It runs in a process of its own, since Activity looks at all the descendants of its process.
SAMPLES_A_CHILD = """
import subprocess, sys, time
import psutil
from builder.probe.supervisor.processes import Activity
code, status = sys.argv[1:]
with subprocess.Popen([sys.executable, "-c", "print(flush=True)\\n" + code], stdout=subprocess.PIPE) as child:
    child.stdout.read(1)
    while psutil.Process(child.pid).status() != status:
        time.sleep(0.01)
    print(Activity().busy(now=10**9))
    child.kill()
"""


def imported_modules(path):
    modules = set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            modules.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.add(node.module)
    return {module.partition(".")[0] for module in modules}


@each_file
def test_a_file_imports_only_the_standard_library_of_python_3_6(path):
    allowed = set(sys.stdlib_module_names) - NEWER_THAN_3_6
    if path.parent.name == "scripts":
        allowed |= {"tensorflow", "numpy"}
    assert imported_modules(path) - allowed == set()


@each_file
def test_a_file_has_only_the_syntax_of_python_3_6(path):
    tree = ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 6))
    assert [node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module == "__future__"] == []


@pytest.mark.parametrize(
    ("code", "status", "busy"),
    [("while True: pass", "running", "True"), ("import signal; signal.pause()", "sleeping", "False")],
    ids=["wants-to-run", "rests"],
)
@pytest.mark.only_on("linux")
def test_a_script_that_gets_next_to_no_cpu_is_busy_if_it_wants_to_run(code, status, busy):
    """The sample spans thirty years, so the child's share of the CPU is as small as on the most loaded machine."""
    done = subprocess.run([sys.executable, "-c", SAMPLES_A_CHILD, code, status], capture_output=True, text=True)
    assert done.stdout.strip() == busy, done.stderr


def test_a_long_run_keeps_a_bounded_sample_of_step_times_from_its_start_to_its_end():
    record = Record()
    for step in range(10 * MOST_STEP_TIMES):
        record.add(step, {"event": "step", "count": 1, "seconds": step})
    assert record.facts["steps"] == 10 * MOST_STEP_TIMES
    assert record.facts["step_seconds"] == list(range(0, 10 * MOST_STEP_TIMES, 16))


SLEEPS_WHILE_THE_GPU_WORKS = """
import os, pathlib, subprocess, time
from builder.probe.supervisor.processes import Activity
from tests.support import eventually

working = pathlib.Path(os.environ["MOCK_WORKING"])
activity = Activity(on_gpu=True)
with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as script:
    for pid, is_busy in [(os.getpid(), False), (script.pid, True), (os.getpid(), False)]:
        working.write_text(str(pid))
        eventually(lambda: activity.busy(time.monotonic()) == is_busy, seconds=60)
        print(is_busy)
"""


@pytest.mark.only_on("linux")
def test_a_sleeping_process_is_busy_while_its_own_kernels_run(mock_driver, tmp_path):
    variables = {"LD_LIBRARY_PATH": str(mock_driver["LD_LIBRARY_PATH"]), "MOCK_WORKING": str(tmp_path / "working")}
    command = [sys.executable, "-c", SLEEPS_WHILE_THE_GPU_WORKS]
    printed = subprocess.check_output(command, env=os.environ | variables, cwd=TESTS.parent, text=True)
    assert printed.split() == ["False", "True", "False"]

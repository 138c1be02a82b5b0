"""A trial loses nothing of the user's, and leaves nothing behind."""

import os
import signal
import uuid

import psutil
import pytest

from tests.support import KERAS_2, LOCAL, contents, envbuild, eventually, finish, start, write

pytestmark = pytest.mark.real
DOCKER = ("--runtime", "docker")
VANDAL = """
    import os, shutil
    assert open("model.h5").read() == "weights" and not os.path.exists("checkpoint")
    open("model.h5", "w").write("overwritten")
    open("checkpoint", "w").write("new")
    shutil.rmtree("logs")
    print("blocks", os.stat("data.bin").st_blocks, os.path.getsize("data.bin"))
"""


@pytest.mark.parametrize("no_overlay", [None, "1"], ids=["overlay", "copies"])
def test_a_trial_changes_nothing_and_sees_no_leftovers(runtime, no_overlay, project):
    write(project, {"train.py": VANDAL, "model.h5": "weights", "logs/run1": "log"})
    before = contents(project)
    with (project / "data.bin").open("wb") as data:
        data.truncate(20 * 2**30)  # Sparse: a copy would have blocks.
    for _ in range(2):
        result = envbuild("run", "train.py", *KERAS_2, *runtime, env={"ENVBUILD_NO_OVERLAY": no_overlay})
        assert result.code == 0, result
    assert f"blocks 0 {20 * 2**30}" in result.err
    if no_overlay:
        assert "Too big to copy" in result.err.partition("blocks")[0]
    (project / "data.bin").unlink()
    assert contents(project) == before
    assert (project / ".envbuild/envbuild-trials/last-run/files/checkpoint").read_text() == "new"


def processes_with(mark):
    found = psutil.process_iter(["cmdline", "status"])
    return [p for p in found if (p.info["cmdline"] or [""])[-1] == mark and p.info["status"] != "zombie"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda ending: ending.name)
def test_no_process_outlives_envbuild(runtime, ending, project):
    mark = uuid.uuid4().hex
    script = f"""
        import subprocess, sys
        subprocess.run([sys.executable, "-c", "import time; time.sleep(999)", "{mark}"], start_new_session=True)
    """
    write(project, {"train.py": script})
    process = start("run", "train.py", *KERAS_2, *runtime, "--stall-timeout", 900)
    eventually(lambda: processes_with(mark))
    process.send_signal(ending)
    assert finish(process).code == (-9 if ending == signal.SIGKILL else 130)
    eventually(lambda: not processes_with(mark), 60)


@pytest.mark.docker
def test_a_container_gets_no_privileges_no_socket_and_only_the_variables_asked_for(project):
    script = """
        import glob, os
        assert "CapEff:\\t0000000000000000" in open("/proc/self/status").read()
        assert not glob.glob("/run/docker*") and "PRIVATE" not in os.environ
        assert os.environ["ASKED"] == "a 'b' $c"
        shm = os.statvfs("/dev/shm")
        assert shm.f_blocks * shm.f_frsize >= 2**30
    """
    write(project, {"train.py": script})
    result = envbuild("run", "train.py", *KERAS_2, *DOCKER, "-e", "ASKED", env={"PRIVATE": "x", "ASKED": "a 'b' $c"})
    assert result.code == 0, result


def test_a_terminal_shows_live_progress_and_no_escape_of_the_scripts(project):
    write(project, {"train.py": r"print('\x1b]0;title\x07shown'); raise ValueError('\x1b[2Jcleared')"})
    ours, theirs = os.openpty()
    process = start("bisect", "train.py", *KERAS_2, *LOCAL, "--max-trials", 1, stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError):  # Linux's way to say that the other end has closed.
        while True:
            shown += os.read(ours, 4096)
    assert finish(process).code == 3
    assert b"Trial 1: TensorFlow 2.10.1" in shown and b"ValueError: cleared" in shown
    assert b"\x1b[2J" not in shown

"""No helper process outlives envbuild, however that ends, and the store stays sound."""

import io
import os
import signal
import subprocess
import sys
import tarfile
import uuid
from contextlib import contextmanager, suppress

import psutil
import pytest

from builder.index.settings.variables import download_variables
from builder.index.uv import Uv
from builder.project.locks import read_lock
from builder.store.installer import Installer
from builder.store.store import Store
from builder.system import subprocesses
from tests.real.servers import Index, serving
from tests.support import KERAS_2, LOCAL, envbuild, eventually, finish, start, write

MARK = "ENVBUILD_TEST_MARK"
DAEMON = """
import os, subprocess, sys, time
if os.fork() == 0:
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(900)"], start_new_session=True)
    os._exit(0)
os.wait()
open(os.environ["SIGN"], "w").close()
"""
"""It leaves behind an orphan in a session of its own, as a compiler's cache does."""
STUCK = f"{DAEMON}time.sleep(900)\n"


def marked(mark):
    """Returns the processes that have inherited the mark, whoever their parent is by now."""
    found = psutil.process_iter(["environ", "cmdline"])
    return [process for process in found if (process.info["environ"] or {}).get(MARK) == mark]


@pytest.fixture
def mark():
    value = uuid.uuid4().hex
    yield value
    for process in marked(value):
        with suppress(psutil.NoSuchProcess):
            process.kill()


@pytest.fixture
def sign(tmp_path):
    return tmp_path / "sign"


@pytest.fixture
def variables(mark, sign):
    # With such patience, uv never gives up by itself while a test waits for it to be killed.
    return {MARK: mark, "SIGN": str(sign), "UV_HTTP_TIMEOUT": "3600"}


@pytest.fixture
def index():
    """A package that no store has seen yet."""
    with serving(Index(f"mark = '{uuid.uuid4().hex}'")) as server:
        yield server


@contextmanager
def holding_back(index, ending):
    index.is_holding.clear()
    index.released.clear()
    index.held_back = ending
    try:
        yield
    finally:
        index.released.set()


def assert_nothing_survives(process, is_ready, helper, mark, how=signal.SIGKILL):
    eventually(lambda: is_ready() or process.poll() is not None, 900)
    assert process.poll() is None, finish(process)
    commands = [" ".join(running.info["cmdline"] or ()) for running in marked(mark)]
    assert any(helper in command for command in commands), commands
    process.send_signal(how)
    eventually(lambda: not marked(mark), 60)
    finish(process)


@pytest.mark.real
def test_uv_goes_with_envbuild_as_it_resolves_and_as_it_installs(tiny, index, project, mark, variables):
    requirements = f"--extra-index-url {index.url}\nenvbuild-test-probe"
    write(project, {"train.py": "import envbuild_test_probe", "requirements.txt": requirements})
    render = ("render", *KERAS_2, "--save", "--upgrade")
    run = ("run", "train.py", *LOCAL)
    for command, ending, helper in ((render, "/envbuild-test-probe/", "pip compile"), (run, ".whl", "pip install")):
        with holding_back(index, ending):
            assert_nothing_survives(start(*command, env=variables), index.is_holding.is_set, helper, mark)
        again = envbuild(*command)
        assert again.code == 0, again


@pytest.mark.real
def test_the_conda_installer_goes_with_envbuild_and_the_next_run_installs_python(index, project, mark, variables):
    assert envbuild("render", *KERAS_2, "--save").code == 0
    own_store = {"ENVBUILD_CACHE_DIR": project.parent / "store"}
    mirror = {"CONDA_CHANNEL_ALIAS": f"http://127.0.0.1:{index.server_port}"}
    with holding_back(index, ""):
        process = start("exec", *LOCAL, "--", "true", env=variables | own_store | mirror)
        assert_nothing_survives(process, index.is_holding.is_set, "install_prefix.py", mark)

    # Only Python is installed again, since TensorFlow would be half a gigabyte more.
    installer = Installer(Store(own_store["ENVBUILD_CACHE_DIR"]), Uv(download_variables()))
    python = installer.interpreter(read_lock(project / "envbuild.lock").python)
    assert subprocesses.output(str(python), "-c", "import ssl; print('whole')") == "whole\n"


@pytest.mark.real
def test_git_goes_with_envbuild(index, project, mark, variables):
    write(project, {"requirements.txt": f"tools @ git+http://127.0.0.1:{index.server_port}/tools.git"})
    with holding_back(index, "git-upload-pack"):
        process = start("render", *KERAS_2, env=variables)
        assert_nothing_survives(process, index.is_holding.is_set, "git-remote-http", mark)


@pytest.mark.real
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["kill", "terminate"])
def test_the_build_of_a_source_package_goes_with_envbuild(how, index, project, mark, variables):
    """A build gets no variable and writes no file of ours, so it marks its own processes."""
    setup = f"import os; os.environ.update({MARK}={mark!r}, SIGN='sign')\n{DAEMON}os.execlp('sleep', 'sleep', '900')"
    index.sent = index.wheel = source_archive(setup)
    address = f"http://127.0.0.1:{index.server_port}/tools-1.0.tar.gz"
    write(project, {"requirements.txt": f"tools @ {address}"})
    process = start("render", *KERAS_2, env=variables)

    def is_stuck():
        return any(running.info["cmdline"] == ["sleep", "900"] for running in marked(mark))

    assert_nothing_survives(process, is_stuck, "time.sleep(900)", mark, how)


def source_archive(setup):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        member = tarfile.TarInfo("tools-1.0/setup.py")
        member.size = len(setup)
        archive.addfile(member, io.BytesIO(setup.encode()))
    return data.getvalue()


@pytest.mark.parametrize("ending", ["os.kill(os.getpid(), 9)", "os._exit(0)", "os.execlp('cat', 'cat')"])
def test_the_helper_of_a_background_thread_goes_however_envbuild_ends(ending, mark, sign, variables):
    code = f"""
import os, sys
from builder.system import subprocesses, threads
threads.in_background(lambda: subprocesses.run([sys.executable, "-c", {STUCK!r}]))
input()
{ending}
"""
    with subprocess.Popen([sys.executable, "-c", code], env=os.environ | variables, stdin=subprocess.PIPE) as process:
        eventually(sign.exists)
        assert len(marked(mark)) == 4  # These are envbuild, the guard, the helper and its orphan.
        os.write(process.stdin.fileno(), b"\n")
        eventually(lambda: {running.pid for running in marked(mark)} <= {process.pid}, 60)


def test_a_helper_that_ends_leaves_nothing_behind(mark, variables):
    done = subprocesses.run([sys.executable, "-c", f"{DAEMON}print('said'); sys.exit(3)"], env=os.environ | variables)
    assert (done.returncode, done.stdout, marked(mark)) == (3, "said\n", [])


def test_a_helper_that_hangs_is_ended(mark, variables):
    with pytest.raises(subprocess.TimeoutExpired):
        subprocesses.run([sys.executable, "-c", STUCK], env=os.environ | variables, timeout=1)
    assert marked(mark) == []


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGSEGV])
def test_the_signal_that_ended_a_helper_is_reported(number, tmp_path):
    assert subprocesses.run(["sh", "-c", f"kill -{number:d} $$"], cwd=tmp_path).returncode == -number


def test_a_program_that_is_absent_prints_nothing(tmp_path):
    assert subprocesses.run([tmp_path / "absent"]).returncode == 127
    assert subprocesses.output(str(tmp_path / "absent")) == ""

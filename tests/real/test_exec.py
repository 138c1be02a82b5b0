"""From a verdict to trained weights."""

import os
import shlex
import signal
import subprocess

import psutil
import pytest
import requests

from tests.real.servers import free_port
from tests.support import KERAS_2, envbuild, eventually, finish, notebook, start, write

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("tiny")]
RESUMABLE = """
    import os, sys, time
    from small import model, x, y
    m = model()
    if os.path.exists("m.h5"):
        m.load_weights("m.h5")
        print("resumed at loss", m.evaluate(x, y, verbose=0))
        sys.exit(0)
    try:
        m.fit(x, y, epochs=30, verbose=0)
        print("stopping at loss", m.evaluate(x, y, verbose=0))
        open("ready", "w").close()
        time.sleep(900)
    except KeyboardInterrupt:
        m.save_weights("m.h5")
        sys.exit(7)
"""


@pytest.mark.long_cases("local")
def test_train_interrupt_resume_and_load_the_weights(runtime, project):
    write(project, {"train.py": RESUMABLE})
    command = ("exec", *KERAS_2, *runtime, "--", "python", "train.py")
    training = start(*command)
    eventually(lambda: (project / "ready").exists() or training.poll() is not None, 900)
    training.send_signal(signal.SIGINT)
    interrupted = finish(training)
    assert interrupted.code == 7, interrupted
    assert (project / "m.h5").stat().st_uid == os.getuid()
    assert envbuild(*command).out == interrupted.out.replace("stopping", "resumed") != ""


def test_standard_input_and_arguments_arrive_as_they_are(runtime, project):
    words = ("python", "-c", "import sys, tqdm; print(input(), sys.argv[1])", "$HOME; `x`")
    process = start("exec", *KERAS_2, *runtime, "--with", "tqdm==4.66.0", "--", *words, stdin=subprocess.PIPE)
    assert finish(process, "typed\n").out == "typed $HOME; `x`\n"


@pytest.mark.long_cases("local")
def test_a_notebook_trains_headless_in_its_own_folder(runtime, project):
    cells = ("%%writefile epochs.txt\n2", "from small import model, x, y\nm = model()", "!cat epochs.txt")
    training = "m.fit(x, y, epochs=int(open('epochs.txt').read()), verbose=0)\nm.save_weights('m.h5')"
    write(project, {"notes/a b.ipynb": notebook(*cells, training)})
    answer = envbuild("bisect", "notes/a b.ipynb", *KERAS_2, *runtime)
    assert not (project / "notes/m.h5").exists()
    printed = next(line for line in answer.out.splitlines() if "Train now" in line)
    result = envbuild(*shlex.split(printed.partition("envbuild ")[2]))
    assert (result.code, result.out) == (0, "2\n"), result
    assert (project / "notes/m.h5").stat().st_size


def test_pip_lists_the_environment_and_changes_nothing(runtime, project):
    attempts = "pip install six; pip3 uninstall -y six; python -m pip install tqdm; python -m ensurepip; uv pip sync"
    result = envbuild("exec", *KERAS_2, *runtime, "--", "sh", "-c", f"{attempts}; pip freeze")
    assert result.err.count("this environment is locked") == 5, result
    assert {"tensorflow==2.10.1", "six==1.16.0"} == set(result.out.split())


@pytest.mark.docker
def test_a_container_sees_the_data_that_an_option_names(project, tmp_path):
    data = write(tmp_path / "data", {"rows.csv": "1,2"}) / "rows.csv"
    result = envbuild("exec", *KERAS_2, "--runtime", "docker", "--", "dd", f"if={data}", "status=none")
    assert result.out == "1,2", result


def test_long_arguments_arrive(runtime, project):
    words = ("/" + "x" * 5000, "x" * 5000 + ".py")
    result = envbuild("exec", *KERAS_2, *runtime, "--", "python", "-c", "import sys; print(*sys.argv[1:])", *words)
    assert result.out.split() == list(words), result


def answers(port):
    try:
        return requests.get(f"http://127.0.0.1:{port}/api", timeout=5) is not None
    except requests.ConnectionError:
        return False


def assert_serves_on_loopback_until_killed(runtime, *words):
    port = free_port()
    process = start("exec", *KERAS_2, *runtime, "--port", port, *(word.format(port=port) for word in words))
    try:
        eventually(lambda: answers(port) or process.poll() is not None, 900)
        listening = {c.laddr.ip for c in psutil.net_connections() if c.status == "LISTEN" and c.laddr.port == port}
    finally:
        process.kill()
    assert listening == {"127.0.0.1"}, finish(process)
    eventually(lambda: not answers(port), 60)


@pytest.mark.docker
def test_a_containers_port_is_on_loopback_and_goes_with_envbuild(project):
    assert_serves_on_loopback_until_killed(("--runtime", "docker"), "--", "python", "-m", "http.server", "{port}")

"""From a verdict to trained weights."""

import os
import signal
import subprocess

import psutil
import pytest
import requests

from tests.real.servers import free_port
from tests.support import KERAS_2, envbuild, eventually, finish, start, write

pytestmark = pytest.mark.real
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

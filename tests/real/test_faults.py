"""A fault of the network, the disk or the engine is exit 4 and no verdict, and the store stays sound."""

import os
import subprocess
import sys
import uuid

import pytest

from builder.system.engine import Engine
from tests.conftest import need, program
from tests.real.servers import Index, Relay, serving, wheel
from tests.real.test_isolation import processes_with
from tests.support import KERAS_2, LOCAL, Result, assert_refused, envbuild, eventually, finish, start, write

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("tiny")]
BISECT = ("bisect", "train.py", *KERAS_2)


@pytest.fixture
def index(project):
    """A package that no store has seen yet."""
    with serving(Index(f"mark = '{uuid.uuid4().hex}'")) as server:
        requirements = f"--extra-index-url {server.url}\nenvbuild-test-probe==1.0"
        write(project, {"train.py": "import envbuild_test_probe", "requirements.txt": requirements})
        rendered = envbuild("render", *KERAS_2, "--save", "--upgrade")
        assert rendered.code == 0, rendered
        yield server


@pytest.mark.parametrize("fault", ["dropped", "tampered"])
def test_a_bad_download_is_refused_and_the_next_run_recovers(fault, index):
    index.sent = index.wheel[:50] if fault == "dropped" else wheel(f"mark = '{'0' * 32}'")
    result = envbuild("bisect", "train.py", *LOCAL, env={"UV_HTTP_RETRIES": "1"})
    assert_refused(result, 4, "A download failed" if fault == "dropped" else "does not match its locked hash")
    assert not result.out
    index.sent = index.wheel
    assert envbuild("bisect", "train.py", *LOCAL, "--json").json["verdict"] == "passes"


def test_two_envbuilds_install_the_same_environment_at_once(index):
    both = [start("run", "train.py", *LOCAL, "--out", folder) for folder in ("one", "two")]
    assert [finish(process).code for process in both] == [0, 0]


def test_a_full_disk(project, tmp_path):
    unshare = [program("unshare"), "--map-root-user", "--mount"]
    need("user namespaces are off" if subprocess.run([*unshare, "true"], check=False).returncode else None)
    write(project, {"train.py": ""})
    assert envbuild("render", *KERAS_2, "--save").code == 0
    (tmp_path / "store").mkdir()
    on_a_small_disk = 'mount -t tmpfs -o size=$0 none "$ENVBUILD_CACHE_DIR" && exec "$@"'
    for size, said in (("4k,nr_inodes=3", "The disk is full"), ("50m", "The disk is too full")):
        done = subprocess.run(
            [
                *unshare,
                "sh",
                "-c",
                on_a_small_disk,
                size,
                sys.executable,
                "-m",
                "builder",
                "bisect",
                "train.py",
                *LOCAL,
            ],
            env={**os.environ, "ENVBUILD_CACHE_DIR": str(tmp_path / "store")},
            capture_output=True,
            text=True,
            check=False,
        )
        assert_refused(Result(done.returncode, done.stdout, done.stderr), 4, said, "envbuild cache prune")


@pytest.mark.docker
def test_an_engine_that_goes_away(project, tmp_path):
    mark = uuid.uuid4().hex
    write(project, {"train.py": f"import os\nos.execlp('python', 'python', '-c', 'while True: pass', '{mark}')"})
    with serving(Relay(tmp_path / "e", Engine().api._custom_adapter.socket_path)) as relay:
        process = start(*BISECT, "--runtime", "docker", env={"DOCKER_HOST": f"unix://{tmp_path}/e"})
        eventually(lambda: processes_with(mark))
        relay.gone = True
        result = finish(process)
    assert_refused(result, 4, "the same command again")
    assert not result.out
    eventually(lambda: not processes_with(mark), 60)

"""The talk between envbuild and a worker. Here the worker is a plain process; tests/real has it in a container."""

import errno
import os
import subprocess
import sys
from unittest.mock import Mock

import pytest

from builder.index.uv_failures import BuildFailed
from builder.model.errors import EngineFault, Fault
from builder.model.lock import Package
from builder.redaction import url_variables
from builder.runtime.docker.remote import ListenerForFiles
from builder.runtime.output import OutputLog
from builder.store.engine_node import EngineNode
from builder.store.node import held
from builder.store.node_client import Worker
from builder.store.node_messages import Settings, Start
from builder.store.store import Store
from tests.support import ROOT, contents, eventually
from tests.unit import node_work
from tests.unit.recorded_progress import RecordedProgress, record_progress


class Process:
    def __init__(self):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self._process = subprocess.Popen([sys.executable, "-m", "builder.store.node_worker"], cwd=ROOT, **pipes)

    def write(self, data):
        if self._process.stdin.closed:
            raise BrokenPipeError
        self._process.stdin.write(data)
        self._process.stdin.flush()

    def read(self):
        if self._process.stdout.closed:
            return b""
        return os.read(self._process.stdout.fileno(), 2**20)

    def errors(self):
        if self._process.stderr.closed:
            return ""
        return self._process.stderr.read().decode()

    def close(self):
        if self._process.returncode is None:
            self._process.communicate()


@pytest.fixture
def worker(tmp_path):
    variables = {"ENVBUILD_CACHE_DIR": str(tmp_path)}
    started = Worker(Process(), Settings(variables=variables, download_variables={}, certificates=b""))
    yield started
    started.close()


def stream(worker, work, *arguments):
    return worker.stream(Start(work=work, arguments=arguments, named={}, variables={}))


def test_a_worker_passes_on_its_progress_and_does_one_piece_of_work_after_another(worker, tmp_path):
    progress = record_progress()
    assert list(stream(worker, node_work.talk, 7)) == [Store(tmp_path).root]
    assert (progress.downloads, progress.notes) == ([7], ["Fetched."])
    assert list(stream(worker, node_work.pour, 3)) == [bytes([number]) * 2**20 for number in range(3)]
    assert worker.is_free


def test_a_worker_gets_the_tokens_of_the_packages_in_its_work_and_no_others(worker, tmp_path, monkeypatch):
    monkeypatch.setattr(url_variables, "written_out", {"ENVBUILD_TOKEN_A": "needed", "ENVBUILD_TOKEN_B": "other"})
    monkeypatch.setattr(EngineNode, "_take_worker", lambda *_: worker)
    node = EngineNode(Mock(), Mock(store=Store(tmp_path)), Mock())
    package = Package("tools", "1.0", (), source="https://files.test/tools.zip?token=${ENVBUILD_TOKEN_A}")
    assert list(node.stream(node_work.tokens, [package])) == [{"ENVBUILD_TOKEN_A": "needed"}]


def test_paused_work_keeps_its_lease_until_it_is_closed(worker, tmp_path):
    with held(stream(worker, node_work.hold, "wheels")):
        assert Store(tmp_path).in_use() == {"wheels"}
    assert Store(tmp_path).in_use() == set()
    assert worker.is_free


def test_a_lease_ends_with_the_connection(worker, tmp_path):
    paused = stream(worker, node_work.hold, "wheels")
    next(paused)
    worker.close()
    eventually(lambda: not Store(tmp_path).in_use())
    assert not worker.is_free


def test_a_declined_download_does_not_go_ahead(worker):
    class Declining(RecordedProgress):
        def download(self, what, size):
            raise Fault("Declined.")

    progress = record_progress(Declining())
    with pytest.raises(Fault, match="Declined"):
        list(stream(worker, node_work.talk, 7))
    assert not worker.is_free and not progress.notes


def test_a_package_that_does_not_build_is_told_from_a_full_disk(worker):
    with pytest.raises(BuildFailed) as raised:
        list(stream(worker, node_work.fail, BuildFailed("No.", "Pin it.", "Failed to build `h5py==3.1.0`")))
    assert (raised.value.message, raised.value.hint, raised.value.packages) == ("No.", "Pin it.", ("h5py",))
    with pytest.raises(Fault, match="Docker's disk is full"):
        list(stream(worker, node_work.fail, OSError(errno.ENOSPC, "No space left on device")))


def test_a_worker_that_dies_is_a_fault_with_its_last_words(worker):
    with pytest.raises(EngineFault, match="cut off: Out of memory"):
        list(stream(worker, node_work.die))


def test_a_worker_cannot_make_envbuild_run_a_program(worker, tmp_path):
    with pytest.raises(EngineFault, match="bad message"):
        list(stream(worker, node_work.send_a_program, str(tmp_path / "ran")))
    assert not (tmp_path / "ran").exists()


def test_files_that_a_trial_sends_back_stay_in_their_folder(tmp_path):
    listener = ListenerForFiles(OutputLog(), tmp_path / "kept")
    for path in ("logs/a.txt", "logs/a.txt", "../outside.txt", str(tmp_path / "absolute.txt")):
        listener.take({"event": "written", "path": path, "data": "YWI="})
    assert contents(tmp_path) == {"kept/logs/a.txt": b"abab"}

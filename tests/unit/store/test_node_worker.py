"""The talk between envbuild and a worker. Here the worker is a plain process; tests/real has it in a container."""

import io
import os
import subprocess
import sys
from importlib import metadata
from unittest.mock import Mock

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from builder.index.uv import Uv
from builder.index.uv_failures import BuildFailed
from builder.model.errors import EngineFault, Fault
from builder.model.lock import Package
from builder.redaction import url_variables
from builder.runtime.docker.remote import ListenerForFiles
from builder.runtime.output import OutputLog
from builder.store import work
from builder.store.installer import Installer
from builder.store.store import Store, usage_of
from builder.store.volume import helper
from builder.store.volume.engine_node import EngineNode
from tests.support import ROOT, contents, eventually
from tests.unit import node_work
from tests.unit.recorded_progress import RecordedProgress, record_progress


class Process(io.RawIOBase):
    def __init__(self):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self._process = subprocess.Popen([sys.executable, "-m", "tests.unit.node_work"], cwd=ROOT, bufsize=0, **pipes)

    def readable(self):
        return True

    def readinto(self, buffer):
        return self._process.stdout.readinto(buffer)

    def send(self, data):
        if self._process.stdin.closed:
            raise BrokenPipeError
        with open(os.dup(self._process.stdin.fileno()), "wb") as file:
            file.write(data)

    def errors(self):
        return self._process.stderr.read().decode()

    def close(self):
        self._process.stdin.close()


@pytest.fixture
def processes():
    return []


@pytest.fixture
def node(processes, monkeypatch):
    def start(*_):
        processes.append(Process())
        return processes[-1]

    monkeypatch.setattr(EngineNode, "_take_process", start)
    return EngineNode(Mock(proxies={}, network="host"), Installer(Store(), Uv({})), Mock())


def test_a_worker_passes_on_its_progress_its_result_and_its_data(node):
    progress = record_progress()
    assert node.call(node_work.talk, 7) == Store().root
    assert (progress.downloads, progress.notes) == ([7], ["Fetched."])
    assert list(node.read(node_work.pour, 3)) == [bytes([number]) * 2**20 for number in range(3)]


def test_a_result_has_the_type_that_the_work_has_on_this_machine(node):
    Store().ensure("wheels", lambda folder: None, label="Wheels")
    assert node.call(work.report_usage).entries == usage_of(Store()).entries != []


def test_a_worker_gets_the_tokens_of_the_packages_in_its_work_and_no_others(node, monkeypatch):
    monkeypatch.setattr(url_variables, "written_out", {"ENVBUILD_TOKEN_A": "needed", "ENVBUILD_TOKEN_B": "other"})
    package = Package("tools", "1.0", (), source="https://files.test/tools.zip?token=${ENVBUILD_TOKEN_A}")
    assert node.call(node_work.tokens, [package]) == {"ENVBUILD_TOKEN_A": "needed"}


def test_held_work_keeps_its_lease_until_the_block_ends(node):
    with node.hold(node_work.hold, "wheels"):
        assert Store().in_use() == {"wheels"}
    assert Store().in_use() == set()


def test_a_lease_ends_with_the_connection(node, processes):
    with node.hold(node_work.hold, "wheels"):
        processes[0].close()
        eventually(lambda: not Store().in_use())


def test_a_declined_download_does_not_go_ahead(node, processes):
    class Declining(RecordedProgress):
        def download(self, what, size):
            raise Fault("Declined.")

    record_progress(Declining())
    with pytest.raises(Fault, match="Declined"):
        node.call(node_work.talk, 7)
    assert b"Fetched" not in processes[0].readall()


def test_a_package_that_does_not_build_is_told_from_a_full_disk(node):
    with pytest.raises(BuildFailed) as raised:
        node.call(node_work.fail_to_build)
    assert (raised.value.message, raised.value.hint, raised.value.packages) == ("No.", "Pin it.", ("h5py",))
    with pytest.raises(Fault, match="Docker's disk is full"):
        node.call(node_work.fill_the_disk)


def test_a_worker_that_dies_is_a_fault_with_its_last_words(node):
    with pytest.raises(EngineFault, match="cut off: Out of memory"):
        node.call(node_work.die)


def test_a_result_of_another_type_is_refused(node):
    with pytest.raises(EngineFault, match="bad message"):
        node.call(node_work.lie)


def test_files_that_a_trial_sends_back_stay_in_their_folder(tmp_path):
    listener = ListenerForFiles(OutputLog(), tmp_path / "kept")
    for path in ("logs/a.txt", "logs/a.txt", "../outside.txt", str(tmp_path / "absolute.txt")):
        listener.take({"event": "written", "path": path, "data": "YWI="})
    assert contents(tmp_path) == {"kept/logs/a.txt": b"abab"}


def test_the_worker_needs_no_package_that_its_container_lacks():
    script = "import sys, builder.runtime.docker.worker; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    providers = metadata.packages_distributions()
    used = {canonicalize_name(package) for module in loaded for package in providers.get(module, [])}
    ours = {canonicalize_name(Requirement(line).name) for line in metadata.requires("envbuild") if "extra" not in line}
    assert used & ours <= set(helper.DEPENDENCIES) and "msgspec" in used
    assert not [module for module in loaded if module.removeprefix("builder.") in helper._NOT_COPIED]

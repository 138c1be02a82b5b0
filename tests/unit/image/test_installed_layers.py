"""The layers that hold packages, made from tiny wheels with the real uv."""

import base64
import hashlib
import io
import os
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from dataclasses import replace

import pytest

from builder import resources
from builder.image.installed_layers import installed_layers, layer_content
from builder.image.plan import EPOCH
from builder.store.node import Node
from tests.support import write
from tests.unit.recorded_progress import record_progress
from tests.unit.wheel_index import index_and_installer

pytestmark = [pytest.mark.uv, pytest.mark.only_on("linux")]
"""On other systems, a container makes these layers."""
SITE_PACKAGES = "opt/python/lib/python{}.{}/site-packages".format(*sys.version_info)
TOOL = {
    "tool/__init__.py": "def main():\n    return 1 in {None, 'a', 'b', 'c', 1}\n",
    "tool/python_2.py": "print 'never imported'\n",
    "tool-1.0.dist-info/entry_points.txt": "[console_scripts]\ntool = tool:main\n",
    "tool-1.0.data/scripts/by-hand": "#!python\nprint('by hand')\n",
}


@pytest.fixture
def index_with_installer(tmp_path):
    with index_and_installer(tmp_path) as both:
        yield both


@contextmanager
def umask(value):
    before = os.umask(value)
    try:
        yield
    finally:
        os.umask(before)


def archives(installer, lock):
    """Returns each layer's tar archive by the layer's name, having checked it against its digest."""
    node = Node(installer)
    found = {}
    with node.hold(installed_layers, lock) as layers:
        for layer in layers:
            data = b"".join(node.read(layer_content, layer.entry))
            assert (layer.digest, layer.size) == (f"sha256:{hashlib.sha256(data).hexdigest()}", len(data))
            found[layer.name] = data
    return found


def opened(data):
    return tarfile.open(fileobj=io.BytesIO(data))


def test_layers_are_the_same_whatever_the_store_and_the_umask(tmp_path):
    made = []
    for folder, mask in (("a", 0o002), ("a long path with spaces " * 6, 0o077)):
        with umask(mask), index_and_installer(tmp_path / folder) as (index, installer):
            made.append(archives(installer, index.lock(index.publish("tool", "1.0", TOOL))))
    assert made[0] == made[1]
    assert list(made[0]) == ["python", "tensorflow", "packages"]


def test_a_layer_holds_nothing_of_this_machine(index_with_installer, tmp_path):
    index, installer = index_with_installer
    data = archives(installer, index.lock(index.publish("tool", "1.0", TOOL)))["packages"]
    assert os.fsencode(tmp_path) not in data
    members = opened(data).getmembers()
    assert {(member.uid, member.gid, member.uname, member.mtime) for member in members} == {(0, 0, "", EPOCH)}
    assert {member.mode for member in members} == {0o644, 0o755}


@pytest.mark.parametrize("script", ["tool", "by-hand"])
def test_a_script_starts_the_images_python_and_its_record_agrees(script, index_with_installer):
    index, installer = index_with_installer
    layer = opened(archives(installer, index.lock(index.publish("tool", "1.0", TOOL)))["packages"])
    content = layer.extractfile(f"opt/python/bin/{script}").read()
    assert content.startswith(b"#!/opt/python/bin/python\n")
    assert layer.getmember(f"opt/python/bin/{script}").mode == 0o755
    checksum = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    record = layer.extractfile(f"{SITE_PACKAGES}/tool-1.0.dist-info/RECORD").read().decode()
    assert f"../../../bin/{script},sha256={checksum},{len(content)}\n" in record


def test_layers_use_what_a_trial_downloaded_and_leave_its_bytecode_out(index_with_installer, tmp_path):
    index, installer = index_with_installer
    lock = index.lock(index.publish("tool", "1.0", TOOL))
    with installer.installed(lock) as installed:
        subprocess.run([installed.python, "-I", "-c", "import tool"], check=True)
    downloaded = list(index.downloaded)
    progress = record_progress()
    after_a_trial = archives(installer, lock)
    assert (index.downloaded, sum(progress.downloads)) == (downloaded, 0)
    with index_and_installer(tmp_path / "empty") as (other_index, other_installer):
        other_index.wheels = index.wheels
        assert archives(other_installer, lock) == after_a_trial


def test_a_changed_requirement_changes_one_layer(index_with_installer):
    index, installer = index_with_installer
    numpy = index.publish("numpy", "1.0")
    before = archives(installer, index.lock(numpy, index.publish("tqdm", "1.0")))
    after = archives(installer, index.lock(numpy, index.publish("tqdm", "2.0")))
    assert [name for name in before if before[name] != after[name]] == ["packages"]


def test_layers_count_toward_the_budget_are_held_in_use_and_go_with_their_wheels(index_with_installer):
    index, installer = index_with_installer
    store = installer.store
    with Node(installer).hold(installed_layers, index.lock()) as layers:
        sizes = {entry.name: entry.size for entry in store.entries()}
        assert all(sizes[layer.entry] > 0 for layer in layers)
        store.prune(0)
        assert all(store.path(layer.entry).exists() for layer in layers)
        assert any(entry.label == "TensorFlow 2.15.1" and entry.size for entry in store.entries())
    store.prune(0)
    assert store.entries() == []


def test_a_package_that_is_built_with_unpinned_tools_is_named(index_with_installer, tmp_path):
    index, installer = index_with_installer
    from_source = index.publish_source("tool", "1.0")
    with Node(installer).hold(installed_layers, index.lock(from_source)) as layers:
        assert {layer.name: layer.unrepeatable for layer in layers} == {
            "python": [],
            "tensorflow": [],
            "packages": ["tool"],
        }
    dated = replace(index.lock(from_source), as_of="2030-01-01")
    with Node(installer).hold(installed_layers, dated) as layers:
        assert [layer.unrepeatable for layer in layers] == [[], [], []]


def compiled(folder, *cache, seed="0"):
    command = [sys.executable, resources.BYTECODE_COMPILER, folder, "/opt/python", *cache]
    subprocess.run(command, env={**os.environ, "PYTHONHASHSEED": seed}, check=True)
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.pyc")}


def test_bytecode_is_the_same_on_every_run_and_from_the_cache(tmp_path):
    modules = {f"lib/{name}": text for name, text in TOOL.items() if name.endswith(".py")}
    modules["lib/tool/__pycache__/stale.cpython-39.pyc"] = "from the wheel"
    (tmp_path / "cache").mkdir()
    first = compiled(write(tmp_path / "a", modules), tmp_path / "cache", seed="1")
    assert list(first) == [f"lib/tool/__pycache__/__init__.{sys.implementation.cache_tag}.pyc"]
    assert compiled(write(tmp_path / "b", modules), seed="2") == first
    assert compiled(write(tmp_path / "c", modules), tmp_path / "cache") == first
    assert next((tmp_path / "c").rglob("*.pyc")).samefile(next((tmp_path / "a").rglob("*.pyc")))


def test_a_packages_own_tests_are_not_compiled(tmp_path):
    modules = {"lib/tool/testing/__init__.py": "", "lib/tool/tests/deep/test_tool.py": ""}
    assert [name.split("/")[2] for name in compiled(write(tmp_path, modules))] == ["testing"]


def test_python_takes_the_bytecode_whatever_the_date_of_the_source(tmp_path):
    compiled(write(tmp_path, {"lib/tool.py": TOOL["tool/__init__.py"]}))
    os.utime(tmp_path / "lib/tool.py", (EPOCH, EPOCH))
    command = [sys.executable, "-v", "-B", "-c", "import tool; print(tool.main())"]
    done = subprocess.run(command, cwd=tmp_path / "lib", capture_output=True, text=True, check=True)
    assert done.stdout == "True\n"
    assert f"code object from '{tmp_path}/lib/__pycache__/tool." in done.stderr

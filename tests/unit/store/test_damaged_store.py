"""Damage to a store's files is found and repaired. The environments are of tiny wheels, installed with the real uv."""

import os
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import pytest

import builder.store.installer
from builder.image.blobs import StoredBlobs, compressed
from builder.model.errors import Fault
from builder.model.lock import Prefix
from builder.model.variables import XLA_OFF
from builder.registry.oci import TAR_LAYER_TYPE, Blob
from builder.store import work
from builder.store.file_manifests import Hasher
from builder.store.installer import Installer
from builder.store.node import Node
from builder.store.store import Store, prune_store
from builder.system.files import write_once
from tests.support import write
from tests.unit.image.test_installed_layers import archives
from tests.unit.recorded_progress import record_progress
from tests.unit.store.test_installer import in_site_packages, install, printed_by
from tests.unit.wheel_index import index_and_installer

pytestmark = [pytest.mark.uv, pytest.mark.only_on("linux")]
"""On other systems, a container does the installing."""
TOOL = {
    "tool/__init__.py": "def main():\n    print('sound')\n",
    "tool/tests/__init__.py": "",
    "tool-1.0.dist-info/entry_points.txt": "[console_scripts]\ntool = tool:main\n",
    "tool-1.0.data/scripts/by-hand": "#!python\nprint('by hand')\n",
}
MODULE = "tool/__init__.py"
BYTECODE = f"tool/__pycache__/__init__.{sys.implementation.cache_tag}.pyc"
LIBRARY = "nvidia/cublas/lib/libcublas.so.12"


@pytest.fixture
def index_with_installer(tmp_path):
    with index_and_installer(tmp_path) as both:
        yield both


@pytest.fixture
def index(index_with_installer):
    return index_with_installer[0]


@pytest.fixture
def installer(index_with_installer):
    return index_with_installer[1]


@pytest.fixture
def tool(index):
    return index.publish("tool", "1.0", TOOL)


@pytest.fixture
def gpu_lock(index, tool):
    cublas = index.publish("nvidia-cublas-cu12", "12.2", {LIBRARY: "cuBLAS"})
    cudnn = index.publish("nvidia-cudnn-cu12", "8.9", {"nvidia/cudnn/lib/libcudnn.so.8": "cuDNN"})
    return index.lock(tool, cuda=Prefix("12.2", wheels=(cublas,)), cudnn=Prefix("8.9", wheels=(cudnn,)))


def next_command(installer):
    """A new process has hashed no file yet."""
    builder.store.installer._HASHER = Hasher()
    return Installer(installer.store, installer.uv)


def writable(path):
    """Gives the tests' user the power that root has over a file."""
    for each in (path.parent, path):
        if each.exists():
            each.chmod(each.stat().st_mode | stat.S_IWUSR)
    return path


def edit(path):
    """Changes the last byte in place, and keeps the size, the date and the permissions."""
    before = path.stat()
    content = path.read_bytes()
    writable(path).write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    path.chmod(before.st_mode)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def cut(path):
    writable(path).write_bytes(path.read_bytes()[:5])


def delete(path):
    writable(path).unlink()


def put_a_link(path):
    delete(path)
    path.symlink_to(os.devnull)


def put_a_folder(path):
    delete(path)
    (path / "below").mkdir(parents=True)


def put_a_pipe(path):
    delete(path)
    os.mkfifo(path)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".sealed" not in path.parts}


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def test_nothing_that_a_run_reads_is_writable_and_all_can_be_pruned(installer, gpu_lock):
    for folder in install(installer, gpu_lock).read_only:
        paths = [folder, *(path for path in folder.glob("[!.]*/**/*") if not path.is_symlink())]
        assert [path for path in paths if path.stat().st_mode & 0o222] == []
    prune_store(installer.store, everything=True)
    assert list(installer.store.root.glob("entries/*")) == []


@pytest.mark.parametrize(
    ("damage", "name"),
    [
        *((damage, MODULE) for damage in (edit, cut, delete, put_a_link, put_a_folder, put_a_pipe)),
        (edit, BYTECODE),
        (cut, "tool-1.0.dist-info/RECORD"),
        (edit, "../../../bin/tool"),
        (delete, "../../../pyvenv.cfg"),
        (cut, "../../../.sealed/manifest.json"),
    ],
)
def test_the_next_use_repairs_an_environment(damage, name, index, installer, tool):
    lock = index.lock(tool)
    installed = install(installer, lock)
    sound = files_in(installed.venv)
    damage(in_site_packages(installed, name))
    progress = record_progress()
    assert install(next_command(installer), lock) == installed
    assert files_in(installed.venv) == sound
    assert output_of(installed.venv / "bin/tool") == "sound"
    assert "damaged" in progress.notes[0]
    assert index.downloaded.count(lock.framework_package.files[0].name) == 1
    assert not next_command(installer).repair(lock)


@pytest.mark.parametrize("name", ["stray.pth", "sitecustomize.py", "tool/extra.py"])
def test_an_added_file_is_removed_with_no_download(name, index, installer, tool):
    lock = index.lock(tool)
    stray = in_site_packages(install(installer, lock), name)
    writable(stray).write_text("import os")
    index.downloaded.clear()
    progress = record_progress()
    install(installer, lock)
    assert not stray.exists()
    assert not stray.parent.stat().st_mode & 0o222
    assert index.downloaded == []
    assert name in progress.notes[0]


def test_bytecode_that_root_leaves_is_removed_and_is_no_damage(index, installer, tool):
    lock = index.lock(tool)
    installed = install(installer, lock)
    folder = writable(in_site_packages(installed, "tool/tests/__pycache__"))
    printed_by(installed.python, "import tool.tests")
    assert folder.exists()
    progress = record_progress()
    assert not installer.repair(lock)
    assert not folder.exists()
    assert progress.notes == []


@pytest.mark.parametrize("name", [MODULE, BYTECODE])
def test_a_new_environment_gets_nothing_that_was_edited_in_another(name, index, installer, tool):
    path = in_site_packages(install(installer, index.lock(tool)), name)
    sound = path.read_bytes()
    edit(path)
    assert in_site_packages(install(installer, index.lock(tool, tensorflow="2.16.1")), name).read_bytes() == sound


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_new_environment_gets_no_file_that_was_added_to_the_cache(is_recorded, index, installer, tool):
    install(installer, index.lock(tool))
    (unpacked,) = installer.store.root.glob("entries/*/uv/archive-v*/*/tool")
    (unpacked / "extra.py").touch()
    if not is_recorded:
        next(installer.store.root.glob("entries/*/manifests/tool-*")).unlink()
    assert not in_site_packages(install(installer, index.lock(tool, tensorflow="2.16.1")), "tool/extra.py").exists()


def test_a_package_that_was_built_from_source_is_built_again(index, installer):
    lock = index.lock(index.publish_source("old", "1.0"))
    module = in_site_packages(install(installer, lock), "old.py")
    writable(module).write_text("damage")
    assert installer.repair(lock)
    assert module.read_text() == ""


def test_a_damaged_cuda_is_fetched_again(installer, gpu_lock):
    library = install(installer, gpu_lock).read_only[1] / "lib/libcublas.so.12"
    edit(library.resolve())
    assert Node(installer).call(work.repair, gpu_lock, 0)
    assert library.read_text() == "cuBLAS"
    assert not installer.repair(gpu_lock)


def test_a_repair_finds_damage_that_leaves_no_trace_in_a_files_status(index, installer, tool, monkeypatch):
    monkeypatch.setattr("builder.store.file_manifests._stamp", lambda status: str(status.st_size))
    lock = index.lock(tool)
    module = in_site_packages(install(installer, lock), MODULE)
    edit(module)
    assert next_command(installer).repair(lock)
    assert module.read_text() == TOOL[MODULE]


def test_two_trials_that_met_the_same_damage_both_learn_of_it(index, installer, tool):
    lock = index.lock(tool)
    cut(in_site_packages(install(installer, lock), MODULE))
    with ThreadPoolExecutor() as pool:
        answers = [pool.submit(next_command(installer).repair, lock, within=3600) for _ in range(2)]
    assert [answer.result() for answer in answers] == [True, True]
    assert index.downloaded.count(tool.files[0].name) == 2


def test_no_sound_file_is_missing_at_any_moment_of_a_repair(index, installer, tool):
    lock = index.lock(tool)
    with installer.installed(lock) as installed, ThreadPoolExecutor() as pool:
        paths = list(files_in(installed.venv))
        cut(in_site_packages(installed, MODULE))
        done = threading.Event()

        def watch():
            missing = set()
            while not done.wait(0.001):
                missing.update(path for path in paths if not path.exists())
            return missing

        watching = pool.submit(watch)
        try:
            assert next_command(installer).repair(lock)
        finally:
            done.set()
    assert watching.result() == set()


@pytest.mark.parametrize("is_withdrawn", [False, True])
def test_damage_that_cannot_be_fetched_again_is_a_fault_and_is_repaired_later(is_withdrawn, index, installer, tool):
    lock = index.lock(tool)
    module = in_site_packages(install(installer, lock), MODULE)
    cut(module)
    wheels = dict(index.wheels)
    index.wheels[tool.files[0].name] = b"<html>Please sign in.</html>"
    if is_withdrawn:
        del index.wheels[tool.files[0].name]
    with pytest.raises(Fault):
        installer.repair(lock)
    index.wheels = wheels
    install(installer, lock)
    assert module.read_text() == TOOL[MODULE]


def test_wheels_that_share_a_path_and_have_no_hashes_in_their_records_are_no_damage(index, installer):
    wheels = [index.publish(name, "1.0", {"shared/__init__.py": f"name = {name!r}"}) for name in ("one", "two")]
    progress = record_progress()
    for tensorflow in ("2.15.1", "2.16.1"):
        lock = index.lock(*wheels, tensorflow=tensorflow)
        install(next_command(installer), lock)
        archives(next_command(installer), lock)
        assert not next_command(installer).repair(lock)
    assert progress.notes == []
    assert sorted(index.downloaded) == sorted(index.wheels)


def test_a_repair_installs_no_environment_that_the_store_lacks(index, installer):
    assert not installer.repair(index.lock())
    assert index.downloaded == []


def test_the_files_of_the_xla_switch_are_no_damage(index, installer):
    plain = index.lock()
    switched = replace(plain, variables={XLA_OFF: "1"})
    progress = record_progress()
    for lock in (plain, switched, plain):
        install(installer, lock)
    assert in_site_packages(install(installer, switched), "envbuild_xla_off.pth").exists()
    assert progress.notes == []


@pytest.mark.parametrize(
    ("pattern", "has_layers"),
    [
        (f"env-*/lib/*/site-packages/{MODULE}", False),
        (f"env-*/lib/*/site-packages/{BYTECODE}", False),
        ("wheels-*/uv/archive-v*/*/tool-1.0.dist-info/RECORD", False),
        (f"cuda-*/.downloads/uv/archive-v*/*/{LIBRARY}", False),
        (f"env-*/lib/*/site-packages/{MODULE}", True),
        ("layer-packages-*/root/opt/python/bin/tool", True),
        ("layer-packages-*/layer.json", True),
    ],
)
def test_no_damage_reaches_a_layer(pattern, has_layers, installer, gpu_lock, index, tmp_path):
    with index_and_installer(tmp_path / "other") as (other_index, other_installer):
        other_index.wheels = index.wheels
        sound = archives(other_installer, gpu_lock)
    install(installer, gpu_lock)
    if has_layers:
        archives(installer, gpu_lock)
    (path,) = installer.store.root.glob(f"entries/{pattern}")
    edit(path)
    assert archives(next_command(installer), gpu_lock) == sound


@pytest.mark.parametrize(
    "pattern", ["records/env-*", "records/wheels-*", "records/bytecode-*", "entries/*/manifests/*"]
)
def test_an_environment_is_installed_despite_damaged_bookkeeping(pattern, index, installer, tool):
    lock = index.lock(tool)
    install(installer, lock)
    entries = {entry.name for entry in installer.store.entries()}
    for path in installer.store.root.glob(pattern):
        cut(path)
    assert output_of(install(installer, lock).venv / "bin/tool") == "sound"
    assert {entry.name for entry in installer.store.entries()} == entries
    assert output_of(install(installer, index.lock(tool, tensorflow="2.16.1")).venv / "bin/tool") == "sound"


@pytest.mark.parametrize("name", ["content", "digest"])
@pytest.mark.parametrize("damage", [edit, cut, delete])
def test_a_damaged_compressed_layer_is_made_again(damage, name, tmp_path):
    layer = Blob.of(b"a layer" * 100, TAR_LAYER_TYPE)
    with ExitStack() as leases:
        blobs = StoredBlobs(Store(tmp_path), leases)
        first = compressed(layer, blobs)
        sound = (first.digest, first.content())
        damage(next(blobs.store.root.glob(f"entries/*/{name}")))
        second = compressed(layer, blobs)
        assert (second.digest, second.content()) == sound


@pytest.mark.parametrize("damage", [edit, cut, delete, put_a_link, put_a_folder])
def test_generated_code_is_written_again_and_loses_what_a_run_added(damage, tmp_path):
    folder = write_once(tmp_path, TOOL)
    sound = files_in(folder)
    damage(folder / MODULE)
    write(folder, {BYTECODE: "from a run", "stray.py": ""})
    assert files_in(write_once(tmp_path, TOOL)) == sound

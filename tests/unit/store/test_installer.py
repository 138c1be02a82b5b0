"""Installing tiny wheels with the real uv, from a loopback index into a temporary store."""

import os
import subprocess
import sys
import sysconfig
from dataclasses import replace
from functools import partial

import pytest

from builder import resources
from builder.model.errors import Fault, InputError, Unbuildable
from builder.model.lock import File, Package, Prefix
from builder.store.entry_names import Role, entry_names, release_in
from builder.store.installer import installed_releases, path_variables
from builder.store.pip_install import install_options
from builder.system import threads
from builder.system.progress import Progress, reported_to
from tests.unit.locks import a_lock, package
from tests.unit.recorded_progress import record_progress
from tests.unit.wheel_index import PYTHON, index_and_installer

pytestmark = [pytest.mark.uv, pytest.mark.only_on("linux")]
"""On other systems, a container does the installing."""
SHARED_WHEELS = entry_names(a_lock())[Role.OTHER_WHEELS]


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


def install(installer, lock):
    with installer.installed(lock) as installed:
        return installed


def printed_by(python, code):
    return subprocess.run([python, "-I", "-c", code], capture_output=True, text=True, check=True).stdout.strip()


def in_site_packages(installed, name):
    return next(installed.venv.glob("lib/python*/site-packages")) / name


def size_of(installer, name):
    return next(entry.size for entry in installer.store.entries() if entry.name == name)


def with_wrong_hash(wheel):
    return replace(wheel, files=(replace(wheel.files[0], sha256="0" * 64),))


def test_an_environment_has_the_locked_versions_and_not_the_newest(index, installer):
    index.publish("six", "2.0")
    installed = install(installer, index.lock(index.publish("six", "1.0")))
    code = "import six, tensorflow; print(six.__version__, tensorflow.__version__)"
    assert printed_by(installed.python, code) == "1.0 2.15.1"
    assert installed.variables == {"PATH": f"{installed.venv}/bin"}
    assert installed_releases(installer.store, "tensorflow") == {"2.15.1"}


def test_two_environments_share_a_wheels_download_files_size_and_bytecode(index, installer):
    six = index.publish("six", "1.0")
    first = install(installer, index.lock(six, tensorflow="2.14.0"))
    size_with_one = size_of(installer, SHARED_WHEELS)
    second = install(installer, index.lock(six, tensorflow="2.15.1"))

    assert first.venv != second.venv
    assert index.downloaded.count(six.files[0].name) == 1
    assert in_site_packages(first, "six/__init__.py").samefile(in_site_packages(second, "six/__init__.py"))
    assert size_of(installer, SHARED_WHEELS) == size_with_one > 0
    bytecode = f"six/__pycache__/__init__.{sys.implementation.cache_tag}.pyc"
    assert in_site_packages(first, bytecode).samefile(in_site_packages(second, bytecode))


def test_a_run_finds_bytecode_for_every_module_in_the_folders_that_it_is_given(index, installer):
    wheels = [index.publish(name, "1.0", {f"{name}.py": "def f(): pass"}) for name in ("one", "two")]
    installed = install(installer, index.lock(*wheels))
    code = "import one, two; print(two.f.__code__.co_filename)"
    done = subprocess.run([installed.python, "-IBvc", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == str(in_site_packages(installed, "two.py"))
    for name in ("one", "two"):
        bytecode = in_site_packages(installed, f"__pycache__/{name}.{sys.implementation.cache_tag}.pyc")
        assert f"code object from '{bytecode}'" in done.stderr
        assert bytecode.resolve().is_relative_to(installed.venv)


def test_a_download_is_announced_with_its_size_and_only_once(index, installer):
    lock = index.lock(index.publish("six", "1.0"))
    progress = record_progress()
    threads.map_in_parallel(partial(install, installer), [lock] * 3)
    install(installer, lock)
    assert progress.downloads == [sum(map(len, index.wheels.values()))]
    assert sorted(index.downloaded) == sorted(index.wheels)


def test_a_new_wheel_beside_a_stored_tensorflow_counts_and_a_stored_wheel_does_not(index, installer):
    six = index.publish("six", "1.0")
    large = index.publish("torch", "2.0", {"torch/weights.py": "#" * 50_000})
    install(installer, index.lock(six))
    progress = record_progress()
    install(installer, index.lock(six, large))
    newer = index.lock(six, large, tensorflow="2.16.1")
    install(installer, newer)
    assert progress.downloads == [large.size, newer.framework_package.size]
    assert size_of(installer, SHARED_WHEELS) > 50_000


def test_the_download_size_counts_python_cuda_and_cudnn(installer):
    assert installer.download_size(a_lock()) == 400
    assert installer.download_size(a_lock(gpu=True)) == 600


def test_a_declined_download_fetches_nothing(index, installer):
    class Declining(Progress):
        def download(self, what, size):
            raise InputError("No.")

    with reported_to(Declining()), pytest.raises(InputError):
        install(installer, index.lock())
    assert index.downloaded == []


def test_a_wrong_hash_is_a_fault_that_leaves_no_environment(index, installer):
    lock = index.lock(with_wrong_hash(index.publish("six", "1.0")))
    with pytest.raises(Fault, match="does not match its locked hash"):
        install(installer, lock)
    venv = entry_names(lock)[Role.VENV]
    assert not installer.store.has(venv)
    assert not installer.store.path(venv).exists()
    assert installer.store.in_use() == set()
    assert installed_releases(installer.store, "tensorflow") == set()


def test_a_release_that_the_index_lacks_is_unbuildable(index, installer):
    index.publish("six", "1.0")
    with pytest.raises(Unbuildable):
        install(installer, index.lock(package("six", "9.0")))


def test_an_environment_is_kept_while_in_use_and_later_goes_with_its_wheels(index, installer):
    with installer.installed(index.lock()) as installed:
        assert installer.store.prune(0) == []
    installer.store.prune(0)
    assert not installed.venv.exists()


def test_cuda_and_cudnn_get_folders_of_their_own_where_the_loader_looks(index, installer):
    cublas = index.publish("nvidia-cublas-cu12", "12.2", {"nvidia/cublas/lib/libcublas.so.12": "cuBLAS"})
    cudnn = index.publish("nvidia-cudnn-cu12", "8.9", {"nvidia/cudnn/lib/libcudnn.so.8": "cuDNN"})
    lock = index.lock(cuda=Prefix("12.2", wheels=(cublas,)), cudnn=Prefix("8.9", wheels=(cudnn,)))
    installed = install(installer, lock)
    _, cuda_folder, cudnn_folder, _ = installed.read_only
    assert installed.variables["LD_LIBRARY_PATH"] == f"{cudnn_folder}/lib:{cuda_folder}/lib"
    assert (cuda_folder / "lib/libcublas.so.12").read_text() == "cuBLAS"
    assert (cudnn_folder / "lib/libcudnn.so.8").read_text() == "cuDNN"


def test_a_prefix_with_a_wrong_hash_leaves_no_folder(index, installer):
    python = Prefix("3.9.1", wheels=(with_wrong_hash(index.publish("six", "1.0")),))
    with pytest.raises(Fault, match="does not match its locked hash"):
        installer.interpreter(python)
    assert list(installer.store.root.glob("entries/python-3.9.1-*")) == []


def test_the_interpreter_can_be_had_without_an_environment(installer):
    assert printed_by(installer.interpreter(PYTHON), "print(6 * 7)") == "42"


def test_no_entry_is_one_that_the_trials_of_an_earlier_release_could_write_in():
    earlier = [
        "python-3.11.9-3d588eff1a2bb69e",
        "cuda-12.2-46a3048c43033453",
        "cudnn-8.9-09f4f541ecf1f67d",
        "wheels-2.15.1-d3abbf1b76688fc7",
        "wheels-shared",
        "env-77cbb6c029798640",
    ]
    assert set(entry_names(a_lock(gpu=True)).values()).isdisjoint(earlier)
    assert not any(release_in(name, "tensorflow") for name in earlier)


def test_only_a_tensorflow_wheels_entry_has_a_tensorflow_version():
    versions = {role: release_in(name, "tensorflow") for role, name in entry_names(a_lock(gpu=True)).items()}
    assert versions.pop(Role.FRAMEWORK_WHEEL) == "2.15.1"
    assert set(versions.values()) == {None}


def test_a_space_in_cudas_path_is_quoted_for_xla():
    variables = path_variables("/python", "/my cuda", "/cudnn")
    assert variables["XLA_FLAGS"] == '--xla_gpu_cuda_data_dir="/my cuda"'
    assert variables["PATH"] == "/python/bin:/my cuda/bin"


@pytest.mark.parametrize(
    ("locked", "options"),
    [
        (package("six", "1.0"), ["--require-hashes"]),
        (Package("six", "1.0", (), source="git+https://example.invalid/six@abc"), []),
        (
            Package("six", "1.0", (File("six-1.0.tar.gz", "a" * 64),)),
            ["--require-hashes", "--exclude-newer=2024-01-02T23:59:59Z"],
        ),
    ],
    ids=["wheel", "git", "source"],
)
def test_files_need_their_hashes_and_a_source_package_is_built_as_of_the_locks_day(locked, options):
    assert install_options([locked], a_lock(as_of="2024-01-02")) == ["--no-deps", *options]


@pytest.mark.parametrize(("tool", "last_that_works"), [("setuptools", "58.0"), ("setuptools>=64", "80.0")])
def test_a_source_package_installs_from_an_index_without_dates(index, installer, tool, last_that_works):
    index.gives_dates = False
    for version in ("58.0", "80.0"):
        code = "" if version == last_that_works else "raise RuntimeError('This release cannot build it.')"
        index.publish("setuptools", version, {"setuptools.py": code})
    progress = record_progress()
    installed = install(installer, index.lock(index.publish_source("old", "1.0", [tool]), as_of="2022-01-01"))
    assert in_site_packages(installed, "old.py").exists()
    assert progress.notes == ["The index gives no upload times, so the tools that built old are not pinned by date."]


def test_a_lock_without_sizes_is_announced_and_given_room_by_the_catalogues(index, installer, monkeypatch):
    def without_size(name, version):
        return Package(name, version, (File(f"{name}-{version}-py3-none-any.whl", "0" * 64),))

    cudnn = Prefix("8.9", wheels=(without_size("nvidia-cudnn-cu12", "8.9.7.29"),))
    lock = replace(index.lock(), packages=(without_size("tensorflow", "2.15.1"),), cuda=Prefix("12.2"), cudnn=cudnn)
    room = []
    monkeypatch.setattr(installer.store, "make_room", room.append)
    progress = record_progress()
    with installer.room_for(lock):
        # The two wheels have 475 and 705 MB.
        assert progress.downloads == [pytest.approx(1180e6, rel=0.15)]
        assert room[0] > progress.downloads[0]


def test_a_sign_in_page_during_an_install_is_a_fault_and_not_a_bad_pin(index, installer):
    lock = index.lock(index.publish("six", "1.0"))
    index.page = "<html>Please <a href='/login'>sign in</a>.</html>"
    with pytest.raises(Fault, match="sign in"):
        install(installer, lock)


def test_a_prefix_installs_where_envbuilds_own_packages_are_not_in_pythons_site(tmp_path):
    """That is so after `pip install --user`, or with a module system's PYTHONPATH."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    code = """if True:
        import pathlib, sys
        from builder.model.lock import Prefix
        from builder.index.uv import Uv
        from builder.store.installer import Installer
        from builder.store.store import Store
        print(Installer(Store(pathlib.Path(sys.argv[1])), Uv({})).interpreter(Prefix("3.9.20")).parents[1].is_dir())
    """
    search_path = os.pathsep.join([str(resources.PACKAGE.parent), sysconfig.get_path("purelib")])
    command = [tmp_path / "bare/bin/python", "-c", code, tmp_path / "store"]
    assert subprocess.check_output(command, env=os.environ | {"PYTHONPATH": search_path}, text=True) == "True\n"

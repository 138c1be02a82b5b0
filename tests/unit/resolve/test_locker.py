"""Making and changing locks, with the real resolvers and made-up packages."""

import datetime
import os
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.version import Version

from builder.catalog.releases import find_release
from builder.index.uv import Uv
from builder.index.uv_failures import BuildFailed
from builder.model.environment import ANY
from builder.model.errors import Fault, InputError, Unbuildable
from builder.model.formats.lock import lock_text
from builder.model.lock import File
from builder.requirements.syntax import parse_requirement
from builder.resolve import prefixes
from builder.resolve.locker import LockRequest, Tryout
from builder.resolve.pypi import Query
from tests.conftest import program
from tests.support import TF, write
from tests.unit.loopback_index import Reply, serving_index
from tests.unit.recorded_progress import record_progress

pytestmark = pytest.mark.uv

# TensorFlow 2.9.1 is resolved as of 2022-06-06, and the catalogue keeps its protobuf below 3.21.
RELEASE = find_release(TF, "2.9.1")


@pytest.fixture
def index():
    with serving_index() as index:
        index.add("tensorflow", "2.9.1", "2022-05-23", requires=["numpy>=1.20", "protobuf"])
        index.add("tensorflow", "2.10.0", "2022-09-06", requires=["numpy>=1.23", "protobuf"])
        index.add("numpy", "1.19.5", "2021-01-05")
        index.add("numpy", "1.21.0", "2021-06-22")
        index.add("numpy", "1.22.4", "2022-05-20")
        index.add("numpy", "1.23.0", "2022-06-22")
        index.add("numpy", "1.24.0", "2022-12-18")
        index.add("protobuf", "3.20.1", "2022-04-22")
        index.add("protobuf", "4.21.0", "2022-05-25")
        index.add("pandas", "1.3.0", "2021-07-02", requires=["numpy>=1.19"])
        index.add("pandas", "1.4.2", "2022-04-02", requires=["numpy>=1.22"])
        index.add("pandas", "1.5.0", "2022-09-19", requires=["numpy>=1.22", "tzdata"])
        index.add("tzdata", "2022.1", "2022-03-18")
        index.add("tzdata", "2022.2", "2022-08-12")
        index.add("tzdata", "2023.1", "2023-03-23")
        yield index


@pytest.fixture
def locker(index, tmp_path):
    return index.locker(tmp_path)


def request(*requirements, python="3.9", **fields):
    return LockRequest(release=RELEASE, python=python, requirements=requirements, **fields)


def versions(lock):
    return lock.environment.packages


def test_a_lock_holds_the_versions_of_the_releases_own_time(locker):
    lock = locker.lock(request("pandas"))
    assert versions(lock) == {"tensorflow": "2.9.1", "numpy": "1.22.4", "protobuf": "3.20.1", "pandas": "1.4.2"}
    assert lock.as_of == "2022-05-24"


def test_a_lock_names_files_and_hashes_and_no_address(index, locker):
    wheel = index.add("tqdm", "4.64.0")
    lock = locker.lock(request("tqdm"))
    files = {package.name: package.files for package in lock.packages}
    assert files["tqdm"] == (File(wheel.name, wheel.sha256, len(wheel.content)),)
    assert "127.0.0.1" not in lock_text(lock)


def test_a_date_limits_whatever_has_no_pin(locker):
    assert versions(locker.lock(request(as_of=datetime.date(2022, 5, 1))))["numpy"] == "1.21.0"
    assert versions(locker.lock(request(as_of=datetime.date(2022, 6, 22))))["numpy"] == "1.23.0"


def test_a_pin_may_be_newer_than_the_date_and_its_dependencies_are_not(locker):
    for pinned in (request("pandas==1.5.0"), request("pandas", constraints=("pandas==1.5.0",))):
        packages = versions(locker.lock(pinned))
        assert (packages["pandas"], packages["tzdata"]) == ("1.5.0", "2022.1")


def test_a_range_beyond_the_date_drops_it_except_for_tensorflows_companions(locker):
    packages = versions(locker.lock(request("pandas>=1.5")))
    assert (packages["tzdata"], packages["numpy"]) == ("2023.1", "1.22.4")


def test_a_mirror_without_dates_gives_the_recorded_companions_and_otherwise_the_newest(index, locker):
    index.html_only = True
    lock = locker.lock(request("pandas"))
    assert (versions(lock)["numpy"], versions(lock)["pandas"], lock.as_of) == ("1.22.4", "1.5.0", None)


def test_a_pin_that_breaks_a_declared_requirement_stands_only_if_pins_are_forced(locker):
    assert versions(locker.lock(request("numpy==1.19.5")))["numpy"] == "1.19.5"
    with pytest.raises(Unbuildable, match="These versions cannot be installed"):
        locker.lock(request("numpy==1.19.5", force_pins=False))


@pytest.mark.parametrize(
    ("asked", "protobuf"),
    [
        (request("protobuf"), "3.20.1"),
        (request(known_good_limits=False), "4.21.0"),
        (request("protobuf>=3"), "4.21.0"),
        (request(constraints=("protobuf==4.21.0",)), "4.21.0"),
        (request(constraints=("protobuf>=3",)), "3.20.1"),
    ],
)
def test_the_known_good_limits_hold_unless_the_user_gives_a_version(locker, asked, protobuf):
    assert versions(locker.lock(asked))["protobuf"] == protobuf


def test_a_preferred_version_is_taken_where_it_fits(locker):
    assert versions(locker.lock(request(preferences={"numpy": "1.21.0"})))["numpy"] == "1.21.0"
    assert versions(locker.lock(request(preferences={"numpy": "1.19.5"})))["numpy"] == "1.22.4"


def test_the_projects_own_package_is_never_looked_up(index, tmp_path):
    index.add("plugin", "1.0", requires=["mine"])
    lock = index.locker(tmp_path, own_packages=["mine"]).lock(request("plugin"))
    assert "plugin" in versions(lock)
    assert "/simple/mine/" not in index.requests


def test_a_package_brings_the_debian_packages_that_it_needs(index, locker):
    index.add("opencv-python", "4.5.0")
    lock = locker.lock(request("opencv-python"))
    assert lock.system == ("libgl1", "libglib2.0-0")
    assert locker.change(lock, {"opencv-python": None}).system == ()


def test_python_gets_its_last_patch_and_its_libraries_but_not_pip(locker):
    python = locker.lock(request()).python
    assert (python.version, [package.name for package in python.conda]) == ("3.9.20", ["python", "zlib"])
    assert locker.lock(request(python="3.9.7")).python.version == "3.9.7"


def test_a_patch_of_python_that_conda_lacks_is_replaced_with_a_note(index, tmp_path):
    progress = record_progress()
    lock = index.locker(tmp_path).lock(request(python="3.9.8"))
    assert lock.python.version == "3.9.20"
    assert progress.notes == ["conda-forge has no Python 3.9.8; taking the last patch of 3.9."]


def test_a_python_without_a_wheel_or_a_conda_package_is_refused(locker):
    with pytest.raises(Unbuildable, match=r"2\.9\.1 has no wheel for Python 3\.11"):
        locker.lock(request(python="3.11"))
    with pytest.raises(Unbuildable, match=r"conda-forge has no python 3\.99"):
        locker.lock(LockRequest(release=find_release(TF, "2.99.0"), python="3.99"))


def test_a_failing_channel_is_a_fault(index, locker):
    index.replies["/conda-forge/linux-64/repodata.json"] = Reply("", status=403)
    with pytest.raises(Fault, match="Cannot read conda-forge's index"):
        locker.lock(request())


def test_cuda_and_cudnn_are_locked_without_their_dependencies(index, locker):
    index.add_stack("11.2", "8.1")
    lock = locker.lock(request(cuda="11.2", cudnn="8.1"))
    assert [package.name for package in (*lock.cuda.conda, *lock.cuda.wheels)] == [
        "cudatoolkit",
        "nvidia-cuda-nvcc-cu11",
    ]
    assert [package.version for package in lock.cudnn.conda] == ["8.1.0.77"]


def test_an_address_keeps_its_variable_and_the_variable_must_be_set(index, locker, monkeypatch):
    wheel = index.add("private", "1.0")
    address = index.url_of(wheel).replace("/files/", "/${SECRET_FOLDER}/")
    index.replies[f"/tok-4711/{wheel.name}"] = Reply(wheel.content, "application/octet-stream")
    with pytest.raises(InputError, match="no such variable"):
        locker.lock(request(f"private @ {address}"))
    monkeypatch.setenv("SECRET_FOLDER", "tok-4711")
    lock = locker.lock(request(f"private @ {address}"))
    assert lock.sources == [address]
    assert "tok-4711" not in lock_text(lock)
    assert locker.change(lock, {"numpy": "1.21.0"}).sources == [address]


def test_a_git_requirement_is_locked_to_its_commit(locker, tmp_path):
    repository = write(tmp_path / "tools", {"python/pyproject.toml": "[project]\nname = 'tools'\nversion = '1.0'"})
    git = [program("git"), "-C", repository, "-c", "user.name=a", "-c", "user.email=a@b"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm."]):
        subprocess.run([*git, *words], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    lock = locker.lock(request(f"tools @ git+{repository.as_uri()}#subdirectory=python"))
    assert lock.sources == [f"git+{repository.as_uri()}@{commit}#subdirectory=python"]


def test_a_file_without_a_sha256_is_refused(index, locker):
    wheel = index.add("demo", "1.0")
    index.replies["/simple/demo/"] = Reply(f'<a href="{index.url_of(wheel)}#md5={"0" * 32}">{wheel.name}</a>')
    with pytest.raises(Unbuildable, match=r"demo 1\.0 has no SHA-256"):
        locker.lock(request("demo==1.0"))


def test_a_source_package_that_fails_is_tried_again_with_the_environments_python(index, tmp_path):
    installed = []

    def interpreter(prefix):
        installed.append(prefix.version)
        return Path(sys.executable)

    index.add_broken_source("old", "1.0")
    with pytest.raises(BuildFailed):
        index.locker(tmp_path, interpreter=interpreter).lock(request("old", python="3.9.7"))
    assert set(installed) == {"3.9.7"}


def test_a_tryout_tells_the_versions_or_what_did_not_build(index, locker):
    def try_out(requirement):
        return locker.try_out(Query(python="3.9.99", requirements=[requirement]))

    index.add_broken_source("old", "1.0")
    index.add("wrapper", "1.0", requires=["old"])
    assert try_out("numpy<1.22") == Tryout({"numpy": "1.21.0"})
    assert try_out("numpy>9") == Tryout(None)
    assert set(try_out("wrapper").failed_build.packages) == {"old", "wrapper"}


@pytest.mark.parametrize(
    ("changes", "options", "moved"),
    [
        ({"pandas": "1.3.0"}, {}, {"pandas": "1.3.0"}),
        ({"pandas": "<1.4"}, {}, {"pandas": "1.3.0"}),
        ({"pandas": None}, {}, {"pandas": None}),
        ({"tzdata": ANY}, {}, {"tzdata": "2022.1"}),
        ({"python": "3.8"}, {}, {"python": "3.8.20"}),
        pytest.param({"numpy": "1.21.0"}, {}, {"numpy": "1.21.0", "pandas": "1.3.0"}, id="others give way"),
        pytest.param({"numpy": "1.19.5"}, {"force": True}, {"numpy": "1.19.5"}, id="forced, none gives way"),
        pytest.param({"numpy": None}, {}, {}, id="a needed package stays"),
        pytest.param({"numpy": None}, {"force": True}, {"numpy": None}, id="forced, a needed package goes"),
        pytest.param({"pandas": "1.5.0"}, {}, {"pandas": "1.5.0", "tzdata": "2022.2"}, id="the date moves along"),
        pytest.param(
            {"tensorflow": "2.10.0"}, {}, {"tensorflow": "2.10.0", "numpy": "1.23.0"}, id="tensorflow itself moves"
        ),
        pytest.param(
            {"pandas": "1.3.0"}, {"toward": {"numpy": "1.24.0"}}, {"pandas": "1.3.0", "numpy": "1.24.0"}, id="toward"
        ),
        pytest.param(
            {"tensorflow": "2.10.0", "pandas": "1.3.0"},
            {},
            {"tensorflow": "2.10.0", "pandas": "1.3.0", "numpy": "1.24.0"},
            id="the date is dropped if need be",
        ),
    ],
)
def test_a_change_moves_as_little_as_it_can(locker, changes, options, moved):
    before = locker.lock(request("pandas"))
    after = locker.change(before, changes, **options)
    assert before.environment.changes_to(after.environment) == moved


def test_toward_never_breaks_a_declared_requirement(locker):
    changed = locker.change(locker.lock(request("pandas")), {"pandas": "1.3.0"}, toward={"numpy": "1.19.5"})
    assert Version(versions(changed)["numpy"]) >= Version("1.20")


def test_tensorflow_never_gives_way_to_a_change(index, locker):
    index.add("tensorflow", "2.4.0", "2020-12-14", requires=["numpy"])
    with pytest.raises(Unbuildable):
        locker.change(locker.lock(request()), {"numpy": "1.19.5"})


def test_changing_only_cuda_leaves_even_a_forced_pin_alone(index, locker):
    index.add_stack("11.2", "8.1")
    index.add_stack("11.2", "8.9")
    on_cpu = locker.lock(request("numpy==1.19.5"))
    on_gpu = locker.change(on_cpu, {"cuda": "11.2", "cudnn": "8.1"})
    newer = locker.change(on_gpu, {"cudnn": "8.9"})
    assert on_cpu.environment.changes_to(newer.environment) == {"cuda": "11.2", "cudnn": "8.9"}
    assert locker.change(newer, {"cuda": None}) == on_cpu


def test_a_second_locker_asks_the_index_nothing(index, tmp_path):
    def ask_everything(locker):
        lock = locker.lock(request())
        tryout = locker.try_out(Query(python="3.9.99", requirements=["numpy"]))
        return lock, locker.change(lock, {"numpy": "1.21.0"}), locker.versions("pandas", "3.9"), tryout

    first = ask_everything(index.locker(tmp_path))
    index.requests.clear()
    assert ask_everything(index.locker(tmp_path)) == first
    assert index.requests == []


def test_a_lock_and_a_list_of_versions_are_kept_until_a_refresh(index, tmp_path):
    def newest_tqdm(**options):
        locker = index.locker(tmp_path, **options)
        return versions(locker.lock(request("tqdm")))["tqdm"], locker.versions("tqdm", "3.9")[-1]

    index.add("tqdm", "1.0")
    assert newest_tqdm() == ("1.0", "1.0")
    index.add("tqdm", "2.0")
    assert newest_tqdm() == ("1.0", "1.0")
    assert newest_tqdm(refresh=True) == ("2.0", "2.0")
    assert newest_tqdm() == ("2.0", "2.0")


def test_a_second_lock_reads_no_page_again(index, locker):
    locker.lock(request())
    index.requests.clear()
    locker.lock(request("numpy"))
    assert [path for path in index.requests if "/simple/numpy" in path] == []


@pytest.mark.parametrize("requirement", ["tqdm==2.0", "tqdm>1.0"])
def test_a_release_that_is_newer_than_the_cached_page_is_found(index, tmp_path, requirement):
    index.add("tqdm", "1.0")
    index.locker(tmp_path).lock(request("tqdm"))
    index.add("tqdm", "2.0")
    assert versions(index.locker(tmp_path).lock(request(requirement)))["tqdm"] == "2.0"


def test_a_refusal_is_kept_for_the_day_or_until_a_refresh(index, locker, tmp_path):
    with pytest.raises(Unbuildable) as first:
        locker.lock(request("late"))
    with pytest.raises(Unbuildable):
        locker.lock(request("late==1.0"))
    index.add("late", "1.0")
    with pytest.raises(Unbuildable) as second:
        locker.lock(request("late"))
    assert (second.value.message, second.value.hint) == (first.value.message, first.value.hint)
    assert "late" in versions(index.locker(tmp_path, refresh=True).lock(request("late==1.0")))

    for refusal in (tmp_path / "locks").glob("*.*"):
        refusal.rename(refusal.with_suffix(".2020-01-01"))
    assert "late" in versions(locker.lock(request("late")))


def test_a_fault_is_not_kept(index, locker):
    index.replies["/simple/numpy/"] = Reply("", status=401)
    with pytest.raises(Fault):
        locker.lock(request())
    del index.replies["/simple/numpy/"]
    assert "numpy" in versions(locker.lock(request()))


def test_a_lock_from_one_index_is_not_used_for_another(index, locker, tmp_path):
    locker.lock(request())
    elsewhere = Uv(index.variables | {"UV_DEFAULT_INDEX": f"{index.address}/empty"})
    with pytest.raises(Unbuildable):
        index.locker(tmp_path, uv=elsewhere).lock(request())


def added(locker, lock, *lines):
    return locker.add(lock, [parse_requirement(line, "--with") for line in lines])


def test_an_added_package_comes_from_its_address_and_never_from_the_index(index, locker):
    index.add("my-tool", "9.0")
    with serving_index() as private:
        address = private.url_of(private.add("my-tool", "1.0", requires=["tzdata; extra == 'time'"]))
        for lock in (locker.lock(request()), locker.lock(request("my-tool"))):
            lock = added(locker, lock, f"My_Tool @ {address}")
            assert (versions(lock)["my-tool"], lock.sources) == ("1.0", [address])
        with_extra = added(locker, lock, "my.tool[time]")
        assert "tzdata" in versions(with_extra) and with_extra.sources == [address]
        with pytest.raises(Unbuildable):
            added(locker, lock, "my-tool>=2")


def test_an_added_requirement_keeps_its_extras_its_range_and_its_marker(index, locker):
    index.add("jax", "1.0", requires=["tzdata; extra == 'cuda12'"])
    lock = locker.lock(request())
    assert "tzdata" in versions(added(locker, lock, "jax[cuda12]", "jax<2"))
    assert versions(added(locker, lock, "pandas<1.4", "pandas>1"))["pandas"] == "1.3.0"
    assert "jax" in versions(added(locker, lock, "jax; python_version == '3.9' and sys_platform == 'linux'"))
    assert added(locker, lock, "jax; python_version < '3.9'", "pandas; sys_platform == 'win32'") == lock


def test_an_added_package_that_the_lock_has_moves_only_if_it_must(locker):
    lock = locker.lock(request("numpy==1.21.0"))
    assert added(locker, lock, "NumPy", "tensorflow>=2") == lock
    assert versions(added(locker, lock, "numpy", "tzdata", "tensorflow[and-cuda]"))["numpy"] == "1.21.0"
    assert versions(added(locker, lock, "numpy==1.24.0"))["numpy"] == "1.24.0"


def test_the_conda_solver_gets_the_proxy_and_this_process_never_does(index, tmp_path):
    seen = []
    reply_to = index.reply_to

    def as_a_proxy(path, accept):
        if path.startswith(index.address):  # Only a proxy is asked for a whole address.
            seen.append(dict(os.environ))
        return reply_to(path.removeprefix(index.address), accept)

    index.reply_to = as_a_proxy
    proxy = index.address.replace("://", "://me:s3cret@")
    before = dict(os.environ)
    variables = {"CONDA_CHANNEL_ALIAS": index.address, "HTTP_PROXY": proxy}
    assert [package.name for package in prefixes.solve(["zlib"], cache=tmp_path, variables=variables)] == ["zlib"]
    assert seen and all(during == before for during in [*seen, dict(os.environ)])


DAMAGE = {
    "empty": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "not text": lambda content: b"\xff\x00" * len(content),
    "other values": lambda content: content.replace(b"1.22.4", b"1.22.5").replace(b"absent", b"broken"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_made_again(damage, index, tmp_path):
    def answers():
        locker = index.locker(tmp_path)
        with pytest.raises(Unbuildable) as refusal:
            locker.lock(request("absent"))
        return locker.lock(request("pandas")), locker.versions("numpy", "3.9"), refusal.value.message

    before = answers()
    folders = ["locks", "answers"] if damage == "other values" else ["locks", "answers", "conda", "uv"]
    files = [file for folder in folders for file in (tmp_path / folder).rglob("*") if file.is_file()]
    assert files
    for file in files:
        file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert answers() == before

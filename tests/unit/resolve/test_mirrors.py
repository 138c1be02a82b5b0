"""Locking from mirrors as they are found in companies: with no dates, with extra indexes, and behind a sign-in page."""

import json
import os
import socket

import pytest

from builder.catalog.releases import all_releases, find_release, resolved_versions
from builder.context.wiring import installer_for, open_project
from builder.index.settings.variables import download_variables
from builder.index.uv import Uv
from builder.model.errors import Fault, Unbuildable
from builder.model.options import ProjectOptions
from builder.resolve.locker import LockRequest
from tests.support import TF, write
from tests.unit.loopback_index import JSON, Reply, serving_index
from tests.unit.recorded_progress import record_progress

pytestmark = pytest.mark.uv

SIGN_IN = "<html><title>Sign in</title><a href='/help'>Help</a><form><input type='password'></form></html>"
LASTING_SIGN_IN = Reply(SIGN_IN, headers={"Cache-Control": "max-age=3600"})


@pytest.fixture
def index():
    with serving_index() as index:
        index.add("tensorflow", "2.9.1", "2022-05-23", requires=["numpy"])
        index.add("numpy", "1.22.4", "2022-05-20")
        index.add("numpy", "1.24.0", "2022-12-18")
        index.add("pandas", "1.3.0", requires=["numpy"])
        yield index


@pytest.fixture
def extra():
    with serving_index() as extra:
        yield extra


@pytest.fixture
def progress():
    return record_progress()


@pytest.fixture
def new_locker(index, extra, progress, tmp_path, monkeypatch):
    """Returns a locker as a new command would make it, for a requirements file with these extra indexes."""
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    for name, value in index.variables.items():
        monkeypatch.setenv(name, value)
    return lambda *extras: index.locker(tmp_path, uv=Uv(download_variables(None, extras)))


def locked(locker, *requirements):
    request = LockRequest(release=find_release(TF, "2.9.1"), python="3.9", requirements=requirements)
    return locker.lock(request).environment.packages


def test_without_dates_tensorflows_packages_come_from_the_record_and_the_others_suit_them(index, new_locker, progress):
    index.html_only = True
    index.add("pandas", "1.5.0", requires=["numpy"])
    index.add("pandas", "2.0.0", requires=["numpy>=1.24"])
    assert locked(new_locker(), "pandas") == {"tensorflow": "2.9.1", "numpy": "1.22.4", "pandas": "1.5.0"}
    assert "no upload times" in progress.notes[0]


@pytest.mark.parametrize("requirement", ["numpy>1.23", "pandas==2.0.0"])
def test_the_record_gives_way_to_what_the_user_asks_for(index, new_locker, requirement):
    index.html_only = True
    index.add("pandas", "2.0.0", requires=["numpy>=1.24"])
    assert locked(new_locker(), requirement)["numpy"] == "1.24.0"


def test_every_release_is_on_record_for_each_of_its_pythons():
    for release in all_releases(TF):
        for python in release.pythons:
            assert {"numpy", "protobuf"} <= resolved_versions(release, python).keys()
    assert resolved_versions(find_release(TF, "2.7.0"), "3.9.20")["numpy"] == "1.21.4"
    assert resolved_versions(find_release(TF, "2.9.1"), "3.7")["numpy"] == "1.21.6"


def test_pips_extra_indexes_are_merged_with_the_main_one(extra, new_locker):
    extra.add("numpy", "1.10.0")
    extra.add("private", "1.0")
    locker = new_locker(extra.url)
    assert locked(locker, "private") == {"tensorflow": "2.9.1", "numpy": "1.22.4", "private": "1.0"}
    assert locker.versions("numpy", "3.9") == ["1.10.0", "1.22.4", "1.24.0"]


POETRY = """
    [tool.poetry]
    name = "mine"
    dependencies.private = {{version = "*", source = "team"}}
    source = [{{name = "team", url = "{url}"}}]
"""


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [("requirements.txt", "--extra-index-url {url}\nprivate", "99.0"), ("pyproject.toml", POETRY, "1.0")],
    ids=["pip", "poetry"],
)
@pytest.mark.usefixtures("new_locker")
def test_only_pips_extra_index_gives_way_to_a_newer_public_release(index, extra, project, file, text, expected):
    extra.add("private", "1.0")
    index.add("private", "99.0")
    write(project, {file: text.format(url=extra.url)})
    uv = installer_for(open_project(ProjectOptions())).uv
    assert locked(index.locker(project.parent / "cache", uv=uv), "private")["private"] == expected


def test_an_extra_index_that_nobody_serves_is_passed_over_with_one_note(new_locker, progress):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        locker = new_locker(f"http://me:secret-4711@{address}")
        assert locked(locker)["numpy"] == "1.22.4"
        assert locker.versions("pandas", "3.9") == ["1.3.0"]
    [note] = progress.notes
    assert f"{address} does not answer, so it is passed over" in note
    assert "secret-4711" not in note


@pytest.mark.parametrize("reply", [Reply("", status=503), Reply(SIGN_IN)], ids=["down", "sign-in"])
def test_nothing_that_was_found_without_an_extra_index_outlasts_its_return(extra, new_locker, reply):
    extra.add("pandas", "1.4.0")
    extra.add("private", "1.0")
    extra.reply_to_all = reply
    assert locked(new_locker(extra.url), "pandas")["pandas"] == "1.3.0"
    with pytest.raises(Fault, match="may have what is missing"):
        locked(new_locker(extra.url), "private")
    extra.reply_to_all = None
    assert locked(new_locker(extra.url), "pandas")["pandas"] == "1.4.0"


def test_settings_of_uvs_that_would_change_a_lock_are_not_followed(index, new_locker, tmp_path, monkeypatch):
    write(tmp_path, {"settings.toml": f'index-url = "{index.url}"\nconstraint-dependencies = ["numpy<1.21"]'})
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "settings.toml"))
    monkeypatch.setenv("UV_RESOLUTION", "lowest")
    index.add("numpy", "1.20.0")
    index.add("numpy", "1.21.0")
    assert locked(new_locker())["numpy"] == "1.22.4"


@pytest.mark.parametrize("redirects", [False, True])
def test_a_sign_in_page_is_a_fault_and_leaves_nothing_behind(index, new_locker, redirects):
    locker = new_locker()
    locked(locker)
    index.replies["/login"] = LASTING_SIGN_IN
    index.reply_to_all = Reply("", status=302, headers={"Location": "/login"}) if redirects else LASTING_SIGN_IN
    with pytest.raises(Fault, match="web page, such as one to sign in"):
        locked(locker, "pandas==1.3.0")
    with pytest.raises(Fault, match="web page, such as one to sign in"):
        locker.versions("pandas", "3.9")
    index.reply_to_all = None
    assert "pandas" in locked(new_locker(), "pandas==1.3.0")
    assert new_locker().versions("pandas", "3.9") == ["1.3.0"]


@pytest.mark.parametrize("path", ["/simple/tzdata/", "/files/pandas-1.4.0-py3-none-any.whl"])
def test_a_sign_in_page_in_one_place_does_not_lead_to_an_older_version(index, new_locker, path):
    index.add("pandas", "1.4.0", requires=["tzdata"])
    index.add("tzdata", "1.0")
    index.replies[path] = Reply(SIGN_IN)
    with pytest.raises(Fault, match="sign in"):
        locked(new_locker(), "pandas")


@pytest.mark.parametrize("page", [SIGN_IN, f"  <!DOCTYPE html>\n{SIGN_IN}"], ids=["plain", "indented"])
def test_a_sign_in_page_in_place_of_a_wheels_metadata_is_a_fault(index, new_locker, page):
    wheel = index.add("tqdm", "1.0")
    listed = {"filename": wheel.name, "url": index.url_of(wheel), "hashes": {"sha256": wheel.sha256}}
    listed |= {"core-metadata": True, "upload-time": "2020-01-01T00:00:00Z"}
    index.replies["/simple/tqdm/"] = Reply(json.dumps({"name": "tqdm", "files": [listed]}), JSON)
    index.replies[f"/files/{wheel.name}"] = index.replies[f"/files/{wheel.name}.metadata"] = Reply(page)
    with pytest.raises(Fault, match="sign in"):
        locked(new_locker(), "tqdm")


@pytest.mark.parametrize("page", ["", "<h1>Links for empty</h1><form><input name=refresh></form>", "<h1>empty</h1>"])
def test_a_true_page_with_no_files_is_a_bad_pin(index, new_locker, page):
    index.replies["/simple/empty/"] = Reply(page)
    with pytest.raises(Unbuildable):
        locked(new_locker(), "empty==1.0")


@pytest.mark.parametrize("everywhere", [False, True])
def test_a_sign_in_page_before_the_conda_channel_is_a_fault_and_leaves_nothing_behind(index, new_locker, everywhere):
    own_replies = dict(index.replies)
    index.replies["/conda-forge/linux-64/repodata.json"] = LASTING_SIGN_IN
    index.reply_to_all = LASTING_SIGN_IN if everywhere else None
    with pytest.raises(Fault, match=r"conda-forge's index.*sign in"):
        locked(new_locker())
    index.replies, index.reply_to_all = own_replies, None
    assert "numpy" in locked(new_locker())


def test_with_no_index_in_uvs_file_packages_come_from_its_folder_alone(index, new_locker, tmp_path, monkeypatch):
    wheels = [index.add("tensorflow", "2.9.1", requires=["numpy"]), index.add("numpy", "1.20.0")]
    folder = write(tmp_path / "wheels", {wheel.name: wheel.content for wheel in wheels})
    write(tmp_path, {"uv.toml": f"no-index = true\nfind-links = ['{folder}']"})
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    assert locked(new_locker()) == {"tensorflow": "2.9.1", "numpy": "1.20.0"}
    with pytest.raises(Unbuildable, match="pandas"):
        locked(new_locker(), "pandas")

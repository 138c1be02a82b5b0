"""Listing a package's releases, from the pages of an index on the loopback address."""

import datetime
import json
import socket

import pytest
from packaging.requirements import Requirement

from builder import resources
from builder.catalog.releases import all_releases
from builder.index.pages import listed_files
from builder.index.releases import Index
from builder.index.session import IndexSession
from builder.index.settings.variables import download_variables
from builder.index.uv import Uv
from builder.model.errors import Fault
from scripts import refresh_releases
from tests.support import TF
from tests.unit.loopback_index import JSON, Reply, serving_index

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

WHEEL = "demo-1.0-py3-none-any.whl"
LINK = f'<a href="{WHEEL}">{WHEEL}</a>'


@pytest.fixture
def server():
    with serving_index() as server:
        yield server


@pytest.fixture(params=["json", "html"])
def either_page(request, server):
    server.html_only = request.param == "html"


@pytest.fixture
def index(server):
    return Index(Uv(server.variables))


def json_page(*entries, content_type=JSON, **rest):
    return Reply(json.dumps({"files": entries, **rest}), content_type)


def test_versions_are_the_final_releases_that_install_on_this_python(server, index, either_page):
    server.add("demo", "1.10")
    server.add("demo", "1.9")
    server.add("demo", "2.0", requires_python=">=3.10")
    server.add("demo", "2.1", yanked=True)
    server.add("demo", "3.0rc1")
    server.add("demo", "3.1", requires_python="three or later")
    assert index.versions("demo", "3.9.20") == ["1.9", "1.10", "3.1"]
    assert index.versions("demo", "3.10.15") == ["1.9", "1.10", "2.0", "3.1"]


@pytest.mark.parametrize(
    ("tag", "pythons"),
    [
        ("cp37-cp37m-manylinux1_x86_64", ["3.7"]),
        ("cp39-cp39-manylinux_2_17_x86_64.manylinux2014_x86_64", ["3.9"]),
        ("cp38-abi3-manylinux2014_x86_64", ["3.9", "3.11"]),
        ("py2.py3-none-any", ["3.7", "3.9", "3.11"]),
        ("py2-none-any", []),
        ("cp39-cp39-win_amd64", []),
        ("cp39-cp39-manylinux2014_aarch64", []),
    ],
)
def test_a_wheel_counts_for_the_pythons_of_its_tag_on_linux(server, index, tag, pythons):
    server.add("demo", "1.0", tag=tag)
    assert [python for python in ("3.7", "3.9", "3.11") if index.versions("demo", python)] == pythons


def test_source_counts_only_for_a_package_that_needs_no_compiler(server, index):
    server.add_broken_source("pure", "1.0")
    server.add("pure", "2.0")
    server.add_broken_source("compiled", "1.0")
    server.add("compiled", "2.0", tag="cp39-cp39-manylinux2014_x86_64")
    assert index.versions("pure", "3.9") == ["1.0", "2.0"]
    assert index.versions("compiled", "3.9") == ["2.0"]


def test_suitable_pythons_are_those_with_wheels_or_else_those_that_the_source_allows(server, index, either_page):
    server.add("demo", "1.0", tag="cp38-cp38-manylinux2014_x86_64")
    server.add_broken_source("demo", "1.0")
    server.add_broken_source("demo", "2.0", requires_python=">=3.9")
    pythons = ["3.8.99", "3.9.99", "3.10.99"]
    assert index.suitable_pythons(Requirement("demo<2"), pythons) == ["3.8.99"]
    assert index.suitable_pythons(Requirement("demo==2.0"), pythons) == ["3.9.99", "3.10.99"]
    assert index.suitable_pythons(Requirement("demo==3.0"), pythons) == []


def test_a_release_has_the_date_of_its_last_file(server, index):
    server.add("demo", "1.0", "2021-03-04")
    server.add("demo", "1.0", "2021-05-06", tag="cp39-cp39-manylinux2014_x86_64")
    server.add("demo", "2.0", "2022-01-01")
    assert index.date("demo", "1.0") == datetime.date(2021, 5, 6)
    assert index.date("demo", "3.0") is None


def test_a_page_is_fetched_once(server, index):
    server.add("demo", "1.0")
    index.versions("demo", "3.9")
    index.date("demo", "1.0")
    assert server.requests == ["/simple/demo/"]


def test_a_package_that_the_index_lacks_has_no_versions(index):
    assert index.versions("absent", "3.9") == []


def test_the_first_index_that_has_a_package_is_taken_and_extra_ones_come_first(server):
    server.add("demo", "2.0")
    server.add("other", "2.0")
    server.replies["/extra/demo/"] = Reply(LINK)
    index = Index(Uv(server.variables | {"UV_EXTRA_INDEX_URL": f"{server.address}/extra/"}))
    assert index.versions("demo", "3.9") == ["1.0"]
    assert index.versions("other", "3.9") == ["2.0"]


UNUSUAL_PAGES = {
    "plain text": Reply(LINK, "text/plain"),
    "no content type": Reply(LINK, None),
    "a malformed content type": Reply(LINK, "html;;"),
    "an unknown charset": Reply(LINK, "text/html; charset=unheard-of"),
    "XHTML": Reply(f'<?xml version="1.0"?><body>{LINK}</body>', "application/xhtml+xml"),
    "a newer minor API": Reply(f'<meta name="pypi:repository-version" content="1.99">{LINK}'),
    "a newer major API": Reply(f'<meta name="pypi:repository-version" content="2.0">{LINK}'),
    "a malformed API version": Reply(f'<meta name="pypi:repository-version" content="new">{LINK}'),
    "sloppy tags": Reply(f"</p><![ if old]><ul><li><a href={WHEEL}>\n  {WHEEL}\n</a><li></table>"),
    "other links": Reply(f'<a href="..">../</a><a href="http://[">x</a><a href="e">demo-2.0-py2.7.egg</a>{LINK}'),
    "a wheel with a bad name": Reply(f'<a href="x">demo-latest.whl</a>{LINK}'),
    "JSON with only file names": json_page({"filename": WHEEL}),
    "JSON under the general type": json_page({"filename": WHEEL}, content_type="application/json"),
    "JSON of a newer API": json_page({"filename": WHEEL}, meta={"api-version": "2.0"}),
    "JSON with blanks": json_page({"filename": WHEEL, "yanked": None, "upload-time": "", "hashes": None}),
    "JSON with odd fields": json_page({"filename": WHEEL, "provenance": "../here", "size": "big", "gpg-sig": "no"}),
    "JSON with other files": json_page({"filename": "README"}, {"filename": WHEEL}),
}


@pytest.mark.parametrize("page", UNUSUAL_PAGES.values(), ids=UNUSUAL_PAGES)
def test_an_unusual_page_is_read_without_a_warning(server, index, page):
    server.replies["/simple/demo/"] = page
    assert index.versions("demo", "3.9") == ["1.0"]


def test_a_reason_for_yanking_counts_as_yanked(server, index):
    server.replies["/simple/demo/"] = json_page({"filename": WHEEL, "yanked": "It is broken."})
    assert index.versions("demo", "3.9") == []


@pytest.mark.parametrize(
    "reply",
    [Reply("", status=500), Reply("<html>", JSON), Reply("[]", JSON), json_page("a name"), json_page({"url": "x"})],
)
def test_a_failing_index_is_a_fault_and_not_an_empty_list(server, index, reply):
    server.replies["/simple/demo/"] = reply
    with pytest.raises(Fault, match="Cannot list the releases of demo"):
        index.uploads("demo")


def test_the_login_in_the_address_is_sent_and_never_shown(server):
    def versions_with(password):
        url = server.url.replace("://", f"://team:{password}@")
        return Index(Uv(server.variables | {"UV_DEFAULT_INDEX": url})).versions("demo", "3.9")

    server.add("demo", "1.0")
    server.login = "team:right-4711"
    assert versions_with("right-4711") == ["1.0"]
    with pytest.raises(Fault, match="401") as fault:
        versions_with("wrong-4711")
    assert "wrong-4711" not in fault.value.message


def test_a_token_in_the_path_is_shown_as_its_variable(server, monkeypatch):
    monkeypatch.setenv("INDEX_TOKEN", "tok-4711")
    server.replies["/tok-4711/demo/"] = Reply("", status=403)
    url = download_variables(f"{server.address}/${{INDEX_TOKEN}}")["UV_DEFAULT_INDEX"]
    with pytest.raises(Fault) as fault:
        listed_files(IndexSession({}), url, "demo")
    assert "/${INDEX_TOKEN}/demo/" in fault.value.message


def test_the_users_proxy_is_used(server):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"https://127.0.0.1:{reserved.getsockname()[1]}"
        # The loopback server stands for the proxy, and its refusal to open a tunnel shows that it was asked.
        with pytest.raises(Fault, match="Tunnel connection failed: 501"):
            listed_files(IndexSession({"HTTPS_PROXY": server.address}), url, "demo")


def test_the_users_ca_bundle_wins_over_the_variable_of_requests(server, tmp_path, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "other.pem"))
    (tmp_path / "empty.pem").touch()
    session = IndexSession({"SSL_CERT_FILE": str(tmp_path / "empty.pem")})
    with pytest.raises(Fault, match=r"(?i)no.certificate"):
        listed_files(session, server.url.replace("http", "https"), "demo")


def test_the_table_of_releases_is_made_from_the_linux_wheels(server, index, capsys):
    server.add("tensorflow", "2.99.0", "2030-01-09", tag="cp311-cp311-manylinux2014_x86_64")
    server.add("tensorflow", "2.99.0", "2030-01-08", tag="cp39-cp39-manylinux2014_x86_64")
    server.add("tensorflow", "2.98.0", tag="cp39-cp39-win_amd64")
    server.add("tensorflow", "1.3.0", tag="cp36-cp36m-manylinux2010_x86_64")
    releases = refresh_releases.releases_among(index.uploads("tensorflow"))
    assert refresh_releases.table_text(releases).splitlines()[1:] == [
        "2.99.0: {date: 2030-01-08, pythons: [3.9, 3.11]}"
    ]
    assert refresh_releases.report_missing(releases) == 1
    assert "2.99.0" in capsys.readouterr().out


def test_the_table_of_releases_is_written_as_it_is_read():
    written = (resources.folder("envs") / "tensorflow" / "releases.yaml").read_text(encoding="utf-8")
    assert refresh_releases.table_text(all_releases(TF)) == written
    assert refresh_releases.report_missing(all_releases(TF)) == 0

"""The shape of envs/packages.yaml, and the script that compares its rows with an index."""

import io
import sys
import tarfile
import threading
import zipfile
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import msgspec
import pytest
import requests
import yaml
from packaging.utils import canonicalize_name

from builder import resources
from builder.catalog.packages import package_table
from scripts import check_packages

TABLE = resources.table("packages")
PACKAGES = {*TABLE["imports"].values(), *TABLE["same_name"]}
IMPORT_NAMES = [*TABLE["imports"], *(package.replace("-", "_") for package in TABLE["same_name"])]


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_package_names_are_canonical():
    claimed = check_packages.claimed_imports(package_table())
    names = [*claimed, *TABLE["system"], *TABLE["not_for_linux"], *TABLE["colab_system"]]
    assert [name for name in names if name != canonicalize_name(name, validate=True)] == []


def test_import_names_are_identifiers_of_at_most_three_parts():
    for name in IMPORT_NAMES:
        parts = name.split(".")
        assert len(parts) <= 3, name
        assert all(part.isidentifier() for part in parts), name


def test_no_import_name_appears_twice():
    assert repeated(IMPORT_NAMES) == []


def test_no_key_is_written_twice():
    """Loading the file would keep the last of two equal keys, so this reads its syntax tree."""
    document = yaml.compose((resources.folder("envs") / "packages.yaml").read_text(encoding="utf-8"))
    for _, section in document.value:
        if isinstance(section, yaml.MappingNode):
            assert repeated(key.value for key, _ in section.value) == []


def test_no_import_name_is_in_the_standard_library():
    assert [name for name in IMPORT_NAMES if name.split(".")[0] in sys.stdlib_module_names] == []


def test_shared_namespaces_and_generic_names_belong_to_no_package():
    unowned = {"azure", "config", "data", "google", "google.cloud", "google.colab", "models", "tensorflow", "utils"}
    assert unowned.isdisjoint(IMPORT_NAMES)


@pytest.mark.parametrize("section", ["imports", "same_name", "alternatives", "not_for_linux", "colab_system"])
def test_sections_are_sorted(section):
    assert list(TABLE[section]) == sorted(TABLE[section], key=str.lower)


def test_alternatives_stand_in_for_packages_of_the_table():
    for package, alternatives in TABLE["alternatives"].items():
        assert package in PACKAGES
        assert PACKAGES.isdisjoint(alternatives)


def test_no_package_is_both_inferred_and_left_out():
    assert PACKAGES.isdisjoint(TABLE["not_for_linux"])
    assert PACKAGES.isdisjoint(TABLE["colab_system"])


class IndexHandler(BaseHTTPRequestHandler):
    """Serves the files of a `LocalIndex`, in ranges when asked, and lists them under /demo/."""

    def do_HEAD(self):
        self.start_reply(200, self.server.files[self.path[1:]])

    def do_GET(self):
        if self.path == "/demo/":
            links = [f'<a href="/{name}">{name}</a>' for name in self.server.files]
            self.reply(200, "\n".join(links).encode())
        elif self.path[1:] not in self.server.files:
            self.reply(404, b"")
        elif "Range" in self.headers:
            content = self.server.files[self.path[1:]]
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            self.reply(206, content[first : last + 1], f"bytes {first}-{last}/{len(content)}")
        else:
            self.reply(200, self.server.files[self.path[1:]])

    def start_reply(self, status, body, content_range=None):
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        if content_range:
            self.send_header("Content-Range", content_range)
        self.end_headers()

    def reply(self, status, body, content_range=None):
        self.start_reply(status, body, content_range)
        self.server.bytes_sent += len(body)
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class LocalIndex(HTTPServer):
    """An index on the loopback address that has one package, `demo`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), IndexHandler)
        self.files = {}
        self.bytes_sent = 0

    def add_wheel(self, version, path, platform="any", content=""):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as wheel:
            wheel.writestr(path, content)
            wheel.writestr(f"demo-{version}.dist-info/METADATA", "Name: demo\n")
        self.files[f"demo-{version}-py3-none-{platform}.whl"] = buffer.getvalue()

    def add_source_archive(self, version, path, content=b""):
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            member = tarfile.TarInfo(f"demo-{version}/{path}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        self.files[f"demo-{version}.tar.gz"] = buffer.getvalue()

    def check(self, *names, package="demo"):
        with requests.Session() as session:
            session.trust_env = False
            return check_packages.check({package: list(names)}, [f"http://127.0.0.1:{self.server_port}"], session)


@pytest.fixture
def index():
    with LocalIndex() as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("shapes", "shapes/__init__.py"),
        ("shapes", "shapes.py"),
        ("shapes", "shapes.cpython-311-x86_64-linux-gnu.so"),
        ("shapes", "demo-1.0.data/purelib/shapes/__init__.py"),
        ("acme.cloud.shapes", "acme/cloud/shapes/__init__.py"),
    ],
)
def test_a_right_row_is_accepted(index, capsys, name, path):
    index.add_wheel("1.0", path)
    assert index.check(name) == 0
    assert capsys.readouterr().out == "1 right, 0 wrong, 0 not checked.\n"


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("shapes", "Shapes/__init__.py"),
        ("shapes", "shapes_extra/__init__.py"),
        ("shapes", "demo/shapes.py"),
        ("shapes", "shapes/README.txt"),
        ("shapes", "shapes.libs/libshapes.so"),
        ("acme.cloud.shapes", "acme/cloud/colours/__init__.py"),
    ],
)
def test_a_wrong_row_is_rejected(index, capsys, name, path):
    index.add_wheel("1.0", path)
    assert index.check(name) == 1
    assert capsys.readouterr().out == f"{name}: not in demo\n0 right, 1 wrong, 0 not checked.\n"


def test_a_wheel_is_not_downloaded_whole(index):
    index.add_wheel("1.0", "shapes.py", content="#" * 1_000_000)
    assert index.check("shapes") == 0
    assert index.bytes_sent < 100_000


def test_a_name_that_left_the_newest_release_is_found_in_an_older_one(index):
    index.add_wheel("1.0", "old_name.py")
    index.add_wheel("2.0", "new_name.py")
    assert index.check("old_name", "new_name") == 0


def test_wheels_for_other_platforms_do_not_count(index):
    index.add_wheel("1.0", "linux_only.py", platform="manylinux2014_x86_64")
    index.add_wheel("2.0", "windows_only.py", platform="win_amd64")
    assert index.check("linux_only") == 0
    assert index.check("windows_only") == 1


def test_prereleases_count_only_without_a_final_release(index):
    index.add_wheel("2.0.dev1", "nightly.py")
    assert index.check("nightly") == 0
    index.add_wheel("1.0", "stable.py")
    assert index.check("nightly") == 1


@pytest.mark.parametrize(
    ("path", "content"),
    [("shapes.py", b""), ("src/shapes/__init__.py", b""), ("demo.egg-info/top_level.txt", b"shapes\n")],
)
def test_a_package_without_wheels_is_read_from_its_source(index, path, content):
    index.add_source_archive("1.0", path, content)
    assert index.check("shapes") == 0
    assert index.check("colours") == 1


def test_a_row_that_cannot_be_checked_fails(index, capsys):
    assert index.check("shapes", package="absent") == 1
    assert index.check("shapes") == 1
    index.files["demo-1.0-py3-none-any.whl"] = b"This is not a zip file, though it has the name of one."
    assert index.check("shapes") == 1
    assert capsys.readouterr().out.count("0 right, 0 wrong, 1 not checked.") == 3


def test_an_alternative_must_hold_the_names_of_its_package():
    table = msgspec.structs.replace(
        package_table(), imports={"Shapes": "demo"}, same_name={"two-words"}, alternatives={"demo": ["demo-nightly"]}
    )
    expected = {"demo": ["Shapes"], "demo-nightly": ["Shapes"], "two-words": ["two_words"]}
    assert check_packages.claimed_imports(table) == expected

"""Reading releases takes little, runs nothing, and is given up quietly where an index or a wheel does not allow it."""

import os
import random
import socket

import pytest

from builder.index.session import IndexSession
from builder.report.upstream import reason
from builder.store.store import Store
from builder.upstream import reader, sources
from builder.upstream.ranges import BLOCK, Downloader, RangeFile
from tests.unit.loopback_index import Reply
from tests.unit.releases import error

NO_NAME = error("AttributeError: module 'PIL' has no attribute 'old'")
INIT = "PIL/__init__.py"
FOUND = [("pillow", "1.0.0", "2.0.0")]
BULK = {"PIL/_native.so": random.Random(0).randbytes(2_000_000)}


@pytest.fixture
def two_releases(releases):
    releases.add("pillow", "1.0.0", {INIT: "old = 1", **BULK})
    releases.add("pillow", "2.0.0", {INIT: "", **BULK})
    return releases


def downloads(releases):
    return [path for path in releases.index.requests if path.startswith("/files/")]


def test_any_span_of_a_file_reads_as_it_is(releases, tmp_path):
    chance = random.Random(1)
    content = chance.randbytes(70 * BLOCK + 17)
    releases.index.replies["/file"] = Reply(content)
    downloader = Downloader(IndexSession({}))
    with downloader.within(size=10**7, seconds=600):
        file = RangeFile(f"{releases.index.address}/file", tmp_path, downloader)
        for _ in range(100):
            start, size = chance.randrange(len(content) + 9), chance.choice([0, 1, 30, BLOCK, 3 * BLOCK + 1])
            file.seek(start)
            assert file.read(size) == content[start : start + size]
        file.seek(-5, os.SEEK_END)
        assert file.read() == content[-5:]
        file.seek(0)
        assert file.read() == content
    assert releases.index.bytes_sent == len(content) + 1


@pytest.mark.parametrize("html_only", [False, True])
def test_only_a_small_part_is_downloaded_and_only_once(html_only, two_releases):
    two_releases.index.html_only = html_only
    assert two_releases.forecasts(NO_NAME, pillow="2.0.0") == FOUND
    assert two_releases.index.bytes_sent < 500_000
    two_releases.index.requests.clear()
    assert two_releases.forecasts(NO_NAME, pillow="2.0.0") == FOUND
    assert downloads(two_releases) == []


def test_another_file_under_the_same_name_is_not_taken_from_the_cache(releases):
    releases.add("pillow", "1.0.0 2.0.0", {INIT: ""})
    assert releases.forecasts(NO_NAME, pillow="2.0.0") == []
    releases.index._files["pillow"].pop(0)
    releases.add("pillow", "1.0.0", {INIT: "old = 1"})
    assert releases.forecasts(NO_NAME, pillow="2.0.0") == FOUND


def test_the_code_is_never_run(releases, tmp_path):
    trace = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    releases.add("pillow", "1.0.0", {INIT: f"{trace}old = 1"})
    releases.add("pillow", "2.0.0", {INIT: f"{trace}# old"})
    assert releases.forecasts(NO_NAME, pillow="2.0.0") == FOUND
    assert not (tmp_path / "ran").exists()


def test_an_index_without_ranges_is_given_up_after_one_request(two_releases):
    two_releases.index.serves_ranges = False
    assert two_releases.forecasts(NO_NAME, pillow="2.0.0") == []
    assert len(downloads(two_releases)) == 1
    assert two_releases.progress.notes == [
        "Going on without reading the releases, since the index does not serve parts of files."
    ]


@pytest.mark.parametrize(
    ("limit", "value", "why"), [("MOST_BYTES", BLOCK, "too much"), ("MOST_SECONDS", -1, "too long")]
)
def test_the_bytes_and_the_time_are_bounded(limit, value, why, two_releases, monkeypatch):
    monkeypatch.setattr(reader, limit, value)
    assert two_releases.forecasts(NO_NAME, pillow="2.0.0") == []
    assert two_releases.index.bytes_sent < 2 * BLOCK
    assert why in two_releases.progress.notes[0]


def test_an_index_that_never_answers_holds_nothing_up(two_releases, monkeypatch):
    monkeypatch.setattr(reader, "MOST_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/simple"
        assert two_releases.forecasts(NO_NAME, url=url, pillow="2.0.0") == []
    assert two_releases.progress.notes == ["Going on without reading the releases, since it took too long."]


def test_a_package_that_grew_too_large_to_search_has_not_lost_its_methods(releases, monkeypatch):
    monkeypatch.setattr(sources, "SMALL_PACKAGE", 100)
    method = {"PIL/_a.py": "class _A:\n    def old(self): pass"}
    releases.add("pillow", "1.0.0", method)
    releases.add("pillow", "2.0.0", {**method, "PIL/_b.py": f"# {random.Random(0).randbytes(200).hex()}"})
    assert releases.forecasts(error("AttributeError: '_A' object has no attribute 'old'"), pillow="2.0.0") == []


def test_code_that_is_too_deep_to_follow_ends_the_reading_alone(releases):
    chain = {f"PIL/m{number}.py": f"from .m{number + 1} import *" for number in range(1000)}
    releases.add("pillow", "1.0.0 2.0.0", {INIT: "from .m0 import *", **chain})
    assert releases.forecasts(NO_NAME, pillow="2.0.0") == []
    assert "unexpected RecursionError" in releases.progress.notes.pop()


def test_an_index_that_fails_is_no_fault_of_the_search(two_releases):
    two_releases.index.replies["/simple/pillow/"] = Reply("", status=503)
    assert two_releases.forecasts(NO_NAME, pillow="2.0.0") == []
    assert "Cannot list the releases of pillow" in two_releases.progress.notes[0]


@pytest.mark.parametrize("damage", ["cut", "noise", "garbled", "gone", "syntax", "no wheel"])
def test_a_release_that_cannot_be_read_is_stepped_over(damage, releases):
    releases.add("pillow", "1.0.0", {INIT: "old = 1"})
    releases.add("pillow", "2.0.0", {INIT: ""})
    if damage == "no wheel":
        releases.index.add_broken_source("pillow", "1.5.0")
    else:
        (wheel,) = releases.add("pillow", "1.5.0", {INIT: "print 'old'" if damage == "syntax" else "old = 22222"})
        replies = {
            "cut": Reply(wheel.content[:100]),
            "noise": Reply(b"<html>Sign in</html>"),
            "garbled": Reply(wheel.content[:47] + b"\xff\xff\xff" + wheel.content[50:]),
            "gone": Reply("", status=404),
            "syntax": Reply(wheel.content),
        }
        releases.index.replies[f"/files/{wheel.name}"] = replies[damage]
    assert releases.forecasts(NO_NAME, pillow="2.0.0") == FOUND
    change = releases.change(NO_NAME, "pillow", good={"pillow": "1.0.0"}, bad={"pillow": "2.0.0"})
    assert reason(change) == "Between 1.0.0 and 2.0.0, pillow removed `PIL.old`"


def test_damage_in_the_cache_lasts_for_one_question(two_releases):
    two_releases.forecasts(NO_NAME, pillow="2.0.0")
    for block in two_releases.folder.glob("blocks/*/*"):
        block.write_bytes(b"")
    for _ in range(2):
        two_releases.forecasts(NO_NAME, pillow="2.0.0")
    assert two_releases.forecasts(NO_NAME, pillow="2.0.0") == FOUND


def test_the_indexs_password_opens_its_files_and_is_not_stored(two_releases):
    two_releases.index.login = "me:hunter2"
    url = two_releases.index.url.replace("://", "://me:hunter2@")
    assert two_releases.forecasts(NO_NAME, url=url, pillow="2.0.0") == FOUND
    for path in two_releases.folder.rglob("*"):
        assert "hunter2" not in path.name and (path.is_dir() or b"hunter2" not in path.read_bytes())


def test_what_was_read_counts_toward_the_stores_budget_and_can_be_pruned(tmp_path):
    store = Store(tmp_path)
    with store.collecting("parts", label="parts"):
        pass
    assert store.entries() == []
    with store.collecting("parts", label="parts") as folder:
        folder.mkdir(parents=True)
        (folder / "0").write_bytes(bytes(1000))
        assert store.prune(0) == [] and folder.exists()
    assert [(entry.name, entry.size) for entry in store.prune(0)] == [("parts", 1000)]
    assert not folder.exists()


@pytest.mark.parametrize("kept", [0, 0.5])
def test_the_stored_parts_of_a_file_are_fetched_again_once_they_are_cut(kept, releases, tmp_path):
    content = random.Random(2).randbytes(3 * BLOCK)
    releases.index.replies["/file"] = Reply(content)

    def read():
        downloader = Downloader(IndexSession({}))
        with downloader.within(size=10**7, seconds=600):
            return RangeFile(f"{releases.index.address}/file", tmp_path / "parts", downloader).read()

    assert read() == content
    for part in (tmp_path / "parts").iterdir():
        part.write_bytes(part.read_bytes()[: int(part.stat().st_size * kept)])
    assert read() == content

"""What a writer that is killed leaves behind."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from builder.image.archive import write_archive
from builder.system import files
from tests.support import ROOT, contents, write
from tests.unit.tiny_images import image_with, layer

WRITER = """
import dataclasses, pathlib, sys
from builder.image.archive import write_archive
from builder.system import files
from tests.unit.tiny_images import image_with, layer

def stalls():
    yield bytes(2**21)
    print("writing", flush=True)
    sys.stdin.read()

if sys.argv[2] == "named":
    files._unnamed_file = lambda _: None
write_archive(image_with(dataclasses.replace(layer({}), read=stalls)), "tf", pathlib.Path(sys.argv[1]))
"""


@contextmanager
def writer_that_is_then_killed(path, kind):
    command = [sys.executable, "-c", WRITER, path, kind]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "writing\n"
            yield
        finally:
            process.kill()


@pytest.mark.only_on("linux")
def test_a_killed_writer_leaves_nothing(tmp_path):
    write(tmp_path, {"image.tar": "earlier"})
    with writer_that_is_then_killed(tmp_path / "image.tar", "unnamed"):
        pass
    assert contents(tmp_path) == {"image.tar": b"earlier"}


@pytest.mark.only_on("linux", "darwin")
def test_where_a_draft_needs_a_name_the_next_run_removes_it_once_its_writer_is_gone(tmp_path):
    with writer_that_is_then_killed(tmp_path / "image.tar", "named"):
        files.remove_abandoned_drafts(tmp_path)
    assert len(list(tmp_path.iterdir())) == 1
    write_archive(image_with(layer({})), "tf", tmp_path / "other.tar")
    assert [path.name for path in tmp_path.iterdir()] == ["other.tar"]


def test_a_file_with_the_longest_name_can_be_replaced(tmp_path):
    path = tmp_path / ("n" * (100 if sys.platform == "win32" else 255))
    with files.replacing(path) as file:
        file.write(b"1")
    assert path.read_bytes() == b"1"

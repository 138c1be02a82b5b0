"""Reading files however they were saved, and writing ours."""

import codecs
import hashlib
import io
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.diagnose.logs import PIECE_BYTES, pieces
from builder.model.errors import InputError
from builder.system import files
from tests.support import write

HASHES = [hashlib.sha256(bytes([number])).hexdigest() for number in range(50)]
TEXTS = {
    "empty": "",
    "one letter": "a",
    "one name": "six",
    "accents": "# café ±½\nnumpy\n",
    "hashes": "".join(f"a==1 --hash=sha256:{digest}\n" for digest in HASHES),
    "notebook": json.dumps({"source": "🎉 数据", "image/png": "iVBORw0KGgo+/" * 500}, ensure_ascii=False),
    "colours": "\x1b[1m1/8\x1b[0m \x1b[32m━━━━\x1b[0m\b\b\b\n" * 50,
    "a false declaration": '<?xml encoding="latin-1"?>\n# coding: gbk\né\n',
    "a late accent": "# plain\n" * 50_000 + "é",
}
UNICODE = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


def read(project, data):
    return files.read_text(write(project, {"file": data}) / "file")


def log_lines(data):
    lines = []
    for piece in pieces(io.BytesIO(data)):
        lines += piece.lines
    return lines


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_unicode_is_read_with_or_without_a_mark(name, encoding, mark, project):
    assert read(project, (mark + TEXTS[name]).encode(encoding)) == TEXTS[name]


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\x1a\ufeff")))
def test_valid_utf_8_is_never_taken_for_anything_else(project, text):
    assert read(project, text.encode()) == text


def test_bytes_that_are_not_unicode_are_replaced(project):
    assert read(project, "h5py  # €".encode("cp1252")) == "h5py  # \ufffd"


def test_any_bytes_in_a_comment_leave_the_other_lines_alone(project):
    path = write(project, {"e.yml": b"# " + bytes(range(128, 256)) + b"\nname: 2.10\n"}) / "e.yml"
    assert files.read_yaml(path) == {"name": "2.10"}


@pytest.mark.parametrize(
    "data", [b"a\r\nb\r\n", b"a\rb\r", b"a\r\nb\r\n\x1a", codecs.BOM_UTF8 + b"a\n" + codecs.BOM_UTF8 + b"b\n"]
)
def test_line_ends_stray_marks_and_a_last_ctrl_z_are_made_plain(data, project):
    assert read(project, data) == "a\nb\n"


def test_an_empty_file_is_read_without_a_word(project):
    write(project, {"empty": b""})
    script = "import pathlib, builder.system.files as files; print(repr(files.read_text(pathlib.Path('empty'))))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("''\n", "")


def test_a_few_bad_bytes_do_not_spoil_the_rest_of_a_log():
    assert log_lines(b"\x94\x81 cut\ncaf\xe9\n" + "━━ “done”\n".encode())[-1] == "━━ “done”"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_log_may_be_cut_in_the_middle_of_a_character(encoding):
    assert log_lines("Error: “x”\n🎉".encode(encoding)[:-1]) == ["Error: “x”"]


def test_the_first_piece_of_a_log_may_end_in_the_middle_of_a_character():
    data = b"a" * (PIECE_BYTES - 1) + "━\n“done”\n".encode()
    assert log_lines(data)[-1] == "“done”"


@pytest.mark.parametrize(
    ("reader", "text", "said"),
    [
        (files.read_yaml, "a: 1\nb: c: d", "file:2: not valid YAML"),
        (files.read_toml, "a =", "file is not valid TOML"),
        (files.read_json, "{", "file is not valid JSON"),
    ],
)
def test_a_file_that_does_not_parse_is_refused_by_name(reader, text, said, project):
    with pytest.raises(InputError, match=said):
        reader(write(project, {"file": text}) / "file")


def test_a_missing_file_is_refused_with_the_reason(project):
    with pytest.raises(InputError, match=r"Cannot read .*gone: No such file"):
        files.read_text(project / "gone")


def test_a_write_that_fails_leaves_no_draft_behind(project):
    write(project, {"taken/inside": ""})
    with pytest.raises(OSError):
        files.write_atomically(project / "taken", "text")
    assert [path.name for path in project.iterdir()] == ["taken"]


def test_the_same_files_are_written_to_the_same_folder_and_others_are_not(project):
    folder = files.write_once(project, {"a/b.py": "1"})
    assert (folder / "a/b.py").read_text() == "1"
    assert files.write_once(project, {"a/b.py": "1"}) == folder
    assert files.write_once(project, {"a/b.py": "2"}) != folder


def test_a_tree_is_removed_despite_a_locked_folder_and_a_link_is_not_followed(project):
    write(project, {"tree/locked/deep/file": "", "kept/file": ""})
    (project / "tree/link").symlink_to(project / "kept")
    (project / "tree/locked").chmod(0)
    files.remove_tree(project / "tree")
    assert not (project / "tree").exists()
    assert (project / "kept/file").exists()

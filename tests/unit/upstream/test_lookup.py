"""`envbuild explain --lookup`, against made-up releases."""

import pytest

from builder.diagnose.error import Error
from tests.support import envbuild, write

INIT = "PIL/__init__.py"
NO_NAME = """Traceback (most recent call last):
  File "C:\\work\\fit.py", line 3, in <module>
    import gensim
  File "C:\\env\\Lib\\site-packages\\{}", line 1, in <module>
    from PIL import old
ImportError: cannot import name 'old' from 'PIL' (C:\\env\\Lib\\site-packages\\PIL\\__init__.py)
"""
ASKED_BY_GENSIM = NO_NAME.format("gensim\\a.py")


@pytest.fixture
def look_up(releases, tmp_path, monkeypatch):
    for name, value in releases.index.variables.items():
        monkeypatch.setenv(name, value)

    def run(log, *options):
        write(tmp_path, {"log": log.encode()})
        return envbuild("explain", "log", *options, cwd=tmp_path)

    return run


@pytest.fixture
def removed(releases):
    releases.add("pillow", "9.4.0 9.5.0", {INIT: "old = 1"}, day="2023-04-01")
    releases.add("pillow", "10.0.0 11.0.0", {INIT: ""}, day="2023-07-01", links=["Changelog, https://example.org/c"])


def test_it_names_the_pin_and_says_that_it_was_not_tried(removed, look_up):
    assert look_up(ASKED_BY_GENSIM, "--lookup", "--json").json["lookup"] == {
        "requirements": ["pillow==9.5.0"],
        "pythons": [],
        "reason": "pillow 10.0.0 removed `PIL.old`, which gensim imports",
        "changelog": "https://example.org/c",
    }
    said = look_up(ASKED_BY_GENSIM, "--lookup").out
    assert 'has not been tried:\n  pip install "pillow==9.5.0"\n' in said
    assert said.endswith("Next: envbuild bisect fit.py\n")


def test_without_the_option_the_index_is_never_asked(removed, look_up, releases):
    assert look_up(ASKED_BY_GENSIM, "--json").json["lookup"] is None
    assert releases.index.requests == []


@pytest.mark.parametrize("version", ["", "pillow==9.0.0\n"])
def test_a_name_that_the_newest_release_has_is_pinned_forward(version, releases, look_up):
    releases.add("pillow", "8.0.0", {INIT: "old = 1"}, day="2021-01-01")
    releases.add("pillow", "9.0.0 9.1.0", {INIT: ""}, day="2022-01-01")
    releases.add("pillow", "10.0.0 11.0.0", {INIT: "old = 1"}, day="2023-07-01")
    assert look_up(version + ASKED_BY_GENSIM, "--lookup", "--json").json["lookup"]["requirements"] == ["pillow==10.0.0"]


@pytest.mark.parametrize("between", ["\n\n", " "])
def test_the_error_inside_a_layer_is_looked_up_and_not_the_words_around_it(between, removed, look_up):
    log = f"AttributeError: Exception encountered when calling A.call().{between}module 'PIL' has no attribute 'old'"
    kind, message = log.split(": ", 1)
    assert Error(type=kind, message=message).summary == "AttributeError: module 'PIL' has no attribute 'old'"
    assert look_up(log, "--lookup", "--json").json["lookup"]["requirements"] == ["pillow==9.5.0"]


def test_a_pin_of_tensorflow_has_its_undeclared_limits_and_its_pythons(releases, look_up):
    releases.add("tensorflow", "2.10.1 2.11.0 2.15.1", {"tensorflow/__init__.py": ""})
    releases.add("keras", "2.10.0", {"keras/api/_v2/keras/layers/__init__.py": "Old = 1"})
    releases.add("keras", "2.11.0 2.15.0", {"keras/api/_v2/keras/layers/__init__.py": ""})
    log = "tensorflow 2.15, keras 2.15\nAttributeError: module 'keras.api._v2.keras.layers' has no attribute 'Old'"
    said = look_up(log, "--lookup").out
    assert 'pip install "tensorflow==2.10.1" "numpy<2"\nIt needs Python 3.7 to 3.10.' in said


def test_a_name_that_a_later_keras_3_has_keeps_tensorflow(releases, look_up):
    releases.add("keras", "3.1.0 3.3.3", {"keras/ops.py": ""}, day="2024-03-01")
    releases.add("keras", "3.9.0 3.10.0", {"keras/ops.py": "new = 1"}, day="2025-03-01")
    log = "tensorflow 2.16.1, keras 3.3.3\nAttributeError: module 'keras.api.ops' has no attribute 'new'"
    assert look_up(log, "--lookup", "--json").json["lookup"]["requirements"] == ["keras==3.9.0"]


@pytest.mark.parametrize(
    "log",
    [
        NO_NAME.format("PIL\\a.py"),
        "ModuleNotFoundError: No module named 'PIL'",
        "ModuleNotFoundError: No module named 'my_helpers.old'",
        "ValueError: Shapes (None, 1) and (None, 3) are incompatible",
        "tensorflow 2.01\nAttributeError: module 'tensorflow' has no attribute 'Session'",
        "Segmentation fault",
    ],
)
def test_it_names_no_pin_where_no_release_is_the_cause(log, removed, look_up, releases):
    result = look_up(log, "--lookup")
    assert (result.code, "The lookup names no pin" in result.out) == (0, True)
    assert result.err == ""
    assert "/simple/my-helpers/" not in releases.index.requests


def test_an_index_without_ranges_leaves_the_rest_of_the_answer(removed, look_up, releases):
    releases.index.serves_ranges = False
    result = look_up(ASKED_BY_GENSIM, "--lookup", "--json")
    assert (result.code, result.json["lookup"], result.json["causes"][0]["id"]) == (0, None, "package-version-mismatch")
    assert "the index does not serve parts of files" in result.err

"""Long lines and large lists cost time and memory in proportion to their size.

A reader that backtracks would take hours on these inputs, so none of the tests needs a clock.
"""

import ast
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.model.errors import InputError
from builder.project.code.source_file import parse_without_data, read_source_file
from builder.project.notebook import read_notebook
from builder.requirements import editing
from builder.requirements.formats import read_needs
from builder.requirements.formats.script_block import read_script_block
from tests.support import notebook, write

SPACES = " " * 1_000_000
PADDED = {
    "requirements.txt": f"numpy{SPACES}==1.23.5{SPACES}; os_name != 'nt'{SPACES}# why\n",
    "environment.yml": f"dependencies:\n  - numpy{SPACES}==1.23.5\n",
    "pyproject.toml": f"[project]\ndependencies = [ {'#' * 500_000}\n'numpy{SPACES}==1.23.5']\n",
    "poetry.toml": f"[tool.poetry.dependencies]\nnumpy = '=={SPACES}1.23.5'\n",
    "setup.cfg": f"[options]\nzip{SPACES}safe = no\ninstall_requires =\n  numpy{SPACES}==1.23.5\n",
}


@pytest.mark.parametrize("name", PADDED)
def test_a_padded_line_is_read_and_edited(name, project):
    write(project, {name: PADDED[name].encode()})
    assert read_needs(Path(name)).described == ("numpy==1.23.5",)
    assert "1.26.4" in editing.changed(Path(name), PADDED[name], editing.Pin("numpy", "1.26.4"))


@pytest.mark.parametrize("unit", ["a", "a ", "/a-", "1."])
def test_a_line_that_is_too_long_for_a_requirement_is_refused(unit, project):
    write(project, {"r.txt": f"six\ngit+https://code.test/{unit * 300_000}".encode()})
    with pytest.raises(InputError, match=r"r\.txt:2: the line is over"):
        read_needs(Path("r.txt"))


def test_hashes_do_not_count_towards_the_length_of_a_line(project):
    write(project, {"r.txt": "six==1.0" + "".join(f" \\\n  --hash=sha256:{number:064}" for number in range(500))})
    assert len(read_needs(Path("r.txt")).hashes["six"]) == 500


def test_a_script_block_is_found_after_many_that_are_never_closed(project):
    text = "# /// script\n" * 300_000 + "pass\n# /// script\n# dependencies = ['six']\n# ///\n"
    write(project, {"train.py": text.encode()})
    assert read_script_block(Path("train.py")).described == ("six",)


def test_a_notebook_with_long_shell_lines_is_read(project):
    write(project, {"a.ipynb": notebook(f"!echo {'a' * 1_000_000}; pip install six", f"ls a{SPACES}\nb").encode()})
    assert [install.text for install in read_notebook(Path("a.ipynb")).installs] == ["six"]


@pytest.mark.parametrize("item", ["1, ", "[-1.5e-3, 0x1F],\n", "'cat.png', ", '{"a": (None, True), "b": []},\n'])
def test_a_large_list_makes_no_large_syntax_tree_and_hides_nothing(item, project):
    data = item * (300_000 // len(item))
    text = f"data = [{data} 'rows.csv', {data} 'C:/rows', load(), {data}]\nimport yaml\n"
    write(project, {"train.py": text.encode()})
    tree, _ = parse_without_data(text.encode())
    assert len(list(ast.walk(tree))) < 1000

    source = read_source_file(Path("train.py"), is_main=True)
    assert [(mention.text, mention.line) for mention in source.imports] == [("yaml", text.count("\n"))]
    assert "rows.csv" in source.strings
    assert [mention.text for mention in (*source.windows_paths, *source.calls)] == ["C:/rows", "load"]


def test_of_a_huge_generated_file_the_imports_are_still_read(project):
    text = "data = [" + "f(a), " * 400_000 + "]\nimport yaml\n"
    write(project, {"train.py": text.encode()})
    source = read_source_file(Path("train.py"), is_main=True)
    assert ([mention.text for mention in source.imports], source.calls) == (["yaml"], [])


LITERALS = st.recursive(
    st.integers() | st.text("a,'\"#[]\\ ", max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab", max_size=2), inner, max_size=2),
    max_leaves=8,
)


@given(LITERALS, st.sampled_from([repr, json.dumps]), st.sampled_from([", ", ",\n", ",  # it's [1,\n"]))
def test_thinned_code_parses_and_has_the_same_strings_and_lines(value, spell, separator):
    def strings_in(tree):
        return {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)}

    text = f"'''{'1, ' * 40_000}'''\nx = [{separator.join([spell(value)] * 400)}]\nend = 1\n"
    tree, strings = parse_without_data(text)
    whole = ast.parse(text)
    assert strings_in(tree) | strings == strings_in(whole)
    assert tree.body[-1].lineno == whole.body[-1].lineno

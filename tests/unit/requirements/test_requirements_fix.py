"""An answer as a change to the user's own files."""

from pathlib import Path

import pytest

from builder.requirements.fix import requirements_fix
from builder.requirements.formats import read_needs
from tests.support import write
from tests.unit.locks import a_lock

FIXED = ("numpy==1.26.4", "pandas==2.2.0", "tensorflow==2.15.1")
BROKEN = {
    "requirements.txt": "# mine\nTensorFlow-GPU >= 2.1, <2.5\nnumpy==2.0.2  # why",
    "mac.txt": "tensorflow-macos==2.9.0\n",
    "commented.toml": '[project]\ndependencies = [\n  # "six",\n  "tensorflow",\n]\n',
    "pip-list.txt": "Package Version\n------- -------\nnumpy   2.0.2\ntensorflow 2.4.4\n",
    "environment.yml": "dependencies:\n  - numpy=2.0.2=py39_0\n  - pip:\n      - tensorflow~=2.4\nprefix: /x\n",
    "conda.yml": "dependencies:\n- conda-forge::numpy>=2\n- tensorflow=2.4\n\nname: x\n",
    "either.yml": "dependencies:\n  - numpy=2.0|2.1\n  - tensorflow=2.4\n  - pip:\n",
    "pyproject.toml": '[project]\nkeywords = ["numpy"]\n'
    'dependencies = [\n  "numpy>=2", # it\'s [new]\n  "tensorflow",\n]\n',
    "poetry.toml": '[tool.poetry.dependencies]\nnumpy = "^2"\ntensorflow = {version = "~2.4"}\n\n[tool.black]\n',
    "Pipfile": '[packages]\nnumpy = "*"\ntensorflow = "==2.4.4"\n\n[dev-packages]\n',
    "setup.py": "NEEDED = ['numpy>=2', 'tensorflow']\nsetup(keywords=['numpy'], install_requires=NEEDED)\n",
    "setup.cfg": "[options]\ninstall_requires =\n\tnumpy>=2\n\ttensorflow\nzip_safe = no\n",
}


def fix_for(name, wanted=("tensorflow", "numpy", "pandas")):
    return requirements_fix(read_needs(Path(name)), a_lock(), wanted, new_file=Path("unused"))


@pytest.mark.parametrize("name", BROKEN)
def test_each_format_reads_back_as_the_answer_and_only_once_it_is_written(name, project):
    write(project, {name: BROKEN[name]})
    fix = fix_for(name)
    assert f"+++ b/{name}" in fix.diff and not fix.remarks
    assert (project / name).read_text() == BROKEN[name]
    fix.write()
    assert read_needs(Path(name)).described == FIXED


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        *[("# café", encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")],
        ("\ufeff# café", "utf-16-be"),
        ("# café", "cp1252"),
        ("# 依赖", "gbk"),
        ("# 一覧表、", "shift_jis"),
    ],
)
def test_all_else_in_the_file_stays_as_it_was(head, encoding, project):
    text = head + "\r\nnumpy[x] == {} ; python_version > '3'  # why\r\nnumpy-stl\r\n"
    write(project, {"r.txt": text.format("2.0.2").encode(encoding)})
    (project / "r.txt").chmod(0o640)
    mode = (project / "r.txt").stat().st_mode
    fix_for("r.txt", wanted=()).write()
    assert (project / "r.txt").read_bytes() == text.replace(" == {}", "==1.26.4").encode(encoding)
    assert (project / "r.txt").stat().st_mode == mode


def test_a_pin_is_changed_in_the_included_file_that_holds_it(project):
    write(project, {"r.txt": "-i https://me:hunter2@index.test\n-r base.txt\n", "base.txt": "numpy==2.0.2\n"})
    fix = fix_for("r.txt", wanted=("numpy", "pandas"))
    assert "hunter2" not in fix.diff
    fix.write()
    assert (project / "base.txt").read_text() == "numpy==1.26.4\n"
    assert (project / "r.txt").read_text() == "-i https://me:hunter2@index.test\n-r base.txt\npandas==2.2.0\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("setup.py", "setup(install_requires=[line.strip() for line in open('deps.txt')])"),
        ("pyproject.toml", "[tool.poetry.dependencies]\nnumpy = [\n{version = '^2', python = '<3.9'},\n]\n"),
        ("pyproject.toml", "[tool.poetry.dependencies]\nsix = '*'\n[tool.poetry.dependencies.numpy]\nversion = '^2'"),
    ],
)
def test_an_edit_that_would_not_read_back_is_left_to_the_user(name, text, project):
    write(project, {name: text})
    fix = fix_for(name, wanted=("numpy",))
    assert not fix.files and "numpy==1.26.4 by hand" in fix.remarks[0]


def test_hashes_follow_the_version(project):
    write(project, {"r.txt": "numpy==2.0.2 \\\n  --hash=sha256:bb \\\n  --hash=sha256:cc\n  # via x\n"})
    fix_for("r.txt", wanted=()).write()
    assert read_needs(Path("r.txt")).hashes == {"numpy": {"a" * 64}, "pandas": {"a" * 64}}


def test_another_tools_lock_is_left_to_that_tool(project):
    locked = '[[package]]\nname = "numpy"\nversion = "2.0.2"'
    write(project, {"poetry.lock": locked, "pyproject.toml": BROKEN["poetry.toml"]})
    fix = fix_for("poetry.lock")
    assert [file.path.name for file in fix.files] == ["pyproject.toml"] and "poetry.lock" in fix.remarks[0]


def test_a_project_with_no_requirements_gets_a_new_file(project):
    requirements_fix(None, a_lock(), ["numpy"], new_file=Path("requirements.txt")).write()
    assert (project / "requirements.txt").read_bytes() == b"numpy==1.26.4\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("six\r\nnumpy==2.0.2\n# a\n", "six\r\nnumpy==1.26.4\n# a\npandas==2.2.0\n"),
        ("six\nnumpy==2.0.2\r\n\n\r\n\npandas", "six\nnumpy==1.26.4\r\n\n\r\n\npandas==2.2.0"),
        ("# a\rnumpy==2.0.2\rpandas\r\n", "# a\rnumpy==1.26.4\rpandas==2.2.0\r\n"),
    ],
)
def test_each_line_keeps_its_own_line_end(before, after, project):
    write(project, {"r.txt": before.encode()})
    fix_for("r.txt", wanted=("numpy", "pandas")).write()
    assert (project / "r.txt").read_bytes() == after.encode()


def test_the_diff_shows_no_token_of_a_neighbouring_line(project):
    write(project, {"r.txt": "numpy==2.0.2\ntools @ https://files.test/tools.zip?private_token=s3cret\n"})
    diff = fix_for("r.txt").diff
    assert "files.test/tools.zip" in diff and "s3cret" not in diff

"""Reading the user's code, and what is refused before any download."""

import ast
import json
import subprocess
from pathlib import PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder import host
from builder.errors import InputError
from builder.project import discovery
from builder.project.needs import Needs
from builder.project.notebook import read_notebook
from builder.project.program import load_program
from tests.support import assert_refused, envbuild, write


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "# Title"}, *code]})


def inferred(project, ask=lambda _: None):
    needs = Needs("test")
    discovery.add_imports(load_program("train.py", [], generated=project), needs, ask=ask)
    return needs.names


def test_packages_are_inferred_through_local_modules_and_optional_ones_stay_out(project):
    script = "import os, cv2\nfrom lib import data\ntry:\n    import wandb\nexcept ImportError:\n    pass\n"
    write(project, {"train.py": script, "lib/data.py": "from . import more\nfrom PIL import Image"})
    write(project, {"lib/more.py": "import yaml\nfrom sklearn.metrics import f1_score", "lib/__init__.py": ""})
    assert inferred(project) == {"opencv-python", "pillow", "pyyaml", "scikit-learn"}


def test_an_unknown_import_is_put_to_the_user_and_never_guessed(project):
    write(project, {"train.py": "import tensorflow\nimport lookalike"})
    assert inferred(project, ask=lambda question: "real-name" if "`lookalike`" in question else None) == {"real-name"}
    with pytest.raises(InputError, match=r"train\.py:2 imports `lookalike`"):
        inferred(project)


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("import tensorflow as tf\nx = tf.contrib.layers", "train.py:2 uses tf.contrib"),
        ("from tensorflow.contrib import rnn", "train.py:1 uses tf.contrib"),
        ("data = open(r'C:\\Users\\me\\x.csv')", "/mnt/c"),
    ],
)
def test_what_no_environment_can_run_gets_advice_and_no_download(script, said, project, tmp_path):
    write(project, {"train.py": script})
    assert_refused(envbuild("bisect", "train.py", env={"ENVBUILD_CACHE_DIR": tmp_path / "store"}), 2, said)
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize(
    "script", ["import tensorflow.compat.v1 as tf\ntf.Session()", "import tensorflow as tf\ntf.compat.v1.Session()"]
)
def test_compat_v1_is_tensorflow_2(script, project):
    write(project, {"train.py": script})
    assert load_program("train.py", [], generated=project).code.tensorflow_1 == []


def test_a_notebooks_magics_become_python_and_its_installs_requirements(project):
    cells = (
        "%pip install -q tqdm==4.66.0 'pandas>=1'\n!ls\n%matplotlib inline",
        "%%time\nx = (5\n% 2)\n%time y = x",
        "%%bash\nls",
    )
    read = read_notebook(write(project, {"a.ipynb": notebook(*cells)}) / "a.ipynb")
    assert (read.requirements, read.skipped) == ([(2, "tqdm==4.66.0"), (2, "pandas>=1")], [2, 4])
    names = {}
    exec(read.script, names)
    assert names["y"] == 1


@given(
    st.lists(st.lists(st.sampled_from(["a = 1", "!ls", "%cd .", "", "b = !pwd", "a?", "# x"]), min_size=1), min_size=1)
)
def test_every_line_of_a_notebook_keeps_its_place(project, cells):
    sources = ["\n".join([*lines, f"mark = {n}"]) for n, lines in enumerate(cells)]
    read = read_notebook(write(project, {"a.ipynb": notebook(*sources)}) / "a.ipynb")
    marks = [node.lineno for node in ast.parse(read.script).body if ast.unparse(node).startswith("mark")]
    assert [read.places[line - 1] for line in marks] == [(n + 2, len(lines) + 1) for n, lines in enumerate(cells)]


def test_a_changed_script_module_argument_or_data_file_is_another_program(project):
    def identity(*arguments):
        return load_program("train.py", arguments, generated=project).identity

    write(project, {"train.py": "import util\nopen('x.csv')", "util.py": "", "x.csv": "1"})
    seen = [identity(), identity("--fast")]
    for change in ({"util.py": "a = 1"}, {"x.csv": "1,2"}, {"train.py": "import util"}):
        write(project, change)
        seen.append(identity())
    assert len(set(seen)) == 5
    write(project, {"notes.txt": "unrelated"})
    assert identity() == seen[-1]


def test_an_old_repository_gets_its_date_suggested(project, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2021-03-04T12:00:00")
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "-qm.", "--allow-empty"], check=True)
    assert "--as-of 2021-03-04" in discovery.as_of_advice(project)


def test_a_windows_path_is_seen_where_wsl_would_put_it():
    assert host.inside(PureWindowsPath(r"D:\My data\данные")) == "/mnt/d/My data/данные"

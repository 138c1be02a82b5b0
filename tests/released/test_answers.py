"""The answer of an earlier version's bisect is what the other commands use, until something outdates it."""

import shutil

import pytest

from tests.released.support import (
    FIRST_ANSWERS,
    RELEASE,
    SECOND_RELEASE,
    assert_has_released_fields,
    copy_into,
    read_json,
)
from tests.support import LOCAL, assert_refused, envbuild, write

IN_USE = "the answer of the last bisect ("
OUT_OF_DATE = "is out of date"


@pytest.fixture(params=[FIRST_ANSWERS, SECOND_RELEASE], ids=lambda folder: folder.name)
def bisected_script(request, project):
    """Its requirements ask for NumPy 2.0.2, and its answer holds 1.26.4."""
    copy_into(project, request.param / "script")
    (project / "results").rename(project / ".envbuild")
    return project


@pytest.fixture
def bisected_notebook(project):
    """Its record uses every field. The project's own lock is not the answer, and was there before it."""
    copy_into(project, FIRST_ANSWERS / "notebook")
    (project / "results").rename(project / ".envbuild")
    shutil.copy(RELEASE / "locks/cuda-conda/envbuild.lock", project)
    return project


@pytest.fixture
def bisected_by_the_release(project):
    """The release wrote a lock and reports, and no answer.json."""
    copy_into(project, RELEASE / "project")
    copy_into(project / ".envbuild", RELEASE / "results")
    return project


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def render_the_answer_by_name():
    """Naming the lock makes envbuild say whether the answer stands, with no need to resolve anything."""
    return envbuild("render", "--lock", ".envbuild/answer.lock")


@pytest.mark.real
def test_exec_runs_in_the_answer(bisected_script):
    result = envbuild("exec", *LOCAL, "--", "python", "-c", "import numpy; print(numpy.__version__)")
    assert result.out == "1.26.4\n", result
    assert IN_USE in result.err


@pytest.mark.real
@pytest.mark.docker
@pytest.mark.xdist_group("images")
@pytest.mark.parametrize("bisected_script", [FIRST_ANSWERS], ids=[FIRST_ANSWERS.name], indirect=True)
def test_build_builds_the_answer(bisected_script):
    result = envbuild("build", "--json")
    assert result.code == 0, result
    assert result.json["environment"]["packages"]["numpy"] == "1.26.4"
    assert IN_USE in result.err
    assert_has_released_fields("build", result.json)


def test_a_scripts_answer_is_rendered_whole_until_its_requirements_change(bisected_script, own_store):
    results = bisected_script / ".envbuild"
    assert_refused(envbuild("render"), 0, IN_USE)
    assert (results / "envbuild.lock").read_text() == (results / "answer.lock").read_text()
    replace_in(bisected_script / "requirements.txt", "numpy==2.0.2", "numpy==2.0.1")
    assert_refused(render_the_answer_by_name(), 0, OUT_OF_DATE)


@pytest.mark.parametrize("options", [(), ("--as-of", "2022-11-30")])
def test_render_gives_the_answer_whole_and_leaves_its_record_alone(options, bisected_notebook, own_store):
    stored, results = FIRST_ANSWERS / "notebook/results", bisected_notebook / ".envbuild"
    assert_refused(envbuild("render", *options), 0, IN_USE)
    assert (results / "envbuild.lock").read_text() == (stored / "answer.lock").read_text()
    assert read_json(results / "answer.json") == read_json(stored / "answer.json")


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("pins.txt", "tensorflow==2.10.1", "tensorflow==2.10.0"), ("train.ipynb", "tqdm==4.66.0", "tqdm==4.66.1")],
)
def test_a_change_to_the_recorded_requirements_or_notebook_outdates_it(file, old, new, bisected_notebook, own_store):
    assert_refused(render_the_answer_by_name(), 0, IN_USE)
    replace_in(bisected_notebook / file, old, new)
    assert_refused(render_the_answer_by_name(), 0, OUT_OF_DATE)


def test_a_change_to_the_projects_lock_outdates_it(bisected_notebook, own_store):
    shutil.copy(RELEASE / "locks/cuda-wheels/envbuild.lock", bisected_notebook)
    write(bisected_notebook, {"requirements.txt": "tensorflow==2.15.1"})
    result = envbuild("render", "--json")
    assert result.json["environment"]["packages"]["tensorflow"] == "2.15.1"
    assert OUT_OF_DATE in result.err


def test_the_lock_beside_the_releases_reports_can_become_the_projects_own(bisected_by_the_release, own_store):
    result = envbuild("render", "--lock", ".envbuild/envbuild.lock", "--save")
    assert result.code == 0 and IN_USE not in result.err, result
    assert (bisected_by_the_release / "envbuild.lock").read_text() == (RELEASE / "results/envbuild.lock").read_text()


def test_a_record_of_no_answer_is_passed_over(bisected_by_the_release, own_store):
    shutil.copy(FIRST_ANSWERS / "no-answer/answer.json", bisected_by_the_release / ".envbuild")
    result = envbuild("render", "--lock", ".envbuild/envbuild.lock")
    assert result.code == 0 and IN_USE not in result.err, result

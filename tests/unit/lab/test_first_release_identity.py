"""Finding the first release's trial logs. tests/released/ has real ones; these are the notebooks that it lacks."""

from pathlib import Path

from builder.context.wiring import open_project
from builder.lab.old_logs import first_release_identity
from builder.model.options import ProjectOptions
from tests.support import notebook, write


def identity_of(project, cell):
    write(project, {"a.ipynb": notebook(cell, "print(1)")})
    opened = open_project(ProjectOptions(words=("a.ipynb",)))
    return first_release_identity(opened.program, opened.layout, Path("/store/metadata"))


def test_a_line_without_effect_counts_as_the_pass_that_the_release_put_in_its_place(project):
    as_released = identity_of(project, "pass\nif True:\n    pass")
    assert identity_of(project, "%matplotlib inline\nif True:\n    !pip install tqdm") == as_released


def test_a_shell_line_that_now_runs_matches_no_released_log(project):
    as_released = identity_of(project, "pass")
    assert identity_of(project, "!unzip data.zip") != as_released
    assert identity_of(project, "!pip install tqdm && unzip data.zip") != as_released

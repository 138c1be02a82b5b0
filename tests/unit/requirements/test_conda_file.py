"""What conda accepts in an environment.yml."""

from pathlib import Path

import pytest

from builder.model.errors import InputError
from builder.model.options import ProjectOptions
from builder.project.project import Project
from builder.requirements.formats import read_needs
from tests.support import write

VERSIONS = ["1.23.5", "1.24.4", "1.25.0", "1.25.2", "1.26.4", "2.0.2"]


def needs_of(project, text):
    write(project, {"environment.yml": f"dependencies:\n  - tensorflow=2.15\n{text}\n"})
    return read_needs(Path("environment.yml"))


@pytest.mark.parametrize(
    ("spec", "allowed"),
    [
        ("numpy=1.25|1.26", ["1.25.0", "1.25.2", "1.26.4"]),
        ("numpy 1.26.* | 1.24.*", ["1.24.4", "1.26.4"]),
        ("numpy=1.25.0|1.25.2=py39_0", ["1.25.0", "1.25.2"]),
        ("numpy >=1.25, <2 py39*", ["1.25.0", "1.25.2", "1.26.4"]),
        ("numpy 1.25.*,!=1.25.0", ["1.25.2"]),
        ("numpy=1.25*", ["1.25.0", "1.25.2"]),
        ("numpy=*", VERSIONS),
    ],
)
def test_a_spec_allows_the_versions_that_conda_allows(spec, allowed, project):
    needs = needs_of(project, f"  - {spec}")
    assert list(needs.listed[0].requirement.specifier.filter(VERSIONS)) == allowed
    assert not needs.notes


def test_of_alternatives_that_make_no_range_the_last_is_taken_with_a_note(project):
    needs = needs_of(project, "  - numpy<1.24|>=2")
    assert list(needs.listed[0].requirement.specifier.filter(VERSIONS)) == ["2.0.2"]
    assert "taking numpy>=2" in needs.notes[0]


def test_alternatives_for_python_are_a_range(project):
    needs = needs_of(project, "  - python=3.9|3.10")
    assert (needs.python, list(needs.python_range.filter(["3.8", "3.9", "3.10", "3.11"]))) == (None, ["3.9", "3.10"])


@pytest.mark.parametrize("text", ["  - pip:", "  - pip: []", "  - pip: ~", "  - pip:\n    # six\n    -", "variables:"])
def test_an_empty_section_adds_nothing(text, project):
    assert needs_of(project, text).described == ("tensorflow==2.15.*",)


def test_variables_reach_the_script_below_env_and_stay_out_of_the_record(project, monkeypatch):
    monkeypatch.setenv("RATE", "inherited")
    needs = needs_of(project, "variables:\n  RATE: 0.10\n  MODE: file\n  API_KEY: s3cret")
    write(project, {"train.py": ""})
    opened = Project(ProjectOptions(words=("train.py",), variables=("MODE=given",)), project.parent / "generated")
    assert opened.program.variables == {"RATE": "0.10", "MODE": "given", "API_KEY": "s3cret"}
    assert "API_KEY" in needs.notes[0]
    assert "s3cret" not in str([opened.requested, needs.notes])


@pytest.mark.parametrize("text", ["variables: [A]", "variables:\n  A B: 1", "variables:\n  A: [1]"])
def test_variables_that_are_not_names_with_values_are_refused(text, project):
    with pytest.raises(InputError, match="variable"):
        needs_of(project, text)

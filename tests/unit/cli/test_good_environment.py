"""--good with a date, against an index of made-up packages."""

import pytest

from builder.context.good_environment import good_environment
from builder.context.origin import choose_origin
from builder.context.wiring import open_project
from builder.lab.candidates import Candidates
from builder.model.errors import InputError
from builder.model.options import EnvironmentOptions, GpuOptions, ProjectOptions
from tests.support import write
from tests.unit.loopback_index import serving_index


@pytest.fixture
def good(project, monkeypatch):
    """Returns the environment that a value of --good names."""
    write(project, {"train.py": "import tqdm", "requirements.txt": "tensorflow==2.15.1\ntqdm"})
    with serving_index() as index:
        for name, value in index.variables.items():
            monkeypatch.setenv(name, value)
        index.add("tensorflow", "2.15.1", "2024-03-08")
        for version, day in (("1.0", "2024-01-01"), ("2.0", "2024-06-30"), ("3.0", "2024-07-01")):
            index.add("tqdm", version, day)
        opened = open_project(ProjectOptions(words=("train.py",)))
        origin = choose_origin(opened, EnvironmentOptions(gpu=GpuOptions(card="none")), to_run=True)
        candidates = Candidates(origin.planner, origin.lock, origin.needs, imported=["tqdm"])
        yield lambda given: good_environment(given, origin, candidates)


def test_a_date_gives_the_requirements_as_they_resolved_on_that_day(good):
    assert good("2024-06-30").packages == {"tensorflow": "2.15.1", "tqdm": "2.0"}


@pytest.mark.parametrize(
    ("given", "complaint"),
    [("2024-06", "is not a date"), ("2024-13-01", "is not a date"), ("2999-01-01", "is in the future")],
)
def test_a_date_that_cannot_be_meant_is_refused(good, given, complaint):
    with pytest.raises(InputError, match=complaint):
        good(given)

"""The environments that a search asks for, with the real resolvers and made-up packages."""

import datetime

import pytest

from builder.catalog.combinations import Combinations
from builder.lab.candidates import Candidates
from builder.model.lock import Package
from builder.model.options import Pins
from builder.requirements.needs import Needs
from builder.resolve.planner import Planner
from tests.support import TF
from tests.unit.locks import a_lock, package
from tests.unit.loopback_index import serving_index

pytestmark = pytest.mark.uv

LATE = datetime.date(2025, 12, 31)


@pytest.fixture
def index():
    with serving_index() as index:
        index.add("tensorflow", "2.19.1", "2025-08-13", requires=["numpy"])
        index.add("tensorflow", "2.15.1", "2024-03-08", requires=["numpy"])
        index.add("numpy", "1.26.4", "2024-02-05")
        index.add("numpy", "2.1.0", "2024-08-18")
        yield index


@pytest.fixture
def planner(index, tmp_path):
    return Planner(index.locker(tmp_path), Combinations(TF), None)


def needing(*lines):
    needs = Needs("r.txt")
    for line in lines:
        needs.add(line, "r.txt")
    return needs


def candidates_for(planner, *lines):
    """Returns the candidates, and the environment that they start from."""
    needs = needing("tensorflow==2.19.1", *lines)
    lock = planner.choose(needs, Pins(as_of=LATE)).lock
    return Candidates(planner, lock, needs, imported=[]), lock.environment


def test_a_package_moves_with_what_it_requires_and_with_nothing_else(index, planner):
    index.add("models", "1.0", "2025-01-01", requires=["hub<1"])
    index.add("models", "2.0", "2025-06-01", requires=["hub>=1"])
    for name in ("hub", "tqdm"):
        index.add(name, "0.9", "2025-01-01")
        index.add(name, "1.0", "2025-06-01")
    candidates, origin = candidates_for(planner, "models", "tqdm")
    assert origin.changes_to(candidates.change(origin, {"models": "1.0"})) == {"models": "1.0", "hub": "0.9"}


def test_a_release_from_before_numpy_2_takes_numpy_1_along_if_it_uses_numpy(index, planner):
    for version, day in (("1.0", "2023-01-01"), ("2.0", "2025-01-01")):
        index.add("frames", version, day, requires=["numpy"])
        index.add("tqdm", version, day)
    candidates, origin = candidates_for(planner, "frames", "tqdm")
    assert origin.changes_to(candidates.change(origin, {"frames": "1.0"})) == {"frames": "1.0", "numpy": "1.26.4"}
    assert origin.changes_to(candidates.change(origin, {"tqdm": "1.0"})) == {"tqdm": "1.0"}


def test_a_version_that_the_catalogue_knows_to_break_tensorflow_is_no_candidate(index, planner):
    index.add("tensorflow", "2.22.0", "2025-12-01", requires=["numpy"])
    lock = planner.choose(needing("tensorflow==2.22.0"), Pins()).lock
    candidates = Candidates(planner, lock, needing(), imported=[])
    assert candidates.change(lock.environment, {"numpy": "1.26.4"}) is None


def test_packages_go_back_in_time_as_far_as_each_of_them_fits(index, planner):
    for version, day in (("1.0", "2022-01-01"), ("2.0", "2023-06-01"), ("3.0", "2025-01-01")):
        index.add("gym", version, day)
    index.add("tracker", "1.0", "2022-01-01", requires=["tensorflow<2.16"])
    index.add("tracker", "2.0", "2025-01-01")
    candidates, origin = candidates_for(planner, "gym", "tracker")
    assert origin.changes_to(candidates.years_back(origin, ["gym", "tracker"], 2)) == {"gym": "2.0"}


def test_a_tied_package_follows_tensorflow_despite_its_pin(index, planner):
    index.add("tensorflow-probability", "0.23.0", "2023-11-20")
    index.add("tensorflow-probability", "0.25.0", "2024-11-08")
    candidates, _ = candidates_for(planner, "tensorflow-probability==0.25.0")
    assert candidates.known_good("2.15.1").packages["tensorflow-probability"] == "0.23.0"


def test_todays_resolution_keeps_tensorflow_and_takes_the_newest_of_the_rest(index, planner):
    index.add("metadata", "1.0", "2024-01-01")
    index.add("metadata", "2.0", "2025-06-01")
    needs = needing("tensorflow==2.15.1", "metadata")
    dated = planner.choose(needs, Pins()).lock
    today = planner.as_of_today(dated, needs)
    assert dated.environment.changes_to(today.environment) == {"metadata": "2.0", "numpy": "2.1.0"}


def test_two_commits_of_one_version_are_two_candidates():
    def at(commit):
        source = f"git+https://example.test/layers.git@{commit * 40}"
        return a_lock(packages=(Package("layers", "1.0", files=(), source=source), package("tensorflow", "2.15.1")))

    candidates = Candidates(None, at("a"), Needs("a lock"), imported=())
    other = candidates.add(at("b"))
    assert at("a").environment.changes_to(other).keys() == {"layers"}
    assert candidates.lock(other).packages == at("b").packages
    assert candidates.versions(other, "layers") == []

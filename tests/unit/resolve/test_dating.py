"""A date that cannot be honoured, and answers that do not stay true."""

import datetime
import os
import shutil
import subprocess
import time

import pytest

from builder.catalog.releases import find_release
from builder.context.good_environment import good_environment
from builder.context.origin import choose_origin
from builder.context.wiring import open_project
from builder.lab.candidates import Candidates
from builder.model.errors import InputError
from builder.model.options import EnvironmentOptions, GpuOptions, ProjectOptions
from builder.resolve.locker import LockRequest
from tests.conftest import program
from tests.support import TF, write
from tests.unit.loopback_index import Reply, serving_index
from tests.unit.recorded_progress import record_progress

pytestmark = pytest.mark.uv

RELEASE = find_release(TF, "2.9.1")


@pytest.fixture
def index():
    with serving_index() as index:
        index.add("tensorflow", "2.9.1", "2022-05-23", requires=["numpy"])
        index.add("numpy", "1.22.4", "2022-05-20")
        index.add("numpy", "1.24.0", "2022-12-18")
        index.add("tqdm", "1.0", "2022-01-01")
        index.add("tqdm", "2.0", "2023-01-01")
        yield index


@pytest.fixture
def lock_anew(index, tmp_path):
    """Locks as a new command would, and returns the lock and what the user is told."""

    def lock_anew(*requirements, **fields):
        progress = record_progress()
        request = LockRequest(release=RELEASE, python="3.9", requirements=requirements, **fields)
        return index.locker(tmp_path / "cache").lock(request), progress.notes

    return lock_anew


def let_time_pass(tmp_path, hours):
    then = time.time() - hours * 3600
    for path in (tmp_path / "cache" / "locks").iterdir():
        os.utime(path, (then, then))
    for pages in (tmp_path / "cache" / "uv").glob("simple-v*"):  # They last ten minutes, by a time that is in them.
        shutil.rmtree(pages)


def test_a_dropped_date_is_told_with_its_reason_also_from_the_cache(index, lock_anew):
    _, told = lock_anew("tqdm>1")
    assert told == [
        "The releases of 2022-06-06 do not meet the requirements, so that date is dropped except for TensorFlow's own "
        "packages, where they fit. Newer than it: tqdm."
    ]
    index.requests.clear()
    assert lock_anew("tqdm>1")[1] == told
    assert index.requests == []


def test_a_package_without_dates_does_not_cost_the_others_theirs(index, lock_anew):
    wheel = index.add("private", "1.0")
    index.replies["/simple/private/"] = Reply(f'<a href="{index.url_of(wheel)}#sha256={wheel.sha256}">{wheel.name}</a>')
    lock, told = lock_anew("private", "tqdm")
    assert lock.environment.packages["tqdm"] == "1.0"
    assert told == ["The index gives no upload times for private, so 2022-06-06 limits only the others."]


def test_no_claim_rests_on_a_date_that_the_index_cannot_honour(index, project, monkeypatch):
    write(project, {"train.py": "import tqdm", "requirements.txt": "tensorflow==2.9.1\ntqdm"})
    for name, value in index.variables.items():
        monkeypatch.setenv(name, value)
    index.html_only = True
    progress = record_progress()
    opened = open_project(ProjectOptions(words=("train.py",)))
    origin = choose_origin(opened, EnvironmentOptions(gpu=GpuOptions(card="none")), to_run=True)
    assert origin.resolved_on is None
    assert origin.leaves_versions_open
    assert "no upload times" in " ".join(progress.notes)
    assert "resolved as of" not in " ".join(progress.notes)

    candidates = Candidates(origin.planner, origin.lock, origin.needs, imported=["tqdm"])
    with pytest.raises(InputError, match="cannot be resolved as of that day"):
        good_environment("2022-07-01", origin, candidates)


@pytest.mark.parametrize(("requirement", "as_of"), [("tqdm>1", None), ("tqdm", datetime.date(2999, 1, 1))])
def test_the_newest_is_resolved_again_after_a_day(index, lock_anew, tmp_path, requirement, as_of):
    def tqdm():
        return lock_anew(requirement, as_of=as_of)[0].environment.packages["tqdm"]

    assert tqdm() == "2.0"
    index.add("tqdm", "3.0", "2024-01-01")
    let_time_pass(tmp_path, hours=23)
    assert tqdm() == "2.0"
    let_time_pass(tmp_path, hours=25)
    assert tqdm() == "3.0"


def test_a_lock_of_a_past_day_never_expires_and_an_expired_one_serves_without_a_network(index, lock_anew, tmp_path):
    dated, _ = lock_anew("tqdm")
    newest, _ = lock_anew("tqdm>1")
    let_time_pass(tmp_path, hours=1000)
    index.login = "no:entry"
    assert lock_anew("tqdm") == (dated, [])
    lock, told = lock_anew("tqdm>1")
    assert lock == newest
    assert told[0].startswith("Taking the versions that were resolved on")


def test_a_git_branch_is_followed_after_an_hour(lock_anew, tmp_path):
    repository = write(tmp_path / "tools", {"pyproject.toml": "[project]\nname = 'tools'\nversion = '1.0'"})
    git = [program("git"), "-C", repository, "-c", "user.name=a", "-c", "user.email=a@b"]
    for words in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-qm."]):
        subprocess.run([*git, *words], check=True)
    requirement = f"tools @ git+{repository.as_uri()}@main"
    lock_anew(requirement)
    subprocess.run([*git, "commit", "-qm.", "--allow-empty"], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    let_time_pass(tmp_path, hours=2)
    assert lock_anew(requirement)[0].sources[0].endswith(commit)

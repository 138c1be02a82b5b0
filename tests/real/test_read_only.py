"""A project that the user may not write to still gets its outcome."""

import re
import stat
from pathlib import Path

import pytest

from builder.system.files import remove_tree
from tests.released.support import FIRST_ANSWERS, copy_into
from tests.support import KERAS_2, assert_refused, boundaries_of, contents, envbuild, write

pytestmark = pytest.mark.usefixtures("ordinary_user")
NOTE = re.compile(r"Cannot write in \.envbuild, so the results go to (.+)\.\n")
IN_USE = "Environment: the answer of the last bisect ("


def make_read_only(folder):
    for path in [folder, *folder.rglob("*")]:
        path.chmod(stat.S_IMODE(path.stat().st_mode) & ~0o222)


@pytest.fixture
def results_of(project):
    """Gives a function that reads the folder from a command's note. The folder goes after the test."""
    folders = set()

    def read(result):
        note = NOTE.search(result.err)
        assert note, result
        folders.add(Path(note[1]))
        return Path(note[1])

    yield read
    for folder in folders:
        remove_tree(folder)


@pytest.mark.real
@pytest.mark.long_cases("docker")
@pytest.mark.usefixtures("tiny")
def test_run_and_bisect_report_and_the_answer_is_found_again(runtime, project, results_of):
    script = "import tqdm\nprint('with', tqdm.__version__)\nassert tqdm.__version__ < '4.66.1'"
    write(project, {"train.py": script, "requirements.txt": "tensorflow==2.10.1\ntqdm==4.66.1"})
    write(project, {"good.txt": "tensorflow==2.10.1\ntqdm==4.66.0"})
    make_read_only(project)
    before = contents(project)
    options = ("train.py", "--gpu", "none", *runtime, "--json")

    ran = envbuild("run", *options)
    results = results_of(ran)
    assert (ran.code, ran.json["outcome"], ran.json["location"]["line"]) == (1, "exception", 3), ran
    assert "with 4.66.1" in (results / "envbuild-trials/last-run/output.log").read_text()

    command = ("bisect", *options, "--good", "good.txt", "--no-build")
    bisected = envbuild(*command)
    assert boundaries_of(bisected.json) == [{"package": "tqdm", "good": "4.66.0", "bad": "4.66.1", "exact": True}]
    assert results_of(bisected) == results
    assert "tqdm" in (results / "report.md").read_text()
    assert {trial["cached"] for trial in envbuild(*command).json["trials"]} == {True}

    trained = envbuild("exec", *runtime, "--", "python", "train.py")
    assert_refused(trained, 0, IN_USE)
    assert trained.out == "with 4.66.0\n"
    assert contents(project) == before
    assert not (project / ".envbuild").exists()


@pytest.fixture
def bisected_by_its_owner(project):
    """Its requirements ask for NumPy 2.0.2, and its answer holds 1.26.4."""
    copy_into(project, FIRST_ANSWERS / "script")
    (project / "results").rename(project / ".envbuild")
    return project


def test_the_owners_answer_still_counts(bisected_by_its_owner, results_of):
    make_read_only(bisected_by_its_owner)
    for _ in range(2):
        result = envbuild("render")
        assert_refused(result, 0, IN_USE)
        assert "numpy==1.26.4" in (results_of(result) / "requirements.txt").read_text()


def test_trials_that_belong_to_another_user_move_the_results_too(bisected_by_its_owner, results_of):
    (bisected_by_its_owner / ".envbuild/envbuild-trials").mkdir(mode=0o555)
    assert (results_of(envbuild("render")) / "Dockerfile").is_file()


def test_each_project_has_a_folder_of_its_own(tmp_path, results_of):
    folders = set()
    for name in ("one/project", "two/project"):
        make_read_only(write(tmp_path / name, {"train.py": ""}))
        lock = FIRST_ANSWERS / "script/results/answer.lock"
        folders.add(results_of(envbuild("render", "--lock", lock, cwd=tmp_path / name)))
    assert len(folders) == 2


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("run", "--out", "results/today"), "Cannot write in results/today."),
        (("run", "--out", "train.py/results"), "Cannot write in train.py/results."),
        (("bisect", "--out", ".envbuild"), "Cannot write in .envbuild."),
        (("bisect", "--save"), "Cannot write envbuild.lock."),
    ],
)
def test_a_place_that_the_user_names_is_refused_before_any_work(arguments, said, project, tmp_path):
    make_read_only(write(project, {"train.py": ""}))
    store = tmp_path / "store"
    assert_refused(envbuild(*arguments, "train.py", *KERAS_2, env={"ENVBUILD_CACHE_DIR": store}), 2, said)
    assert not list(store.rglob("locks"))

"""A repository's own package is importable, as after `pip install -e .`."""

import pytest

from tests.support import LOCAL, contents, envbuild, write

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("tiny")]

# The package has a name that the index knows, so installing it from there would change what is printed.
PROJECT = "[project]\nname = 'tqdm'\nversion = '0.7'\ndependencies = ['tensorflow==2.10.1']"
PACKAGE = "from importlib.metadata import version\nimport six\nprint('own', version('tqdm'), six.__version__)"


@pytest.fixture(params=["", "src/"])
def repository(request, project):
    files = {"pyproject.toml": PROJECT, f"{request.param}tqdm/__init__.py": PACKAGE, "examples/train.py": "import tqdm"}
    return write(project, {**files, "requirements.txt": "tqdm", "six.py": "raise SystemExit('It shadows six.')"})


@pytest.mark.long_cases("-local", "src/-docker")
def test_a_trial_and_real_work_import_it_from_the_root_and_from_the_scripts_folder(repository, runtime):
    before, options = contents(repository), ("--gpu", "none", *runtime)
    for folder, script in ((repository, "examples/train.py"), (repository / "examples", "train.py")):
        trial = envbuild("run", script, *options, "--json", cwd=folder)
        assert trial.json["outcome"] == "pass" and "own 0.7 1.16.0" in trial.err, trial
        assert "tqdm" not in trial.json["environment"]["packages"]
    assert contents(repository) == before
    work = envbuild("exec", *options, "--", "python", "-c", "import tqdm", cwd=repository / "examples")
    assert work.out == "own 0.7 1.16.0\n", work


def test_without_an_overlay_no_bytecode_is_left_in_it(repository):
    before = contents(repository)
    result = envbuild("run", "examples/train.py", "--gpu", "none", *LOCAL, env={"ENVBUILD_NO_OVERLAY": "1"})
    assert result.code == 0, result
    assert contents(repository) == before


def test_a_failure_inside_it_is_located_there(project):
    files = {"requirements.txt": "-e .", "setup.py": "setup(name='shop', install_requires=['tensorflow==2.10.1'])"}
    write(project, {**files, "src/shop/__init__.py": b"\n\n1 / 0", "tools/train.py": "import shop"})
    result = envbuild("run", "tools/train.py", "--gpu", "none", *LOCAL, "--json")
    assert result.json["location"] == {"file": "src/shop/__init__.py", "line": 3, "cell": None}, result
    assert result.json["environment"]["packages"]["tensorflow"] == "2.10.1"

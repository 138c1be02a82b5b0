"""Which of a project's files are read when none is named."""

import pytest

from builder.context.wiring import open_project
from builder.model.errors import InputError
from builder.model.formats.lock import lock_text
from builder.model.options import ProjectOptions
from builder.requirements.discovery import Discovery
from tests.support import assert_refused, envbuild, native, write
from tests.unit.locks import a_lock

UV_LOCK = 'version = 1\n[[package]]\nname = "tensorflow"\nversion = "2.10.1"'
SETUP = "setup(name='shop', install_requires=['tensorflow==2.10.1', 'numpy<2'])"
NO_SETUP = "setup.py (it lists no packages)"


def declaration_for(project, files, script="tools/train.py"):
    write(project, {script: "", **files})
    return Discovery(project / script).declaration()


@pytest.mark.parametrize(
    ("files", "origin", "passed_over"),
    [
        ({"uv.lock": UV_LOCK, "tools/requirements.txt": "tensorflow"}, "uv.lock", ["tools/requirements.txt"]),
        ({"requirements.txt": "tensorflow==2.10.1", "conda-gpu.yml": "x"}, "requirements.txt", ["conda-gpu.yml"]),
        ({"requirements.txt": "tensorflow\nnumpy==1.23.5", "setup.py": SETUP}, "requirements.txt and setup.py", []),
        ({"tools/requirements.txt": "tqdm", "setup.py": SETUP}, "tools/requirements.txt and setup.py", []),
        ({"requirements.txt": "-e .", "setup.py": SETUP}, "requirements.txt", []),
        ({"requirements/gpu.txt": "tensorflow==2.10.1", "requirements/dev.txt": "x"}, "requirements/gpu.txt", []),
        (
            {"requirements-docker.txt": "tensorflow==2.10.1", "setup.py": "print(1)"},
            "requirements-docker.txt",
            [NO_SETUP],
        ),
        (
            {"requirements-apple.txt": "tensorflow-macos==2.9.0", "requirements-linux.txt": "tensorflow==2.10.1"},
            "requirements-linux.txt",
            ["requirements-apple.txt"],
        ),
        ({"requirements.txt": "", "setup.py": SETUP}, "setup.py", ["requirements.txt (it lists no packages)"]),
    ],
)
def test_the_file_that_is_used_and_those_that_are_passed_over(files, origin, passed_over, project):
    declaration = declaration_for(project, files)
    assert declaration.needs.came_from == native(origin)
    assert declaration.passed_over(declaration.needs) == [native(text) for text in passed_over]
    assert declaration.needs.framework_range("3.9") == "==2.10.1"
    assert declaration.problem is None


def test_a_damaged_file_is_an_error_only_if_it_is_the_first(project):
    declaration = declaration_for(project, {"tools/requirements.txt": "tqdm", "requirements.txt": "not one"})
    assert declaration.needs.described == ("tqdm",)
    assert "'not one' is not a requirement" in declaration.passed_over(declaration.needs)[0]
    with pytest.raises(InputError, match="'nor this' is not a requirement"):
        declaration_for(project, {"tools/requirements.txt": "nor this"})


@pytest.mark.parametrize(("listed", "is_a_problem"), [("tensorflow>=2", True), ("tensorflow<2.16", False)])
def test_an_empty_lock_is_a_problem_unless_another_file_limits_tensorflow(listed, is_a_problem, project):
    declaration = declaration_for(project, {"Pipfile.lock": "{}", "requirements.txt": listed})
    assert (declaration.problem is not None) == is_a_problem


def test_a_scripts_own_block_wins_over_the_projects_files(project):
    block = "# /// script\n# dependencies = ['tqdm']\n# ///\n"
    declaration = declaration_for(project, {"tools/train.py": block, "uv.lock": UV_LOCK})
    assert declaration.needs.described == ("tqdm",)
    assert declaration.passed_over(declaration.needs) == ["uv.lock"]


@pytest.mark.parametrize("marker", [".git/HEAD", "LICENSE"])
def test_the_root_is_found_from_the_scripts_own_folder(marker, project, monkeypatch):
    write(project, {marker: "", "examples/a/train.py": ""})
    monkeypatch.chdir(project / "examples/a")
    declaration = declaration_for(project, {"setup.py": SETUP}, "examples/a/train.py")
    assert declaration.needs.came_from == native("../../setup.py")


def test_the_roots_lock_is_not_that_of_a_folder_with_requirements_of_its_own(project, monkeypatch):
    write(project, {".git/HEAD": "", "setup.py": SETUP, "envbuild.lock": "", "tools/train.py": ""})
    monkeypatch.chdir(project / "tools")
    assert open_project(ProjectOptions()).lock_path() == project / "envbuild.lock"
    write(project, {"tools/requirements.txt": "tensorflow==2.15.1"})
    assert open_project(ProjectOptions()).lock_path() is None


def test_nothing_above_the_repositorys_root_is_read(project):
    write(project.parent, {"requirements.txt": "tensorflow==2.4.0"})
    assert declaration_for(project, {".git/HEAD": ""}).needs is None


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("requirements.txt", "# To do.", "requirements.txt lists no packages"),
        ("Pipfile.lock", "{}", "Pipfile.lock lists no packages"),
        ("poetry.lock", "[[package]]\nnome = 'x'", "poetry.lock is not laid out"),
        ("setup.py", "setup(install_requires=helper())", "setup.py computes its requirements"),
    ],
)
def test_a_file_that_yields_nothing_is_an_error_that_names_it(name, text, said, project):
    write(project, {name: text, "train.py": ""})
    assert_refused(envbuild("render", "train.py", "--gpu", "none"), 2, said)


def test_a_lock_with_no_range_for_python_matches_until_the_requirements_change(project):
    write(project, {"envbuild.lock": lock_text(a_lock(requested=("pandas",))), "requirements.txt": "pandas\n"})
    assert envbuild("render", "--locked").code == 0
    write(project, {"requirements.txt": "pandas\ntqdm"})
    assert_refused(envbuild("render", "--locked"), 1, "no longer matches", "tqdm", "render --save")


@pytest.mark.parametrize("change", ["dependencies = ['tqdm']", "dependencies = ['six']\nrequires-python = '>=3.10'"])
def test_a_lock_is_outdated_by_the_package_that_the_script_imports(change, project):
    files = {"ex/train.py": "import shop", "ex/requirements.txt": "tensorflow==2.10.1", "shop/__init__.py": ""}
    write(project, {**files, "pyproject.toml": "[project]\ndependencies = ['six']"})
    write(
        project,
        {"envbuild.lock": lock_text(a_lock(requested=open_project(ProjectOptions(words=("ex/train.py",))).requested))},
    )
    assert envbuild("render", "ex/train.py", "--locked").code == 0
    write(project, {"pyproject.toml": f"[project]\n{change}"})
    assert_refused(envbuild("render", "ex/train.py", "--locked"), 1, "no longer matches")

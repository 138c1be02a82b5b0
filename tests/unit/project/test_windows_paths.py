"""Paths in scripts and arguments on Windows, where a run sees the drives under /mnt."""

import stat
from pathlib import Path

import pytest

from builder.image.code.files import code_files
from builder.project.run_folders import argument_inside, further_paths, project_folders
from builder.system import host
from builder.system.files import remove_tree
from builder.system.results_folder import ResultsFolder
from tests.support import write

pytestmark = pytest.mark.only_on("win32")


@pytest.mark.parametrize("text", ["/gpu:0", "/train", "/Windows/System32", "/Users", "C:/", "C:/Users", "/mnt/c/"])
def test_a_string_never_brings_in_the_drive_or_the_system(project, text):
    assert project_folders(project, [], [text]) == (project,)
    assert further_paths(project, [text]) == ()


def test_data_is_found_by_its_windows_path_and_by_its_path_in_the_container(project, tmp_path):
    data = write(tmp_path / "data", {"a.csv": ""})
    for text in (str(data / "a.csv"), host.inside(data / "a.csv"), host.inside(data / "*.csv")):
        assert project_folders(project, [], [text]) == (project, data)


@pytest.mark.parametrize("word", ["--name=", "", "*.txt", "~/x", "./sub/", "sub//a", r"\d+", r"a\tb", "a=b=", "q:/x"])
def test_an_argument_that_is_no_windows_path_is_unchanged(project, word):
    write(project, {"a.txt": "", "sub/a": ""})
    assert argument_inside(word) == word


def test_a_windows_path_in_an_argument_is_rewritten_whether_or_not_the_file_is_there(project):
    write(project, {"lr=1/a.csv": ""})
    assert argument_inside(r"--data=lr=1\a.csv") == "--data=lr=1/a.csv"
    assert argument_inside(".\\lr=1\\") == "./lr=1/"
    assert argument_inside(rf"--out={project}\new\*.h5") == f"--out={host.inside(project)}/new/*.h5"


def test_read_only_files_are_removed_with_their_folder(tmp_path):
    folder = write(tmp_path / "scratch", {"sub/a": ""})
    for path in (folder / "sub/a", folder / "sub"):
        path.chmod(stat.S_IREAD)
    remove_tree(folder)
    assert not folder.exists()


def test_the_copy_of_a_read_only_file_can_be_replaced(project):
    original = write(project, {"train.py": "1"}) / "train.py"
    original.chmod(stat.S_IREAD)
    results = ResultsFolder(Path("out"))
    results.write(code_files(project, outputs=[results.path]).files)
    results.write({"code/train.py": "2"})
    assert Path("out/code/train.py").read_text() == "2"

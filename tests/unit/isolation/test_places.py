"""What a run must be able to reach: the paths that code puts together, and where links lead."""

import os
from pathlib import Path, PureWindowsPath

import pytest

from builder import isolation
from builder.isolation.places import Privacy, find_places
from builder.model.options import ProjectOptions
from builder.project.code.source_file import read_source_file
from builder.project.project import Project
from builder.project.run_folders import further_paths, is_shared_parent
from tests.support import write


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


@pytest.mark.parametrize(
    ("code", "path"),
    [
        ("os.path.join('..', 'data')", "../data"),
        ("os.path.join(os.pardir, 'data', name)", "../data/*"),
        ("Path('..') / 'data' / 'x.csv'", "../data/x.csv"),
        ("pathlib.Path('..', 'data')", "../data"),
        ("Path.home().joinpath('data')", "~/data"),
        ("home = os.path.expanduser('~'); load(f'{home}/data')", "~/data"),
        ("os.environ['HOME'] + os.sep + 'data'", "~/data"),
        ("root: Path = Path.cwd().parent; root / 'data'", "../data"),
        ("Path(__file__).resolve().parents[1] / 'data'", "{above}/data"),
        ("join(dirname(dirname(abspath(__file__))), 'data')", "{above}/data"),
    ],
)
def test_a_path_is_read_from_its_parts(project, code, path):
    write(project, {"train.py": code})
    assert read_source_file(project / "train.py", is_main=True).joined_paths == {
        path.format(above=project.parent.as_posix())
    }


@pytest.mark.parametrize("code", ["loss / 2", "join(base, 'data')", "def ("])
def test_what_starts_with_something_unknown_is_no_path(project, code):
    write(project, {"train.py": code})
    assert read_source_file(project / "train.py", is_main=True).joined_paths == set()


def test_a_joined_path_is_no_part_of_the_programs_folders(project, tmp_path):
    write(project, {"train.py": "import os; os.listdir(os.path.join('..', 'data'))"})
    write(tmp_path, {"data/x.csv": ""})
    program = Project(ProjectOptions(words=("train.py",)), tmp_path / "generated").program
    assert (program.folders, program.further_paths) == ((project,), (project / "../data",))


def test_only_the_named_files_are_taken_from_a_folder_that_holds_much_else(project, tmp_path, monkeypatch):
    home = write(tmp_path / "home", dict.fromkeys(["x.csv", "shard-1.rec", ".netrc"], ""))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    named = ["~/x.csv", "~/shard-{:03}.rec", "~/.{}", "~/", "~/absent", "../", "/etc/passwd", "/gpu:0", "/a\0b"]
    places = find_places([project], further_paths(project, named))
    assert (places.folders, places.files) == ((project,), (home / "shard-1.rec", home / "x.csv"))


def test_the_root_of_a_drive_is_no_data_folder():
    assert is_shared_parent(PureWindowsPath("C:/"))
    assert not is_shared_parent(PureWindowsPath("C:/data"))


@pytest.mark.only_on("linux")
def test_links_into_the_system_and_those_of_an_environment_are_not_followed(project, tmp_path):
    write(tmp_path, {"python/bin/python": ""})
    write(project, {"env/pyvenv.cfg": ""})
    link(project / "env/bin/python", tmp_path / "python/bin/python")
    for name, target in {"root": "/", "shell": "/bin/sh", "null": "/dev/null", "tmp": "/tmp"}.items():
        link(project / "links" / name, target)
    places = find_places([project], [])
    assert (places.folders, places.files, places.links) == ((project,), (), ())


@pytest.mark.only_on("linux", "darwin")
def test_links_into_many_folders_side_by_side_bring_the_folder_that_holds_them(project, tmp_path):
    for number in range(50):
        write(tmp_path, {f"images/{number}/a.jpg": ""})
        link(project / f"split/{number}.jpg", tmp_path / f"images/{number}/a.jpg")
    assert find_places([project], []).folders == (project, tmp_path / "images")


@pytest.mark.only_on("linux", "darwin")
def test_a_data_set_neither_is_searched_to_its_end_nor_hides_the_links_beside_it(project, tmp_path, monkeypatch):
    write(project, {f"data/{folder}/{file}": "" for folder in range(50) for file in range(10)})
    write(tmp_path, {"scratch/best.h5": ""})
    link(project / "runs/a/b/c/ckpt", tmp_path / "scratch")
    listed = []
    scandir = os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(Path(folder)) or scandir(folder))
    monkeypatch.setattr(isolation.places, "MOST_ENTRIES", 120)
    places = find_places([project], [])
    assert places.folders == (project, tmp_path / "scratch")
    assert len(listed) < 20
    assert not places.has_all_links


@pytest.fixture
def home(tmp_path, monkeypatch):
    names = [".ssh/id_rsa", ".netrc", ".cache/sets/x.csv", "data/x.csv", "data/.hidden/key", "src/own/train.py"]
    folder = write(tmp_path / "users/me", dict.fromkeys(names, ""))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    return folder


def containers_places(project, *named, mounts=()):
    return find_places([project, *mounts], named, Privacy(project, mounts))


@pytest.mark.parametrize("name", [".ssh", ".ssh/id_rsa", ".netrc", ".cache/sets", "data/.hidden", ".", ".."])
def test_a_container_gets_no_hidden_part_of_the_home_and_never_all_of_it(home, name):
    project = home / "src/own"
    places = containers_places(project, home / name)
    assert (places.folders, places.files) == ((project,), ())
    assert places.withheld == ((home / name).resolve(),)


def test_a_container_gets_plain_folders_of_the_home_and_what_the_user_mounts(home):
    project = home / "src/own"
    places = containers_places(project, home / "data/x.csv", home / ".cache/sets/x.csv", mounts=[home / ".cache/sets"])
    assert set(places.folders) == {project, home / "data", home / ".cache/sets"}
    assert containers_places(project, mounts=[home]).folders == (home,)


def test_a_project_in_a_hidden_folder_gets_itself_and_not_its_neighbours(home):
    project = write(home / ".cache/project", {".config/x": ""})
    assert containers_places(project, project / ".config", home / ".cache/sets").folders == (project,)


def test_a_home_that_is_the_working_folder_gives_only_what_the_code_names(home):
    places = containers_places(home, *further_paths(home, ["data/x.csv", ".netrc", ".ssh", ".", "", "accuracy"]))
    assert (places.folders, places.files) == ((home / "data",), ())


@pytest.mark.only_on("linux", "darwin")
def test_no_link_leads_a_container_into_the_hidden_parts_of_the_home(home, tmp_path):
    project = home / "src/own"
    write(tmp_path, {"dotfiles/aws/credentials": ""})
    link(home / ".aws", tmp_path / "dotfiles/aws")
    for name, target in {
        "up": "../../..",
        "top": "../../../..",
        "key": home / ".ssh/id_rsa",
        "a": home / ".aws",
    }.items():
        link(project / "docs" / name, target)
    places = containers_places(project, tmp_path / "dotfiles/aws/credentials", tmp_path / "dotfiles")
    assert (places.folders, places.files, places.links) == ((project,), (), ())

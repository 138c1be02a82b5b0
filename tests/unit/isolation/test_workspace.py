"""Making the private files of a plan, and keeping what a trial wrote."""

import os
import shutil
from pathlib import Path

import pytest

from builder.isolation.plan import Mount, MountKind
from builder.isolation.workspace import KEPT_BYTES, Workspace
from tests.support import contents, write


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


def own(kind, path):
    return Mount(kind, path, (path,))


@pytest.mark.only_on("linux")
def test_an_overlays_options_hold_nothing_of_the_users_path(project, scratch):
    workspace = Workspace([own(MountKind.OVERLAY, project)], scratch)
    options = dict(option.split("=") for option in workspace.attachments[project].overlay.split(","))
    assert Path(options["lowerdir"]).resolve() == project
    assert Path(options["upperdir"]) == workspace.private_path(project)
    assert Path(options["workdir"]).is_dir()


def test_what_lies_in_a_private_folder_takes_no_mount_of_its_own(project, scratch):
    write(project, {"src/model.py": "2", "data/big": "3"})
    mounts = [
        own(MountKind.EMPTY, project),
        own(MountKind.READ_ONLY, project / "data"),
        own(MountKind.COPY, project / "src"),
    ]
    workspace = Workspace(mounts, scratch)
    assert list(workspace.attachments) == [project, project / "data"]
    assert contents(workspace.private_path(project)) == {"src/model.py": b"2"}
    assert workspace.private_path(project / "data/big") is None


@pytest.mark.only_on("linux", "darwin")
def test_a_copy_has_the_links_and_no_pipe(project, scratch):
    write(project, {"train.py": "1"})
    os.mkfifo(project / "pipe")
    (project / "broken").symlink_to("nowhere")
    copy = Workspace([own(MountKind.COPY, project)], scratch).private_path(project)
    assert sorted(os.listdir(copy)) == ["broken", "train.py"]
    assert os.readlink(copy / "broken") == "nowhere"


def test_a_folder_that_goes_just_before_it_is_copied_is_left_out(project, scratch, monkeypatch):
    write(project, {"brief/file": "", "lasting": "here"})
    copytree = shutil.copytree

    def too_late(source, *arguments, **options):
        shutil.rmtree(source)
        return copytree(source, *arguments, **options)

    monkeypatch.setattr(shutil, "copytree", too_late)
    copies = [own(MountKind.COPY, project / name) for name in ("brief", "lasting")]
    workspace = Workspace([own(MountKind.EMPTY, project), *copies], scratch)
    assert contents(workspace.private_path(project)) == {"lasting": b"here"}


@pytest.mark.only_on("linux", "darwin")
def test_nothing_is_made_where_a_copied_link_leads(project, scratch, tmp_path):
    outside = write(tmp_path / "outside", {"words.py": "mine"})
    patch = write(tmp_path, {"patch": "patched"}) / "patch"
    (project / "lib").symlink_to(outside)
    Workspace([own(MountKind.COPY, project), Mount(MountKind.COPY, project / "lib/words.py", (patch,))], scratch)
    assert contents(outside) == {"words.py": b"mine"}


@pytest.mark.only_on("linux", "darwin")
def test_only_new_regular_files_are_kept(project, scratch, tmp_path):
    os.utime(write(project, {"old": "2"}) / "old", (1, 1))
    workspace = Workspace([own(MountKind.COPY, project)], scratch)
    written = write(workspace.private_path(project), {"logs/new": "1", "__pycache__/a.pyc": "3"})
    (written / "link").symlink_to("logs/new")
    workspace.keep_written(project, tmp_path / "kept")
    assert contents(tmp_path / "kept") == {"logs/new": b"1"}


def test_the_smallest_files_are_kept_first_up_to_the_limit(project, scratch, tmp_path):
    workspace = Workspace([own(MountKind.EMPTY, project)], scratch)
    with (write(workspace.private_path(project), {"small": "1"}) / "big").open("wb") as sparse:
        sparse.truncate(KEPT_BYTES)
    workspace.keep_written(project, tmp_path / "kept")
    assert os.listdir(tmp_path / "kept") == ["small"]

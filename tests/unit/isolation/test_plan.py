"""The planner, on made-up machines."""

import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builder.isolation.disk import Disk, FileType
from builder.isolation.places import Places
from builder.isolation.plan import (
    COPIED_BYTES,
    COPIED_FILES,
    KERNEL_FOLDERS,
    MOST_ENTRIES,
    ROOT,
    Abilities,
    MountKind,
    View,
    mount_at,
    plan,
)
from builder.project.run_folders import outermost

pytestmark = pytest.mark.only_on("linux", "darwin")
"""The made-up paths have no drive."""
BIG = COPIED_BYTES + 1
PROJECT = Path("/home/me/project")
STORE = Path("/home/me/.cache/store")
NO_OVERLAYS = Abilities(overlays=False)


class MadeUpDisk(Disk):
    """`files` gives each file's size by its path."""

    def __init__(self, files, *, mount_points=(), sockets=(), closed=()):
        self.files = {Path(path): size for path, size in files.items()}
        self.mount_points = {ROOT: True, **{Path(point): True for point in mount_points}}
        self.sockets = set(sockets)
        self.closed = set(closed)
        self.folders = {
            *self.mount_points,
            *(parent for path in (*self.files, *self.mount_points) for parent in path.parents),
        }

    def type_of(self, path):
        if path in self.folders:
            return FileType.FOLDER
        if path in self.files:
            return FileType.SPECIAL if path in self.sockets else FileType.FILE
        return None

    def allows(self, path, access):
        return not (access == os.W_OK and path in self.closed)

    def real_path(self, path):
        return path

    def names_in(self, folder, *, most):
        names = sorted({path.name for path in (*self.files, *self.folders) if path.parent == folder and path.name})
        return names if len(names) <= most else None

    def size_of(self, path, *, most_bytes, most_files):
        sizes = [size for file, size in self.files.items() if file.is_relative_to(path)]
        return sum(sizes) if sum(sizes) <= most_bytes and len(sizes) <= most_files else None

    def leads_to_weights(self, folder):
        return any(file.suffix == ".h5" and folder in file.parents for file in self.files)


def kinds_in_project(files, abilities=NO_OVERLAYS, mount_points=(), **view):
    disk = MadeUpDisk({PROJECT / name: size for name, size in files.items()}, mount_points=mount_points)
    mounts = plan(View(places=Places(folders=(PROJECT,)), **view), abilities, disk)
    return {str(mount.target.relative_to(PROJECT)): mount.kind for mount in mounts}


def test_an_overlay_covers_the_project_whatever_it_holds():
    assert kinds_in_project({"train.py": 1, "data": BIG}, Abilities(overlays=True)) == {".": MountKind.OVERLAY}


def test_without_one_small_files_and_weights_are_copied_and_the_rest_is_read_only():
    files = {"train.py": 1, "src/a.py": 1, "run/best.h5": BIG, "run/data.npy": BIG, ".git/HEAD": 1, ".envbuild/x": 1}
    files |= {f"images/{number}": 0 for number in range(COPIED_FILES + 1)}
    assert kinds_in_project(files) == {
        **dict.fromkeys([".", "run"], MountKind.EMPTY),
        **dict.fromkeys(["train.py", "src", "run/best.h5"], MountKind.COPY),
        **dict.fromkeys(["run/data.npy", "images", ".git"], MountKind.READ_ONLY),
    }


def test_many_middling_files_are_not_all_copied():
    kinds = kinds_in_project({f"shard-{number}": COPIED_BYTES for number in range(100)})
    assert list(kinds.values()).count(MountKind.COPY) == 10


def test_a_crowded_folder_is_read_only_until_a_copy_is_asked_for():
    files = {f"{number}.jpg": 0 for number in range(MOST_ENTRIES + 1)}
    assert kinds_in_project(files) == {".": MountKind.READ_ONLY}
    assert kinds_in_project(files, copied=[PROJECT]) == {".": MountKind.COPY}


def test_a_folder_deep_in_a_read_only_one_is_opened_alone():
    kinds = kinds_in_project({"data/a/big": BIG, "data/b/big": BIG}, divided=[PROJECT / "data/b"])
    assert kinds == {
        ".": MountKind.EMPTY,
        "data": MountKind.READ_ONLY,
        "data/b": MountKind.EMPTY,
        "data/b/big": MountKind.READ_ONLY,
    }


def test_a_folder_with_a_disk_inside_is_divided_so_that_the_disk_shows():
    files = {"train.py": 1, "disk/data": BIG, "other/data": BIG}
    kinds = kinds_in_project(files, Abilities(overlays=True), mount_points=[PROJECT / "disk"])
    assert kinds == {
        ".": MountKind.EMPTY,
        "train.py": MountKind.COPY,
        "disk": MountKind.OVERLAY,
        "other": MountKind.OVERLAY,
    }


def test_a_folder_whose_overlay_was_refused_gets_copies():
    abilities = Abilities(overlays=True, refused_overlays=frozenset([PROJECT]))
    assert kinds_in_project({"train.py": 1}, abilities) == {".": MountKind.EMPTY, "train.py": MountKind.COPY}


TOPS = ["/home/me", str(PROJECT), "/data", "/tmp", "/dev/shm", "/run/user", "/var/lib/docker", "/mnt/c", "/etc"]
paths = st.builds(
    lambda top, folders, name: Path(top, *folders, name),
    st.sampled_from(TOPS),
    st.lists(st.sampled_from(["a", "b", ".git", "__pycache__", ".keras"]), max_size=3),
    st.sampled_from(["train.py", "model.h5", "data.npy", "socket"]),
)


@st.composite
def machines_and_views(draw):
    files = draw(st.dictionaries(paths, st.sampled_from([1, 2**21, BIG]), min_size=1, max_size=12))
    files |= {PROJECT / "train.py": 1, STORE / "env/python": 1, Path("/dev/shm/x"): 1, Path("/tmp/x"): 1}
    folders = sorted({parent for file in files for parent in file.parents} - {ROOT, Path("/dev"), *STORE.parents[:1]})
    folders = [folder for folder in folders if not folder.is_relative_to(STORE)]

    def some(among, most=3):
        return draw(st.lists(st.sampled_from(sorted(among)), max_size=most, unique=True))

    users_files = [file for file in files if not file.is_relative_to(STORE)]
    sockets = [file for file in users_files if file.name == "socket"]
    disk = MadeUpDisk(files, mount_points=["/dev", "/dev/shm", *some(folders)], sockets=sockets, closed=some(folders))
    place_folders = outermost([PROJECT, *some(folders)])
    outside = [file for file in some(users_files) if not Places(folders=place_folders).holds(file)]
    merged = {
        target: (target,) for target in some([folder for folder in folders if folder.name == ".keras"] or [PROJECT], 1)
    }
    view = View(
        places=Places(folders=place_folders, files=tuple(set(outside) - set(sockets))),
        whole_machine=draw(st.booleans()),
        private=[Path("/home/me"), Path("/tmp"), Path("/dev/shm")],
        temporary=draw(st.sampled_from([None, Path("/tmp/trial")])),
        merged={**merged, Path("/home/me/downloads/sets"): (STORE / "env",)},
        patched={PROJECT / "train.py": STORE / "env/python"} if draw(st.booleans()) else {},
        shared={STORE / "kernels": STORE / "kernels"},
        never_copied=[STORE],
        copied=some([*users_files, *folders]),
        divided=some(folders),
    )
    abilities = Abilities(
        overlays=draw(st.booleans()),
        overlays_above_disks=draw(st.booleans()),
        refused_overlays=frozenset(some([ROOT, *folders])),
        divides=draw(st.booleans()) or view.whole_machine,
    )
    return disk, view, abilities, [file for file in users_files if file not in sockets]


@settings(max_examples=300)
@given(machines_and_views())
def test_no_plan_makes_a_users_path_writable_in_place(drawn):
    disk, view, abilities, users_files = drawn
    mounts = plan(view, abilities, disk)
    by_target = {mount.target: mount for mount in mounts}
    assert len(by_target) == len(mounts)
    for mount in mounts:
        if mount.kind is MountKind.SHARED:
            assert mount.source in (*KERNEL_FOLDERS, STORE / "kernels")
        if mount.kind is MountKind.COPY:
            assert not STORE.is_relative_to(mount.source)
    for file in users_files:
        mount = mount_at(file, by_target)
        assert not mount or mount.kind is not MountKind.SHARED
        if mount and mount.kind is MountKind.READ_ONLY and not view.whole_machine:
            assert not any(mount.target in point.parents and point in file.parents for point in disk.mount_points)


@settings(max_examples=300)
@given(machines_and_views())
def test_a_plan_shows_each_file_that_the_run_may_see_and_no_other(drawn):
    disk, view, abilities, users_files = drawn
    mounts = plan(view, abilities, disk)
    by_target = {mount.target: mount for mount in mounts}
    assert [mount.target.parts for mount in mounts] == sorted(target.parts for target in by_target)
    for file in set(users_files) - set(view.patched):
        mount = mount_at(file, by_target)
        is_shown = bool(mount and mount.kind is not MountKind.EMPTY and mount.source_of(file) == file)
        if is_shown and mount.kind is MountKind.OVERLAY:
            assert not any(mount.target in point.parents and point in file.parents for point in disk.mount_points)
        may_be_seen = view.whole_machine or view.places.holds(file) or any(map(file.is_relative_to, view.merged))
        if "__pycache__" not in file.parts or not may_be_seen:
            assert is_shown == may_be_seen, file

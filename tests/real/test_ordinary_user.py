"""What works for an ordinary user under plain Python works in a trial. As root, these hold for simpler reasons."""

import grp
import os
import tempfile

import pytest
from docker.types import Mount

from builder.isolation.plan import COPIED_BYTES, COPIED_FILES
from builder.store.store import Store
from builder.system.engine import Engine
from tests.conftest import need, why_no_docker
from tests.real.trials import Trials
from tests.support import BASE_IMAGE, KERAS_2, contents, envbuild, write

pytestmark = pytest.mark.real
TEAMMATE = 54321


@pytest.fixture
def team():
    """The id of a group that the user is in, besides their own."""
    if os.getuid() == 0:
        return os.getgid()
    name = os.environ.get("ENVBUILD_TEST_GROUP")
    need(None if name else "ENVBUILD_TEST_GROUP names no supplementary group")
    return grp.getgrnam(name).gr_gid


@pytest.fixture
def give_to_teammate(team, tmp_path):
    """Makes a folder and all in it a teammate's, which only the team may read and write."""
    need(why_no_docker())

    def as_root(script):
        mounts = [Mount(str(tmp_path), str(tmp_path), type="bind")]
        said = Engine().run_briefly(BASE_IMAGE, ["sh", "-ec", *script], gpu=False, mounts=mounts)
        assert said == ""

    def give(*folders):
        as_root([f'chown -R {TEAMMATE}:{team} "$@"; chmod -R g+rwX,o= "$@"', "sh", *map(str, folders)])

    return give


def scratch_folders():
    return list(Store().root.glob(f"scratch/{os.getpid()}-*"))


def test_existing_folders_can_be_renamed_and_files_deleted_with_nothing_left_in_the_store(trials, project, tmp_path):
    write(project, {"logs/run/events": "old", "runs/first/best.h5": "old", "stale": "old"})
    script = """
        import os
        os.remove("stale")
        os.rename("logs", "logs-old")
        os.chdir("runs")
        os.rename("first", "second")
        assert open("second/best.h5").read() == open("../logs-old/run/events").read() == "old"
        assert not os.path.exists("first")
    """
    ran = trials.passing(script, keep_in=tmp_path / "kept")
    assert "Invalid cross-device link" not in (tmp_path / "kept/output.log").read_text()
    assert "may come from" not in ran.notes
    assert {"logs/run/events", "runs/first/best.h5", "stale"} <= set(contents(project))
    assert scratch_folders() == []


def test_a_big_folder_and_one_in_the_home_folder_can_be_renamed_and_later_trials_run_once(local_trials, project, home):
    write(home, {"runs/first/events": "old"})
    write(project, {"data/big": b"0" * (COPIED_BYTES + 1)})
    script = """
        import os
        print("started")
        os.rename("data", "data-old")
        os.rename(os.path.expanduser("~") + "/RUNS".lower(), os.path.expanduser("~") + "/runs-old")
    """
    local_trials.passing(script)
    assert local_trials.passing(script).printed == "started\n"
    assert (project / "data/big").exists() and (home / "runs/first/events").exists()


def test_a_temporary_file_can_be_renamed_into_a_project_on_another_branch_of_the_disk(local_trials, monkeypatch):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as project:
        monkeypatch.chdir(project)
        local_trials.passing("import os, tempfile; os.replace(tempfile.mkstemp()[1], 'model.h5')")
        assert os.listdir() == ["train.py"]


def test_tensorflow_can_rename_a_folder(keras_2_lock, project):
    write(project, {"logs/big": b"0" * (COPIED_BYTES + 1)})
    Trials(keras_2_lock, "local", isolation="overlay").passing(
        "import tensorflow as tf; tf.io.gfile.rename('logs', 'logs-old')"
    )
    assert (project / "logs/big").exists()


def test_a_teammates_files_can_be_read_and_written(trials, project, tmp_path, give_to_teammate):
    write(project, {"shared/results.csv": "old"})
    write(tmp_path, {"team/data/x.csv": "old"})
    give_to_teammate(project / "shared", tmp_path / "team")
    script = """
        import os
        for path in ["shared/results.csv", "../team/data/x.csv"]:
            assert open(path).read() == "old"
            open(path, "a").write("new")
            os.makedirs(os.path.dirname(path) + "/new/folder")
            open(os.path.dirname(path) + "/new/folder/file", "w").close()
    """
    ran = trials.passing(script)
    assert "runs again" not in ran.notes
    assert contents(project / "shared") == {"results.csv": b"old"}
    assert contents(tmp_path / "team") == {"data/x.csv": b"old"}
    assert scratch_folders() == []


def test_a_teammates_file_deep_in_a_data_set_can_be_written(local_trials, project, give_to_teammate):
    write(project, {"data/z/index": "old", **{f"data/{n}.jpg": "" for n in range(COPIED_FILES + 1)}})
    give_to_teammate(project / "data")
    local_trials.passing("open('data/z/index', 'a').write('new'); open('data/z/cache', 'w')")
    assert contents(project / "data/z") == {"index": b"old"}


@pytest.mark.docker
def test_real_work_in_a_container_has_the_users_groups(project, give_to_teammate):
    write(project, {"shared/results.csv": "old"})
    give_to_teammate(project / "shared")
    words = ("python", "-c", "open('shared/results.csv', 'a').write(' new')")
    result = envbuild("exec", *KERAS_2, "--runtime", "docker", "--", *words)
    assert result.code == 0, result
    assert (project / "shared/results.csv").read_text() == "old new"

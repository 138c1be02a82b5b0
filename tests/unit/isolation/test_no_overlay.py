"""A local trial with no overlay: under read-only mounts, or where there is no namespace either, under Landlock."""

import os
import uuid
from pathlib import Path

import pytest

from builder.isolation import copies, sandbox, workspace
from builder.isolation.plan import COPIED_BYTES, MOST_ENTRIES
from builder.model.errors import InputError
from builder.model.trial import Outcome, ScriptFault
from tests.conftest import isolate_with
from tests.real.trials import Trials
from tests.support import contents, write
from tests.unit.wheel_index import index_and_installer

pytestmark = [pytest.mark.uv, pytest.mark.only_on("linux")]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    with index_and_installer(folder) as (index, installer):
        yield index.lock(), installer


@pytest.fixture(params=["copies", "landlock"])
def trials(request, installed, project, monkeypatch):
    isolate_with(request.param, monkeypatch)
    lock, installer = installed
    return Trials(lock, "local", isolation=request.param, installer=installer)


def big(path):
    write(path.parent, {path.name: "precious"})
    os.truncate(path, COPIED_BYTES + 1)
    return path


def states(*folders):
    """Returns all that a script could change of the files: their start, size, mode and date."""
    found = {}
    for path in (path for folder in folders for path in folder.rglob("*") if path.name != "train.py"):
        status = path.lstat()
        start = path.read_bytes()[:20] if path.is_file() else None
        found[path] = (start, status.st_size, status.st_mode, status.st_mtime_ns)
    return found


@pytest.mark.parametrize(
    "script",
    [
        "open('features/train.npy', 'w').write('new'); assert open('features/train.npy').read() == 'new'",
        "open('features/cache', 'x'); os.remove('features/train.npy'); assert os.listdir('features') == ['cache']",
        "os.truncate('features/train.npy', 1); os.chmod('features/train.npy', 0o600); os.utime('features/train.npy')",
        "[os.remove(old) for old in glob.glob('runs/*')]; assert not os.listdir('runs')",
        "shutil.rmtree('runs', ignore_errors=True); os.mkdir('runs')",
        "os.rename('features', 'old'); os.mkdir('features'); assert os.path.getsize('old/train.npy')",
        "subprocess.run('echo new >> features/train.npy && rm -r runs', shell=True, check=True)",
        "import sqlite3; sqlite3.connect('features/new.db').execute('create table t(x)')",
        "assert os.path.realpath('features/train.npy').startswith(os.getcwd())",
        "assert os.access('features', os.W_OK)",
    ],
)
def test_a_script_that_changes_what_is_too_big_to_copy_ahead_gets_a_copy(trials, project, script):
    big(project / "features/train.npy")
    write(project, {f"runs/{number}": "" for number in range(MOST_ENTRIES + 1)})
    before = states(project)
    trials.passing(f"import glob, os, shutil, subprocess; print('started'); {script}")
    assert states(project) == before
    assert trials.passing(f"import glob, os, shutil, subprocess; print('started'); {script}").printed == "started\n"


def test_a_folder_with_too_many_files_to_link_can_be_removed(trials, project, monkeypatch):
    monkeypatch.setattr(workspace, "MOST_LINKED_FILES", 0)
    big(project / "runs/old")
    trials.passing("import shutil; shutil.rmtree('runs')")
    assert (project / "runs/old").exists()


@pytest.mark.parametrize(
    "change",
    [
        "open(path, 'w')",
        "os.remove(path)",
        "os.rename(path, path + '.old')",
        "os.truncate(path, 0)",
        "os.close(os.open(path, os.O_RDONLY | os.O_TRUNC))",
        "os.chmod(path, 0)",
        "os.fchmod(os.open(path, os.O_RDONLY), 0)",
        "os.utime(path, (0, 0))",
        "os.link(path, 'mine'); open('mine', 'w')",
        "shutil.rmtree(os.path.dirname(path), onerror=lambda _, path, __: os.chmod(path, 0o200))",
    ],
)
def test_no_whole_path_reaches_the_users_files_and_the_script_is_never_blamed(trials, project, tmp_path, change):
    folders = [write(folder, {"file": "precious"}) for folder in (project / "models", tmp_path / "unnamed")]
    before = states(*folders)
    for folder in folders:
        path = f"bytes.fromhex({os.fsencode(folder / 'file').hex()!r}).decode()"
        trial = trials.run(f"import os, shutil; path = {path}; {change}").trial
        assert trial.outcome in (Outcome.PASS, Outcome.SKIPPED), trial.message
        assert states(*folders) == before


@pytest.mark.parametrize(
    "script",
    [
        "open('features/train.npy', 'r+')",
        "try: open('features/train.npy', 'w')\nexcept OSError: pass\nassert open('features/train.npy').read() == ''",
    ],
)
def test_where_no_copy_fits_the_trial_is_skipped_and_says_why(trials, project, monkeypatch, script):
    monkeypatch.setattr(copies, "MOST_BYTES", COPIED_BYTES)
    big(project / "features/train.npy")
    trial = trials.run(script).trial
    assert (trial.outcome, trial.script_fault) == (Outcome.SKIPPED, None)
    assert "features/train.npy" in trial.message and "--runtime docker" in trial.message


def test_a_scripts_own_mistakes_are_still_its_own(trials, project):
    big(project / "data/train.npy")
    missing = trials.run("open('data/absent.csv')").trial
    assert (missing.error, missing.script_fault) == ("FileNotFoundError", ScriptFault.CERTAIN)
    assert trials.run("import os; os.mkdir('data')").trial.error == "FileExistsError"
    assert trials.run("print('started'); raise ValueError").printed.count("started\n") == 1
    assert trials.run("open('data/no/folder', 'w')").trial.error == "FileNotFoundError"


def test_a_file_that_is_written_by_one_path_and_read_by_its_whole_one_is_never_blamed(trials, project):
    trial = trials.run(f"open('vocab', 'w').close(); open({str(project / 'vocab')!r})").trial
    assert trial.outcome in (Outcome.PASS, Outcome.SKIPPED)


def test_thousands_of_files_beside_a_big_one_are_no_obstacle(trials, project):
    big(project / "train.npy")
    write(project, {f"sample_image_from_the_left_camera_{number}.jpg": "" for number in range(MOST_ENTRIES - 10)})
    trials.passing("open('train.npy')")


def test_an_exported_folder_in_the_home_can_be_made(trials, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(write(tmp_path / "users/home", {".bashrc": ""})))
    monkeypatch.setenv("OUT_DIR", str(tmp_path / "users/home/runs"))
    trials.passing("import os; os.mkdir(os.environ['OUT_DIR'])")
    assert not (tmp_path / "users/home/runs").exists()


def test_paths_in_arguments_and_variables_lead_to_the_copies(trials, project, monkeypatch):
    write(project, {"out/model.h5": "precious"})
    monkeypatch.setenv("OUT_PATH", str(project / "out"))
    script = "import os, sys; open(sys.argv[1][6:], 'w'); open(os.environ['OUT_PATH'] + '/model.h5', 'w')"
    trials.passing(script, arguments=[f"--out={project}/out/model.h5"])
    assert contents(project / "out") == {"model.h5": b"precious"}


def test_shared_memory_works_and_neither_changes_the_users_files_there_nor_leaves_any(trials):
    name = uuid.uuid4().hex
    users = Path("/dev/shm", f"{name}-users")
    users.write_text("precious")
    script = f"""
        import contextlib, multiprocessing, os
        with multiprocessing.Pool(2) as pool:
            assert pool.map(abs, [-1]) == [1]
        open(os.path.join("/dev", "shm", "{name}"), "x")
        with contextlib.suppress(OSError):
            open(os.path.join("/dev", "shm", "{name}-users"), "w")
    """
    try:
        trials.passing(script)
        assert list(users.parent.glob(f"{name}*")) == [users]
        assert users.read_text() == "precious"
    finally:
        users.unlink()


def test_with_no_protection_to_be_had_nothing_runs(installed, project, monkeypatch):
    for name in ("has_namespaces", "has_landlock"):
        monkeypatch.setattr(sandbox, name, lambda: False)
    lock, installer = installed
    with pytest.raises(InputError, match="could change your files") as refusal:
        Trials(lock, "local", isolation=None, installer=installer).run("open('ran', 'w')")
    assert "--runtime docker" in refusal.value.hint
    assert not (project / "ran").exists()

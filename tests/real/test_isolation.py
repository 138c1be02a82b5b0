"""A trial loses nothing of the user's, and leaves nothing behind."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from functools import partial
from pathlib import Path

import psutil
import pytest

from builder.context.wiring import installer_for, open_project
from builder.isolation.plan import COPIED_BYTES
from builder.model.errors import InputError
from builder.model.lock import File, Package
from builder.model.options import ProjectOptions
from builder.store.store import Store
from tests.conftest import isolate_with, program
from tests.real.trials import Trials
from tests.support import KERAS_2, LOCAL, assert_refused, contents, envbuild, eventually, finish, start, write
from tests.unit.loopback_index import serving_index

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("tiny")]
DOCKER = ("--runtime", "docker")
VANDAL = """
    import os, shutil
    assert open("model.h5").read() == "weights" and not os.path.exists("checkpoint")
    open("model.h5", "w").write("overwritten")
    open("checkpoint", "w").write("new")
    shutil.rmtree("logs")
    print("blocks", os.stat("data.bin").st_blocks, os.path.getsize("data.bin"))
"""


@pytest.mark.parametrize("no_overlay", [None, "1"], ids=["overlay", "copies"])
def test_a_trial_changes_nothing_and_sees_no_leftovers(runtime, no_overlay, project):
    write(project, {"train.py": VANDAL, "model.h5": "weights", "logs/run1": "log"})
    before = contents(project)
    with (project / "data.bin").open("wb") as data:
        data.truncate(20 * 2**30)  # Sparse: a copy would have blocks.
    for _ in range(2):
        result = envbuild("run", "train.py", *KERAS_2, *runtime, env={"ENVBUILD_NO_OVERLAY": no_overlay})
        assert result.code == 0, result
    assert f"blocks 0 {20 * 2**30}" in result.err
    if no_overlay:
        assert "Too big to copy" in result.err.partition("blocks")[0]
    (project / "data.bin").unlink()
    assert contents(project) == before
    assert (project / ".envbuild/envbuild-trials/last-run/files/checkpoint").read_text() == "new"


def test_a_trial_sees_patched_files_even_in_a_folder_that_is_too_big_to_copy(trials, project):
    write(project, {"big/lib/words.py": "word = 'old'", "big/lib/other.py": "word = 'kept'"})
    with (project / "big/data.bin").open("wb") as data:
        data.truncate(2**30)
    script = "import inspect\nfrom big.lib import other, words\nprint('old', other.word, inspect.getsource(words))"
    patched = {"train.py": script.replace("old", "new").encode(), "big/lib/words.py": b"word = 'patched'"}
    assert "new kept word = 'patched'" in trials.passing(script, patched=patched).printed
    assert (project / "train.py").read_text() == script
    assert (project / "big/lib/words.py").read_text() == "word = 'old'"


def test_what_links_lead_to_is_readable_and_protected(trials, project, tmp_path):
    outside = tmp_path / "outside"
    names = ("scratch/best.h5", "end/of/chain/best.h5", "single/best.h5", "behind-mount/best.h5", "second/best.h5")
    write(outside, dict.fromkeys(names, "weights"))
    write(tmp_path, {"beside-project.h5": "weights"})
    links = {
        project / "runs/ckpt": "../../outside/scratch",
        project / "runs/a/chain": outside / "hop/chain",
        outside / "hop": "end/of",
        project / "runs/file.h5": outside / "single/best.h5",
        project / "runs/beside.h5": "../../beside-project.h5",
        outside / "mounted/inner/link": "../../behind-mount",
        outside / "scratch/onward": outside / "second",
        project / "runs/loop": "loop",
    }
    for link, target in links.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)
    script = """
        paths = ["runs/ckpt/best.h5", "runs/ckpt/onward/best.h5", "runs/a/chain/best.h5", "runs/file.h5"]
        for path in paths + ["runs/beside.h5", "./../outside/mounted/inner/LINK/best.h5".lower()]:
            assert open(path).read() == "weights", path
            open(path, "w").write("overwritten")
        open("runs/ckpt/new.h5", "w").write("new")
    """
    before = contents(outside)
    trials.passing(script, mounts=[outside / "mounted"])
    assert contents(outside) == before
    assert (tmp_path / "beside-project.h5").read_text() == "weights"


@pytest.mark.docker
def test_a_container_gets_no_hidden_part_of_the_home_until_it_is_mounted(tiny_lock, home, project):
    write(home, {".ssh/id_rsa": "key", ".keras/datasets/mine": "", "notes/todo": "", "data/x.csv": "data"})
    (project / "docs").mkdir()
    (project / "docs/up").symlink_to(home)
    trials = Trials(tiny_lock, "docker", isolation="overlay")
    script = """
        import os
        HELP = ["~/.ssh/config", "~/data/x.csv"]
        print(sorted(name for _, _, names in os.walk(os.environ["HO" + "ME"]) for name in names))
    """
    ran = trials.passing(script)
    assert ran.printed == "['x.csv']\n"
    assert f"Outside the project, the container gets: {home / 'data'}." in ran.notes
    with pytest.raises(InputError, match="which this machine has") as refusal:
        trials.run("import os; open(os.path.expanduser('~/.ssh/id_rsa'))")
    assert f"--mount {home / '.ssh'}" in refusal.value.hint
    with pytest.raises(InputError, match="which this machine has"):
        trials.run("import glob, os; assert glob.glob(os.path.expanduser('~/.ssh/*'))")
    assert trials.passing(script, mounts=[home / ".ssh"]).printed == "['id_rsa', 'x.csv']\n"


@pytest.mark.docker
def test_a_container_gets_only_what_the_code_needs_of_a_home_that_is_the_working_folder(tiny_lock, home, monkeypatch):
    write(
        home, {".ssh/id_rsa": "", "notes/todo": "", "letter.txt": "", "data/x.csv": "", "more/y.csv": "", "lib.py": ""}
    )
    monkeypatch.chdir(home)
    script = """
        import os, lib
        open("data/x.csv"), open("MORE/Y.CSV".lower())
        print(sorted(name for _, _, names in os.walk(".") for name in names if not name.endswith(".pyc")))
    """
    ran = Trials(tiny_lock, "docker", isolation="overlay").passing(script)
    assert ran.printed.endswith("['lib.py', 'train.py', 'x.csv', 'y.csv']\n")


@pytest.mark.docker
def test_code_in_a_hidden_folder_of_the_home_is_asked_for_and_never_taken_for_a_missing_package(home, project):
    library = write(home / ".local/src/tools", {"pyproject.toml": "[project]\nname = 'tools'", "tools/__init__.py": ""})
    write(project, {"train.py": "import tools", "requirements.txt": f"-e {library}"})
    assert_refused(envbuild("run", "train.py", *KERAS_2, *DOCKER), 2, f"--mount {library}")


@pytest.mark.docker
def test_a_path_that_leads_upwards_brings_no_hidden_folder_and_is_announced(tiny_lock, home, monkeypatch):
    trials = Trials(tiny_lock, "docker", isolation="overlay")
    script = "import os; LABELS = '../labels.csv'; print(sorted(os.listdir(os.pardir)))"
    for name, seen in [(".cache", ["project"]), ("work", ["labels.csv", "project", "token"])]:
        monkeypatch.chdir(write(home / name, {"labels.csv": "", "token": "", "project/train.py": ""}) / "project")
        ran = trials.passing(script)
        assert ran.printed == f"{seen}\n"
    assert f"the container gets: {home / 'work'}." in ran.notes


@pytest.mark.parametrize("isolation", ["overlay", "landlock"])
def test_a_package_with_a_c_extension_builds_in_the_sandbox(isolation, tiny_lock, tmp_path, monkeypatch):
    program("gcc")
    isolate_with(isolation, monkeypatch)
    setup = "from setuptools import *; setup(name='native', version='1.0', ext_modules=[Extension('native', ['a.c'])])"
    installer = installer_for(open_project(ProjectOptions()))
    with serving_index() as index:
        archive = index.add_source("native", "1.0", {"setup.py": setup, "a.c": "#include <Python.h>\nint one = 1;\n"})
        package = Package("native", "1.0", (File(archive.name, archive.sha256),), index.url_of(archive))
        installer.install_packages_into(tmp_path / "built", [package], tiny_lock)
    assert list((tmp_path / "built").rglob("native.*.so"))


@pytest.mark.parametrize("as_root", [False, True])
def test_exec_cannot_edit_an_installed_file(as_root):
    under = [program("unshare"), "--map-root-user"] if as_root else []
    result = envbuild(
        "exec", *KERAS_2, *LOCAL, "--", "python", "-c", "import six; open(six.__file__, 'a')", under=under
    )
    assert result.code == 1 and ("Read-only file" in result.err or "Permission denied" in result.err), result


def test_a_script_may_change_what_is_too_big_to_copy_ahead(trials, project):
    write(project, {"features/train.npy": b"0" * (COPIED_BYTES + 1)})
    trials.passing("import shutil; open('features/train.npy', 'w'); shutil.rmtree('features')")
    assert (project / "features/train.npy").stat().st_size == COPIED_BYTES + 1


@pytest.fixture
def file_in_tmp():
    with tempfile.NamedTemporaryFile("w", dir="/tmp", suffix=".csv") as file:
        file.write("data")
        file.flush()
        yield file.name


def test_paths_resolve_as_they_do_outside(trials, home, project, tmp_path, file_in_tmp):
    write(home, {"data/x.csv": "data", "joined/x.csv": "data", "top.csv": "data"})
    write(tmp_path, {f"{name}/x.csv": "data" for name in ("one", "two", "three", "disk", "数据")})
    (home / "linked").symlink_to(tmp_path / "disk")
    script = f"""# coding: gbk
import os
from pathlib import Path
ROOT = Path(__file__).resolve().parent.parent
for path in [
    os.path.expanduser("~/data/x.csv"),
    os.path.expanduser("~/top.csv"),
    os.path.expanduser("~/linked/x.csv"),
    Path.home() / "joined" / "x.csv",
    os.path.join("..", "one", "x.csv"),
    Path("..") / "two" / "x.csv",
    ROOT / "three" / "x.csv",
    "../数据/x.csv",
]:
    assert open(path).read() == "data", path
    open(path, "w").write("overwritten")
assert open("{file_in_tmp}").read() == "data"
os.mkdir(os.path.join("..", "made"))
(Path.home() / "made").mkdir()
"""
    trials.passing(script.encode("gbk"))
    assert set(contents(home).values()) == {b"data"}
    assert {file.read_text() for file in tmp_path.glob("*/x.csv")} == {"data"}
    assert not (tmp_path / "made").exists() and not (home / "made").exists()


@pytest.mark.docker
def test_real_work_in_a_container_has_the_home_path_and_follows_links(home, project, tmp_path):
    write(tmp_path, {"disk/sets/x.csv": "data", "scratch/best.h5": "old", "users/home/private": ""})
    (home / "linked").symlink_to(tmp_path / "disk")
    (project / "runs").mkdir()
    (project / "runs/ckpt").symlink_to("../../scratch")
    script = """
        from pathlib import Path
        open("runs/ckpt/best.h5", "w").write((Path.home() / "linked" / "sets" / "x.csv").read_text())
        assert not Path.home().joinpath("PRIVATE".lower()).exists()
        (Path.home() / ".keras").mkdir()
    """
    write(project, {"train.py": script})
    result = envbuild("exec", *KERAS_2, *DOCKER, "--", "python", "train.py")
    assert result.code == 0, result
    assert (tmp_path / "scratch/best.h5").read_text() == "data"


def test_each_trial_has_a_temporary_folder_of_its_own(trials):
    name = uuid.uuid4().hex
    has_own_tmp = trials.isolation != "landlock"
    script = f"""
        import multiprocessing, os, tempfile
        for folder in {{tempfile.gettempdir(), "/tmp" if {has_own_tmp} else tempfile.gettempdir()}}:
            open(os.path.join(folder, "{name}"), "x").close()
        with multiprocessing.Manager() as manager:
            assert manager.list([1])[0] == 1
    """
    trials.passing(script)
    trials.passing(script)
    assert not Path("/tmp", name).exists()


def test_nothing_that_a_local_trial_writes_reaches_the_machine(local_trials, home, tmp_path):
    write(home, {"notes/todo": "old", ".bashrc": "old"})
    write(tmp_path, {"unnamed/file": "old"})
    name = uuid.uuid4().hex
    shared = [Path(folder, name) for folder in ("/var/tmp", "/dev/shm")]
    commands = f"rm -r ~/notes; echo new >> ~/.bashrc; echo new > ../unnamed/file; mkdir {shared[0]} {shared[1]}"
    for _ in range(2):
        local_trials.passing(f"import subprocess; subprocess.run(['sh', '-ec', {commands!r}], check=True)")
    assert contents(home) == {"notes/todo": b"old", ".bashrc": b"old"}
    assert (tmp_path / "unnamed/file").read_text() == "old"
    assert not any(path.exists() for path in shared)


def test_a_local_trial_reaches_a_services_socket(local_trials):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{folder}/socket")
        server.listen()
        local_trials.passing(f"import socket; s = socket.socket(socket.AF_UNIX); s.connect('{folder}/socket')")
        server.settimeout(0)
        connection, _ = server.accept()
        with connection:
            assert connection.recv(1) == b""


def test_a_local_trial_reaches_a_socket_in_a_small_folder_beside_a_mounted_disk():
    script = """
        import socket
        socket.socket(socket.AF_UNIX).connect("service/run/socket")
        open("service/run/settings", "w").write("new")
    """
    # The path of a socket must be short, so the project is not in the test's own folder.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as server:
        project = Path(folder)
        write(project, {"train.py": script, "service/run/settings": "old", "disk/hidden": ""})
        server.bind(str(project / "service/run/socket"))
        server.listen()
        done = run_beside_disks(project, disks="disk")
        assert done.returncode == 0, done.stderr
        assert (project / "service/run/settings").read_text() == "old"
        server.settimeout(0)
        connection, _ = server.accept()
        connection.close()


def run_beside_disks(project, *, disks):
    """Runs train.py while a disk with one file is mounted on each of these folders, and then prints those files."""
    # The mounts are made in a namespace of the test's own. In a second one inside it, envbuild has no privileges.
    shell = f"""
        for disk in {disks}; do mount -t tmpfs tmpfs $disk; printf old > $disk/file; done
        unshare --map-user=1234 --map-group=1234 "$@" >&2
        for disk in {disks}; do cat $disk/file; done
    """
    command = [sys.executable, "-m", "builder", "run", "train.py", *KERAS_2, *LOCAL]
    namespace = [program("unshare"), "--map-root-user", "--mount", "sh", "-ec", shell, "sh"]
    return subprocess.run([*namespace, *command], cwd=project, capture_output=True, text=True)


def test_disks_mounted_in_the_home_folder_and_the_project_are_readable_and_protected(home):
    project = home / "project"
    script = """
        import os, shutil
        home = os.path.expanduser("~")
        for path in ["disk/file", "model.h5", home + "/disk/file", home + "/notes/todo", home + "/.bashrc"]:
            assert open(path).read() == "old", path
            open(path, "w").write("new")
        shutil.rmtree("logs")
        open(home + "/added", "x").close()
    """
    write(home, {"notes/todo": "old", ".bashrc": "old", "disk/hidden": ""})
    write(project, {"train.py": script, "model.h5": "old", "logs/1": "", "disk/hidden": ""})
    before = contents(home)
    done = run_beside_disks(project, disks="disk ../disk")
    assert done.stdout == "oldold", done.stderr
    assert contents(home) == before
    kept = project / ".envbuild/envbuild-trials/last-run/files"
    assert (kept / "model.h5").read_text() == (kept / "disk/file").read_text() == "new"


@pytest.fixture
def download_name():
    """A name that no other test downloads. What the store has under it is removed afterwards."""
    name = uuid.uuid4().hex
    yield name
    for path in Store().root.glob(f"entries/downloads-*/*/{name}"):
        shutil.rmtree(path)


def test_whole_downloads_are_shared_and_the_users_own_stay_readable(trials, home, download_name):
    write(home, {".keras/datasets/mine.npz": "mine", ".cache/huggingface/hub/mine/blob": "mine"})
    before = contents(home)
    trials.run = partial(trials.run, mounts=[home / ".keras/datasets", home / ".cache/huggingface/hub"])
    preamble = f"""
        import os, tempfile
        from pathlib import Path
        home = Path.home()
        names = ".keras/datasets .keras/models .cache/huggingface/hub tensorflow_datasets".split()
        folders = [home / name for name in names] + [Path(tempfile.gettempdir(), "tfhub_modules")]
        files = [folder / "{download_name}" / "file" for folder in folders]
        assert (folders[0] / "mine.npz").read_text() == (folders[2] / "mine/blob").read_text() == "mine"
        (folders[0] / "mine.npz").write_text("changed")
        open(home / ".keras/keras.json", "x").write("broken")

        def download(text):
            for file in files:
                file.parent.mkdir(parents=True)
                file.write_text(text)
    """.rstrip(" ")
    interrupted = trials.run(f"{preamble}        download('half'); os.abort()")
    assert interrupted.trial.error == "SIGABRT", interrupted.printed
    trials.passing(f"{preamble}        download('whole')")
    trials.passing(f"{preamble}        assert [file.read_text() for file in files] == ['whole'] * 5")
    assert contents(home) == before


def processes_with(mark):
    found = psutil.process_iter(["cmdline", "status"])
    return [p for p in found if (p.info["cmdline"] or [""])[-1] == mark and p.info["status"] != "zombie"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda ending: ending.name)
def test_no_process_outlives_envbuild(runtime, ending, project):
    mark = uuid.uuid4().hex
    script = f"""
        import subprocess, sys
        subprocess.run([sys.executable, "-c", "import time; time.sleep(999)", "{mark}"], start_new_session=True)
    """
    write(project, {"train.py": script})
    process = start("run", "train.py", *KERAS_2, *runtime, "--stall-timeout", 900)
    eventually(lambda: processes_with(mark))
    process.send_signal(ending)
    assert finish(process).code == (-9 if ending == signal.SIGKILL else 130)
    eventually(lambda: not processes_with(mark), 60)


@pytest.mark.docker
def test_a_container_gets_no_privileges_no_socket_and_only_the_variables_asked_for(project):
    script = """
        import glob, os
        assert "CapEff:\\t0000000000000000" in open("/proc/self/status").read()
        assert not glob.glob("/run/docker*") and "PRIVATE" not in os.environ
        assert os.environ["ASKED"] == "a 'b' $c"
        shm = os.statvfs("/dev/shm")
        assert shm.f_blocks * shm.f_frsize >= 2**30
    """
    write(project, {"train.py": script})
    result = envbuild("run", "train.py", *KERAS_2, *DOCKER, "-e", "ASKED", env={"PRIVATE": "x", "ASKED": "a 'b' $c"})
    assert result.code == 0, result


def test_a_terminal_shows_live_progress_and_no_escape_of_the_scripts(project):
    write(project, {"train.py": r"print('\x1b]0;title\x07shown'); raise ValueError('\x1b[2Jcleared')"})
    ours, theirs = os.openpty()
    process = start("bisect", "train.py", *KERAS_2, *LOCAL, "--max-trials", 1, stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError):  # Linux's way to say that the other end has closed.
        while True:
            shown += os.read(ours, 4096)
    assert finish(process).code == 3
    assert b"Trial 1: TensorFlow 2.10.1" in shown and b"ValueError: cleared" in shown
    assert b"\x1b[2J" not in shown

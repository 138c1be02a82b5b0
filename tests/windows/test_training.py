"""Whole commands, with real TensorFlow in the engine."""

import json
import re
import shutil
import signal
import subprocess

import pytest

from tests.support import KERAS_2, ROOT, SCRIPTS, assert_refused, eventually, finish, write
from tests.windows.desktop import docker_desktop
from tests.windows.shells import PASTERS

ARGUMENTS = ["--name=", "a b", "*.txt", "~/x", "./logs/", r"\d+", "%PATH%"]
RECORDS = """
    import json, sys
    import tensorflow as tf
    with tf.device("/cpu:0"):
        json.dump(sys.argv[1:], open("arguments.json", "w"))
"""
WAITS = """
    import time
    from small import tf
    open("started", "w").close()
    while True:
        print("waiting", flush=True)
        time.sleep(1)
"""


def store_of(wine):
    return wine.home / "AppData/Local/envbuild/Cache/store-1"


def train_now_lines(output):
    """Returns the printed line for each kind of shell."""
    lines = dict(re.findall(r"^ +Train now(?: \((.+?)\))? +(.+)$", output, re.MULTILINE))
    return {shell: lines.get("cmd.exe" if shell == "cmd" else "PowerShell") or lines[""] for shell in PASTERS}


def test_a_whole_bisect_and_the_line_that_it_prints(wine, folder):
    shutil.copytree(ROOT / "examples/numpy2", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".envbuild"))
    example = (folder / "train.py").read_text()
    write(folder, {"train.py": RECORDS, "a.txt": "", "logs/old.log": ""})
    with (folder / "train.py").open("a") as script:
        script.write(example)

    result = wine.run("envbuild", "bisect", "train.py", "--gpu", "none", "--", *ARGUMENTS, cwd=folder)

    assert result.code == 0, result
    assert "numpy" in result.out and "1.26.4 trains, 2.0.0 fails" in result.out, result
    assert "own image" in result.err, result
    written = folder / "arguments.json"
    assert not written.exists()
    for shell, line in train_now_lines(result.out).items():
        assert PASTERS[shell](wine, line, cwd=folder) == 0, line
        assert json.loads(written.read_text()) == ARGUMENTS, line
        written.unlink()


def test_a_migration_patches_a_module_with_windows_line_ends(wine, folder):
    """Pillow alone differs between the two ends, so no second TensorFlow is downloaded."""
    module = b"from PIL import Image\r\nFILTER = Image.ANTIALIAS\r\n"
    script = "import lib.filters\nfrom small import model, x, y\nmodel().fit(x, y, epochs=5)\n"
    shutil.copy(SCRIPTS / "small.py", folder)
    write(folder, {"train.py": script, "lib/filters.py": module, "requirements.txt": "pillow==10.1.0"})

    result = wine.run("envbuild", "migrate", "train.py", "--good", "2.10.1", *KERAS_2, "--json", cwd=folder)

    assert (result.code, result.json["verdict"]) == (0, "migrated"), result
    assert [(edit["file"], edit["line"]) for edit in result.json["edits"]] == [("lib\\filters.py", 2)]
    subprocess.run(["git", "apply", ".envbuild/migrate.patch"], cwd=folder, check=True)
    assert (folder / "lib/filters.py").read_bytes() == module.replace(b"ANTIALIAS", b"LANCZOS")


def test_a_trial_gets_its_arguments_and_data_and_leaves_nothing(wine, folder):
    data = write(wine.home / "tests/Données", {"by-argument/a.csv": "1", "by-code/b.csv": "2", "by-variable/c": "3"})
    script = """
        import os, sys
        from small import model, tf, x, y
        print("arguments", sys.argv[3:])
        with tf.device("/cpu:0"):
            paths = [sys.argv[1][7:], "/mnt/c/users/root/tests/Données/by-code/b.csv", os.environ["DATA"] + "/c"]
            print("données", [open(path).read() for path in [*paths, sys.argv[2]]])
        print("on the drive", os.listdir("/mnt/c"), "and not", "/mnt/c/WINDOWS")
        model().fit(x, y)
    """
    write(folder, {"entraîner.py": script, "a.txt": "", "sub/read-only.csv": "4"})
    shutil.copy(SCRIPTS / "small.py", folder)
    assert wine.run("attrib", "+R", r"sub\read-only.csv", cwd=folder).code == 0
    scratch_before = set(store_of(wine).glob("scratch/*"))
    variable = f"DATA={wine.on_windows(data / 'by-variable')}"
    arguments = [f"--data={wine.on_windows(data / 'by-argument/a.csv')}", r"sub\read-only.csv", "", *ARGUMENTS]

    result = wine.run("envbuild", "run", "entraîner.py", *KERAS_2, "--env", variable, "--", *arguments, cwd=folder)

    assert result.code == 0, result
    assert f"arguments {['', *ARGUMENTS]}" in result.err, result
    assert "données ['1', '2', '3', '4']" in result.err, result
    assert "on the drive ['users']" in result.err, result
    assert set(store_of(wine).glob("scratch/*")) <= scratch_before


def test_a_path_with_a_backslash_is_not_blamed_on_the_script(wine, folder):
    write(folder, {"train.py": 'open(r"data\\train.csv")', "data/train.csv": ""})
    result = wine.run("envbuild", "run", "train.py", *KERAS_2, cwd=folder)
    assert result.code == 2 and r"needs data\train.csv" in result.err and "forward slashes" in result.err, result


def started_trials(wine):
    return set(store_of(wine).glob("scratch/**/started"))


def start_waiting(wine, folder, command, *options, env=None):
    """Starts a command, and returns its process once the script runs in a trial."""
    write(folder, {"waits.py": WAITS})
    shutil.copy(SCRIPTS / "small.py", folder)
    earlier = started_trials(wine)
    process = wine.start("python", "-m", "builder", command, "waits.py", *KERAS_2, *options, cwd=folder, env=env)
    eventually(lambda: started_trials(wine) - earlier or process.poll() is not None, 900)
    return process


def trial_containers():
    words = ["docker", "ps", "--quiet", "--filter", "label=envbuild.container=trial"]
    return set(subprocess.check_output(words, text=True).split())


@pytest.mark.parametrize("command", ["run", "bisect"])
def test_ctrl_c_ends_a_trial(wine, folder, command):
    """It is no mere exit: the scratch folder is cleared, and a search writes its report."""
    others, started_before = trial_containers(), started_trials(wine)
    process = start_waiting(wine, folder, command)
    process.send_signal(signal.SIGINT)  # Wine makes a Ctrl-C of it.
    result = finish(process)
    assert_refused(result, 130, "Interrupted")
    assert (folder / ".envbuild/report.md").exists() == (command == "bisect"), result
    assert trial_containers() <= others and started_trials(wine) <= started_before


def test_quitting_docker_desktop_is_a_fault_and_no_outcome(wine, folder):
    with docker_desktop(wine, r"\\.\pipe\quitting") as desktop:
        process = start_waiting(wine, folder, "run", env={"DOCKER_HOST": "npipe:////./pipe/quitting"})
        desktop.stdin.close()
        assert_refused(finish(process), 4, "engine")

"""What trials download and share, under the real probe and the local runtime."""

import os
import textwrap

import pytest

from builder.commands import cache
from builder.isolation.plan import COPIED_BYTES
from builder.model.options import Limits
from builder.runtime.downloads import MOST_FILES_OF_A_DOWNLOAD
from builder.runtime.interface import Job, watch_settings
from builder.runtime.local.runtime import LocalRuntime
from builder.runtime.output import OutputLog
from tests.support import contents, write
from tests.unit.recorded_progress import record_progress
from tests.unit.wheel_index import index_and_installer

pytestmark = [pytest.mark.uv, pytest.mark.only_on("linux")]
"""These use the local runtime."""
PREAMBLE = """
import os, sys
from pathlib import Path
keras = Path(os.environ.get("KERAS_HOME", os.path.expanduser("~/.keras")), "datasets")
hub = Path(os.path.expanduser("~/.cache/huggingface/hub"))
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("XDG_CACHE_HOME", "KERAS_HOME", "HF_HOME", "HF_HUB_CACHE"):
        monkeypatch.delenv(name, raising=False)
    return write(tmp_path / "home", {".bashrc": ""})


@pytest.fixture
def run(isolation, home, project, monkeypatch):
    """Runs a script with the store inside the home folder, where it usually is. Returns what the script printed."""
    monkeypatch.setenv("ENVBUILD_CACHE_DIR", str(home / ".cache/envbuild"))
    settings = watch_settings(Limits(), needs_gpu=False)
    with index_and_installer(home / ".cache/envbuild") as (index, installer):
        runtime = LocalRuntime(installer)

        def run_script(script, *, exit_code=0, folder=project):
            progress = record_progress()
            arguments = ["-c", PREAMBLE + textwrap.dedent(script)]
            job = Job(arguments=arguments, settings=settings, directory=folder, folders=[folder])
            assert runtime.run(index.lock(), job, OutputLog()).exit_code == exit_code, progress.printed
            return progress.printed.decode().strip()

        yield run_script


def test_the_cache_command_counts_downloads_and_prunes_them(run, home):
    run("(keras / 'mnist.npz').write_text('12345')")
    usage, _ = cache.usage()
    assert [entry.size for entry in usage.entries if entry.name.startswith("downloads-")] == [5]
    pruned, _ = cache.prune(everything=False)
    assert any(entry.name.startswith("downloads-") for entry in pruned.dropped)
    assert not list(home.rglob("mnist.npz"))


def test_another_project_never_sees_what_a_trial_downloaded(run, tmp_path):
    run("(keras / 'rows.csv').write_text('of the first project')")
    assert run("print(os.listdir(keras))") == "['rows.csv']"
    assert run("print(os.listdir(keras))", folder=write(tmp_path / "other", {"train.py": ""})) == "[]"


def test_a_big_model_of_the_users_can_be_added_to(run, home):
    model = write(home / ".cache/huggingface/hub/model", {"blobs/big": b"0" * (COPIED_BYTES + 1)})
    run("(hub / 'model/blobs/new').write_text('new')")
    assert run("print(sorted(os.listdir(hub / 'model/blobs')))") == "['big', 'new']"
    assert os.listdir(model / "blobs") == ["big"]


def test_a_failed_trial_shares_its_downloads_only_if_it_got_as_far_as_training(run):
    run("(keras / 'half').touch(); sys.exit(1)", exit_code=1)
    step = "sys.modules['_envbuild_probe.channel'].send('step', count=1, seconds=0.1)"
    run(f"(keras / 'whole').touch(); {step}; sys.exit(1)", exit_code=1)
    assert run("print(os.listdir(keras))") == "['whole']"


def test_unfinished_and_unpacked_files_are_not_shared_and_a_hubs_links_are(run):
    run(f"""
        (keras / "flowers").mkdir()
        for number in range({MOST_FILES_OF_A_DOWNLOAD + 1}):
            (keras / "flowers" / str(number)).touch()
        (hub / "model").mkdir()
        (hub / "model/blob").write_text("weights")
        (hub / "model/other.incomplete").touch()
        (hub / "model/snapshot").symlink_to("blob")
    """)
    seen = run("print(os.listdir(keras), sorted(os.listdir(hub / 'model')), (hub / 'model/snapshot').read_text())")
    assert seen == "[] ['blob', 'snapshot'] weights"


def test_a_variable_that_moves_the_downloads_is_followed(run, tmp_path, monkeypatch):
    moved = write(tmp_path / "moved", {"datasets/mine": "mine"})
    monkeypatch.setenv("KERAS_HOME", str(moved))
    run("(keras / 'new').write_text((keras / 'mine').read_text())")
    assert run("print((keras / 'new').read_text())") == "mine"
    assert contents(moved) == {"datasets/mine": b"mine"}


def test_keras_can_unpack_over_a_big_folder_of_the_users(run, home):
    big = b"0" * (COPIED_BYTES + 1)
    datasets = write(home / ".keras/datasets", {"cifar-10.tar.gz": big, "cifar-10/batch": big})
    run(f"""
        assert (keras / "cifar-10.tar.gz").stat().st_size == {len(big)}
        (keras / "cifar-10").mkdir(exist_ok=True)
        (keras / "cifar-10/batch").write_text("unpacked")
    """)
    assert (datasets / "cifar-10/batch").stat().st_size == len(big)


def test_a_home_folder_that_is_the_project_and_holds_the_store_is_protected(run, home):
    for _ in range(2):
        run("open(os.path.expanduser('~/.bashrc'), 'w').write('new'); open('added', 'x')", folder=home)
    assert sorted(os.listdir(home)) == [".bashrc", ".cache"]
    assert (home / ".bashrc").read_text() == ""


def test_what_one_keras_unpacked_beside_an_archive_is_not_shared(run):
    run("for name in ('rows.csv.zip', 'rows.csv', 'mnist.npz'): (keras / name).touch()")
    assert run("print(sorted(os.listdir(keras)))") == "['mnist.npz', 'rows.csv.zip']"

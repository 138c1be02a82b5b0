"""What a node of a cluster does with a job, tried here without Ray."""

import io
import shutil
import tarfile
from dataclasses import replace

import pytest

from builder import __version__
from builder.isolation.archive import MOST_SHIPPED_BYTES
from builder.model.errors import InputError
from builder.model.options import Limits
from builder.redaction import url_variables
from builder.runtime.interface import Job, watch_settings
from builder.runtime.ray.task import archive_of, run_on_node, shipped_folders
from tests.support import write
from tests.unit.locks import a_lock
from tests.unit.wheel_index import index_and_installer

pytestmark = [pytest.mark.uv, pytest.mark.only_on("linux")]
"""A cluster is used from Linux alone."""
SETTINGS = watch_settings(Limits(), needs_gpu=False)


def test_a_node_runs_the_project_it_was_sent_and_reports_the_senders_paths(tmp_path, monkeypatch):
    script = "import os; open('out', 'w').write(open(os.environ['DATA']).read()); 1 / 0"
    project = write(tmp_path / "project", {"train.py": script, "data": "42"})
    job = Job(
        arguments=[f"{project}/train.py"],
        settings=SETTINGS,
        directory=project,
        folders=[project, tmp_path / "only-the-sender-has-this"],
        variables={"DATA": f"{project}/data"},
    )
    archive = archive_of(shipped_folders(job))
    shutil.rmtree(project)
    monkeypatch.setenv("ENVBUILD_CACHE_DIR", str(tmp_path / "node"))
    with index_and_installer(tmp_path / "node") as (index, installer), installer.installed(index.lock()):
        result = run_on_node(__version__, index.lock(), job, archive, {})
    assert result.files == {"out": b"42"}
    assert result.facts.exception_chain[0].stack[0].file == f"{project}/train.py"
    assert f'File "{project}/train.py"' in result.log


def test_a_folder_whose_name_starts_as_the_projects_stays_where_it_is(tmp_path, monkeypatch):
    script = "import os, sys; print(open(sys.argv[1].split('=')[1]).read(), open(os.environ['MORE']).read())"
    project = write(tmp_path / "project", {"train.py": script})
    data = write(tmp_path / "project-data", {"x": "beside"})
    nested = write(tmp_path / "disk" / project.relative_to("/"), {"x": "elsewhere"})
    arguments = [f"{project}/train.py", f"--data={data}/x"]
    variables = {"MORE": f"{nested}/x"}
    job = Job(arguments=arguments, settings=SETTINGS, directory=project, folders=[project, data], variables=variables)
    monkeypatch.setenv("ENVBUILD_CACHE_DIR", str(tmp_path / "node"))
    with index_and_installer(tmp_path / "node") as (index, installer), installer.installed(index.lock()):
        result = run_on_node(__version__, index.lock(), job, archive_of(shipped_folders(job)), {})
    assert result.log == "beside elsewhere\n"


def test_a_node_downloads_with_the_token_that_it_was_sent(tmp_path, monkeypatch):
    project = write(tmp_path / "project", {"train.py": "import tools; print(tools.__version__)"})
    job = Job(arguments=[f"{project}/train.py"], settings=SETTINGS, directory=project, folders=[project])
    monkeypatch.setenv("ENVBUILD_CACHE_DIR", str(tmp_path / "node"))
    monkeypatch.setattr(url_variables, "written_out", {})
    with index_and_installer(tmp_path / "node") as (index, installer), installer.installed(index.lock()):
        monkeypatch.setattr("builder.runtime.ray.task.download_variables", lambda: installer.uv.variables)
        tools = index.publish("tools", "1.0")
        name = tools.files[0].name
        index.wheels[f"{name}?token=s3cret"] = index.wheels.pop(name)
        lock = index.lock(replace(tools, source=f"{index.url}/{name}?token=${{ENVBUILD_TOKEN}}"))
        result = run_on_node(__version__, lock, job, archive_of([project]), {"ENVBUILD_TOKEN": "s3cret"})
    assert result.log == "1.0\n"


def test_a_node_with_another_envbuild_refuses():
    with pytest.raises(InputError, match=r"this is 0\.0\.0"):
        run_on_node("0.0.0", a_lock(), Job(arguments=[], settings=SETTINGS), b"", {})


def test_history_results_and_virtual_environments_are_not_sent(tmp_path):
    write(tmp_path, {"src/a.py": "", "src/__pycache__/a.pyc": "", ".git/HEAD": "", ".venv/b": "", ".envbuild/c": ""})
    with tarfile.open(fileobj=io.BytesIO(archive_of([tmp_path]))) as archive:
        assert [f"/{member.name}" for member in archive if member.isfile()] == [f"{tmp_path}/src/a.py"]


def test_a_project_that_is_too_big_is_refused(tmp_path):
    with (tmp_path / "data").open("wb") as sparse:
        sparse.truncate(MOST_SHIPPED_BYTES + 1)
    with pytest.raises(InputError, match="too much to send"):
        archive_of([tmp_path])

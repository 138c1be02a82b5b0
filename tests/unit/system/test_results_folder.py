"""The copy of the project in the results folder, and what git sees of that folder."""

import hashlib
import json
import subprocess
import tracemalloc
from contextlib import ExitStack
from pathlib import Path

import pytest

from builder.context.environment_files import project_code, write_environment
from builder.image.blobs import StoredBlobs
from builder.image.small_layers import code_layer
from builder.model.errors import InputError
from builder.model.formats.lock import lock_text
from builder.store.store import Store
from builder.system.files import DRAFT_PREFIX, remove_tree
from builder.system.results_folder import MANIFEST, TRIALS, ResultsFolder
from tests.conftest import program
from tests.support import contents, envbuild, write
from tests.unit.locks import a_lock


def render(out="out"):
    results = ResultsFolder(Path(out))
    code = project_code(results)
    write_environment(a_lock(), results, code)
    return code


def names_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*")}


def test_render_says_what_it_left_out(project):
    write(project, {"a.lock": lock_text(a_lock()), "train.py": "", "kaggle.json": ""})
    result = envbuild("render", "--lock", "a.lock", "--with-code", "--json")
    assert "credentials: kaggle.json" in result.err and result.json["files"]
    assert names_in(project / ".envbuild/code") == {"a.lock", "train.py"}


def test_memory_does_not_follow_a_files_size(project):
    render()  # This imports what it needs.
    with (project / "data.bin").open("wb") as file:
        file.truncate(48 * 2**20)
    tracemalloc.start()
    try:
        render()
        with ExitStack() as leases:
            layer = code_layer(render(), StoredBlobs(Store(), leases))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 16 * 2**20 < layer.size


def test_copies_that_are_now_left_out_go_with_their_folders(project):
    write(project, {"train.py": "", "data/deep/a..b": "1"})
    render()
    write(project, {".dockerignore": "data", "out/code/__pycache__/a.pyc": "", f"out/code/{DRAFT_PREFIX}1": "1"})
    render()
    assert names_in(project / "out/code") == {"train.py"}


def test_a_secret_that_a_release_copied_goes(project):
    manifest = {"code/.netrc": [hashlib.sha256(b"a\nb").hexdigest()]}
    write(
        project, {"train.py": "", ".netrc": "", "out/code/.netrc": b"a\r\nb", f"out/{MANIFEST}": json.dumps(manifest)}
    )
    results = ResultsFolder(Path("out"))
    results.remove_code(keeping=project_code(results))
    assert not (project / "out/code").exists()


def test_line_ends_that_git_converted_are_no_edit_wherever_they_fall(project):
    results = ResultsFolder(project)
    results.write({"file": b"x" * (2**20 - 1) + b"\n"})
    write(project, {"file": b"x" * (2**20 - 1) + b"\r\n"})
    assert results.wrote("file")


@pytest.mark.parametrize("name", ["train.py", "stray.txt"])
def test_a_users_file_in_the_copy_is_neither_lost_nor_built_in(name, project):
    write(project, {"train.py": ""})
    render()
    write(project, {f"out/code/{name}": "mine"})
    with pytest.raises(InputError, match=f"{name} was not written by envbuild"):
        render()
    assert (project / "out/code" / name).read_text() == "mine"


@pytest.mark.only_on("linux", "darwin")
def test_a_name_may_turn_from_a_link_into_a_folder_and_back(project):
    write(project, {"real/a": "real"})
    for _ in range(2):
        (project / "data").symlink_to(project / "real")
        render()
        assert (project / "out/code/data/a").resolve() == (project / "out/code/real/a").resolve()
        (project / "data").unlink()
        write(project, {"data/a": "own"})
        render()
        assert contents(project / "out/code") == {"real/a": b"real", "data/a": b"own"}
        remove_tree(project / "data")


def test_results_in_the_project_itself_are_not_copied_again(project):
    write(project, {"train.py": ""})
    render("earlier")
    assert list(render(".")) == list(render(".")) == ["code/train.py"]


@pytest.mark.only_on("linux")
@pytest.mark.parametrize("own_rules", [None, "*.log\n"])
@pytest.mark.parametrize("out", [".envbuild", "."])
def test_git_takes_the_lock_and_the_reports_but_no_trial_and_no_copy(out, own_rules, project):
    write(project, {"train.py": "", "src/.gitignore": "!*.py", "src/a.py": ""})
    if own_rules:
        write(project, {f"{out}/.gitignore": own_rules})
    results = ResultsFolder(Path(out))
    results.claim(())
    write(results.path, {f"{TRIALS}/last-run/output.log": "", f"{TRIALS}/last-run/files/model.h5": ""})
    render(out)
    render(out)
    results.write({"report.md": ""}, replace_all=False)
    git = [program("git"), "-c", "core.excludesFile="]
    subprocess.run([*git, "init", "--quiet"], check=True)
    subprocess.run([*git, "add", "-A"], check=True)
    added = {Path(name) for name in subprocess.check_output([*git, "ls-files"], text=True).split()}
    assert {Path(out, name) for name in ("envbuild.lock", "Dockerfile", "report.md")} <= added
    assert [path for path in added if {"code", TRIALS} & set(path.parts)] == []
    if own_rules:
        assert (results.path / ".gitignore").read_text() == own_rules

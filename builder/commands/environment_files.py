"""Writing an environment into the results folder: its lock, its requirements.txt and its Dockerfile."""

from collections.abc import Mapping
from pathlib import Path

from builder.image.code_files import code_files
from builder.image.render import SCRIPT_NAMES, render
from builder.model.errors import InputError
from builder.model.formats.lock import lock_text
from builder.model.lock import LOCK_NAME, Lock
from builder.project.locks import read_lock
from builder.project.project import Project
from builder.system import host
from builder.system.files import can_write_in, write_atomically
from builder.system.results_folder import ResultsFolder

MAIN_FILES = (LOCK_NAME, "requirements.txt", "Dockerfile")
_OTHER_FILES = (".dockerignore", "devcontainer.json", *SCRIPT_NAMES)


def check_writable(project: Project, results: ResultsFolder, *, save: bool) -> None:
    """Refuses before any work is done if the files cannot be written, or would destroy something of the user's."""
    results.claim([*MAIN_FILES, *_OTHER_FILES])
    if not save:
        return
    if path := project.lock_path():
        read_lock(path)  # This refuses a file that is not a lock.
    destination = _project_lock_path(project)
    if not can_write_in(destination.parent):
        raise InputError(f"Cannot write {host.shown(destination)}.", "Drop --save: the results hold the lock too.")


def project_code(results: ResultsFolder, *, wanted: bool) -> dict[str, Path]:
    """Returns the project's files by their names in the build context, or nothing if they are not wanted there."""
    if not wanted:
        return {}
    return code_files(Path.cwd(), out=results.path)


def write_environment(lock: Lock, results: ResultsFolder, code: Mapping[str, Path]) -> list[Path]:
    """Returns the files that were written."""
    files: dict[str, str | Path] = {**render(lock, with_code=bool(code)), **code}
    results.write(files)
    return [results.path / name for name in files]


def save_as_project_lock(lock: Lock, project: Project) -> None:
    write_atomically(_project_lock_path(project), lock_text(lock))


def _project_lock_path(project: Project) -> Path:
    return project.lock_path() or Path(LOCK_NAME)

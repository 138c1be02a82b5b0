"""Writing an environment into the results folder: its lock, its requirements.txt and its Dockerfile."""

from collections.abc import Mapping
from pathlib import Path

from builder.image.render import SCRIPT_NAMES, render
from builder.model.errors import InputError
from builder.model.formats.lock import lock_text
from builder.model.lock import LOCK_NAME, Lock
from builder.project.locks import read_lock
from builder.project.project import Project
from builder.system import host, progress
from builder.system.files import can_write_in, write_atomically
from builder.system.results_folder import CODE, GITIGNORE, GITIGNORE_IN_CODE, ResultsFolder
from builder.system.snapshots import Snapshot

MAIN_FILES = (LOCK_NAME, "requirements.txt", "Dockerfile")
_OTHER_FILES = (".dockerignore", "devcontainer.json", *SCRIPT_NAMES)


def check_writable(project: Project, results: ResultsFolder, *, save: bool) -> None:
    """Refuses before any work is done if the files cannot be written, or would destroy something of the user's."""
    results.check([*MAIN_FILES, *_OTHER_FILES])
    if not save:
        return
    if path := project.lock_path():
        read_lock(path)  # This refuses a file that is not a lock.
    destination = _project_lock_path(project)
    if not can_write_in(destination.parent):
        raise InputError(f"Cannot write {host.shown(destination)}.", "Drop --save: the results hold the lock too.")


def project_code(results: ResultsFolder, *, archive: Path | None = None) -> dict[str, Snapshot]:
    """Returns the project's files by their names in the build context, and says what it left out.

    `archive` is the file that the image is to be written to.
    """
    from builder.image.code.files import code_files  # Its libraries are slow to import.

    with progress.working("Reading the project's files"):
        code = code_files(Path.cwd(), outputs=[results.path, archive] if archive else [results.path])
    if code.left_out:
        progress.note(code.summary())
    if results.is_taken(GITIGNORE):
        code.files.pop(GITIGNORE_IN_CODE, None)  # `write_environment` needs that name.
    return code.files


def write_environment(lock: Lock, results: ResultsFolder, code: Mapping[str, Snapshot]) -> list[Path]:
    """Writes the environment's files and the project's copy, which git is told to ignore. Returns their paths."""
    texts = render(lock, with_code=bool(code))
    if code and results.is_taken(GITIGNORE):
        # The user's own file stays as it is, so the copy ignores itself.
        texts[GITIGNORE_IN_CODE] = "*\n"
        texts[".dockerignore"] += f"{GITIGNORE_IN_CODE}\n"
    elif code:
        texts[GITIGNORE] = f"/{CODE}/\n"
    files: dict[str, str | Snapshot] = {**texts, **code}
    results.write(files)
    return [results.path / name for name in files]


def save_as_project_lock(lock: Lock, project: Project) -> None:
    write_atomically(_project_lock_path(project), lock_text(lock))


def _project_lock_path(project: Project) -> Path:
    return project.lock_path() or Path(LOCK_NAME)

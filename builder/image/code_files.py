"""Which of the project's files go into an image that is built --with-code."""

import os
from pathlib import Path

from builder.system.files import read_text

CODE = "code"
"""The folder of the build context that holds the project."""
_NEVER_CODE = [".git", "**/.envbuild", "**/__pycache__", "**/.venv", "**/.env*"]
_SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta", "bin/activate_this.py", "Scripts/activate_this.py")


def code_files(project: Path, *, out: Path) -> dict[str, Path]:
    """Returns the files by their names in the build context. `out` is the results folder, which is left out."""
    from docker.utils.build import exclude_paths  # The Docker SDK is slow to import.

    # The last pattern that matches decides, so no exception in the user's file brings ours back.
    patterns = [*_ignore_patterns(project), *_NEVER_CODE]
    names = exclude_paths(os.fspath(project), patterns) - {".dockerignore"}
    files = [project / name for name in sorted(names) if (project / name).is_file()]
    if out != project:
        files = [file for file in files if not file.is_relative_to(out)]
    files = _outside_virtual_environments(files, project)
    return {f"{CODE}/{file.relative_to(project).as_posix()}": file for file in files}


def _ignore_patterns(project: Path) -> list[str]:
    path = project / ".dockerignore"
    if not path.is_file():
        return []
    lines = [line.strip() for line in read_text(path).splitlines()]
    return [line for line in lines if line and not line.startswith("#")]


def _outside_virtual_environments(files: list[Path], project: Path) -> list[Path]:
    folders: set[Path] = set()
    for file in files:
        folders.update(file.parents)
    environments = {folder for folder in folders if project in folder.parents and _is_virtual_environment(folder)}
    return [file for file in files if environments.isdisjoint(file.parents)]


def _is_virtual_environment(folder: Path) -> bool:
    """Recognises a virtual or conda environment, whatever it is called."""
    return any(os.path.exists(folder / sign) for sign in _SIGNS_OF_AN_ENVIRONMENT)

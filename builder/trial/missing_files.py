"""Finding the files that a trial missed, although this machine has them."""

import glob
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from builder.isolation.places import is_within
from builder.model.errors import InputError
from builder.project.run_folders import data_folder
from builder.runtime.interface import Job
from builder.system import host
from builder.trial.judge import Judged
from builder.trial.outside_world import may_come_from_a_file, missing_paths


def folders_to_add(judged: Judged, job: Job) -> list[Path]:
    """Returns the folders that would give the script its files.

    It raises an error if the script failed for lack of a file whose folder only the user should decide to share.
    """
    directory = job.directory
    if not directory:
        return []
    missing = missing_paths(judged.trial, judged.facts)
    _refuse_backslashes(missing, directory)
    named = [_on_this_machine(path, directory) for path in missing]
    asked_for = [_on_this_machine(pattern, directory) for pattern in judged.facts.not_found]
    privacy = job.privacy
    given = [folder for folder in job.folders if not privacy.withholds(folder)]
    mentioned = {path.resolve() for path in job.further_paths} - {host.home()}
    found: set[Path] = set()
    for path in filter(None, [*named, *asked_for]):
        if any(path.is_relative_to(folder) for folder in given):
            continue
        folder = _folder_to_share(path, directory)
        if folder and not privacy.withholds(folder):
            found.add(folder)
        elif path in named or (may_come_from_a_file(judged.trial) and is_within(path, mentioned)):
            message = f"The script needs {path}, which this machine has and the trial does not."
            needed = path if path.is_dir() else path.parent
            raise InputError(message, f"Move it into the project, or add --mount {needed}.")
    return sorted(found)


def _refuse_backslashes(missing: Iterable[str], directory: Path) -> None:
    """Raises an error for a missing path that works only on Windows. Neither the script nor a package is to blame."""
    for path in missing:
        if sys.platform == "win32" and "\\" in path and _on_this_machine(path, directory):
            as_written = path.replace("\\\\", "\\")  # Python's message doubles them.
            raise InputError(
                f"The script needs {as_written}, and trials run on Linux, where a backslash does not separate folders.",
                "Write the path with forward slashes, which work on Windows too.",
            )


def _on_this_machine(pattern: str, directory: Path) -> Path | None:
    """Returns the real path of one file that the pattern matches here."""
    if host.is_container_only(pattern):
        return None
    place = os.path.join(glob.escape(str(directory)), host.outside(pattern))
    match = next(glob.iglob(place, recursive=True), None)
    if not match or not os.path.exists(match):
        return None
    return Path(match).resolve()


def _folder_to_share(path: Path, directory: Path) -> Path | None:
    """Returns the folder to mount for a path, or None if it must not be shared unasked."""
    # A hidden folder may hold keys, and libraries look into many of them.
    own_parts = set(directory.parts)
    if any(part.startswith(".") and part not in own_parts for part in path.parts):
        return None
    return data_folder(directory, str(path))

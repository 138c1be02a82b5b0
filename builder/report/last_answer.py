"""The environment that the last bisect recommended, and what was asked. docs/formats.md describes the files."""

import json
from contextlib import suppress
from dataclasses import dataclass

from builder import host
from builder.errors import InputError
from builder.files import read_json
from builder.lock.model import LOCK_NAME, Lock, read_lock
from builder.report.folder import ANSWER_LOCK, ANSWER_RECORD, REPORTS, Folder

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class LastAnswer:
    lock: Lock
    script: str | None = None
    """As a path from the results folder, like `requirements`."""
    requirements: str | None = None
    as_of: str | None = None
    requested: tuple[str, ...] | None = None
    """What the project's files asked for then. None means that only the lock's own record of it is known."""
    notebook_installs: tuple[str, ...] = ()
    project_lock: str | None = None
    """A fingerprint of the versions in the project's own lock at the time, if it had one."""

    def files(self) -> dict[str, str]:
        record = {
            "format": FORMAT,
            "script": self.script,
            "requirements": self.requirements,
            "as_of": self.as_of,
            "requested": self.requested,
            "notebook_installs": self.notebook_installs,
            "project_lock": self.project_lock,
        }
        return {ANSWER_LOCK: self.lock.dumps(), ANSWER_RECORD: json.dumps(record, indent=1) + "\n"}


def record_no_answer(folder: Folder) -> None:
    """Call it before writing reports with no recommendation, so that a lock beside them is not taken for one."""
    if not read_last_answer(folder):
        folder.write({ANSWER_RECORD: json.dumps({"format": FORMAT}) + "\n"}, replace_all=False)


def read_last_answer(folder: Folder) -> LastAnswer | None:
    path = folder.path / ANSWER_RECORD
    if not path.is_file():
        return _migrated(folder)
    if not (folder.path / ANSWER_LOCK).is_file():
        return None
    row = read_json(path)
    try:
        if row["format"] > FORMAT:
            message = f"{host.shown(path)} has format {row['format']}, and this envbuild reads up to {FORMAT}."
            raise InputError(message, "Upgrade envbuild, or choose another --out.")
        return LastAnswer(
            lock=read_lock(folder.path / ANSWER_LOCK),
            script=row["script"],
            requirements=row["requirements"],
            as_of=row["as_of"],
            requested=None if row["requested"] is None else tuple(row["requested"]),
            notebook_installs=tuple(row["notebook_installs"]),
            project_lock=row["project_lock"],
        )
    except (KeyError, TypeError):
        message = f"{host.shown(path)} is not the record of an answer."
        raise InputError(message, "Delete it, and run the bisect again: its trials are in the log.") from None


def _migrated(folder: Folder) -> LastAnswer | None:
    """The first release kept no record. There, a lock with reports beside it is an answer."""
    if not (folder.wrote(LOCK_NAME) and any(map(folder.wrote, REPORTS))):
        return None
    answer = LastAnswer(lock=read_lock(folder.path / LOCK_NAME))
    with suppress(OSError):  # A folder that cannot be written to keeps its lock anyway.
        folder.write(answer.files(), replace_all=False)
    return answer

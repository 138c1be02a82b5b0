"""The answer: the environment that a bisect recommended, and answer.json, which says what that bisect was given."""

import json
from dataclasses import dataclass

from builder.model.errors import InputError
from builder.model.formats.documents import Document, as_data, read_document, refuse_newer_format
from builder.model.lock import Lock

FORMAT = 1
NO_ANSWER_TEXT = json.dumps({"format": FORMAT}) + "\n"
"""The file after a bisect that recommended nothing. No lock lies beside it, so it is never read."""


class _Answer(Document):
    format: int
    script: str | None
    requirements: str | None
    as_of: str | None
    requested: tuple[str, ...] | None
    notebook_installs: tuple[str, ...]
    project_lock: str | None


@dataclass(frozen=True, kw_only=True)
class Answer:
    """Beside the lock, it keeps what the bisect was given, to tell when the answer is out of date."""

    lock: Lock
    script: str | None = None
    """The script's path, as seen from the results folder."""
    requirements: str | None = None
    """The path that was given with -r, as seen from the results folder."""
    as_of: str | None = None
    requested: tuple[str, ...] | None = None
    """What the project's files asked for then. None means that only the lock's own record of it is known."""
    notebook_installs: tuple[str, ...] = ()
    project_lock: str | None = None
    """A fingerprint of the versions in the project's own lock at the time, if it had one."""


def answer_text(answer: Answer) -> str:
    stored = _Answer(
        format=FORMAT,
        script=answer.script,
        requirements=answer.requirements,
        as_of=answer.as_of,
        requested=answer.requested,
        notebook_installs=answer.notebook_installs,
        project_lock=answer.project_lock,
    )
    return json.dumps(as_data(stored), indent=1) + "\n"


def parse_answer(text: str, lock: Lock, file: str) -> Answer:
    """Reads the file's text, and joins it with the lock. `file` names it in error messages."""
    try:
        data = json.loads(text)
        refuse_newer_format(data, newest=FORMAT, file=file, hint="Upgrade envbuild, or choose another --out.")
        stored = read_document(data, _Answer)
    except (ValueError, RecursionError) as error:
        hint = "Delete it, and run the bisect again: its trials are in the log."
        raise InputError(f"{file} is not the record of an answer: {error}.", hint) from None
    return Answer(
        lock=lock,
        script=stored.script,
        requirements=stored.requirements,
        as_of=stored.as_of,
        requested=stored.requested,
        notebook_installs=stored.notebook_installs,
        project_lock=stored.project_lock,
    )

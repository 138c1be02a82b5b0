"""answer.json, which says what the bisect was given that recommended the answer.lock beside it."""

import json

from builder.model.answer import Answer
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

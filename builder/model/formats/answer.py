"""The answer: the environment that a bisect recommended, and answer.json, which says what that bisect was given."""

import json
from dataclasses import dataclass

from builder.model.errors import InputError
from builder.model.formats import as_data, from_data, without_format
from builder.model.lock import Lock

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The recommended lock, with what the bisect was given, which shows when the answer is out of date."""

    lock: Lock
    script: str | None = None
    """The script's path, as seen from the results folder."""
    requirements: str | None = None
    """The path that was given with -r, as seen from the results folder."""
    as_of: str | None = None
    requested: tuple[str, ...] = ()
    """What the project's files asked for then."""
    notebook_installs: tuple[str, ...] = ()
    project_lock: str | None = None
    """A fingerprint of the versions in the project's own lock at the time, if it had one."""


def answer_text(answer: Answer) -> str:
    fields = {name: value for name, value in as_data(answer).items() if name != "lock"}
    return json.dumps({"format": FORMAT, **fields}, indent=1) + "\n"


def parse_answer(text: str, lock: Lock, file: str) -> Answer:
    """Reads the file's text, and joins it with the lock. `file` names it in error messages."""
    try:
        data = without_format(
            json.loads(text), newest=FORMAT, file=file, hint="Upgrade envbuild, or choose another --out."
        )
        return from_data({**data, "lock": as_data(lock)}, Answer)
    except (ValueError, RecursionError) as error:
        hint = "Delete it, and run the bisect again: its trials are in the log."
        raise InputError(f"{file} is not the record of an answer: {error}.", hint) from None

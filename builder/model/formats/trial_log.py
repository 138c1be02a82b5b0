"""The trial log, trials.jsonl: a header line, and then one line of JSON for each finished trial."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from builder.model.errors import InputError
from builder.model.formats import as_data, from_data, without_format
from builder.model.trial import LoggedTrial

FORMAT = 1
_HINT = "Start over with --fresh."


@dataclass(frozen=True)
class LogContents:
    installed: set[str]
    """The framework's releases that were in the store when the search first started."""
    trials: list[LoggedTrial]


@dataclass(frozen=True)
class _Header:
    installed: list[str]


def header_line(installed: Iterable[str]) -> str:
    return json.dumps({"format": FORMAT, **as_data(_Header(sorted(installed)))}) + "\n"


def trial_line(logged: LoggedTrial) -> str:
    return json.dumps(as_data(logged)) + "\n"


def parse_trial_log(text: str, file: str) -> LogContents:
    """Reads a log's text. `file` names it in error messages."""
    first_line, *lines = text.split("\n")
    header = _parse_header(first_line, file)
    trials = []
    for number, line in enumerate(lines, start=2):
        try:
            data = json.loads(line)
        except (ValueError, RecursionError):
            continue  # A crash cut this line short, so its trial runs again.
        try:
            trials.append(from_data(data, LoggedTrial))
        except ValueError as error:
            raise InputError(f"Line {number} of {file} is not a trial: {error}.", _HINT) from None
    return LogContents(set(header.installed), trials)


def _parse_header(line: str, file: str) -> _Header:
    try:
        hint = "Upgrade envbuild, or choose another --out."
        return from_data(without_format(json.loads(line), newest=FORMAT, file=file, hint=hint), _Header)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not a trial log: {error}.", _HINT) from None

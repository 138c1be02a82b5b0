"""Removing from text what must not be shown: terminal control codes, passwords, and the values given with --env."""

import json
import re
import shlex
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

REMOVED = "[removed]"
SHORT = 4
"""A shorter value turns up inside other words and numbers by chance, so it is removed only where it stands alone."""

_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,200}(\x07|\x1b\\))|[\x00-\x08\x0e-\x1f\x7f-\x9f]")
# A password that is only a variable, as in https://user:${TOKEN}@host, is no secret.
_CREDENTIALS = re.compile(r"(?<=://)(?!(?:[^/\s@:]*:)?\$\{\w+\}(?::x-oauth-basic|:)?@)[^/\s]+@")


def plain(text: str) -> str:
    """Removes colours and control characters, so that the text cannot drive the terminal that shows it."""
    with_newlines = text.replace("\r\n", "\n").replace("\r", "\n")
    return _ESCAPES.sub("", with_newlines)


def without_credentials(text: str) -> str:
    """Removes the user name and the password from each address in the text."""
    return _CREDENTIALS.sub("", text)


def without_values(text: str, values: Iterable[str]) -> str:
    """Removes these secret values from the text, in whichever way they are quoted."""
    forms: set[str] = set()
    for value in values:
        forms |= _forms(value)
    if not forms:
        return text
    longest_first = sorted(forms, key=len, reverse=True)
    patterns = [re.escape(REMOVED)]  # What has been removed once stays as it is.
    for form in longest_first:
        if len(form) < SHORT:
            patterns.append(rf"(?<![^\W_])(?<!\d\.){re.escape(form)}(?![^\W_]|\.\d)")
        else:
            patterns.append(re.escape(form))
    text = re.sub("|".join(patterns), REMOVED, text)
    return _without_a_cut_value(text, longest_first)


def _forms(value: str) -> set[str]:
    """Returns the ways in which programs write a value: as it is, line by line, and quoted in the usual styles."""
    forms = {value, value.strip(), " ".join(value.split())}
    forms.update(line.strip() for line in value.splitlines() if len(line.strip()) >= SHORT)
    forms.update([repr(value)[1:-1], repr(value.encode(errors="replace"))[2:-1], json.dumps(value)[1:-1]])
    forms.update([quote(value, safe="", errors="replace"), quote_plus(value, errors="replace")])
    forms.add(shlex.quote(f" {value}")[2:-1])
    return {form for form in forms if form.strip()}


def _without_a_cut_value(text: str, forms: list[str]) -> str:
    """A long message is cut short, and may then end with the start of a value."""
    for form in forms:
        for length in range(min(len(form), len(text)), SHORT - 1, -1):
            if text.endswith(form[:length]):
                return text[:-length] + REMOVED
    return text

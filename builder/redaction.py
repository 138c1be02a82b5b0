"""Removing the values that the user passed with --env from what a script has printed."""

import json
import re
import shlex
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

REMOVED = "[removed]"
SHORT = 4
"""A shorter value turns up inside other words and numbers by chance, so it is removed only where it stands alone."""


def without_values(text: str, values: Iterable[str]) -> str:
    forms = sorted({form for value in values for form in _forms(value)}, key=len, reverse=True)
    if not forms:
        return text
    patterns = [re.escape(REMOVED)]  # What has been removed once stays as it is.
    for form in forms:
        alone = rf"(?<![^\W_])(?<!\d\.){re.escape(form)}(?![^\W_]|\.\d)"
        patterns.append(alone if len(form) < SHORT else re.escape(form))
    return _without_a_cut_value(re.sub("|".join(patterns), REMOVED, text), forms)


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

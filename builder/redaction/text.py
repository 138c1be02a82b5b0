"""Removing from text what must not be shown or stored: terminal control codes, logins, tokens and secret values."""

import glob
import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from urllib.parse import quote, quote_plus

REMOVED = "[removed]"
SHORT = 4
"""A shorter value turns up inside other words and numbers by chance, so it is removed only where it stands alone."""
SHORTEST_CUT_TEXT = 100
"""A shorter text has not been truncated, so it cannot hold a secret that was cut in two."""

_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,200}(\x07|\x1b\\))|[\x00-\x08\x0e-\x1f\x7f-\x9f]")
# A password that is only a variable, as in https://user:${TOKEN}@host, is no secret.
_CREDENTIALS = re.compile(r"(?<=://)(?!(?:[^/\s@:]*:)?\$\{\w+\}(?::x-oauth-basic|:)?@)[^/\s]+@")
SECRET_PARAMETER = re.compile(
    r"token|secret|passw|passphrase|credential|signature|auth(?!or(?!i))|hmac|jwt|session|ticket|key"
    r"|(?<![a-z])(?:sig|sas|pat|pass|pwd|pw|code|tok|login|user|username)(?![a-z])|accessid"
)
"""The words that mark a URL parameter, by its lower-case name, as a secret."""
QUERY_TOKEN = re.compile(
    rf"(?i)([?&](?=[\w.-]{{1,60}}=)(?=[\w.-]*?(?:{SECRET_PARAMETER.pattern}))[\w.-]+=)"
    r"(?!\$\{\w+\}|\[removed)([^\s&#'\"<>)]+)"
)
"""A secret parameter in an address. The groups are the name with its delimiters, and the token."""
_MARK = r"\[removed(?:: [^\]\n]{1,200})?\]"
_PLACEHOLDER = re.compile(r"\[removed: ([^\]\s]+)(?: (\d{1,4}))?(?: (\d{1,9})-(\d{1,9}))?\]")
"""A stored placeholder. The groups are the secret's name, the number of its form, and the range that a cut left."""
_CUT = re.compile(r"(…|\n\[\d+ bytes left out\]\n)")


class Redacted(str):
    """Text that is redacted already and must not be changed again, such as a command with its quoting."""


def plain(text: str) -> str:
    """Removes colours and control characters, so that the text cannot drive the terminal that shows it."""
    with_newlines = text.replace("\r\n", "\n").replace("\r", "\n")
    return _ESCAPES.sub("", with_newlines)


def without_credentials(text: str) -> str:
    """Removes the user name and the password from each address in the text."""
    return _CREDENTIALS.sub("", text)


def without_values(text: str, values: Iterable[str]) -> str:
    """Removes these secret values from the text, in whichever way they are quoted."""
    return Secrets({str(number): value for number, value in enumerate(values)}).redacted(text)


class Secrets:
    """Secret values, each under a name that is no secret."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._forms_by_name = {name: _forms(value) for name, value in values.items()}
        self._origins: dict[str, tuple[str, int]] = {}
        """For each form, its secret's name and its number among that secret's forms."""
        for name, forms in sorted(self._forms_by_name.items()):
            for number, form in enumerate(forms):
                self._origins.setdefault(form, (name, number))
        self.forms = sorted(self._origins, key=len, reverse=True)
        """The ways in which a program may write the values, the longest first."""

    def redacted(self, text: str) -> str:
        """Returns the text as it may be shown: without the values, and without logins and tokens in addresses."""
        if isinstance(text, Redacted):
            return text
        return _without_address_secrets(self._replaced(text, lambda form, start, end: REMOVED))

    def hidden(self, text: str) -> str:
        """Returns the text as it may be stored. Each value gives way to a placeholder that `restored` fills in."""
        return _without_address_secrets(self._replaced(text, self._placeholder))

    def restored(self, text: str) -> str:
        """Fills in the placeholders of `hidden`. One whose secret is no longer known stays."""

        def value_of(found: re.Match[str]) -> str:
            name, number, start, end = found.groups()
            forms = self._forms_by_name.get(name, [])
            if int(number or 0) >= len(forms):
                return found[0]
            form = forms[int(number or 0)]
            return form[int(start) : int(end)] if end else form

        return _PLACEHOLDER.sub(value_of, text)

    def _placeholder(self, form: str, start: int, end: int) -> str:
        name, number = self._origins[form]
        which_form = f" {number}" if number else ""
        which_part = f" {start}-{end}" if end - start < len(form) else ""
        return f"[removed: {name}{which_form}{which_part}]"

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        patterns = [_MARK]  # What has been removed once stays as it is.
        for form in self.forms:
            if len(form) < SHORT:
                patterns.append(rf"(?<![^\W_])(?<!\d\.){re.escape(form)}(?![^\W_]|\.\d)")
            else:
                patterns.append(re.escape(form))
        return re.compile("|".join(patterns))

    def _replaced(self, text: str, mark_for: Callable[[str, int, int], str]) -> str:
        if not self.forms:
            return text
        may_be_cut = len(text) >= SHORTEST_CUT_TEXT
        text = self._pattern.sub(
            lambda found: mark_for(found[0], 0, len(found[0])) if found[0] in self._origins else found[0], text
        )
        if not may_be_cut:
            return text
        pieces = _CUT.split(text)
        for index in range(0, len(pieces), 2):
            pieces[index] = self._without_a_cut_end(pieces[index], mark_for)
            if index:
                pieces[index] = self._without_a_cut_start(pieces[index], mark_for)
        return "".join(pieces)

    def _without_a_cut_end(self, text: str, mark_for: Callable[[str, int, int], str]) -> str:
        """Replaces the first part of a secret, where the text was cut off in the middle of one."""
        for form in self.forms:
            for length in range(min(len(form), len(text)), SHORT - 1, -1):
                if form[length - 1] == text[-1] and text.endswith(form[:length]):
                    return text[:-length] + mark_for(form, 0, length)
        return text

    def _without_a_cut_start(self, text: str, mark_for: Callable[[str, int, int], str]) -> str:
        """Replaces the last part of a secret, where the text resumes in the middle of one."""
        for form in self.forms:
            for length in range(min(len(form), len(text)), SHORT - 1, -1):
                if form[-length] == text[0] and text.startswith(form[-length:]):
                    return mark_for(form, len(form) - length, len(form)) + text[length:]
        return text


def _without_address_secrets(text: str) -> str:
    return QUERY_TOKEN.sub(rf"\1{REMOVED}", without_credentials(text))


def _forms(value: str) -> list[str]:
    """Returns the ways in which programs write a value: as it is, quoted in the usual styles, and line by line.

    Stored placeholders refer to the forms by their order.
    """
    forms = [value, value.strip(), " ".join(value.split())]
    forms += [repr(value)[1:-1], repr(value.encode(errors="replace"))[2:-1], json.dumps(value)[1:-1]]
    forms += [quote(value, safe="", errors="replace"), quote_plus(value, errors="replace")]
    forms += [shlex.quote(f" {value}")[2:-1], glob.escape(value)]
    as_a_path = posixpath.normpath(value)
    if len(as_a_path) >= SHORT:
        forms += [as_a_path, glob.escape(as_a_path)]
    forms += [line.strip() for line in value.splitlines() if len(line.strip()) >= SHORT]
    return [form for form in dict.fromkeys(forms) if form.strip()]

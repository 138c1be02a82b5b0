"""Variables such as ${TOKEN} in a package's address.

They stay variables in the lock, and uv fills them in when it downloads. Since uv then quotes the whole address in its
errors, this module remembers which variables were used, and takes their values out again.

A secret that is written out in an address becomes such a variable as soon as it is read. Its value stays in this
process, and never enters os.environ, which trials inherit.
"""

import os
import re
from collections.abc import Iterable
from urllib.parse import quote

from builder.model.errors import InputError
from builder.model.redaction import SHORT, without_credentials
from builder.system import url_secrets

VARIABLE = url_secrets.VARIABLE
_used: set[str] = set()
written_out: dict[str, str] = {}
"""The values of the variables that stand for secrets which were written out."""


def hidden(text: str, *, may_be_old: bool = False) -> str:
    """Returns the text with a variable for each secret in its addresses, and keeps the values for downloads.

    A variable that the user has set wins. So does a value that is known already, if the text `may_be_old`.
    """
    without, values = url_secrets.with_variables_for_secrets(text)
    for name, value in values.items():
        _used.add(name)
        if name not in os.environ and not (may_be_old and name in written_out):
            written_out[name] = value
    return without


def known_values(texts: Iterable[str]) -> dict[str, str]:
    """Returns the values of the variables in these addresses, as far as they have one."""
    values = {name: _value_of(name) for name in names_in(texts)}
    return {name: value for name, value in values.items() if value is not None}


def _value_of(name: str) -> str | None:
    return os.environ.get(name, written_out.get(name))


def names_in(texts: Iterable[str]) -> list[str]:
    names = set()
    for text in texts:
        names.update(VARIABLE.findall(text))
    return sorted(names)


def values_for(texts: Iterable[str]) -> dict[str, str]:
    """Returns the values of the variables in these addresses. Call it before a download that needs them."""
    values: dict[str, str] = {}
    for text in texts:
        values |= known_values([text])
        for name in names_in([text]):
            if name not in values:
                raise InputError(
                    f"A package's address needs ${{{name}}}, and no such variable is set.",
                    f"Set {name} to what it stands for in {without_secrets(text)}, and run the same command again.",
                )
    _used.update(values)
    return values


def expanded(text: str) -> str:
    """Fills in the variables that are set, as pip does. Those that end up in an address count as secrets."""
    filled = VARIABLE.sub(lambda found: os.environ.get(found[1], found[0]), text)
    if "://" in filled:
        _used.update(names_in([text]))
    return filled


def without_secrets(message: str) -> str:
    """Removes passwords, tokens and the values of the variables in addresses from a text that is to be shown."""
    without_tokens, _ = url_secrets.with_variables_for_secrets(restored(without_credentials(message)))
    return without_tokens


def restored(text: str) -> str:
    """Puts each variable that was used back in place of its value."""
    for name in sorted(_used):
        if value := _value_of(name):
            pattern = f"{re.escape(value)}|{re.escape(quote(value, safe=''))}"
            if len(value) < SHORT:
                pattern = rf"(?<!\w)(?:{pattern})(?!\w)"
            text = re.sub(pattern, f"${{{name}}}", text)
    return text

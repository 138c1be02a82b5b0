"""Variables such as ${TOKEN} in a package's address.

They stay variables in the lock, and uv fills them in when it downloads. Since uv then quotes the whole address in its
errors, this module remembers which variables were used, and takes their values out again.
"""

import os
import re
from collections.abc import Iterable
from urllib.parse import quote

from builder.model.errors import InputError
from builder.model.redaction import SHORT, without_credentials

VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
_used: set[str] = set()


def names_in(texts: Iterable[str]) -> list[str]:
    names = set()
    for text in texts:
        names.update(VARIABLE.findall(text))
    return sorted(names)


def values_for(texts: Iterable[str]) -> dict[str, str]:
    """Returns the values of the variables in these addresses. Call it before a download that needs them."""
    names = names_in(texts)
    for name in names:
        if name not in os.environ:
            raise InputError(
                f"A package's address needs ${{{name}}}, and no such variable is set.",
                f"Set {name}, and run the same command again.",
            )
    _used.update(names)
    return {name: os.environ[name] for name in names}


def expanded(text: str) -> str:
    """Fills in the variables that are set, as pip does. Those that end up in an address count as secrets."""
    filled = VARIABLE.sub(lambda found: os.environ.get(found[1], found[0]), text)
    if "://" in filled:
        _used.update(names_in([text]))
    return filled


def without_secrets(message: str) -> str:
    """Removes passwords, and the values of the variables in addresses, from another program's message."""
    return restored(without_credentials(message))


def restored(text: str) -> str:
    """Puts each variable that was used back in place of its value."""
    for name in sorted(_used):
        if value := os.environ.get(name):
            pattern = f"{re.escape(value)}|{re.escape(quote(value, safe=''))}"
            if len(value) < SHORT:
                pattern = rf"(?<!\w)(?:{pattern})(?!\w)"
            text = re.sub(pattern, f"${{{name}}}", text)
    return text

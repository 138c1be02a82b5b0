"""Variables such as ${TOKEN} in a package's address.

They stay variables in the lock, and uv fills them in when it downloads. Since uv then quotes the whole address in its
errors, this module remembers which variables were used, and takes their values out again.

A secret that is written out in an address becomes such a variable as soon as it is read. Its value stays in this
process, and never enters os.environ, which trials inherit.
"""

import os
import re
from collections.abc import Callable, Iterable
from urllib.parse import quote

from builder.model.errors import InputError
from builder.model.fingerprint import fingerprint
from builder.redaction.text import SECRET_PARAMETER, SHORT, without_credentials

VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
_used: set[str] = set()
written_out: dict[str, str] = {}
"""The values of the variables that stand for secrets which were written out."""
_ADDRESS = re.compile(
    r"""(?<=://)(?:(?P<login>[^/\s]+)@)?(?P<place>[^\s?#"']*)(?:\?(?P<query>[^\s#"']*[^\s#"';]))?""",
)
_LOGIN_WITHOUT_A_SECRET = re.compile(r"(?:[^:]*:)?\$\{\w+\}(?::x-oauth-basic|:)?")
_PART_OF_A_SIGNATURE = re.compile(r"x-(amz|goog|oss)-.*|expires?|exp|policy|s[eprtvi]|spr|sip|srt|ss|sk\w{1,3}")
"""The parameters that change whenever an address is signed again, and so are hidden with the signature."""
_NAMES_A_FILE = re.compile(r"ref|rev|revision|at|sha\d*|md5|commit|branch|tag|version|versionid|file|filename|path")
_LONG_WORD = re.compile(r"[A-Za-z0-9]{12,}")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_LONGEST_CHOSEN_WORD = 24
Hide = Callable[[str, str], str]
"""A function that takes a secret's label and value, and returns the variable that stands for it."""


def hidden(text: str, *, may_be_old: bool = False) -> str:
    """Returns the text with a variable for each secret in its addresses, and keeps the values for downloads.

    A variable that the user has set wins over the value in the text. With `may_be_old`, so does a value read earlier.
    """
    with_variables, values = _with_variables_for_secrets(text)
    for name, value in values.items():
        _used.add(name)
        if name not in os.environ and not (may_be_old and name in written_out):
            written_out[name] = value
    return with_variables


def known_values(texts: Iterable[str]) -> dict[str, str]:
    """Returns the values of the variables in these addresses, as far as they have one."""
    values = {name: _value_of(name) for name in names_in(texts)}
    return {name: value for name, value in values.items() if value is not None}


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
    without_tokens, _ = _with_variables_for_secrets(restored(without_credentials(message)))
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


def _value_of(name: str) -> str | None:
    return os.environ.get(name, written_out.get(name))


def _with_variables_for_secrets(text: str) -> tuple[str, dict[str, str]]:
    """Returns the text without the logins and the secret parameters of its addresses, and each variable's value.

    A variable's name depends on the rest of the address alone, so a new token changes no lock.
    """
    values = {}

    def replaced(address: re.Match[str]) -> str:
        kept, secret = _split_query(address["query"] or "")
        place = address["place"]
        suffix = fingerprint([place.partition("@")[0], kept])[:6]

        def hide(kind: str, value: str) -> str:
            name = re.sub(r"[^A-Z0-9]+", "_", f"ENVBUILD_{kind}_{suffix}".upper())
            values[name] = value
            return f"${{{name}}}"

        is_ssh = text.endswith("ssh://", 0, address.start())
        login = f"{_hidden_login(address['login'], hide, is_ssh=is_ssh)}@" if address["login"] else ""
        query = "&".join([*kept, _hidden_parameters(secret, hide)]) if secret else address["query"]
        return f"{login}{place}?{query}" if query else f"{login}{place}"

    return _ADDRESS.sub(replaced, text), values


def _hidden_login(login: str, hide: Hide, *, is_ssh: bool) -> str:
    user, colon, password = login.partition(":")
    if _LOGIN_WITHOUT_A_SECRET.fullmatch(login) or (is_ssh and not colon):
        return login
    if VARIABLE.search(user):  # A variable inside another's value would not be filled in.
        return f"{user}:{hide('password', password)}" if password else login
    return login if VARIABLE.search(password) else hide("login", login)


def _split_query(query: str) -> tuple[list[str], list[str]]:
    """Returns the parameters that may be shown, and those that may not."""
    parameters = query.split("&") if query else []
    literal = [parameter for parameter in parameters if not VARIABLE.search(parameter)]
    if not any(map(_is_secret, literal)):
        return parameters, []
    secret = [parameter for parameter in literal if _is_secret(parameter) or _is_part_of_a_signature(parameter)]
    to_hide = set(secret)
    return [parameter for parameter in parameters if parameter not in to_hide], secret


def _is_secret(parameter: str) -> bool:
    name, equals, value = parameter.partition("=")
    if not (equals and value.strip("=")):
        return _looks_random(name)
    if SECRET_PARAMETER.search(name.lower()):
        return True
    return not _NAMES_A_FILE.fullmatch(name.lower()) and _looks_random(value)


def _looks_random(text: str) -> bool:
    """Tells whether the text holds a word that no person chose, which is a secret under any name."""
    for word in _LONG_WORD.findall(text):
        if len(word) > _LONGEST_CHOSEN_WORD or not (word.isalpha() or word.isdigit()):
            return True
    return bool(_UUID.search(text))


def _is_part_of_a_signature(parameter: str) -> bool:
    return bool(_PART_OF_A_SIGNATURE.fullmatch(parameter.partition("=")[0].lower()))


def _hidden_parameters(parameters: list[str], hide: Hide) -> str:
    """Returns the secret parameters with a variable in place of their values.

    A single one keeps its name. Several share one variable, so that the user has only one to set.
    """
    name, _, value = parameters[0].partition("=")
    if len(parameters) == 1 and value.strip("="):
        return f"{name}={hide(name, value)}"
    return hide("query", "&".join(parameters))

"""Finding the secrets that are written out in a package's address, and putting a ${VARIABLE} in place of each."""

import re
from collections.abc import Callable

from builder.model.fingerprint import fingerprint
from builder.model.redaction import SECRET_PARAMETER

VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")

_ADDRESS = re.compile(
    r"""(?<=://)(?:(?P<login>[^/\s]+)@)?(?P<place>[^\s?#"']*)(?:\?(?P<query>[^\s#"']*[^\s#"';]))?""",
)
_LOGIN_WITHOUT_A_SECRET = re.compile(r"(?:[^:]*:)?\$\{\w+\}(?::x-oauth-basic|:)?")
_PART_OF_A_SIGNATURE = re.compile(r"x-(amz|goog|oss)-.*|expires?|exp|policy|s[eprtvi]|spr|sip|srt|ss|sk\w{1,3}")
"""These change whenever an address is signed again, so they must go with the signature."""
_NAMES_A_FILE = re.compile(r"ref|rev|revision|at|sha\d*|md5|commit|branch|tag|version|versionid|file|filename|path")
_LONG_WORD = re.compile(r"[A-Za-z0-9]{12,}")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_LONGEST_CHOSEN_WORD = 24

Hide = Callable[[str, str], str]
"""It takes what a secret is called and its value, and returns the variable that stands for it."""


def with_variables_for_secrets(text: str) -> tuple[str, dict[str, str]]:
    """Returns the text without the logins and the secret parameters of its addresses, and each variable's value.

    A variable's name depends on the rest of the address alone, so a new token changes no lock.
    """
    values = {}

    def replaced(address: re.Match[str]) -> str:
        kept, secret = _split_query(address["query"] or "")
        place = address["place"]
        mark = fingerprint([place.partition("@")[0], kept])[:6]

        def hide(kind: str, value: str) -> str:
            name = re.sub(r"[^A-Z0-9]+", "_", f"ENVBUILD_{kind}_{mark}".upper())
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
    written_out = [parameter for parameter in parameters if not VARIABLE.search(parameter)]
    if not any(map(_is_secret, written_out)):
        return parameters, []
    secret = [parameter for parameter in written_out if _is_secret(parameter) or _is_signed_with(parameter)]
    hidden = set(secret)
    return [parameter for parameter in parameters if parameter not in hidden], secret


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


def _is_signed_with(parameter: str) -> bool:
    return bool(_PART_OF_A_SIGNATURE.fullmatch(parameter.partition("=")[0].lower()))


def _hidden_parameters(parameters: list[str], hide: Hide) -> str:
    """One parameter keeps its name. Several share one variable, so that the user has only one to set."""
    name, _, value = parameters[0].partition("=")
    if len(parameters) == 1 and value.strip("="):
        return f"{name}={hide(name, value)}"
    return hide("query", "&".join(parameters))

"""The secrets of this command: the values of --env, and the secrets among envbuild's own environment variables.

envbuild works on unredacted text throughout. Whatever shows or stores text takes the secrets from here.
"""

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import unquote

from builder.redaction.text import QUERY_TOKEN, SHORT, Secrets

_passed: dict[str, str] = {}
TOKEN = re.compile(
    r"\b(?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[abp]-|pypi-|AKIA|AIza|eyJ)[\w.-]{12,}"
    r"|(?i:(?<=bearer )[\w.~+/=-]{8,})"
)
"""The tokens of well-known services."""
_SECRET_NAME = re.compile(
    r"(?i)PASSW(OR)?D|PASSPHRASE|SECRET|CREDENTIAL|(TOKEN|(API|ACCESS|PRIVATE)KEY|_PWD)(?![A-Z])"
    r"|(?<![A-Z])(KEY|PASS|PW|PAT|PIN|AUTH|AUTHORIZATION|COOKIE|DSN|WEBHOOK|JWT)(?![A-Z])"
)
_NAMES_NO_SECRET_ITSELF = re.compile(r"(?i)_(FILE|PATH|DIR|SOCK|MODE|TYPE|METHOD|USER|USERNAME|NAME|ENABLED)$")
_LOGIN = re.compile(r"://([^/\s:]*):?([^/\s]*)@")
_PASSWORD_FIELD = re.compile(r"(?i)(?:password|pwd|accountkey|secret|token)=([^\s;&]+)")
_PRIVATE_KEY = "PRIVATE KEY-----"
_SHORTEST_LOGIN_TOKEN = 16
"""A shorter user name with no password, as in ssh://git@host, is no token."""
_BOOLEAN = re.compile(r"(?i)0|1|true|false|yes|no|on|off|none|")
_NUMBERS = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?(, ?[-+]?[\d.]+)*")
_SETTING_NAME = re.compile(
    r"(TF|KERAS|XLA|CUDA|CUDNN|NCCL|NVIDIA|OMP|MKL|KMP|ONEDNN|DML|JAX|LC)_\w+|PYTHON[A-Z]+|MPLBACKEND|LANG|TZ"
    r"|(\w+_)?(MODE|BACKEND|LEVEL|DEVICE|PRECISION|DTYPE|IMPLEMENTATION|VERBOSITY)"
)
_SETTING_WORD = re.compile(
    r"(?i)tensorflow|keras|numpy|jax|torch|python|[cgt]pu|cuda|train(ing)?|test|eval|data|model|debug|info|error"
    r"|auto|default|local|offline|online|(dis|en)abled|float\d\d"
)


def set_passed_variables(variables: Mapping[str, str]) -> None:
    """Records the variables of --env, so that their values are redacted from now on."""
    global _passed
    _passed = dict(variables)


def known_secrets() -> Secrets:
    return _secrets(tuple(_passed.items()), tuple(os.environ.items()))


def redacted(text: str) -> str:
    """Returns the text as it may be shown."""
    return known_secrets().redacted(text)


@lru_cache(maxsize=1)
def _secrets(passed: tuple[tuple[str, str], ...], inherited: tuple[tuple[str, str], ...]) -> Secrets:
    return secrets_among(dict(passed), dict(inherited))


def secrets_among(passed: Mapping[str, str], inherited: Mapping[str, str]) -> Secrets:
    """Returns the secrets among the variables of --env and the inherited ones.

    A value of --env counts unless it is a plain setting. An inherited value counts only if it looks like a secret.
    """
    values = {}
    for name, value in inherited.items():
        label = re.sub(r"\W", "_", name) + (".inherited" if name in passed else "")
        if len(value) >= SHORT and _is_wholly_secret(name, value):
            values[label] = value
        values |= _secret_parts(label, value)
    for name, value in passed.items():
        if not is_plain_setting(name, value):
            values[name] = value
            values |= _secret_parts(name, value)
    return Secrets(values)


def is_plain_setting(name: str, value: str) -> bool:
    if looks_secret(name, value):
        return False
    is_plain_value = any(pattern.fullmatch(value) for pattern in (_BOOLEAN, _NUMBERS, _SETTING_WORD))
    return is_plain_value or bool(_SETTING_NAME.fullmatch(name))


def looks_secret(name: str, value: str) -> bool:
    """Tells whether the name or the value says that a variable holds a password, a token or a key."""
    return _is_wholly_secret(name, value) or bool(_secret_parts(name, value))


def _is_wholly_secret(name: str, value: str) -> bool:
    if _BOOLEAN.fullmatch(value):
        return False
    has_secret_name = _SECRET_NAME.search(name) and not _NAMES_NO_SECRET_ITSELF.search(name)
    return bool(has_secret_name or TOKEN.fullmatch(value) or _PRIVATE_KEY in value)


def _secret_parts(name: str, value: str) -> dict[str, str]:
    """Returns the passwords and tokens within a value such as an address, which a script may print by themselves."""
    parts = [token for _, token in QUERY_TOKEN.findall(value)] + _PASSWORD_FIELD.findall(value)
    parts += [token for token in TOKEN.findall(value) if "/" not in value and token != value]
    for user, password in _LOGIN.findall(value):
        parts += [password, user] if len(user) >= _SHORTEST_LOGIN_TOKEN else [password]
    parts += [unquote(part) for part in parts]
    return {f"{name}.{number}": part for number, part in enumerate(dict.fromkeys(parts), 1) if len(part) >= SHORT}

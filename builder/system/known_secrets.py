"""The secrets of this command: the values of --env, and those among the variables that envbuild itself has.

All of envbuild works on the real text. Whatever shows or stores text takes the secrets from here.
"""

import os
from collections.abc import Mapping
from functools import lru_cache

from builder.model.redaction import Secrets
from builder.model.secret_variables import secrets_among

_passed: dict[str, str] = {}


def set_passed_variables(variables: Mapping[str, str]) -> None:
    """Takes the variables of --env."""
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

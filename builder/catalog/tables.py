"""Reading the tables of `envs/` into typed values."""

from typing import TypeVar

import msgspec

from builder.system import resources

T = TypeVar("T")


class Fields(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The fields of a table or of one of its rows. A misspelt field is an error, so it cannot go unnoticed."""


def read_table(name: str, shape: type[T]) -> T:
    """Reads `envs/<name>.yaml`. Its scalars are all text, and become numbers and dates where the shape says so."""
    return msgspec.convert(resources.table(name), shape, strict=False)

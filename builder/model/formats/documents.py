"""What the readers and writers of all formats share."""

from typing import Any, TypeVar

import msgspec

from builder.model.errors import InputError


class Document(msgspec.Struct, forbid_unknown_fields=True):
    """The fields of one object in a file, in the order in which they are written."""


class _Versioned(msgspec.Struct):
    format: int


D = TypeVar("D", bound=Document)


def read_document(data: object, fields: type[D]) -> D:
    """Checks parsed data against the fields. A ValueError names any field that is missing, unknown or wrong."""
    return msgspec.convert(data, fields)


def as_data(document: Document) -> dict[str, Any]:
    """Returns the document as the dictionaries and lists that the json module writes."""
    return dict(msgspec.to_builtins(document))


def refuse_newer_format(data: object, *, newest: int, file: str, hint: str, called: str = "format") -> None:
    """Call it before reading the fields, since a newer format may have others."""
    found = msgspec.convert(data, _Versioned).format
    if found > newest:
        raise InputError(f"{file} has {called} {found}, and this envbuild reads up to {newest}.", hint)

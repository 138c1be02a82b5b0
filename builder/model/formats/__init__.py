"""The files that users keep, and converting dataclasses to and from their JSON. docs/formats.md describes the files.

Locks, trial logs and answers hold envbuild's own dataclasses, field by field and in order. Renaming or moving such a
field changes a format, and the real files of each release in tests/released/ then fail their tests. A new field goes
into the class's `optional_fields`: a file may lack those, and they are written only if they differ from their default.
"""

from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import msgspec

from builder.model.errors import InputError

T = TypeVar("T")


class _Versioned(msgspec.Struct):
    format: int


def as_data(value: Any) -> Any:
    """Returns a value as the dictionaries and lists that the json module writes."""
    if isinstance(value, tuple | list):
        return [as_data(item) for item in value]
    if not is_dataclass(value):
        return msgspec.to_builtins(value)
    optional = getattr(value, "optional_fields", ())
    data = {}
    for field in fields(value):
        item = getattr(value, field.name)
        default = field.default_factory() if callable(field.default_factory) else field.default
        if field.name not in optional or item != default:
            data[field.name] = as_data(item)
    return data


def from_data(data: Any, kind: type[T]) -> T:
    """Reads parsed JSON as a dataclass. A ValueError names any field that is missing, unknown or wrong."""
    value = msgspec.convert(data, kind)
    _check_field_names(data, value, "$")
    return value


def without_format(data: Any, *, newest: int, file: str, hint: str, called: str = "format") -> dict[str, Any]:
    """Returns a file's fields other than `format`. It refuses a newer format, whose fields may differ."""
    found = msgspec.convert(data, _Versioned).format
    if found > newest:
        raise InputError(f"{file} has {called} {found}, and this envbuild reads up to {newest}.", hint)
    return {name: item for name, item in data.items() if name != "format"}


def _check_field_names(data: Any, value: Any, path: str) -> None:
    """Refuses what msgspec lets pass for a dataclass: an unknown field, and a missing one that has a default."""
    if isinstance(value, tuple | list):
        for number, (stored, item) in enumerate(zip(data, value, strict=True)):
            _check_field_names(stored, item, f"{path}[{number}]")
    elif is_dataclass(value):
        names = {field.name for field in fields(value)}
        if unknown := data.keys() - names:
            raise ValueError(f"Object contains unknown field `{min(unknown)}` - at `{path}`")
        if missing := names - data.keys() - set(getattr(value, "optional_fields", ())):
            raise ValueError(f"Object missing required field `{min(missing)}` - at `{path}`")
        for name, stored in data.items():
            _check_field_names(stored, getattr(value, name), f"{path}.{name}")

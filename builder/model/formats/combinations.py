"""Combinations, and the user's file of changes to them.

A combination is the Python, CUDA and cuDNN that a framework's minor is known to work with. docs/gpus.md describes the
file, which is passed with --combinations. Its rows are written like those in `envs/`, but give only the fields that
they change. Its other sections are ignored.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

from builder.model.errors import InputError

_HINT = "Write it as `combinations: {2.15: {cuda: 12.3, cudnn: 8.9}}`; docs/gpus.md lists the fields."


class EvidenceLevel(str, Enum):
    """The reason for believing that a combination works."""

    TESTED_TABLE = "tested-table"
    VERIFIED = "verified"
    TRAINED = "trained"
    UNVERIFIED = "unverified"


class BuiltFor(NamedTuple):
    """The CUDA and the lowest cuDNN that a wheel was compiled against."""

    cuda: str
    cudnn: str


@dataclass(frozen=True)
class Combination:
    minor: str
    python: str
    cuda: str
    cudnn: str
    built_for: BuiltFor
    evidence: EvidenceLevel
    native: tuple[int, ...] = ()
    """The architectures that the wheel has native code for, or none if they are not known."""
    partly: int | None = None
    """The architecture for which only some kernels are native."""
    ptx: int | None = None
    """The architecture of the wheel's PTX, which the driver can compile for that card and for later ones."""
    constraints: tuple[str, ...] = ()
    """Limits for the framework's companions, where the release's date is not enough."""


@dataclass(frozen=True)
class Row:
    """One row of a file of combinations: the fields that it sets for one minor."""

    file: str
    version: str
    """The version that the row stands under. Only its minor counts."""
    fields: Mapping[str, object]

    def applied_to(self, combination: Combination) -> Combination:
        """Returns the combination with this row's changes. It is unverified unless the row gives other evidence."""
        changed = replace(combination, evidence=EvidenceLevel.UNVERIFIED)
        for field, value in self.fields.items():
            try:
                changed = _with_field(changed, field, value)
            except ValueError as error:
                raise self.refusal(field, str(error)) from None
        return changed

    def refusal(self, field: str, reason: str) -> InputError:
        """Returns the error for one of this row's fields."""
        return InputError(f"{self.file}: combination {self.version}, field `{field}`: {reason}", _HINT)


def read_rows(document: object, file: str) -> list[Row]:
    """Returns the rows of a YAML document whose scalars are all text. `file` names it in error messages."""
    section = document.get("combinations") if isinstance(document, dict) else None
    if not isinstance(section, dict):
        raise InputError(f"{file} has no `combinations` mapping.", _HINT)
    rows = []
    for version, fields in section.items():
        if not isinstance(fields, dict):
            raise InputError(f"{file}: combination {version} is not a mapping of fields.", _HINT)
        rows.append(Row(file, version, fields))
    return rows


def _with_field(combination: Combination, field: str, value: object) -> Combination:
    match field:
        case "python":
            return replace(combination, python=_text(value))
        case "cuda":
            return replace(combination, cuda=_text(value))
        case "cudnn":
            return replace(combination, cudnn=_text(value))
        case "constraints":
            return replace(combination, constraints=tuple(_items(value)))
        case "built_for":
            return replace(combination, built_for=_built_for(value))
        case "native":
            return replace(combination, native=tuple(_architecture(item) for item in _items(value)))
        case "partly":
            return replace(combination, partly=_architecture(value))
        case "ptx":
            return replace(combination, ptx=_architecture(value))
        case "evidence":
            return replace(combination, evidence=_evidence(value))
        case "minor":  # It is not documented, but envbuild's first release accepts it.
            return replace(combination, minor=_text(value))
        case _:
            raise ValueError("There is no such field.")


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("It has a list or a mapping where a single value belongs.")
    return value


def _items(value: object) -> list[str]:
    """Reads a list. A field that is left blank is an empty list, and `{a, b}` means the same as `[a, b]`."""
    if value == "":
        return []
    if isinstance(value, list) or (isinstance(value, dict) and not any(value.values())):
        return [_text(item) for item in value]
    raise ValueError("It must be a list in square brackets.")


def _built_for(value: object) -> BuiltFor:
    match _items(value):
        case [cuda, cudnn]:
            return BuiltFor(cuda, cudnn)
        case _:
            raise ValueError("It must list a CUDA and a cuDNN version, as in [12.3, 8.9].")


def _architecture(value: object) -> int:
    text = _text(value)
    try:
        return int(text)
    except ValueError:
        raise ValueError(f"{text!r} is not an architecture's number, such as 86 for sm_86.") from None


def _evidence(value: object) -> EvidenceLevel:
    try:
        return EvidenceLevel(value)
    except ValueError:
        raise ValueError(f"It must be one of {', '.join(kind.value for kind in EvidenceLevel)}.") from None

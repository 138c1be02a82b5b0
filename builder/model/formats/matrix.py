"""The matrix file, which lists the TensorFlow versions and the GPUs to publish images for."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import msgspec

from builder.model.errors import InputError
from builder.resources import Fields

FORMAT = 1
MOST_IMAGES = 100
_VERSION = re.compile(r"\d+(\.\d+)+")
_HINT = "Write it as `tensorflow: [2.15, 2.19]` and `gpus: [sm_86, none]`; docs/formats.md lists the rest."
T = TypeVar("T")


class _Image(Fields, frozen=True):
    tensorflow: str
    gpu: str
    python: str | None = None
    cuda: str | None = None
    cudnn: str | None = None


class _Matrix(Fields, frozen=True):
    """The file as written. Every scalar is text, so that 2.10 stays 2.10, and one item may stand for a list."""

    format: str | None = None
    tensorflow: list[str] | str = msgspec.field(default_factory=list)
    gpus: list[str] | str = msgspec.field(default_factory=list)
    include: list[_Image] | _Image = msgspec.field(default_factory=list)


@dataclass(frozen=True)
class Cell:
    """One image of a matrix. envbuild chooses each version that is not given."""

    tensorflow: str
    gpu: str
    python: str | None = None
    cuda: str | None = None
    cudnn: str | None = None


def parse_matrix(data: object, file: str) -> list[Cell]:
    """Returns the images of a parsed YAML file, each of them once. `file` names it in error messages."""
    stored = _read_fields(data, file)
    versions = _as_list(stored.tensorflow)
    gpus = _as_list(stored.gpus)
    included = _as_list(stored.include)
    if bool(versions) != bool(gpus):
        raise InputError(f"{file}: `tensorflow` and `gpus` go together; a target is never detected.", _HINT)
    if not 1 <= len(versions) * len(gpus) + len(included) <= MOST_IMAGES:
        raise InputError(f"{file}: a matrix holds 1 to {MOST_IMAGES} images.", _HINT)

    cells = [Cell(tensorflow=version, gpu=gpu) for version, gpu in itertools.product(versions, gpus)]
    cells += [_read_image(image, file) for image in included]
    return list(dict.fromkeys(cells))


def _read_fields(data: object, file: str) -> _Matrix:
    if not isinstance(data, dict):
        raise InputError(f"{file} is not a matrix: it has no keys.", _HINT)
    _check_format(data, file)
    _check_keys(data, _Matrix, file)
    for number, image in enumerate(_as_list(data.get("include", [])), 1):
        if isinstance(image, dict):
            _check_keys(image, _Image, f"{file}, image {number} of `include`")
    try:
        return msgspec.convert(data, _Matrix)
    except ValueError as error:
        raise InputError(f"{file} is not a matrix: {error}.", _HINT) from None


def _check_format(data: Mapping[str, object], file: str) -> None:
    """Refuses a newer format. It comes before the other checks, since a newer format may have other keys."""
    written = data.get("format", FORMAT)
    try:
        found = int(str(written))
    except ValueError:
        hint = f"Write `format: {FORMAT}`, or leave it out."
        raise InputError(f"{file}: `format` is {written!r}, which is not a whole number.", hint) from None
    if found > FORMAT:
        raise InputError(f"{file}: it has format {written}, and this envbuild reads {FORMAT}.", "Upgrade it.")


def _check_keys(data: Mapping[str, object], document: type[Fields], where: str) -> None:
    """Refuses an unknown or a missing key, in plainer words than msgspec's, since people write this file by hand."""
    fields = msgspec.structs.fields(document)
    if unknown := data.keys() - {field.name for field in fields}:
        raise InputError(f"{where}: unknown key {min(unknown)}.", _HINT)
    for field in fields:
        if field.required and field.name not in data:
            raise InputError(f"{where}: the key {field.name!r} is missing.", _HINT)


def _read_image(stored: _Image, file: str) -> Cell:
    for key, version in {"python": stored.python, "cuda": stored.cuda, "cudnn": stored.cudnn}.items():
        if version and not _VERSION.fullmatch(version):
            raise InputError(f"{file}: `{key}` is {version!r}, which is not a version.", "Write it like 3.11.")
    return Cell(
        tensorflow=stored.tensorflow, gpu=stored.gpu, python=stored.python, cuda=stored.cuda, cudnn=stored.cudnn
    )


def _as_list(value: list[T] | T) -> list[T]:
    return value if isinstance(value, list) else [value]

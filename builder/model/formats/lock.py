"""The lock file, envbuild.lock."""

import json
import re
from typing import Any

from builder.model.environment import TENSORFLOW, TENSORFLOW_CPU
from builder.model.errors import InputError
from builder.model.formats.documents import Document, as_data, read_document, refuse_newer_format
from builder.model.gpu import Gpu
from builder.model.lock import CondaPackage, File, Lock, Package, Prefix
from builder.model.variables import VARIABLE_NAME

FORMAT = 1

# A lock's words reach requirements files, paths and a Dockerfile, so each must be one plain word.
_WORD = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+!-]*")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_SOURCE = re.compile(r"(git\+)?(https?|ssh|file)://\S+|(git\+)?\$\{\w+\}\S*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_IMAGE_REFERENCE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:/@-]*")


class _File(Document):
    name: str
    sha256: str
    size: int


class _Package(Document):
    name: str
    version: str
    files: list[_File]
    source: str | None


class _CondaPackage(Document):
    name: str
    version: str
    build: str
    subdir: str
    file: _File


class _Prefix(Document):
    version: str
    conda: list[_CondaPackage]
    wheels: list[_Package]


class _Target(Document):
    name: str
    capability: int | None
    driver: str | None


class _Lock(Document):
    format: int
    python: _Prefix
    packages: list[_Package]
    as_of: str | None
    cuda: _Prefix | None
    cudnn: _Prefix | None
    target: _Target | None
    variables: dict[str, str]
    system: list[str]
    base_image: str | None
    base_digest: str | None
    requested: list[str]


def lock_text(lock: Lock) -> str:
    """Returns the file's text. An image is named after it, so the same lock must always give the same bytes."""
    return json.dumps(as_data(_write_lock(lock)), indent=1) + "\n"


def prefix_data(prefix: Prefix) -> dict[str, Any]:
    """Returns a prefix as it stands in the file, which is also how store/install_prefix.py takes it."""
    return as_data(_write_prefix(prefix))


def package_data(package: Package) -> dict[str, Any]:
    """Returns a package as it stands in the file."""
    return as_data(_write_package(package))


def parse_lock(text: str, file: str) -> Lock:
    """Reads a lock's text. `file` names it in error messages."""
    try:
        data = json.loads(text)
        refuse_newer_format(data, newest=FORMAT, file=file, hint="Upgrade envbuild.", called="lock format")
        return _read_lock(read_document(data, _Lock))
    except (ValueError, RecursionError) as error:
        hint = "Restore it from version control, or move it away and run `envbuild render --save`."
        raise InputError(f"{file} is not a valid envbuild lock: {error}.", hint) from None


def _write_lock(lock: Lock) -> _Lock:
    target = None
    if lock.target:
        target = _Target(name=lock.target.name, capability=lock.target.capability, driver=lock.target.driver)
    return _Lock(
        format=FORMAT,
        python=_write_prefix(lock.python),
        packages=[_write_package(package) for package in lock.packages],
        as_of=lock.as_of,
        cuda=_write_prefix(lock.cuda) if lock.cuda else None,
        cudnn=_write_prefix(lock.cudnn) if lock.cudnn else None,
        target=target,
        variables=dict(lock.variables),
        system=list(lock.system),
        base_image=lock.base_image,
        base_digest=lock.base_digest,
        requested=list(lock.requested),
    )


def _write_prefix(prefix: Prefix) -> _Prefix:
    return _Prefix(
        version=prefix.version,
        conda=[_write_conda_package(package) for package in prefix.conda],
        wheels=[_write_package(wheel) for wheel in prefix.wheels],
    )


def _write_conda_package(package: CondaPackage) -> _CondaPackage:
    return _CondaPackage(
        name=package.name,
        version=package.version,
        build=package.build,
        subdir=package.subdir,
        file=_write_file(package.file),
    )


def _write_package(package: Package) -> _Package:
    files = [_write_file(file) for file in package.files]
    return _Package(name=package.name, version=package.version, files=files, source=package.source)


def _write_file(file: File) -> _File:
    return _File(name=file.name, sha256=file.sha256, size=file.size)


def _read_lock(stored: _Lock) -> Lock:
    if not any(package.name in (TENSORFLOW, TENSORFLOW_CPU) for package in stored.packages):
        raise ValueError("it has no TensorFlow")
    target = None
    if stored.target:
        target = Gpu(stored.target.name, stored.target.capability, stored.target.driver)
    return Lock(
        python=_read_prefix(stored.python),
        packages=tuple(_read_package(package) for package in stored.packages),
        as_of=_checked_if_given(stored.as_of, _DATE),
        cuda=_read_prefix(stored.cuda) if stored.cuda else None,
        cudnn=_read_prefix(stored.cudnn) if stored.cudnn else None,
        target=target,
        variables=_checked_variables(stored.variables),
        system=tuple(_checked(name, _WORD) for name in stored.system),
        base_image=_checked_if_given(stored.base_image, _IMAGE_REFERENCE),
        base_digest=_checked_if_given(stored.base_digest, _IMAGE_REFERENCE),
        requested=tuple(stored.requested),
    )


def _read_prefix(stored: _Prefix) -> Prefix:
    return Prefix(
        version=_checked(stored.version, _WORD),
        conda=tuple(_read_conda_package(package) for package in stored.conda),
        wheels=tuple(_read_package(wheel) for wheel in stored.wheels),
    )


def _read_conda_package(stored: _CondaPackage) -> CondaPackage:
    return CondaPackage(
        name=_checked(stored.name, _WORD),
        version=_checked(stored.version, _WORD),
        build=_checked(stored.build, _WORD),
        subdir=_checked(stored.subdir, _WORD),
        file=_read_file(stored.file),
    )


def _read_package(stored: _Package) -> Package:
    return Package(
        name=_checked(stored.name, _WORD),
        version=_checked(stored.version, _WORD),
        files=tuple(_read_file(file) for file in stored.files),
        source=_checked_if_given(stored.source, _SOURCE),
    )


def _read_file(stored: _File) -> File:
    return File(name=_checked(stored.name, _WORD), sha256=_checked(stored.sha256, _SHA256), size=stored.size)


def _checked(word: str, pattern: re.Pattern[str]) -> str:
    if not pattern.fullmatch(word):
        raise ValueError(f"{word!r} is not allowed there")
    return word


def _checked_if_given(word: str | None, pattern: re.Pattern[str]) -> str | None:
    return _checked(word, pattern) if word else word


def _checked_variables(variables: dict[str, str]) -> dict[str, str]:
    for name, value in variables.items():
        _checked(name, VARIABLE_NAME)
        if not value.isprintable():
            raise ValueError(f"{value!r} holds a control character")
    return variables

"""The lock file, envbuild.lock."""

import json
import re
from dataclasses import replace

from builder.model.errors import InputError
from builder.model.formats import as_data, from_data, without_format
from builder.model.framework import all_frameworks, framework_among
from builder.model.lock import Lock
from builder.model.variables import VARIABLE_NAME

FORMAT = 1

# A lock's words reach requirements files, paths and a Dockerfile, so each must be one plain word.
_WORD = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+!-]*")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_SOURCE = re.compile(r"(git\+)?(https?|ssh|file)://\S+|(git\+)?\$\{\w+\}\S*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_IMAGE_REFERENCE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:/@-]*")


def lock_text(lock: Lock) -> str:
    """Returns the file's text. An image is named after it, so the same lock must always give the same bytes."""
    stored = replace(lock, target=lock.target.as_target() if lock.target else None)
    return json.dumps({"format": FORMAT, **as_data(stored)}, indent=1) + "\n"


def parse_lock(text: str, file: str) -> Lock:
    """Reads a lock's text. `file` names it in error messages."""
    try:
        data = without_format(
            json.loads(text), newest=FORMAT, file=file, hint="Upgrade envbuild.", called="lock format"
        )
        return _checked(from_data(data, Lock))
    except (ValueError, RecursionError) as error:
        hint = "Restore it from version control, or move it away and run `envbuild render --save`."
        raise InputError(f"{file} is not a valid envbuild lock: {error}.", hint) from None


def _checked(lock: Lock) -> Lock:
    """Returns the lock, or raises ValueError if it has no framework or holds a value that is unsafe to use."""
    if not framework_among({package.name for package in lock.packages}):
        raise ValueError(f"it has no {' or '.join(each.title for each in all_frameworks())}")
    prefixes = [prefix for prefix in (lock.python, lock.cuda, lock.cudnn) if prefix]
    conda = [package for prefix in prefixes for package in prefix.conda]
    packages = [*lock.packages, *(wheel for prefix in prefixes for wheel in prefix.wheels)]
    files = [*(package.file for package in conda), *(file for package in packages for file in package.files)]
    _require(_WORD, *lock.system, *(prefix.version for prefix in prefixes), *(file.name for file in files))
    for package in packages:
        _require(_WORD, package.name, package.version)
    for built in conda:
        _require(_WORD, built.name, built.version, built.build, built.subdir)
    _require(_SHA256, *(file.sha256 for file in files))
    _require(_SOURCE, *(package.source or None for package in packages))
    _require(_DATE, lock.as_of or None)
    _require(_IMAGE_REFERENCE, lock.base_image or None, lock.base_digest or None)
    _require(VARIABLE_NAME, *lock.variables)
    for value in lock.variables.values():
        if not value.isprintable():
            raise ValueError(f"{value!r} holds a control character")
    return lock


def _require(pattern: re.Pattern[str], *words: str | None) -> None:
    for word in words:
        if word is not None and not pattern.fullmatch(word):
            raise ValueError(f"{word!r} is not allowed there")

"""Reading a lock that the user has."""

from dataclasses import replace
from pathlib import Path

from builder.model.formats.lock import parse_lock
from builder.model.lock import Lock
from builder.system import url_variables
from builder.system.files import read_text


def read_lock(path: Path) -> Lock:
    return without_tokens(parse_lock(read_text(path), str(path)))


def without_tokens(lock: Lock) -> Lock:
    """Returns the lock with a variable for each secret in an address, so that no new file or image inherits one."""
    packages = [
        replace(package, source=url_variables.hidden(package.source, may_be_old=True)) if package.source else package
        for package in lock.packages
    ]
    return replace(lock, packages=tuple(packages), requested=recorded_without_tokens(lock.requested))


def recorded_without_tokens(requested: tuple[str, ...]) -> tuple[str, ...]:
    """Returns a stored record of the requirements as it would be made now."""
    return tuple(url_variables.hidden(line, may_be_old=True) for line in requested)

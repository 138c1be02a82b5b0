"""Reading a lock that the user has, and telling whether it still matches the project's requirements."""

from dataclasses import replace
from pathlib import Path

from builder.model.formats.lock import parse_lock
from builder.model.lock import Lock
from builder.redaction import url_variables
from builder.requirements.needs import Needs
from builder.system.files import read_text

_PYTHON_RANGE = "requires-python "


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


def requested(needs: Needs | None) -> tuple[str, ...]:
    """Returns the project's requirements as a lock records them."""
    if needs is None:
        return ()
    return (*needs.described, f"{_PYTHON_RANGE}{needs.python_range or 'any'}")


def differences(recorded: tuple[str, ...], needs: Needs | None) -> list[str]:
    """Returns the requirement lines that are in a lock's record or in the needs, but not in both."""
    if needs is None:
        return []
    has_python_range = any(line.startswith(_PYTHON_RANGE) for line in recorded)  # Older locks have none.
    return sorted(set(recorded) ^ set(requested(needs) if has_python_range else needs.described))

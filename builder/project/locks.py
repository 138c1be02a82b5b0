"""Reading a lock that the user has."""

from pathlib import Path

from builder.model.formats.lock import parse_lock
from builder.model.lock import Lock
from builder.system.files import read_text


def read_lock(path: Path) -> Lock:
    return parse_lock(read_text(path), str(path))

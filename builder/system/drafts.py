"""Replacing a file in one step, through a draft that does not outlast a killed process."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

DRAFT_PREFIX = ".envbuild-draft-"
_OPEN_FILES = "/proc/self/fd"


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Gives a file to write in, which takes the place of `path` if the block ends well.

    On most of Linux's file systems the draft has no name until it is whole, so it goes with the process.
    Elsewhere a killed process leaves it for `remove_abandoned_drafts`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(DRAFT_PREFIX + secrets.token_hex(8))
    unnamed = _unnamed_file(path.parent)
    try:
        with unnamed or draft.open("xb") as file:
            with suppress(OSError):  # Some network file systems have no locks.
                _lock(file)
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
            if unnamed:
                # Python has the link in /proc followed only if it is given a descriptor. The kernel ignores that one.
                os.link(f"{_OPEN_FILES}/{file.fileno()}", draft, src_dir_fd=file.fileno())
            if sys.platform == "win32":
                file.close()  # Windows renames no open file.
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_abandoned_drafts(folder: Path) -> None:
    """Removes the drafts that killed processes have left in the folder, and spares those that are being written."""
    for draft in folder.glob(f"{DRAFT_PREFIX}*"):
        with suppress(OSError):
            with draft.open("r+b") as file:
                if not file.read(1):  # Its writer may be about to lock it.
                    continue
                _lock(file)
            draft.unlink()


def _unnamed_file(folder: Path) -> BinaryIO | None:
    if sys.platform == "linux" and hasattr(os, "O_TMPFILE") and os.path.isdir(_OPEN_FILES):
        with suppress(OSError):
            return open(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _lock(file: BinaryIO) -> None:
    """Locks the file until it is closed, or raises an OSError. Windows needs no lock: it removes no open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)

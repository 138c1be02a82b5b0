"""Leases: files that say what a running envbuild uses.

A lease counts for as long as its file is locked. The system lifts the lock however the holder ends, and shows it to
every container that has the folder, where a process id would mean nothing.
"""

import os
import secrets
import sys
from contextlib import suppress
from pathlib import Path

if sys.platform == "win32":
    import msvcrt

    _LOCKED_BYTE = 2**30
    """The offset of the lock, far beyond the end of the file, since Windows lets nobody else read what is locked."""

    def _lock(path: Path) -> int:
        descriptor = os.open(path, os.O_RDWR)
        os.lseek(descriptor, _LOCKED_BYTE, os.SEEK_SET)
        msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
        return descriptor

    def _is_locked(descriptor: int) -> bool:
        os.lseek(descriptor, _LOCKED_BYTE, os.SEEK_SET)
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:
            return True
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
        return False

else:
    import fcntl

    _LOWEST_DESCRIPTOR = 100
    """The least number for a lease's descriptor. A shell script takes low ones for its files, and would close ours."""

    def _lock(path: Path) -> int:
        """Locks the file, and returns a descriptor that survives os.exec, so that `envbuild exec` keeps its lease."""
        with path.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            return fcntl.fcntl(file, fcntl.F_DUPFD, _LOWEST_DESCRIPTOR)

    def _is_locked(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        return False


class Lease:
    def __init__(self, folder: Path, text: str) -> None:
        """Takes a new lease. It looks abandoned until this returns, so nobody may remove abandoned leases meanwhile."""
        self.path = folder / secrets.token_hex(8)
        folder.mkdir(parents=True, exist_ok=True)
        self.path.write_text(text)
        self._descriptor = _lock(self.path)

    def close(self) -> None:
        os.close(self._descriptor)
        remove_lease(self.path)


def is_held(lease: Path) -> bool:
    try:
        with lease.open("rb") as file:
            return _is_locked(file.fileno())
    except FileNotFoundError:
        return False


def remove_lease(lease: Path) -> None:
    with suppress(FileNotFoundError, PermissionError):  # Windows keeps a file that another envbuild is reading.
        lease.unlink()

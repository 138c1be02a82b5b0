"""What the modules that isolate a command have in common: the C library, and the folders above a path."""

import ctypes
import os
from typing import Iterator

libc = ctypes.CDLL(None, use_errno=True)
PR_SET_NO_NEW_PRIVS = 38


def check(result: int, subject: str) -> int:
    """Returns the result of a call, or raises its error."""
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), subject)
    return result


def forbid_new_privileges() -> None:
    """Sets no_new_privs, which Landlock and seccomp require of an ordinary user."""
    check(libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "no new privileges")


def upwards(path: str) -> Iterator[str]:
    """Yields an absolute path, and then each folder above it."""
    yield path
    while os.path.dirname(path) != path:
        path = os.path.dirname(path)
        yield path

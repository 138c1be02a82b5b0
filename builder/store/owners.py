"""Naming a lease or a scratch folder after the process that owns it, so that others can tell when it is abandoned."""

import secrets

import psutil

_START_TOLERANCE = 2
"""Two readings of a process's start time can differ by this many seconds."""


def owned_name() -> str:
    """Returns a new name that belongs to this process. Its start time tells it from a later one with the same id."""
    process = psutil.Process()
    return f"{process.pid}-{_started(process)}-{secrets.token_hex(4)}"


def owner_is_running(name: str) -> bool:
    pid, started = name.split("-")[:2]
    try:
        return abs(_started(psutil.Process(int(pid))) - int(started)) <= _START_TOLERANCE
    except psutil.Error:
        return False


def _started(process: psutil.Process) -> int:
    """Returns the seconds from boot to the process's start."""
    return round(process.create_time() - psutil.boot_time())

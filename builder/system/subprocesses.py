"""Helper processes that must not outlive envbuild."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

_running: set[subprocess.Popen[str]] = set()


def run(
    command: Sequence[str | Path], *, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as process:
        _running.add(process)
        try:
            output, errors = process.communicate()
        finally:
            process.kill()
            _running.discard(process)
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def output(*command: str) -> str:
    """What a program prints; nothing if it is absent or hangs."""
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace")


def stop_all() -> None:
    """For those that background threads started: an exception in the main thread never reaches them."""
    for process in list(_running):
        process.kill()

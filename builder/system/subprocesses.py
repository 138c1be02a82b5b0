"""Helper processes that must not outlive envbuild."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

_running: set[subprocess.Popen[str]] = set()


def run(
    command: Sequence[str | Path], *, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs a command to its end and captures its output. `stop_all` can end it from another thread."""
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
    """Returns what a program prints, or nothing if it is absent or hangs."""
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace")


def stop_all() -> None:
    """Ends the processes that background threads started, which an exception in the main thread never reaches."""
    for process in list(_running):
        process.kill()

"""Helper processes, which never outlive envbuild. guard.py sees to that."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

_GUARD = Path(__file__).resolve().with_name("guard.py")
_SECONDS_FOR_AN_ANSWER = 60


def run(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    errors_in_output: bool = False,
) -> subprocess.CompletedProcess[str]:
    """Runs a command to its end and captures its output. A program that cannot be started gives exit code 127.

    Whether this returns or raises, the command and all that it started have ended.
    """
    guards_end, our_end = os.pipe()
    with open(guards_end, "rb") as guards_input, open(our_end, "wb") as lifeline:
        guard = subprocess.Popen(
            [sys.executable, "-I", "-S", _GUARD, *command],
            cwd=cwd,
            env=env,
            stdin=guards_input,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if errors_in_output else subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        with guard:
            try:
                output, errors = guard.communicate(timeout=timeout)
            except subprocess.TimeoutExpired as hung:
                lifeline.close()
                output, errors = guard.communicate()
                raise subprocess.TimeoutExpired(command, hung.timeout, output, errors) from None
            finally:
                lifeline.close()
                guard.wait()
    return subprocess.CompletedProcess(command, guard.returncode, output, errors)


def output(*command: str) -> str:
    """Returns what a program prints, or nothing if it is absent or hangs."""
    try:
        return run(command, timeout=_SECONDS_FOR_AN_ANSWER).stdout
    except subprocess.TimeoutExpired:
        return ""

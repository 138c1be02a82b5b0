"""Running helper processes under guard.py, so that they never outlive envbuild."""

import math
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from builder.system import threads

_GUARD = Path(__file__).resolve().with_name("guard.py")
_SECONDS_FOR_AN_ANSWER = 60


def run(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = math.inf,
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
        reading = threads.in_background(guard.communicate)
        try:
            has_ended = threads.wait_for_any([reading], seconds=timeout)
        finally:
            lifeline.close()
            guard.wait()
    output, errors = reading.result()
    if not has_ended:
        raise subprocess.TimeoutExpired(command, timeout, output, errors)
    return subprocess.CompletedProcess(command, guard.returncode, output, errors)


def output(*command: str) -> str:
    """Returns what a program prints, or nothing if it is absent or hangs."""
    try:
        return run(command, timeout=_SECONDS_FOR_AN_ANSWER).stdout
    except subprocess.TimeoutExpired:
        return ""

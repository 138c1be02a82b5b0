"""Running the command as a user would."""

import json
import os
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

from builder.model.framework import default_framework

TESTS = Path(__file__).parent
ROOT = TESTS.parent
SCRIPTS = TESTS / "scripts"
BASE_IMAGE = os.environ.get("ENVBUILD_BASE_IMAGE", "debian:bookworm-slim")

# Each release is half a gigabyte, so the tests share these two.
KERAS_2 = ("--tf", "2.10.1", "--gpu", "none")
KERAS_3 = ("--tf", "2.19.1", "--gpu", "none")
TF = default_framework()
NEVER = 1500
"""Seconds. The limit only keeps a broken test from hanging."""
LOCAL = ("--runtime", "local")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out.startswith("{"), self
        return json.loads(self.out)

    def __repr__(self):
        return f"exit {self.code}\n{self.out[-3000:]}\n{self.err[-5000:]}"


def _variables_with(env):
    """A variable whose value is None is removed."""
    variables = {**os.environ, "VIRTUAL_ENV": None, "CONDA_PREFIX": None, **(env or {})}
    return {name: str(value) for name, value in variables.items() if value is not None}


def start(*arguments, cwd=None, env=None, under=(), **options):
    """Starts the command as a new process. `under` is a command that runs the rest of its arguments."""
    return subprocess.Popen(
        [*map(str, under), sys.executable, "-m", "builder", *map(str, arguments)],
        cwd=cwd,
        env=_variables_with(env),
        **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
        encoding="utf-8",
        errors="replace",
    )


def finish(process, text=None):
    try:
        out, err = process.communicate(text, timeout=NEVER)
    finally:
        process.kill()
    return Result(process.returncode, out, err)


def envbuild(*arguments, cwd=None, env=None, **options):
    """Runs the command to its end. It is forked, unless the test needs more of a new process than its variables."""
    is_read_at_start = any(name.startswith(("PYTHON", "LANG", "LC_")) for name in env or {})
    if options or is_read_at_start or sys.platform != "linux":
        return finish(start(*arguments, cwd=cwd, env=env, **options))
    from tests.fork_server import run_forked

    words = [str(argument) for argument in arguments]
    return Result(*run_forked(words, cwd=cwd or ".", variables=_variables_with(env), seconds=NEVER))


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
    return folder


def native(text):
    """Returns the text with its paths as this system writes them."""
    return text.replace("/", os.sep)


def notebook(*cells):
    """The first cell is text, so the first of these is cell 2."""
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "# Title"}, *code]})


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".envbuild" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def marked_line(script):
    """The line of a test script that says `# here`."""
    return next(n for n, line in enumerate(Path(script).read_text().splitlines(), 1) if line.endswith("# here"))


def eventually(condition, seconds=300):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.1)
    return found


def assert_refused(result, code, *words):
    assert result.code == code, result
    assert "Traceback" not in result.err, result
    for word in words:
        assert word in result.err, result


def boundaries_of(answer):
    """Returns the culprits of a bisect's JSON, without the failure that each explains."""
    return [{field: culprit[field] for field in ("package", "good", "bad", "exact")} for culprit in answer["culprits"]]

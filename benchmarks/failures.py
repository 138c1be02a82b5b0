"""The failures that are bisected, what the expert is told of each, and a cold bisect of one with envbuild."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.measuring import ENVBUILD, Cost, empty_store, measured, seconds_of
from builder.catalog.releases import find_release
from builder.model.framework import default_framework

TENSORFLOW = "tensorflow"


@dataclass(frozen=True)
class Case:
    name: str
    """The name of its script in cases/."""
    kind: str
    python: str
    package: str
    versions: Sequence[str]
    """One version of the package for each minor, from a good one to the user's own."""
    other_pins: Sequence[str] = ()
    is_held_out: bool = False
    """Whether envbuild's speed was never profiled or tuned on it."""


def _minors(good: int, own: str) -> list[str]:
    """Returns the last patch of each TensorFlow 2 from the good minor on, and then the user's own release."""
    bad = int(own.split(".")[1])
    between = range(good, bad, 1 if good < bad else -1)
    return [*(find_release(default_framework(), f"2.{minor}").version for minor in between), own]


_NUMPY = ("1.20.3", "1.21.6", "1.22.4", "1.23.5", "1.24.4", "1.25.2", "1.26.4", "2.0.2")
_KERAS = ("3.12.0", "3.11.3", "3.10.0", "3.9.2", "3.8.0", "3.7.0")
_SETUPTOOLS = ("75.9.1", "76.1.0", "77.0.3", "78.1.1", "79.0.1", "80.9.0", "81.0.0", "82.0.0")
_HUB = ("tensorflow==2.19.1", "tensorflow-hub==0.16.1")

SHARED_OPTIMIZER = Case("shared_optimizer", "an exception", "3.9", TENSORFLOW, _minors(5, "2.15.1"))
LEARNING_RATE = Case("learning_rate", "NaN", "3.9", TENSORFLOW, _minors(5, "2.13.1"))
DEADLOCK = Case("deadlock", "a stall", "3.8", TENSORFLOW, _minors(13, "2.4.4"))
MENDED = (
    SHARED_OPTIMIZER,
    LEARNING_RATE,
    DEADLOCK,
    Case("numpy2", "a binary mismatch", "3.9", "numpy", _NUMPY, ["tensorflow==2.10.1"]),
    Case("reload", "an error after training", "3.9", TENSORFLOW, _minors(5, "2.16.1"), is_held_out=True),
    Case("snapshot", "a crash at random", "3.8", TENSORFLOW, _minors(13, "2.3.4"), is_held_out=True),
    Case("checkpoint", "a refused argument", "3.11", "keras", _KERAS, ["tensorflow==2.18.1"], is_held_out=True),
    Case("hub", "a missing module", "3.11", "setuptools", _SETUPTOOLS, _HUB, is_held_out=True),
)
NEVER_MENDED = (
    Case("empty_queue", "an idle stall", "3.11", TENSORFLOW, ["2.15.1"]),
    Case("endless_validation", "a busy stall", "3.11", TENSORFLOW, ["2.15.1"]),
)


@contextmanager
def project_of(case: Case) -> Iterator[Path]:
    """Yields a new folder with the case's script as train.py."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(Path(__file__).parent / "cases" / f"{case.name}.py", Path(folder, "train.py"))
        yield Path(folder)


def cold_bisect(case: Case, *options: str, program: Sequence[str] = (ENVBUILD,)) -> tuple[dict[str, Any], Cost]:
    """Returns the JSON answer and the cost of a bisect with an empty store. It is told the user's versions alone."""
    with project_of(case) as project, tempfile.TemporaryDirectory() as store:
        if case.package == TENSORFLOW:
            options += ("--tf", case.versions[-1])
        else:
            pins = [*case.other_pins, f"{case.package}=={case.versions[-1]}"]
            (project / "requirements.txt").write_text("\n".join(pins))
            options += ("--python", case.python)
        os.environ["ENVBUILD_CACHE_DIR"] = store
        seconds_of("sync")
        try:
            with measured() as cost:
                command = [*program, "bisect", "train.py", *options, "--json"]
                answer = json.loads(subprocess.run(command, cwd=project, capture_output=True, check=False).stdout)
        finally:
            empty_store()
            del os.environ["ENVBUILD_CACHE_DIR"]
    if "error" in answer:
        raise SystemExit(f"{case.name}: {answer['error']}")
    cost.trials = len(answer["trials"])
    return answer, cost

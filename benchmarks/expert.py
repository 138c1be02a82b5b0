"""The fastest search by hand: uv, and a binary search over the minors of the one package that is to blame."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from uv import find_uv_bin

from benchmarks.failures import TENSORFLOW, Case, project_of
from benchmarks.measuring import Cost, measured, seconds_of
from builder.image.plan import DEFAULT_BASE
from builder.index.settings.variables import download_variables

PATIENCE = 30
"""The seconds after which the expert takes a run for stuck."""
_LABEL = "envbuild.benchmark"
_PYTHON_IMAGE = f"""FROM {os.environ.get("ENVBUILD_BASE_IMAGE", DEFAULT_BASE)}
LABEL {_LABEL}=1
COPY python /opt/python
COPY uv certificates /opt/
ENV PATH=/opt/python/bin:/opt:$PATH SSL_CERT_FILE=/opt/certificates
"""
"""It stands in for python:3.9-slim and its like, which the expert has pulled already."""

Install = Callable[[str], Sequence[str | Path]]
"""A function that installs a version of the case's package, and returns the command that runs the script with it."""


def search_by_hand(case: Case, runtime: str, pythons: Path) -> tuple[str, Cost]:
    """Returns the boundary, and what it cost to find with empty caches. Getting a Python does not count."""
    python = _python(case.python, pythons)
    with (_in_images if runtime == "docker" else _in_venvs)(case, python) as install:
        seconds_of("sync")
        with measured() as cost:
            return _binary_search(case, partial(_trains, case, install, cost)), cost


def _binary_search(case: Case, trains: Callable[[str], bool]) -> str:
    versions = case.versions
    good, bad = 0, len(versions) - 1
    if trains(versions[bad]) or not trains(versions[good]):
        return "no boundary"
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if trains(versions[middle]) else (good, middle)
    return f"{case.package} {versions[good]} to {versions[bad]}"


def _trains(case: Case, install: Install, cost: Cost, version: str) -> bool:
    cost.trials += 1
    with project_of(case) as project:
        done = subprocess.run(install(version), cwd=project, capture_output=True, check=False)
    return done.returncode == 0 and b"loss: nan" not in done.stdout


def _pins(case: Case, version: str) -> list[str]:
    """Returns the version's pin, and the limits without which an old TensorFlow does not import."""
    pins = [f"{case.package}=={version}"]
    if case.package == TENSORFLOW:
        minor = int(version.split(".")[1])
        pins.append("numpy<1.24" if minor < 12 else "numpy<2")
        if minor < 10:
            pins.append("protobuf<3.21")
    return pins


def _limited(python: str | Path) -> list[str | Path]:
    return ["timeout", "--signal=KILL", str(PATIENCE), python, "train.py"]


@contextmanager
def _in_venvs(case: Case, python: Path) -> Iterator[Install]:
    """Each TensorFlow gets a venv of its own. Any other package is swapped within one venv."""
    with tempfile.TemporaryDirectory() as folder:
        uv = [find_uv_bin(), f"--cache-dir={folder}/cache"]

        def install(version: str) -> Sequence[str | Path]:
            venv = Path(folder, version if case.package == TENSORFLOW else "venv")
            if not venv.exists():
                seconds_of(*uv, "venv", f"--python={python}/bin/python", venv)
            seconds_of(*uv, "pip", "install", f"--python={venv}", *case.other_pins, *_pins(case, version))
            return _limited(venv / "bin" / "python")

        yield install


@contextmanager
def _in_images(case: Case, python: Path) -> Iterator[Install]:
    """The pins that stay the same are a layer of their own, which is built once."""
    with tempfile.TemporaryDirectory() as base, project_of(case) as project:

        def build(tag: str, dockerfile: str, context: Path) -> None:
            (context / "Dockerfile").write_text(dockerfile)
            seconds_of("docker", "build", "--network=host", f"--tag={tag}", context)

        def install(version: str) -> Sequence[str | Path]:
            layers = filter(None, [case.other_pins, [*case.other_pins, *_pins(case, version)]])
            steps = [f"RUN uv pip install --system --no-cache {shlex.join(pins)}" for pins in layers]
            build("benchmark-trial", "\n".join(["FROM benchmark-python", "COPY train.py /", *steps]), project)
            return ["docker", "run", "--rm", "--init", "benchmark-trial", *_limited("python")]

        shutil.copytree(python, Path(base, "python"), symlinks=True)
        shutil.copy(find_uv_bin(), base)
        shutil.copy(download_variables()["SSL_CERT_FILE"], Path(base, "certificates"))
        build("benchmark-python", _PYTHON_IMAGE, Path(base))
        try:
            yield install
        finally:
            seconds_of("docker", "image", "prune", "--all", "--force", f"--filter=label={_LABEL}")


def _python(version: str, folder: Path) -> Path:
    """Returns the prefix of a Python from conda-forge, as envbuild's own trials have."""
    prefix = folder / f"python-{version}"
    if not prefix.exists():
        channel = ["--override-channels", "--channel=conda-forge"]
        seconds_of("micromamba", "create", "--yes", f"--prefix={prefix}", *channel, f"python={version}")
    return prefix

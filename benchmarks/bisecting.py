"""The same searches on Docker, with envbuild, and by hand with pip and with uv."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.measuring import ENVBUILD, Cost, empty_store, measured, row, seconds_of
from builder.catalog.releases import find_release
from builder.image.plan import DEFAULT_BASE
from builder.index.settings.variables import download_variables
from builder.model.framework import default_framework
from builder.model.wording import human_size

PYTHON = "3.9"
LABEL = "envbuild.benchmark"
# Stands in for python:3.9-slim, which a person would have pulled already. It is not timed.
PYTHON_IMAGE = f"""FROM {os.environ.get("ENVBUILD_BASE_IMAGE", DEFAULT_BASE)}
LABEL {LABEL}=1
COPY python /opt/python
COPY certificates /certificates
ENV PATH=/opt/python/bin:$PATH PIP_CERT=/certificates SSL_CERT_FILE=/certificates
RUN python -m ensurepip && python -m pip install uv
"""
INSTALLS = {"pip": "python -m pip install --no-cache-dir", "uv": "python -m uv pip install --system --no-cache"}


@dataclass(frozen=True)
class Case:
    """Every way is told the same two minors of TensorFlow 2."""

    name: str
    good: int
    bad: int


CASES = (Case("decay", good=5, bad=13), Case("checkpoint", good=12, bad=19))


def bisecting(folder: Path) -> None:
    os.environ["ENVBUILD_CACHE_DIR"] = str(folder / "store")
    ways: dict[str, Callable[[Case, Path, Cost], str]] = {"envbuild": _with_envbuild}
    ways |= {tool: partial(_by_hand, install) for tool, install in INSTALLS.items()}
    row("case", "way", "caches", "wall time", "trials", "downloaded", "peak disk", "where the time went", "answer")
    row(*["---"] * 9)
    for case in CASES:
        for name, way in ways.items():
            project = folder / f"{case.name}-{name}"
            project.mkdir()
            shutil.copy(Path(__file__).parent / "cases" / f"{case.name}.py", project / "train.py")
            _empty_caches()
            if name in INSTALLS:
                _python_image(folder)
            for caches in ("cold", "warm"):
                with measured() as cost:
                    answer = way(case, project, cost)
                phases = ", ".join(f"{phase} {seconds:.0f} s" for phase, seconds in cost.phases.items())
                sizes = map(human_size, (cost.downloaded, cost.peak_disk))
                row(case.name, name, caches, f"{cost.seconds:.0f} s", cost.trials, *sizes, phases, answer)
    _empty_caches()
    del os.environ["ENVBUILD_CACHE_DIR"]


def _empty_caches() -> None:
    empty_store()
    seconds_of("docker", "image", "prune", "--all", "--force", f"--filter=label={LABEL}")
    seconds_of("sync")


def _with_envbuild(case: Case, project: Path, cost: Cost) -> str:
    options = ["--tf", f"2.{case.bad}", "--good", f"2.{case.good}", "--python", PYTHON, "--gpu", "none"]
    command = [ENVBUILD, "bisect", "train.py", *options, "--runtime", "docker", "--fresh", "--json"]
    pipe, started = subprocess.PIPE, time.monotonic()
    with subprocess.Popen(command, cwd=project, stdout=pipe, stderr=pipe) as process:
        assert process.stdout and process.stderr
        built_from = [time.monotonic() for line in process.stderr if line.startswith(b"The last trial")]
        answer, ended = json.load(process.stdout), time.monotonic()
    cost.trials = len(answer["trials"])
    running = sum(trial["seconds"] for trial in answer["trials"])
    image = ended - built_from[0] - answer["trials"][-1]["seconds"] if built_from else 0
    cost.phases.update({"preparing": ended - started - running - image, "running": running, "the final image": image})
    return "; ".join("{package} {good} to {bad}".format(**culprit) for culprit in answer["culprits"])


def _by_hand(install: str, case: Case, project: Path, cost: Cost) -> str:
    def trains(minor: int) -> bool:
        # The upper pins are what a person learns to add; without them the old releases do not import.
        release = find_release(default_framework(), f"2.{minor}")
        pins = f"tensorflow=={release.version} 'numpy<{'1.24' if minor < 12 else '2'}'"
        if minor < 10:
            pins += " 'protobuf<3.21'"
        (project / "Dockerfile").write_text(f"FROM benchmark-python\nRUN {install} {pins}\nCOPY train.py /\n")
        cost.phases["preparing"] += seconds_of("docker", "build", "--network=host", "--tag=benchmark-trial", project)
        cost.trials += 1
        started = time.monotonic()
        command = ["docker", "run", "--rm", "benchmark-trial", "python", "/train.py"]
        code = subprocess.run(command, capture_output=True, check=False).returncode
        cost.phases["running"] += time.monotonic() - started
        return code == 0

    good, bad = case.good, case.bad
    if trains(bad) or not trains(good):
        return "no boundary"
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if trains(middle) else (good, middle)
    return f"tensorflow 2.{good} to 2.{bad}"


def _python_image(folder: Path) -> None:
    context = folder / "python-image"
    if not context.exists():
        asking = ["--python", PYTHON, "--tf", "2.10.1", "--gpu", "none", "--runtime", "local", "--", "python", "-c"]
        prefix = subprocess.check_output([ENVBUILD, "exec", *asking, "import sys; print(sys.base_prefix)"], cwd=folder)
        shutil.copytree(prefix.decode().strip(), context / "python", symlinks=True)
        shutil.copy(download_variables()["SSL_CERT_FILE"], context / "certificates")
        (context / "Dockerfile").write_text(PYTHON_IMAGE)
    seconds_of("docker", "build", "--network=host", "--tag=benchmark-python", context)

"""One bisect on Docker, three ways: envbuild, and by hand with pip and with uv."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.measuring import ENVBUILD, Cost, measured, row, seconds_of
from builder.catalog.releases import find_release
from builder.files import human_size
from builder.image.render import DEFAULT_BASE
from builder.lock.settings import download_variables

CASE = Path(__file__).parent / "case"
MINORS = [f"2.{minor}" for minor in range(5, 14)]
"""Those that one Python covers, up to the one that fails."""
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


def bisecting(folder: Path) -> None:
    case = shutil.copytree(CASE, folder / "case")
    store = {"ENVBUILD_CACHE_DIR": str(folder / "store")}
    ways: dict[str, Callable[[Cost], str]] = {"envbuild": partial(_with_envbuild, case, store)}
    ways |= {f"by hand, {tool}": partial(_by_hand, case, install) for tool, install in INSTALLS.items()}
    row("way", "caches", "wall time", "trials", "downloaded", "peak disk", "where the time went", "answer")
    row(*["---"] * 8)
    for name, way in ways.items():
        if name != "envbuild":
            _python_image(folder)
        for caches in ("cold", "warm"):
            with measured() as cost:
                answer = way(cost)
            phases = ", ".join(f"{phase} {seconds:.0f} s" for phase, seconds in cost.phases.items())
            sizes = map(human_size, (cost.downloaded, cost.peak_disk))
            row(name, caches, f"{cost.seconds:.0f} s", cost.trials, *sizes, phases, answer)
        subprocess.run([ENVBUILD, "cache", "prune", "--all"], env=os.environ | store, capture_output=True, check=True)
        seconds_of("docker", "image", "prune", "--all", "--force", f"--filter=label={LABEL}")


def _with_envbuild(case: Path, store: dict[str, str], cost: Cost) -> str:
    options = ["--tf", MINORS[-1], "--python", PYTHON, "--gpu", "none", "--runtime", "docker", "--fresh", "--json"]
    pipe, started = subprocess.PIPE, time.monotonic()
    with subprocess.Popen(
        [ENVBUILD, "bisect", "train.py", *options], cwd=case, env=os.environ | store, stdout=pipe, stderr=pipe
    ) as process:
        assert process.stdout and process.stderr
        building = [time.monotonic() for line in process.stderr if line.startswith(b"Building")]
        answer, ended = json.load(process.stdout), time.monotonic()
    cost.trials = len(answer["trials"])
    running = sum(trial["seconds"] for trial in answer["trials"])
    image = ended - building[0] - answer["trials"][-1]["seconds"] if building else 0
    cost.phases.update({"preparing": ended - started - running - image, "running": running, "the final image": image})
    return "; ".join("{package} {good} to {bad}".format(**culprit) for culprit in answer["culprits"])


def _by_hand(case: Path, install: str, cost: Cost) -> str:
    def trains(place: int) -> bool:
        # The two upper pins are what a person learns to add; without them the old releases do not import.
        pins = f"tensorflow=={find_release(MINORS[place]).version} 'numpy<1.24'"
        pins += " 'protobuf<3.21'" * (place < MINORS.index("2.10"))
        (case / "Dockerfile").write_text(f"FROM benchmark-python\nRUN {install} {pins}\nCOPY train.py /\n")
        cost.phases["preparing"] += seconds_of("docker", "build", "--network=host", "--tag=benchmark-trial", case)
        cost.trials += 1
        started = time.monotonic()
        command = ["docker", "run", "--rm", "benchmark-trial", "python", "/train.py"]
        code = subprocess.run(command, capture_output=True, check=False).returncode
        cost.phases["running"] += time.monotonic() - started
        return code == 0

    good, bad = 0, len(MINORS) - 1
    if trains(bad) or not trains(good):
        return "no boundary"
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if trains(middle) else (good, middle)
    return f"tensorflow {MINORS[good]} to {MINORS[bad]}"


def _python_image(folder: Path) -> None:
    context = folder / "python-image"
    if not context.exists():
        asking = ["--python", PYTHON, "--tf", "2.10.1", "--gpu", "none", "--runtime", "local", "--", "python", "-c"]
        prefix = subprocess.check_output([ENVBUILD, "exec", *asking, "import sys; print(sys.base_prefix)"], cwd=folder)
        shutil.copytree(prefix.decode().strip(), context / "python", symlinks=True)
        shutil.copy(download_variables()["SSL_CERT_FILE"], context / "certificates")
        (context / "Dockerfile").write_text(PYTHON_IMAGE)
    seconds_of("docker", "build", "--network=host", "--tag=benchmark-python", context)

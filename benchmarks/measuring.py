"""What every benchmark uses."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psutil

ENVBUILD = str(Path(sys.executable).with_name("envbuild"))


def seconds_of(*command: str | Path, cwd: Path | None = None) -> float:
    started = time.monotonic()
    subprocess.run(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.monotonic() - started


def median_seconds(*command: str | Path, cwd: Path | None = None, runs: int = 5) -> float:
    seconds_of(*command, cwd=cwd)
    return statistics.median(seconds_of(*command, cwd=cwd) for _ in range(runs))


def seconds_between_trials(*bisect: str, cwd: Path) -> float:
    """Returns the time from one finished trial to the next, in a search for a script that trains."""
    command = [*bisect, "--repeat=2", "--fresh"]
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as search:
        first, second = (time.monotonic() for line in search.stderr or () if b" pass " in line)
    return second - first


def empty_store() -> None:
    """Removes the store that ENVBUILD_CACHE_DIR names, and its images."""
    seconds_of(ENVBUILD, "cache", "prune", "--all")
    shutil.rmtree(os.environ["ENVBUILD_CACHE_DIR"], ignore_errors=True)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


@dataclass
class Cost:
    seconds: float = 0
    trials: int = 0
    downloaded: int = 0
    peak_disk: int = 0
    phases: dict[str, float] = field(default_factory=lambda: defaultdict(float))


@contextmanager
def measured() -> Iterator[Cost]:
    """Downloads and disk are the whole machine's, so nothing else may run."""

    def received() -> int:
        counters = psutil.net_io_counters(pernic=True)
        return sum(c.bytes_recv for name, c in counters.items() if not name.startswith(("lo", "docker", "veth")))

    def used() -> int:
        return shutil.disk_usage(tempfile.gettempdir()).used

    def sample() -> None:
        while not done.wait(0.5):
            cost.peak_disk = max(cost.peak_disk, used() - disk_before)

    cost, done, disk_before, received_before, started = Cost(), threading.Event(), used(), received(), time.monotonic()
    threading.Thread(target=sample, daemon=True).start()
    try:
        yield cost
    finally:
        done.set()
        cost.seconds, cost.downloaded = time.monotonic() - started, received() - received_before

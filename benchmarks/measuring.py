"""What every benchmark uses."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

ENVBUILD = str(Path(sys.executable).with_name("envbuild"))


def program(name: str) -> str:
    """Returns the path of a program of the system's, or of one that `make test` has fetched."""
    return shutil.which(name) or str(Path(sys.executable).with_name(name))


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


def heading(*titles: str) -> None:
    row(*titles)
    row(*["---"] * len(titles))


@dataclass
class Cost:
    seconds: float = 0
    trials: int = 0
    downloaded: int = 0
    busy_share: float = 0
    """The part of all cores' time in which they were not idle."""


@contextmanager
def measured() -> Iterator[Cost]:
    """Downloads and the cores' time are the whole machine's, so nothing else may run."""

    def received() -> int:
        counters = psutil.net_io_counters(pernic=True)
        return sum(c.bytes_recv for name, c in counters.items() if not name.startswith(("lo", "docker", "veth")))

    cost, received_before, started = Cost(), received(), time.monotonic()
    psutil.cpu_percent()
    yield cost
    cost.seconds = time.monotonic() - started
    cost.downloaded = received() - received_before
    cost.busy_share = psutil.cpu_percent() / 100

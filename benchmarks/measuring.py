"""What every benchmark uses."""

import os
import shutil
import socket
import socketserver
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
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


@contextmanager
def serving(handler: type[socketserver.BaseRequestHandler]) -> Iterator[int]:
    """Yields the port of a server on loopback."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler, bind_and_activate=False) as server:
        server.daemon_threads = True
        server.request_queue_size = socket.SOMAXCONN
        server.server_bind()
        server.server_activate()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


def pass_on(source: socket.socket, destination: socket.socket, wait: Callable[[int], None] = lambda size: None) -> None:
    """Copies one direction of a connection, and calls `wait` with the size of each piece before it sends that."""
    with suppress(OSError):
        while data := source.recv(2**18):
            wait(len(data))
            destination.sendall(data)
        destination.shutdown(socket.SHUT_WR)

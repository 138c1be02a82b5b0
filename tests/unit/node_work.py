"""Work for the tests of a node's worker. Run as a program, this is a worker that offers it."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from builder.index.uv_failures import BuildFailed
from builder.model.lock import Package
from builder.runtime.docker import worker
from builder.system import progress


def talk(installer, size: int) -> Path:
    print("This must not garble a message.")
    with progress.working("Working"):
        progress.download("a wheel", size)
        progress.note("Fetched.")
    return installer.store.root


def tokens(installer, packages: list[Package]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.startswith("ENVBUILD_TOKEN")}


@contextmanager
def hold(installer, name: str) -> Iterator[str]:
    with installer.store.holding([name]):
        yield name


def pour(installer, count: int) -> Iterator[bytes]:
    for number in range(count):
        yield bytes([number]) * 2**20


def fail_to_build(installer) -> None:
    raise BuildFailed("No.", "Pin it.", "Failed to build `h5py==3.1.0`")


def fill_the_disk(installer) -> None:
    raise OSError(errno.ENOSPC, "No space left on device")


def die(installer) -> None:
    os.write(2, b"Out of memory.")
    os._exit(1)


def lie(installer) -> int:
    return "Not a number."


if __name__ == "__main__":
    worker.main([*worker.SUBCOMMANDS, talk, tokens, hold, pour, fail_to_build, fill_the_disk, die, lie])

"""Work for the tests of a node's worker. A worker imports it, so it is kept apart from them."""

import os
import subprocess

from builder.system import progress


def talk(installer, size):
    print("This must not garble a message.")
    with progress.working("Working"):
        progress.download("a wheel", size)
        progress.note("Fetched.")
    yield installer.store.root


def tokens(installer, packages):
    yield {name: value for name, value in os.environ.items() if name.startswith("ENVBUILD_TOKEN")}


def hold(installer, name):
    with installer.store.holding([name]):
        yield name


def pour(installer, count):
    for number in range(count):
        yield bytes([number]) * 2**20


def fail(installer, error):
    raise error
    yield


def die(installer):
    os.write(2, b"Out of memory.")
    os._exit(1)
    yield


class _Program:
    def __init__(self, path):
        self._path = path

    def __reduce__(self):
        return subprocess.call, (["touch", self._path],)


def send_a_program(installer, path):
    yield _Program(path)

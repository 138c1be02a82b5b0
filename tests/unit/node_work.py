"""Work for the tests of a node's worker. A worker imports it, so it is kept apart from them."""

import os
import subprocess


def talk(installer, progress, size):
    print("This must not garble a message.")
    with progress.working("Working"):
        progress.download("a wheel", size)
        progress.note("Fetched.")
    yield installer.store.root


def tokens(installer, progress, packages):
    yield {name: value for name, value in os.environ.items() if name.startswith("ENVBUILD_TOKEN")}


def hold(installer, progress, name):
    with installer.store.holding([name]):
        yield name


def pour(installer, progress, count):
    for number in range(count):
        yield bytes([number]) * 2**20


def fail(installer, progress, error):
    raise error
    yield


def die(installer, progress):
    os.write(2, b"Out of memory.")
    os._exit(1)
    yield


class _Program:
    def __init__(self, path):
        self._path = path

    def __reduce__(self):
        return subprocess.call, (["touch", self._path],)


def send_a_program(installer, progress, path):
    yield _Program(path)

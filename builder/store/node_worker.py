"""The program that does work on a node, one piece at a time. node_messages.py describes what it reads and writes.

It ends at once when its standard input closes. The store bears that, as it bears any envbuild that is killed.
"""

import errno
import itertools
import os
import queue
import ssl
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from builder.index.uv import Uv
from builder.model.errors import DISK_HINT, EnvbuildError, Fault
from builder.store.installer import Installer
from builder.store.node_messages import (
    Answer,
    BeganWorking,
    Call,
    Channel,
    Close,
    Ended,
    Item,
    Settings,
    Start,
    StoppedWorking,
)
from builder.store.store import Store
from builder.system import progress
from builder.system.progress import Progress

_READ_BYTES = 2**20


class _Inbox:
    """Reads on while the work is busy, so that the end of the input is always noticed."""

    def __init__(self, channel: Channel) -> None:
        self.requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.answers: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        threading.Thread(target=self._fill, args=[channel], daemon=True).start()

    def _fill(self, channel: Channel) -> NoReturn:
        try:
            while True:
                message = channel.receive_request()
                if isinstance(message, Answer):
                    self.answers.put(message)
                else:
                    self.requests.put(message)
        except EOFError:
            os._exit(0)
        except Exception:
            traceback.print_exc()
            os._exit(1)


class _CallersProgress(Progress):
    """Passes each call on to the Progress of the envbuild that asked for the work."""

    def __init__(self, channel: Channel, inbox: _Inbox) -> None:
        self._channel = channel
        self._inbox = inbox
        self._numbers = itertools.count()
        self._asking = threading.Lock()

    def note(self, text: str) -> None:
        self._channel.send(Call("note", (text,)))

    def ask(self, question: str) -> str | None:
        return self._answer_to("ask", question)

    @contextmanager
    def working(self, text: str, *, slow: bool = False) -> Iterator[None]:
        number = next(self._numbers)
        self._channel.send(BeganWorking(number, text, slow))
        try:
            yield
        finally:
            self._channel.send(StoppedWorking(number))

    def detail(self, text: str) -> None:
        self._channel.send(Call("detail", (text,)))

    def download(self, what: str, size: int) -> None:
        """If the user declines, no answer comes: envbuild closes the connection."""
        self._answer_to("download", what, size)

    def _answer_to(self, method: str, *arguments: object) -> str | None:
        with self._asking:
            self._channel.send(Call(method, arguments, wants_answer=True))
            return self._inbox.answers.get().value


def main() -> NoReturn:
    channel = _take_standard_streams()
    inbox = _Inbox(channel)
    installer = _installer_with(inbox.requests.get())
    while True:
        start = inbox.requests.get()
        try:
            _do(start, installer, channel, inbox)
        except Exception as error:
            channel.send(Ended(_for_the_user(error)))
        else:
            channel.send(Ended())


def _take_standard_streams() -> Channel:
    """Whatever the work or its helpers print goes to standard error, where it cannot garble a message."""
    requests = os.dup(sys.stdin.fileno())
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def write(data: bytes) -> None:
        replies.write(data)
        replies.flush()

    return Channel(partial(os.read, requests, _READ_BYTES), write)


def _installer_with(settings: Settings) -> Installer:
    os.environ.update(settings.variables)
    bundle = _bundle_with(settings.certificates)
    return Installer(Store(), Uv({**settings.download_variables, "SSL_CERT_FILE": bundle, "GIT_SSL_CAINFO": bundle}))


def _bundle_with(certificates: bytes) -> str:
    """Returns the path of a CA bundle that holds the node's own certificates and these."""
    own_bundle = ssl.get_default_verify_paths().cafile
    with tempfile.NamedTemporaryFile(suffix=".crt", delete=False) as bundle:
        if own_bundle:
            bundle.write(Path(own_bundle).read_bytes() + b"\n")
        bundle.write(certificates)
    return bundle.name


def _do(start: Start, installer: Installer, channel: Channel, inbox: _Inbox) -> None:
    os.environ.update(start.variables)
    with (
        progress.reported_to(_CallersProgress(channel, inbox)),
        closing(start.work(installer, *start.arguments, **start.named)) as values,
    ):
        for value in values:
            item = Item(value)
            channel.send(item)
            if item.pauses and isinstance(inbox.requests.get(), Close):
                return


def _for_the_user(error: Exception) -> EnvbuildError:
    if isinstance(error, EnvbuildError):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Fault("Docker's disk is full.", DISK_HINT)
    place = traceback.extract_tb(error.__traceback__)[-1]
    said = f"{type(error).__name__}: {error} ({Path(place.filename).name}:{place.lineno})"
    hint = "Run the same command again. If it fails again, run `envbuild cache prune --all` first."
    return Fault(f"The work on the store in Docker failed with {said}.", hint)


if __name__ == "__main__":
    main()

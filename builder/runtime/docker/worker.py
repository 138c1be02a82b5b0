"""The program that does one piece of work on the store in a volume. store/volume/messages.py has its input and output.

Each subcommand is a function that `Node` calls directly where the engine shares this machine's files.
"""

import errno
import os
import queue
import ssl
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, NoReturn, get_type_hints

import msgspec

from builder.image.installed_layers import installed_layers, layer_content
from builder.index.uv import Uv
from builder.model.errors import DISK_HINT, EnvbuildError, Fault
from builder.runtime.devices import lend_kernel_cache
from builder.runtime.downloads import keep_downloads, lend_download_folders
from builder.store import work
from builder.store.installer import Installer
from builder.store.store import Store
from builder.store.volume.messages import (
    Data,
    Detail,
    Download,
    Event,
    Failed,
    Note,
    Settings,
    Working,
    WorkingEnded,
    WorkRequest,
    WorkResult,
    as_line,
    converted,
)
from builder.system import progress

SUBCOMMANDS: Sequence[Callable[..., Any]] = (
    work.install,
    work.repair,
    work.resolve,
    work.list_releases,
    work.recommend,
    work.report_usage,
    work.prune,
    installed_layers,
    layer_content,
    lend_download_folders,
    keep_downloads,
    lend_kernel_cache,
)


class _Caller(progress.Progress):
    """The connection to the envbuild that asked for the work. It takes over this process's standard streams."""

    def __init__(self) -> None:
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._read_input, args=[os.dup(sys.stdin.fileno())], daemon=True).start()
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        self._mutex = threading.RLock()
        # Whatever the work or its helpers print goes to standard error, where it cannot garble a message.
        os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(self, event: Event, data: bytes = b"") -> None:
        with self._mutex:
            self._output.writelines([as_line(event), data])
            self._output.flush()

    def next_line(self) -> bytes:
        return self._lines.get()

    def _read_input(self, descriptor: int) -> NoReturn:
        """Ends the process as soon as the input closes. The store survives that, as it does a killed envbuild."""
        for line in os.fdopen(descriptor, "rb"):
            self._lines.put(line)
        os._exit(0)

    def note(self, text: str) -> None:
        self.send(Note(text))

    def detail(self, text: str) -> None:
        self.send(Detail(text))

    @contextmanager
    def working(self, text: str, *, slow: bool = False) -> Iterator[None]:
        self.send(Working(text, slow))
        try:
            yield
        finally:
            self.send(WorkingEnded(text))

    def download(self, what: str, size: int) -> None:
        with self._mutex:
            self.send(Download(what, size))
            self.next_line()


def main(subcommands: Sequence[Callable[..., Any]] = SUBCOMMANDS) -> NoReturn:
    """Reads one request, does its work, sends the result or the error, and ends the process."""
    caller = _Caller()
    try:
        request = msgspec.json.decode(caller.next_line(), type=WorkRequest)
        function = {each.__name__: each for each in subcommands}[request.subcommand]
        with progress.reported_to(caller):
            _do_work(function, request, caller)
    except Exception as error:
        caller.send(Failed.of(_for_the_user(error)))
    os._exit(0)


def _do_work(function: Callable[..., Any], request: WorkRequest, caller: _Caller) -> None:
    """Calls the function, sends its data and its result, and keeps its leases until the caller releases them."""
    types = get_type_hints(function)
    arguments = {name: converted(value, types[name]) for name, value in request.arguments.items()}
    result = function(_installer_with(request.settings), **arguments)
    with ExitStack() as leases:
        if isinstance(result, Iterator):
            for piece in result:
                caller.send(Data(len(piece)), piece)
            result = None
        elif isinstance(result, AbstractContextManager):
            result = leases.enter_context(result)
        caller.send(WorkResult(result))
        caller.next_line()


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


def _for_the_user(error: Exception) -> EnvbuildError:
    if isinstance(error, EnvbuildError):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Fault("Docker's disk is full.", DISK_HINT)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    description = f"{type(error).__name__}: {error} ({Path(frame.filename).name}:{frame.lineno})"
    hint = "Run the same command again. If it fails again, run `envbuild cache prune --all` first."
    return Fault(f"The work on the store in Docker failed with {description}.", hint)


if __name__ == "__main__":
    main()

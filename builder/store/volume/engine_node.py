"""A Docker engine as a node. Each piece of work gets a worker process of its own in the helper container."""

import inspect
import io
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import Any, cast, get_args, get_type_hints

import msgspec

from builder.index import certificates
from builder.model.errors import EngineFault
from builder.model.lock import Lock
from builder.redaction import url_variables
from builder.store.derived_image import derived_image, entry_of, seen_from_a_container
from builder.store.installer import Installer
from builder.store.node import Node, P, T, Work
from builder.store.volume.helper import Volume, helper_recipe, helper_tag, node_container, start_worker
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
from builder.system import progress, threads
from builder.system.containers import ProcessStreams
from builder.system.engine import Engine

_ONLY_FOR_THIS_MACHINE = ("SSL_CERT_FILE", "UV_SYSTEM_CERTS", "UV_KEYRING_PROVIDER")
_QUOTED_CHARACTERS = 400
_LOST_HINT = "Check that the engine is up and that its memory and disk are not full, then run the same command again."


class EngineNode(Node):
    """A node whose store is in a volume. Its container runs from the first work until `close`, or envbuild's end."""

    def __init__(self, engine: Engine, installer: Installer, base_for: Callable[[Lock | None], str]) -> None:
        """Takes this machine's installer, whose store counts the helper image and whose settings go to the workers.

        If the helper image must be made, `base_for` names its base, given the lock that the work is about.
        """
        super().__init__(installer)
        self.volume = Volume(engine, installer.store)
        self.image_entry = entry_of(helper_tag())
        """The name under which this machine's store counts the helper image."""
        self._engine = engine
        self._base_for = base_for
        self._mutex = threading.Lock()
        self._running = ExitStack()
        self._container: str | None = None
        self._spare_process: ProcessStreams | None = None

    def call(self, work: Work[P, T], /, *arguments: P.args, **named: P.kwargs) -> T:
        with self._result(work, get_type_hints(work)["return"], arguments, named) as value:
            return cast(T, value)

    def hold(
        self, work: Work[P, AbstractContextManager[T]], /, *arguments: P.args, **named: P.kwargs
    ) -> AbstractContextManager[T]:
        (yielded,) = get_args(get_type_hints(work)["return"])
        return self._result(work, yielded, arguments, named)

    def read(self, work: Work[P, Iterator[bytes]], /, *arguments: P.args, **named: P.kwargs) -> Iterator[bytes]:
        with closing(self._start(work, arguments, named)) as worker:
            while isinstance(event := worker.next_output(), Data):
                yield worker.read(event.size)

    def close(self) -> None:
        """Removes the container, and with it all work that is still going on."""
        with self._mutex:
            if self._spare_process:
                self._spare_process.close()
            self._running.close()
            self._container = self._spare_process = None

    @contextmanager
    def _result(
        self, work: Callable[..., Any], kind: Any, arguments: Sequence[Any], named: Mapping[str, Any]
    ) -> Iterator[Any]:
        """Has a worker do the work, and yields its result as a `kind`. The worker keeps its leases for the block."""
        with closing(self._start(work, arguments, named)) as worker:
            result = worker.next_output()
            with _refusing_a_bad_message():
                value = converted(result.value if isinstance(result, WorkResult) else None, kind)
            try:
                yield value
            finally:
                worker.release()

    def _start(self, work: Callable[..., Any], arguments: Sequence[Any], named: Mapping[str, Any]) -> "_Worker":
        """Sends the work to a worker of its own."""
        _installer, *names = inspect.signature(work).parameters
        given = {**dict(zip(names, arguments, strict=False)), **named}
        settings = settings_for_workers(self.installer, self._engine.proxies, self._engine.network)
        # A worker gets only the tokens of the addresses that its own work names.
        settings.variables |= url_variables.known_values([as_line(given).decode()])
        lock = next((value for value in given.values() if isinstance(value, Lock)), None)
        worker = _Worker(self._take_process(lock, settings))
        worker.write(as_line(WorkRequest(subcommand=work.__name__, arguments=given, settings=settings)))
        return worker

    def _take_process(self, lock: Lock | None, settings: Settings) -> ProcessStreams:
        """Returns a worker's process, and starts the next, so that its imports are done before it is needed."""
        with self._mutex:
            if not self._container:
                store = self.installer.store
                self._running.enter_context(store.holding([self.image_entry]))
                image = derived_image(self._engine, store, helper_recipe(self._base_for(lock), settings))
                self._container = self._running.enter_context(node_container(self._engine, image, self.volume))
            process = self._spare_process or start_worker(self._engine, self._container)
            self._spare_process = None  # Starting the next may fail.
            self._spare_process = start_worker(self._engine, self._container)
            return process


class _Worker:
    """envbuild's end of the connection to one worker."""

    def __init__(self, process: ProcessStreams) -> None:
        self._process = process
        self._output = io.BufferedReader(process)

    def next_output(self) -> Data | WorkResult:
        """Returns the worker's next data or its result, and shows its progress meanwhile. Raises the work's error."""
        with ExitStack() as everything_shown:
            shown: dict[str, ExitStack] = {}
            while True:
                match self._next_event():
                    case Data() | WorkResult() as output:
                        return output
                    case Failed() as failed:
                        failed.message = url_variables.restored(failed.message)
                        raise failed.error()
                    case Note(text):
                        progress.note(text)
                    case Detail(text):
                        progress.detail(text)
                    case Working(text, slow):
                        shown[text] = everything_shown.enter_context(ExitStack())
                        shown[text].enter_context(progress.working(text, slow=slow))
                    case WorkingEnded(text) if text in shown:
                        shown.pop(text).close()
                    case Download(what, size):
                        progress.download(what, size)
                        self.write(b"\n")

    def read(self, size: int) -> bytes:
        data = self._received(partial(self._output.read, size))
        if len(data) < size:
            raise self._cut_off()
        return data

    def write(self, line: bytes) -> None:
        with suppress(OSError):  # The worker has ended. The next read reports that, with its standard error.
            self._process.send(line)

    def release(self) -> None:
        """Tells the worker to give up its leases, and waits until it has."""
        self.write(b"\n")
        self._received(self._output.read)

    def close(self) -> None:
        self._process.close()

    def _next_event(self) -> Event:
        line = self._received(self._output.readline)
        if not line.endswith(b"\n"):
            raise self._cut_off()
        with _refusing_a_bad_message():
            event: Event = msgspec.json.decode(line, type=Event)
        return event

    def _received(self, read: Callable[[], bytes]) -> bytes:
        """Returns what `read` does, or no bytes if the connection has broken."""
        try:
            return threads.interruptibly(read)
        except OSError:
            return b""

    def _cut_off(self) -> EngineFault:
        last_errors = " ".join(url_variables.without_secrets(self._process.errors()).split())[-_QUOTED_CHARACTERS:]
        return EngineFault("The work on the store in Docker was cut off", _LOST_HINT, detail=last_errors)


def settings_for_workers(installer: Installer, proxies: dict[str, str], network: str | None) -> Settings:
    """Returns this machine's proxies, index settings, disk budget and certificates, as a container can use them."""
    variables = dict(proxies)
    if budget := os.environ.get("ENVBUILD_CACHE_GB"):
        variables["ENVBUILD_CACHE_GB"] = budget
    download_variables = dict(installer.uv.variables)
    for name in _ONLY_FOR_THIS_MACHINE:
        download_variables.pop(name, None)
    return Settings(
        variables=seen_from_a_container(variables, network),
        download_variables=seen_from_a_container(download_variables, network),
        certificates=certificates.for_a_container(installer.uv.variables),
    )


@contextmanager
def _refusing_a_bad_message() -> Iterator[None]:
    try:
        yield
    except msgspec.MsgspecError as error:
        raise EngineFault("The store in Docker sent a bad message", _LOST_HINT, detail=str(error)) from None

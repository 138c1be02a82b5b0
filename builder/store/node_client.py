"""envbuild's end of the connection to one worker on a node."""

import pickle
from collections.abc import Generator
from contextlib import ExitStack, suppress
from typing import Any, Protocol

from builder.model.errors import EngineFault
from builder.redaction.url_variables import restored, without_secrets
from builder.store.node_messages import (
    Answer,
    BeganWorking,
    Call,
    Channel,
    Close,
    Ended,
    Item,
    Resume,
    Settings,
    Start,
    StoppedWorking,
)
from builder.system import progress, threads

_QUOTED_CHARACTERS = 400
_PROGRESS_METHODS = ("note", "ask", "detail", "download")
_LOST_HINT = "Check that the engine is up and that its memory and disk are not full, then run the same command again."


class Connection(Protocol):
    """The standard streams of a worker."""

    def write(self, data: bytes) -> None: ...

    def read(self) -> bytes:
        """Waits for some of its output. Returns nothing once it has ended."""

    def errors(self) -> str:
        """Returns the last that it wrote to standard error."""

    def close(self) -> None: ...


class Worker:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self.is_free = True
        """It is false during work, and stays so if that was broken off. Such a worker can only be closed."""
        self._connection = connection
        self._channel = Channel(connection.read, connection.write)
        self._working: dict[int, ExitStack] = {}
        self._send(settings)

    def stream(self, start: Start) -> Generator[Any, None, None]:
        self.is_free = False
        try:
            self._send(start)
            while item := self._next_item():
                try:
                    yield item.value
                except GeneratorExit:
                    if item.pauses:
                        self._end_paused_work()
                    raise
                if item.pauses:
                    self._send(Resume())
        finally:
            while self._working:
                _, shown = self._working.popitem()
                shown.close()

    def close(self) -> None:
        self._connection.close()

    def _end_paused_work(self) -> None:
        with suppress(EngineFault):  # The work has ended with its worker.
            self._send(Close())
            self._next_item()

    def _next_item(self) -> Item | None:
        """Passes on the calls to Progress that come first. At the end of the work, it raises the work's error."""
        while True:
            match self._receive():
                case Item() as item:
                    return item
                case Ended(error):
                    self.is_free = True
                    if error:
                        error.message = restored(error.message)
                        raise error
                    return None
                case Call(method, arguments, wants_answer) if method in _PROGRESS_METHODS:
                    answer = getattr(progress, method)(*arguments)
                    if wants_answer:
                        self._send(Answer(answer))
                case BeganWorking(number, text, slow):
                    self._working[number] = ExitStack()
                    self._working[number].enter_context(progress.working(text, slow=slow))
                case StoppedWorking(number) if number in self._working:
                    self._working.pop(number).close()

    def _send(self, message: object) -> None:
        with suppress(OSError):  # The worker has ended. Receiving will show that, and its last words too.
            self._channel.send(message)

    def _receive(self) -> object:
        try:
            return threads.interruptibly(self._channel.receive_reply)
        except pickle.UnpicklingError as error:
            raise EngineFault("The store in Docker sent a bad message", _LOST_HINT, detail=str(error)) from None
        except (EOFError, OSError):
            said = " ".join(without_secrets(self._connection.errors()).split())[-_QUOTED_CHARACTERS:]
            raise EngineFault("The work on the store in Docker was cut off", _LOST_HINT, detail=said) from None

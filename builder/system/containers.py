"""Running commands in a container that never outlives envbuild, connected to their standard streams."""

import io
import socket
import struct
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

from docker.types import LogConfig

from builder.system.engine import PIPE_ERRORS, Engine, as_a_socket

_FRAME_HEADER = struct.Struct(">BxxxL")
"""The engine puts this before each piece of output: the number of its stream, and its length."""
_STANDARD_OUTPUT = 1
_KEPT_ERROR_BYTES = 4000


@contextmanager
def idle_container(
    engine: Engine, image: str, *, user: str | None = None, labels: Mapping[str, str] | None = None, **settings: Any
) -> Iterator[str]:
    """Starts a container that only waits, and yields its id. `settings` go into its host configuration."""
    host_config = engine.api.create_host_config(
        network_mode=engine.network, log_config=LogConfig(type="none"), auto_remove=True, **settings
    )
    created = engine.api.create_container(
        image,
        # It ends when its standard input closes, and that closes however envbuild ends.
        entrypoint=["cat"],
        stdin_open=True,
        user=user,
        labels=labels,
        host_config=host_config,
        use_config_proxy=False,
    )
    container = str(created["Id"])
    try:
        with closing(ProcessStreams.to_container(engine, container)):
            engine.api.start(container)
            yield container
    finally:
        engine.remove_container(container)


def put_files(engine: Engine, container: str, files: Mapping[str, bytes]) -> None:
    """Writes files into the container, each at its absolute path, for everyone there to read."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(path.lstrip("/"))
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    engine.api.put_archive(container, "/", data.getvalue())


class ProcessStreams(io.RawIOBase):
    """The standard streams of a process in a container. Reading this file reads the process's standard output.

    Its standard input closes with the file, or when envbuild is killed.
    """

    def __init__(self, opened: Any) -> None:
        """`opened` is what the Docker SDK gives: a socket, or a file around one."""
        self._opened = opened
        self._socket = getattr(opened, "_sock", opened)
        self._socket.settimeout(None)
        self._errors = b""
        self._unread = memoryview(b"")

    @classmethod
    def to_container(cls, engine: Engine, container: str) -> "ProcessStreams":
        streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        return cls(engine.api.attach_socket(container, params=streams))

    @classmethod
    def to_new_process(
        cls, engine: Engine, container: str, command: Sequence[str], variables: Mapping[str, str]
    ) -> "ProcessStreams":
        process = engine.api.exec_create(container, list(command), stdin=True, environment=dict(variables))
        return cls(engine.api.exec_start(process, socket=True))

    def send(self, data: bytes) -> None:
        with as_a_socket():
            self._socket.sendall(data)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._unread = self._unread or memoryview(self._next_piece())
        size = min(len(buffer), len(self._unread))
        buffer[:size] = self._unread[:size]
        self._unread = self._unread[size:]
        return size

    def _next_piece(self) -> bytes:
        """Waits for the next piece of standard output. Returns nothing once the process has ended."""
        while header := self._read_exactly(_FRAME_HEADER.size):
            stream, size = _FRAME_HEADER.unpack(header)
            data = self._read_exactly(size)
            if stream != _STANDARD_OUTPUT:
                self._errors = (self._errors + data)[-_KEPT_ERROR_BYTES:]
            elif data:
                return data
        return b""

    def errors(self) -> str:
        """Returns the end of what the process has written to standard error, as far as its output has been read."""
        return self._errors.decode(errors="replace")

    def close(self) -> None:
        if self.closed:
            return
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._opened.close()
        self._socket.close()
        super().close()

    def _read_exactly(self, size: int) -> bytes:
        """Returns this many bytes, or none at the end of the stream.

        The SDK's own reader asks the system whether there is data, and so misses what TLS has buffered.
        """
        pieces = []
        while size:
            piece = self._receive(size)
            if not piece:
                return b""
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)

    def _receive(self, size: int) -> bytes:
        try:
            return bytes(self._socket.recv(size))
        except PIPE_ERRORS:  # A named pipe tells of its end with an error.
            return b""

"""The servers on loopback that stand in for a home connection, a remote Docker engine and a registry."""

import json
import os
import socket
import socketserver
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

from benchmarks.measuring import program

MEGABITS = 100
_BURST_SECONDS = 0.02
"""The line catches up on a sleep that has lasted this much too long."""


@contextmanager
def slow_line() -> Iterator[None]:
    """Sends the HTTPS of every program that starts in the block through the proxy. All connections share its rate."""
    with _serving(_Tunnel) as port:
        proxy = f"http://127.0.0.1:{port}"
        with mock.patch.dict(os.environ, HTTPS_PROXY=proxy, https_proxy=proxy):
            yield


class _Tunnel(socketserver.StreamRequestHandler):
    rbufsize = 0
    disable_nagle_algorithm = True
    _free_at = 0.0
    _turn = threading.Lock()

    def handle(self) -> None:
        host, _, port = self.rfile.readline().split()[1].decode().rpartition(":")
        while self.rfile.readline().strip():
            pass
        with socket.create_connection((host, int(port))) as server:
            self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            threading.Thread(target=_pass_on, args=(self.request, server), daemon=True).start()
            _pass_on(server, self.request, self._wait_for_the_line)

    @classmethod
    def _wait_for_the_line(cls, size: int) -> None:
        with cls._turn:
            cls._free_at = sent_at = max(cls._free_at, time.monotonic() - _BURST_SECONDS) + size * 8 / (MEGABITS * 1e6)
        time.sleep(max(0, sent_at - time.monotonic()))


@contextmanager
def remote_engine() -> Iterator[str]:
    """Gives a setting that leads to this machine's engine over TCP. envbuild then works as on Docker Desktop."""
    with _serving(_Relay) as port:
        yield f"DOCKER_HOST=tcp://127.0.0.1:{port}"


class _Relay(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with socket.socket(socket.AddressFamily["AF_UNIX"]) as engine:
            engine.connect(os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://"))
            threading.Thread(target=_pass_on, args=(self.request, engine), daemon=True).start()
            _pass_on(engine, self.request)


@contextmanager
def registry(folder: Path) -> Iterator[str]:
    """Yields the address of a registry that keeps its files in the folder."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = "{}:{}".format(*free.getsockname())
    settings = {"version": "0.1", "storage": {"filesystem": {"rootdirectory": str(folder)}}, "http": {"addr": address}}
    (folder / "registry.yml").write_text(json.dumps(settings))
    command: list[str | Path] = [program("docker-registry"), "serve", folder / "registry.yml"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            yield address
        finally:
            server.kill()


@contextmanager
def _serving(handler: type[socketserver.BaseRequestHandler]) -> Iterator[int]:
    """Yields the port of a server on loopback."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler, bind_and_activate=False) as server:
        server.daemon_threads = True
        server.request_queue_size = socket.SOMAXCONN
        server.server_bind()
        server.server_activate()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


def _pass_on(
    source: socket.socket, destination: socket.socket, wait: Callable[[int], None] = lambda size: None
) -> None:
    """Copies one direction of a connection, and calls `wait` with the size of each piece before it sends that."""
    with suppress(OSError):
        while data := source.recv(2**18):
            wait(len(data))
            destination.sendall(data)
        destination.shutdown(socket.SHUT_WR)

"""A proxy on loopback that passes on downloads no faster than a home connection does."""

import os
import socket
import socketserver
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

from benchmarks.measuring import pass_on, serving

MEGABITS = 100
_BURST_SECONDS = 0.02
"""The line catches up on a sleep that has lasted this much too long."""


@contextmanager
def slow_line() -> Iterator[None]:
    """Sends the HTTPS of every program that starts in the block through the proxy. All connections share its rate."""
    with serving(_Tunnel) as port:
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
            threading.Thread(target=pass_on, args=(self.request, server), daemon=True).start()
            pass_on(server, self.request, self._wait_for_the_line)

    @classmethod
    def _wait_for_the_line(cls, size: int) -> None:
        with cls._turn:
            cls._free_at = sent_at = max(cls._free_at, time.monotonic() - _BURST_SECONDS) + size * 8 / (MEGABITS * 1e6)
        time.sleep(max(0, sent_at - time.monotonic()))

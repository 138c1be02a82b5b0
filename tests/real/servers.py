"""Small servers on loopback that can be made to fail."""

import hashlib
import io
import select
import socket
import socketserver
import threading
import zipfile
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WHEEL = "envbuild_test_probe-1.0-py3-none-any.whl"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wheel(code):
    info = "envbuild_test_probe-1.0.dist-info"
    files = {
        "envbuild_test_probe.py": code,
        f"{info}/METADATA": "Metadata-Version: 2.1\nName: envbuild-test-probe\nVersion: 1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in {**files, f"{info}/RECORD": "".join(f"{name},,\n" for name in files)}.items():
            archive.writestr(name, text)
    return data.getvalue()


@contextmanager
def serving(server):
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


class Index(ThreadingHTTPServer):
    """A package index with one wheel. It sends `sent` in its place, and wants `login` if that is set.

    If `held_back` is set, a request whose path ends with it gets no answer until `released`.
    """

    def __init__(self, code):
        super().__init__(("127.0.0.1", 0), _IndexHandler)
        self.sent = self.wheel = wheel(code)
        self.login = None
        self.held_back = None
        self.is_holding = threading.Event()
        self.released = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/simple"


class _IndexHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        index = self.server
        if index.held_back is not None and self.path.endswith(index.held_back) and not index.released.is_set():
            index.is_holding.set()
            return index.released.wait()
        if index.login and self.headers["Authorization"] != f"Basic {index.login}":
            return self.send_error(401)
        if self.path.endswith((".whl", ".tar.gz")):
            body, length = index.sent, len(index.wheel)
        elif "envbuild-test-probe" in self.path:
            body = f'<a href="/{WHEEL}#sha256={hashlib.sha256(index.wheel).hexdigest()}">{WHEEL}</a>'.encode()
            length = len(body)
        else:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(length))
        self.end_headers()
        return self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Relay(socketserver.ThreadingTCPServer):
    """Stands before the engine's socket, so that the engine can go away for one envbuild alone."""

    def __init__(self, path, engine_socket):
        self.address_family = socket.AF_UNIX  # Windows has none, and must be able to import this file.
        super().__init__(str(path), _RelayHandler)
        self.engine_socket, self.gone = engine_socket, False


class _RelayHandler(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.socket(socket.AF_UNIX) as engine, suppress(OSError):
            engine.connect(self.server.engine_socket)
            other = {engine: self.request, self.request: engine}
            while not self.server.gone:
                for source in select.select(list(other), [], [], 0.1)[0]:
                    if not (data := source.recv(2**16)):
                        return
                    other[source].sendall(data)

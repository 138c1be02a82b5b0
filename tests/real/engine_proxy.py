"""The local engine behind a loopback port, so that envbuild treats it as it treats Docker Desktop."""

import http.client
import json
import re
import socket
import socketserver
import threading
from contextlib import suppress

from builder.system.engine import Engine


class EngineProxy(socketserver.ThreadingTCPServer):
    """`address` is a value for DOCKER_HOST. `info` replaces parts of what the engine says about itself.

    `mount_source` gives the engine's path for one that the client asks to mount.
    """

    def __init__(self, *, info=None, mount_source=str):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.engine, self.info, self.mount_source = Engine(), info or {}, mount_source
        self.address = f"tcp://127.0.0.1:{self.server_address[1]}"


class _Connection(socketserver.StreamRequestHandler):
    """Each direction flows and ends by itself, as over a real connection."""

    disable_nagle_algorithm = True

    def handle(self):
        with socket.socket(socket.AF_UNIX) as engine:
            engine.connect(self.server.engine.api._custom_adapter.socket_path)
            answers = threading.Thread(target=pass_on, args=[engine.recv, self.request], daemon=True)
            answers.start()
            with suppress(OSError):
                self._pass_requests_on(engine)
            pass_on(self.rfile.read1, engine)
            answers.join()

    def _pass_requests_on(self, engine):
        """Returns when the client is done, or when the rest of the connection is a plain stream."""
        while first_line := self.rfile.readline():
            headers = http.client.parse_headers(self.rfile)
            body = self.rfile.read(int(headers.get("Content-Length", 0)))
            if re.match(rb"GET \S*/info ", first_line):
                self._describe_the_engine()
                continue
            if re.match(rb"POST \S*/containers/create", first_line):
                body = self._for_this_engine(body)
                headers.replace_header("Content-Length", str(len(body)))
            head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
            engine.sendall(first_line + head.encode() + b"\r\n" + body)
            if "Upgrade" in headers or "Transfer-Encoding" in headers:
                return

    def _describe_the_engine(self):
        body = json.dumps(self.server.engine.info | self.server.info).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    def _for_this_engine(self, body):
        container = json.loads(body)
        settings = container.setdefault("HostConfig", {})
        for mount in settings.get("Mounts") or ():
            if mount["Type"] == "bind":
                mount["Source"] = self.server.mount_source(mount["Source"])
        if settings.get("NetworkMode") != "none":
            # Docker Desktop lets a container reach the servers on the user's loopback by this name.
            container.pop("NetworkingConfig", None)
            settings["NetworkMode"] = "host"
            settings["ExtraHosts"] = ["host.docker.internal:127.0.0.1"]
        return json.dumps(container).encode()


def pass_on(read, destination):
    with suppress(OSError):
        while data := read(2**18):
            destination.sendall(data)
    with suppress(OSError):
        destination.shutdown(socket.SHUT_WR)

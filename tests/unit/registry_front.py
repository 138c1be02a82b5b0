"""A server before a real registry, which adds what public registries do, and small images to send through it."""

import base64
import gzip
import http.client
import json
import random
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from builder.registry.oci import CONFIG_TYPE, GZIP_LAYER_TYPE, MANIFEST_TYPE, Blob, Image


def json_blob(media_type, **fields):
    return Blob.of(json.dumps(fields).encode(), media_type)


def layer(seed, size=1000):
    return Blob.of(gzip.compress(random.Random(seed).randbytes(size), mtime=0), GZIP_LAYER_TYPE)


def image_of(*layers, architecture="amd64", media_type=MANIFEST_TYPE):
    config = json_blob(CONFIG_TYPE, os="linux", architecture=architecture, rootfs={"type": "layers", "diff_ids": []})
    descriptors = [blob.descriptor for blob in layers]
    fields = {"schemaVersion": 2, "mediaType": media_type, "config": config.descriptor, "layers": descriptors}
    return Image(manifest=json_blob(media_type, **fields), config=config, layers=layers)


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes


@dataclass
class Answer:
    status: int
    headers: dict = field(default_factory=dict)
    body: bytes = b""
    cut_after: int | None = None
    """The connection breaks after this many bytes of the body."""


HANG_UP = Answer(0)


def error_answer(status, message, headers=None):
    return Answer(status, headers or {}, json.dumps({"errors": [{"code": "DENIED", "message": message}]}).encode())


class Front(ThreadingHTTPServer):
    """Passes requests on to the registry, unless `rule` returns an answer for them."""

    def __init__(self, registry_address):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.registry_address = registry_address
        self.rule = lambda request: None
        self.requests = []

    def forward(self, request):
        connection = http.client.HTTPConnection(self.registry_address, timeout=30)
        try:
            connection.request(request.method, request.path, request.body, request.headers)
            response = connection.getresponse()
            return Answer(response.status, dict(response.headers), response.read())
        finally:
            connection.close()

    def seen(self, method, part=""):
        return [request for request in self.requests if request.method == method and part in request.path]


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        # The client tries HTTPS first, whose handshake starts with this byte.
        with suppress(ConnectionError):
            if self.rfile.peek(1).startswith(b"\x16"):
                self.wfile.write(b"HTTP/1.0 400 Bad Request\r\n\r\n")
            else:
                super().handle()

    def do_GET(self):
        length = int(self.headers.get("Content-Length", 0))
        request = Request(self.command, self.path, dict(self.headers), self.rfile.read(length))
        if len(request.body) < length:
            return
        self.server.requests.append(request)
        answer = self.server.rule(request) or self.server.forward(request)
        if answer is HANG_UP:
            return
        self.send_response_only(answer.status)
        for name, value in {**answer.headers, "Content-Length": len(answer.body), "Connection": "close"}.items():
            if name != "Transfer-Encoding":
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(answer.body[: answer.cut_after])

    do_HEAD = do_POST = do_PUT = do_DELETE = do_GET


@contextmanager
def front_of(registry):
    with Front(registry.address) as front:
        threading.Thread(target=front.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield front
        finally:
            front.shutdown()


class Tokens:
    """A rule that makes the front a token server, and lets only requests with a good token pass. Anyone may pull."""

    PASSWORD = "correct-horse"
    IDENTITY = "refresh-me-please"
    LOGIN = base64.b64encode(f"ann:{PASSWORD}".encode()).decode()

    def __init__(self, front):
        self.challenge = {"WWW-Authenticate": f'Bearer realm="http://{front.address}/token?v=1",service="tests"'}
        self.valid = {}
        self.lifetime = 300

    def __call__(self, request):
        if request.path.startswith("/token"):
            return self._issue(request)
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        repository, actions = self.valid.get(token, ("", []))
        needed = {"GET": "pull", "HEAD": "pull", "DELETE": "delete"}.get(request.method, "push")
        if request.path.startswith(f"/v2/{repository}/") and needed in actions:
            return None
        return error_answer(401, f"the token {token} is not enough", self.challenge)

    def _issue(self, request):
        fields = parse_qs(request.body.decode() or urlsplit(request.path).query)
        assert fields["service"] == ["tests"]
        _, repository, actions = fields["scope"][0].split(":")
        login = request.headers.get("Authorization")
        key = "token"
        if request.method == "POST":
            assert fields["grant_type"] == ["refresh_token"] and fields["client_id"]
            if fields["refresh_token"] != [self.IDENTITY]:
                return error_answer(400, f"{fields['refresh_token'][0]} has expired")
            key = "access_token"
        elif login is None:
            actions = "pull"
        elif login != f"Basic {self.LOGIN}":
            return error_answer(401, f"{login} means {base64.b64decode(login.split()[1]).decode()}")
        token = f"issued-{random.getrandbits(64)}"
        self.valid[token] = (repository, actions.split(","))
        return Answer(200, body=json.dumps({key: token, "expires_in": self.lifetime}).encode())

"""A package index and a conda channel on the loopback address, with made-up packages that real resolvers can lock.

Enter `serving_index()`, `add` packages, and take a `locker`. A command that is run with `index.variables` in its
environment uses the index too.
"""

import base64
import hashlib
import html
import io
import json
import os
import re
import sys
import tarfile
import threading
import zipfile
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata as installed
from pathlib import Path

import pytest

from builder.catalog import cuda_stacks
from builder.catalog.combinations import Combinations
from builder.index.uv import Uv
from builder.resolve.locker import Locker
from builder.system import host
from tests.support import TF

JSON = "application/vnd.pypi.simple.v1+json"
LONG_AGO = "2019-01-01"
PYTHONS = ("3.6.15", "3.7.12", "3.8.20", "3.9.7", "3.9.20", "3.10.15", "3.11.10", "3.12.7", "3.13.1", "3.14.0")


@dataclass(frozen=True)
class Reply:
    body: str | bytes
    content_type: str | None = "text/html"
    status: int = 200
    headers: dict[str, str] = field(default_factory=lambda: {"Cache-Control": "no-store"})


@dataclass(frozen=True)
class HostedFile:
    name: str
    content: bytes
    day: str
    requires_python: str = ""
    yanked: bool = False

    @property
    def sha256(self):
        return hashlib.sha256(self.content).hexdigest()


class LoopbackIndex(ThreadingHTTPServer):
    request_queue_size = 128  # uv opens many connections at once.

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.address}/simple"
        self.variables = {"UV_DEFAULT_INDEX": self.url, "CONDA_CHANNEL_ALIAS": self.address, "UV_NO_CONFIG": "1"}
        self.html_only = False
        """With it, the pages are HTML and have no upload dates, as on many mirrors."""
        self.serves_ranges = False
        """With it, a request for a range of bytes gets those alone. Many mirrors send the whole file."""
        self.bytes_sent = 0
        self.login = None
        """If it is set, as `user:password`, every request must carry it."""
        self.replies = {}
        """A Reply that is put here, under its path, is served in place of the index's own."""
        self.reply_to_all = None
        """If it is set, this Reply is served for every path that `replies` lacks."""
        self.requests = []
        """The paths that were asked for."""
        self._files = defaultdict(list)
        self._conda_records = {}
        self.add_conda("pip", "24.0", "pyh0_0")
        self.add_conda("zlib", "1.3.1", "h0_0")
        for python in PYTHONS:
            self.add_conda("python", python, "h0_0_cpython", depends=["pip", "zlib"])

    def add(self, name, version, day=LONG_AGO, *, requires=(), tag="py3-none-any", files=None, links=(), **listing):
        """Uploads a wheel with these files and Project-URLs. `listing` may give `requires_python` and `yanked`."""
        stem = f"{name.replace('-', '_')}-{version}"
        metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        metadata += [f"Requires-Dist: {requirement}" for requirement in requires]
        metadata += [f"Project-URL: {link}" for link in links]
        members = {
            "METADATA": "\n".join(metadata) + "\n",
            "WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
            "RECORD": "",
        }
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as wheel:
            for path, text in (files or {}).items():
                wheel.writestr(zipfile.ZipInfo(path), text, zipfile.ZIP_DEFLATED)
            for member, text in members.items():
                wheel.writestr(zipfile.ZipInfo(f"{stem}.dist-info/{member}"), text)
        return self._host(name, HostedFile(f"{stem}-{tag}.whl", buffer.getvalue(), day, **listing))

    def add_setuptools(self, day):
        """Uploads the setuptools that the tests have."""
        own = installed.distribution("setuptools")
        wanted = [file for file in own.files if file.suffix != ".pyc" and not file.parts[0].endswith(".dist-info")]
        files = {file.as_posix(): file.read_binary() for file in wanted}
        files[f"setuptools-{own.version}.dist-info/entry_points.txt"] = own.read_text("entry_points.txt")
        self.add("setuptools", own.version, day, files=files)

    def add_broken_source(self, name, version, day=LONG_AGO, **listing):
        """Uploads a source archive whose build fails, and returns it."""
        members = {
            "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
            "backend.py": "raise RuntimeError('this needs a compiler')\n",
        }
        return self.add_source(name, version, members, day, **listing)

    def add_source(self, name, version, members, day=LONG_AGO, **listing):
        """Uploads a source archive of these files, and returns it."""
        stem = f"{name.replace('-', '_')}-{version}"
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for member, text in members.items():
                content = text.encode()
                header = tarfile.TarInfo(f"{stem}/{member}")
                header.size = len(content)
                archive.addfile(header, io.BytesIO(content))
        return self._host(name, HostedFile(f"{stem}.tar.gz", buffer.getvalue(), day, **listing))

    def add_conda(self, name, version, build, *, depends=()):
        """Lists a package on the channel. It can be locked, but there is no file to download."""
        file_name = f"{name}-{version}-{build}.tar.bz2"
        self._conda_records[file_name] = {
            "name": name,
            "version": version,
            "build": build,
            "build_number": 0,
            "subdir": "linux-64",
            "depends": list(depends),
            "sha256": hashlib.sha256(file_name.encode()).hexdigest(),
            "size": 100,
        }

    def add_stack(self, cuda, cudnn):
        """Adds the packages that envs/cuda.yaml names for this toolkit and cuDNN."""
        for source in (cuda_stacks.toolkit(cuda), cuda_stacks.cudnn(cudnn, cuda)):
            for spec in source.conda:
                name, version, build = spec.split()
                self.add_conda(name, version.removeprefix("=="), build, depends=["zlib"])
            for requirement in source.wheels:
                name, version = requirement.split("==")
                self.add(name, version, requires=["a-second-toolkit"])

    def url_of(self, file):
        return f"{self.address}/files/{file.name}"

    def locker(self, cache, **options):
        """Returns a real Locker that knows this index alone."""
        defaults = {"uv": Uv(self.variables), "combinations": Combinations(TF)}
        if host.runs_environments():
            defaults["interpreter"] = lambda _: Path(sys.executable)
        return Locker(cache=cache, **(defaults | options))

    def reply_to(self, path, accept):
        if path in self.replies:
            return self.replies[path]
        if self.reply_to_all:
            return self.reply_to_all
        match path.strip("/").split("/"):
            case ["simple", package] if package in self._files:
                if JSON in accept and not self.html_only:
                    return self._json_page(package)
                return self._html_page(package)
            case ["conda-forge", subdir, "repodata.json"]:
                records = self._conda_records if subdir == "linux-64" else {}
                return Reply(json.dumps({"info": {"subdir": subdir}, "packages": records}), "application/json")
        return Reply("", status=404)

    def _host(self, package, file):
        if file not in self._files[package]:
            self._files[package].append(file)
        self.replies[f"/files/{file.name}"] = Reply(file.content, "application/octet-stream")
        return file

    def _json_page(self, package):
        entries = [
            {
                "filename": file.name,
                "url": self.url_of(file),
                "hashes": {"sha256": file.sha256},
                "size": len(file.content),
                "upload-time": f"{file.day}T12:00:00.000000Z",
                "requires-python": file.requires_python or None,
                "yanked": file.yanked,
            }
            for file in self._files[package]
        ]
        return Reply(json.dumps({"meta": {"api-version": "1.1"}, "name": package, "files": entries}), JSON)

    def _html_page(self, package):
        links = []
        for file in self._files[package]:
            attributes = f'href="{self.url_of(file)}#sha256={file.sha256}"'
            if file.requires_python:
                attributes += f' data-requires-python="{html.escape(file.requires_python)}"'
            if file.yanked:
                attributes += ' data-yanked=""'
            links.append(f"<a {attributes}>{file.name}</a><br>")
        return Reply(f"<!DOCTYPE html><html><body>{''.join(links)}</body></html>")


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._start_reply()

    def do_GET(self):
        self.wfile.write(self._start_reply())

    def log_message(self, *_):
        pass

    def _start_reply(self):
        """Sends the status and the headers, and returns the body."""
        self.server.requests.append(self.path)
        if self._is_logged_in():
            reply = self.server.reply_to(self.path, self.headers.get("Accept", ""))
        else:
            reply = Reply("", status=401)
        body = reply.body if isinstance(reply.body, bytes) else reply.body.encode()
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if wanted and self.server.serves_ranges and reply.status == 200:
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {wanted[1]}-{wanted[2]}/{len(body)}")
            body = body[int(wanted[1]) : int(wanted[2]) + 1]
        else:
            self.send_response(reply.status)
        self.server.bytes_sent += len(body)
        if reply.content_type:
            self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(body)))
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def _is_logged_in(self):
        if not self.server.login:
            return True
        return self.headers.get("Authorization") == f"Basic {base64.b64encode(self.server.login.encode()).decode()}"


@contextmanager
def serving_index():
    """Serves an index with no packages yet, and hides the developer's own indexes and proxies meanwhile."""
    with LoopbackIndex() as index, pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("UV_", "PIP_")) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        threading.Thread(target=index.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        try:
            yield index
        finally:
            index.shutdown()

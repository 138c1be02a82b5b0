"""Locks of tiny wheels, a loopback index that serves them, and an installer that needs nothing else."""

import hashlib
import io
import sys
import tarfile
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from builder.index.uv import Uv
from builder.model.lock import File, Lock, Package, Prefix
from builder.store.entry_names import Role, prefix_name
from builder.store.installer import Installer
from builder.store.store import Store
from tests.real.servers import serving

PYTHON = Prefix("{}.{}.{}".format(*sys.version_info))
UPLOADED = "2020-01-01T00:00:00Z"


class WheelIndex(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/simple"
        self.wheels = {}
        self.downloaded = []
        self.gives_dates = True
        self.page = None
        """If it is set, it is served in place of every package's page."""

    def publish(self, name, version, files=None):
        """Adds a wheel, by default of one module that knows its version, and returns it as a lock has it."""
        module = name.replace("-", "_")
        files = files or {f"{module}/__init__.py": f"__version__ = {version!r}\n"}
        wheel = _wheel(module, version, files)
        file_name = f"{module}-{version}-py3-none-any.whl"
        self.wheels[file_name] = wheel
        return Package(name, version, (File(file_name, hashlib.sha256(wheel).hexdigest(), len(wheel)),))

    def publish_source(self, name, version, tools=()):
        """Adds a source archive whose own backend hands over a ready wheel, so that building it runs no tools."""
        wheel_name = f"{name}-{version}-py3-none-any.whl"
        backend = f"import shutil\nbuild_wheel = lambda to, *_: shutil.copy({wheel_name!r}, to) and {wheel_name!r}"
        system = f'[build-system]\nrequires = {list(tools)}\nbuild-backend = "backend"\nbackend-path = ["."]'
        imports = "import setuptools\n" if tools else ""
        files = {
            "pyproject.toml": system.encode(),
            "backend.py": (imports + backend).encode(),
            wheel_name: _wheel(name, version, {f"{name}.py": ""}),
        }
        data = io.BytesIO()
        with tarfile.open(fileobj=data, mode="w:gz") as archive:
            for path, content in files.items():
                member = tarfile.TarInfo(f"{name}-{version}/{path}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        file_name = f"{name}-{version}.tar.gz"
        self.wheels[file_name] = data.getvalue()
        return Package(name, version, (File(file_name, hashlib.sha256(data.getvalue()).hexdigest(), data.tell()),))

    def lock(self, *packages, tensorflow="2.15.1", **fields):
        """Returns a lock of these packages and of a TensorFlow that has only its version."""
        return Lock(python=PYTHON, packages=(*packages, self.publish("tensorflow", tensorflow)), **fields)


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_error(405)

    def do_GET(self):
        name = self.path.strip("/").rpartition("/")[2]
        if name in self.server.wheels:
            self.server.downloaded.append(name)
            body = self.server.wheels[name]
        else:
            files = [file for file in self.server.wheels if file.startswith(name.replace("-", "_") + "-")]
            date = f'data-upload-time="{UPLOADED}"' if self.server.gives_dates else ""
            body = (self.server.page or "".join(f'<a href="/{file}" {date}>{file}</a>' for file in files)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _wheel(module, version, files):
    info = f"{module}-{version}.dist-info"
    files = {
        **files,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {module}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{name},,{len(text)}\n" for name, text in files.items())
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text)  # It has a fixed date, so the hash is the same each time.
    return data.getvalue()


@contextmanager
def index_and_installer(folder):
    """The installer's store is in `folder`. This interpreter stands in for the one that conda-forge would send."""

    def link_python(prefix):
        (prefix / "bin").mkdir()
        (prefix / "bin/python").symlink_to(sys.executable)

    store = Store(folder)
    with serving(WheelIndex()) as index:
        only_this_index = {"UV_DEFAULT_INDEX": index.url, "UV_INDEX": index.url, "UV_EXTRA_INDEX_URL": index.url}
        installer = Installer(store, Uv({**only_this_index, "UV_NO_CONFIG": "1", "NO_PROXY": "127.0.0.1"}))
        installer.sealed.ensure(prefix_name(Role.PYTHON, PYTHON), link_python, label="Python")
        yield index, installer

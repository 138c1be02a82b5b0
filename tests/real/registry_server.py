"""A real image registry on loopback."""

import base64
import json
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.conftest import program
from tests.real.servers import free_port
from tests.support import BASE_IMAGE


@contextmanager
def running_registry(folder, login=None, certificate=None):
    """Runs a registry with its files in the folder.

    With `login`, a pair of user and password, it wants that login. With `certificate`, the paths of a certificate and
    of its key, it speaks HTTPS.
    """
    server = RegistryServer(folder, login, certificate)
    try:
        server.start()
        yield server
    finally:
        server.stop()


def skopeo(*arguments):
    return subprocess.run(
        [program("skopeo"), "--insecure-policy", *arguments], capture_output=True, text=True, check=True
    ).stdout


def without_an_engine(server):
    """Copies the base image to the registry. Returns the variables with which envbuild finds it, and no engine."""
    name = f"{server.address}/base:bookworm"
    skopeo("copy", "--dest-tls-verify=false", f"docker-daemon:{BASE_IMAGE}", f"docker://{name}")
    return {"DOCKER_HOST": "unix:///nonexistent/docker.sock", "ENVBUILD_BASE_IMAGE": name}


class RegistryServer:
    def __init__(self, folder, login, certificate):
        self._program = program("docker-registry")
        self._folder = folder
        self._login = login
        self._port = free_port()
        self._process = None
        self.address = f"127.0.0.1:{self._port}"
        settings = {
            "version": "0.1",
            "log": {"level": "error"},
            "storage": {"filesystem": {"rootdirectory": str(folder / "storage")}},
            "http": {"addr": self.address, "secret": "the same after a restart"},
        }
        folder.mkdir(parents=True, exist_ok=True)
        if login:
            passwords = folder / "htpasswd"
            subprocess.run([program("htpasswd"), "-Bbc", passwords, *login], check=True, capture_output=True)
            settings["auth"] = {"htpasswd": {"realm": "tests", "path": str(passwords)}}
        if certificate:
            settings["http"]["tls"] = {"certificate": str(certificate[0]), "key": str(certificate[1])}
        (folder / "settings.yml").write_text(json.dumps(settings))

    def start(self):
        """Returns when the registry listens. After a stop, it has the same address and the same images."""
        with (self._folder / "log").open("ab") as log:
            command = [self._program, "serve", self._folder / "settings.yml"]
            self._process = subprocess.Popen(command, stdout=log, stderr=log)
        deadline = time.monotonic() + 60
        while not self._is_listening():
            assert self._process.poll() is None, self.log()
            assert time.monotonic() < deadline, self.log()
            time.sleep(0.02)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def log(self):
        """Returns what the registry has printed, which includes a line for each request."""
        return (self._folder / "log").read_text()

    def tags(self, repository):
        """Returns the sorted tags of a repository such as team/tf. They are read from disk, so it may be stopped."""
        name = repository.removeprefix(f"{self.address}/")
        tags = self._folder / "storage/docker/registry/v2/repositories" / name / "_manifests/tags"
        return sorted(path.name for path in tags.glob("*"))

    def docker_config(self, password):
        """Returns the variables under which Docker has this password for the registry's user."""
        folder = Path(tempfile.mkdtemp(prefix="docker-", dir=self._folder))
        encoded = base64.b64encode(f"{self._login[0]}:{password}".encode()).decode()
        (folder / "config.json").write_text(json.dumps({"auths": {self.address: {"auth": encoded}}}))
        return {"DOCKER_CONFIG": str(folder)}

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

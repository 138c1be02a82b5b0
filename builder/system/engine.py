"""The Docker engine, with its failures turned into messages."""

import io
import os
import sys
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import docker
import docker.auth
import docker.errors
import requests
import urllib3
from docker.types import DeviceRequest, Mount

from builder.model.errors import DISK_HINT, EngineFault
from builder.redaction.text import without_credentials
from builder.system import host, progress
from builder.system.host import store_folder

PLATFORM = "linux/amd64"
LABEL = "envbuild.container"
"""The containers of envbuild carry this label, and its value says what each is for."""
CONNECT_SECONDS = 10
CALL_SECONDS = 3600
"""The time limit of a call. Committing a layer of several gigabytes takes far longer than the SDK's one minute."""
ALL_GPUS = [DeviceRequest(count=-1, capabilities=[["gpu"]])]
START_HINT = "Start Docker (`docker info` must work) and run the same command again, or use --runtime local."
HELPER_ERRORS = (docker.errors.DockerException, RuntimeError, OSError)
_SECONDS_TO_REMOVE = 30
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_NO_IMAGE = f"sha256:{'0' * 64}"
_CONNECTION_ERRORS = (docker.errors.DockerException, requests.RequestException, urllib3.exceptions.HTTPError)
PIPE_ERRORS: tuple[type[Exception], ...] = ()
if sys.platform == "win32":
    import pywintypes  # type: ignore[import-untyped]  # The Docker SDK brings it.

    PIPE_ERRORS = (pywintypes.error,)


@contextmanager
def engine_errors(doing: str) -> Iterator[None]:
    """Turns the SDK's errors in the block into an EngineFault. `doing` completes "Docker could not ..."."""
    try:
        with as_a_socket():
            yield
    except docker.errors.APIError as error:
        said = without_credentials(str(error.explanation))
        if "no space left" in said.lower():
            raise EngineFault("Docker's disk is full", DISK_HINT, detail=said) from None
        if "device driver" in said or "nvidia-container" in said:
            hint = "Run `envbuild doctor` for the fix."
            raise EngineFault("Docker cannot give a container the GPU", hint, detail=said) from None
        hint = "Run `envbuild doctor` to check the engine."
        raise EngineFault(f"Docker could not {doing}", hint, detail=said) from None
    except (*_CONNECTION_ERRORS, ConnectionError) as error:
        summary = f"The Docker engine does not answer, so envbuild could not {doing}"
        raise EngineFault(summary, START_HINT, detail=str(error)) from None


class Engine:
    def __init__(self, *, connect_seconds: int = CONNECT_SECONDS) -> None:
        try:
            self.client = docker.from_env(timeout=connect_seconds)
            self.api: Any = self.client.api
            self.api.timeout = CALL_SECONDS
        except _CONNECTION_ERRORS as error:
            hint = START_HINT
            if "Permission denied" in str(error):
                hint = "Add yourself to the `docker` group and log in again, or use --runtime local."
            raise EngineFault("No Docker engine answers", hint) from None

    @cached_property
    def info(self) -> dict[str, Any]:
        with engine_errors("describe itself"):
            return dict(self.api.info())

    @property
    def is_desktop(self) -> bool:
        return "Docker Desktop" in self.info["OperatingSystem"]

    @cached_property
    def is_podman(self) -> bool:
        with engine_errors("describe itself"):
            components = self.api.version().get("Components") or ()
        return any("Podman" in component["Name"] for component in components)

    @property
    def uses_containerd_store(self) -> bool:
        """Whether the engine stores images in containerd, which keeps each layer twice: packed and unpacked."""
        return ["driver-type", "io.containerd.snapshotter.v1"] in (self.info.get("DriverStatus") or ())

    @property
    def shares_files(self) -> bool:
        """Whether the engine runs on this very kernel and sees our paths as we do."""
        return host.runs_environments() and self.is_local_socket and not self.is_desktop and self.mounts_our_folders

    @cached_property
    def mounts_our_folders(self) -> bool:
        """Whether a container can be given a folder of ours. Docker Desktop can do that from another kernel.

        A remote engine does not find a folder that is new. Nor does one whose socket was mounted into our container.
        """
        if self.is_desktop and not host.is_container():
            return self.is_local_socket or urlsplit(self.api.base_url).hostname in _LOOPBACK
        store = store_folder()
        store.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=store) as new_folder:
            if not self.lacks(os.path.join(new_folder, "absent")):  # This engine does not tell.
                return self.is_local_socket
            return not self.lacks(new_folder) and not self.lacks(str(Path.cwd()))

    def lacks(self, path: str) -> bool:
        """Tells whether the engine's machine has nothing at this path.

        The engine checks a container's mounts before it looks for the image, so this makes no container.
        """
        settings = self.api.create_host_config(mounts=[Mount("/asked", path, type="bind", read_only=True)])
        with engine_errors(f"look for {path}"):
            try:
                self.api.create_container(_NO_IMAGE, command=["true"], host_config=settings)
            except docker.errors.APIError as error:
                return "source path does not exist" in str(error.explanation)
        return False

    @property
    def is_local_socket(self) -> bool:
        return bool(self.api.base_url.startswith("http+docker://local"))

    @property
    def proxies(self) -> dict[str, str]:
        """The proxy variables for a download in a container: those of Docker's own configuration, and then ours."""
        variables = dict(self.api._proxy_configs.get_environment())
        for name in _PROXIES:
            if name in os.environ:
                variables[name] = os.environ[name]
        return variables

    @property
    def user(self) -> str | None:
        """Whom a container runs as, so that what it writes belongs to the user."""
        return "0:0" if self._is_rootless else host.owner()

    @property
    def groups(self) -> list[str]:
        """The user's supplementary groups, for a container. A rootless engine has no ids for them."""
        return [] if self._is_rootless else host.groups()

    @property
    def _is_rootless(self) -> bool:
        return any("rootless" in option for option in self.info.get("SecurityOptions") or ())

    def inspect(self, image: str) -> dict[str, Any] | None:
        with engine_errors(f"look up {image}"):
            try:
                return dict(self.api.inspect_image(image))
            except docker.errors.NotFound:
                return None

    def fetch(self, image: str) -> dict[str, Any]:
        """Returns the engine's description of the image, which is pulled only if it is absent."""
        if found := self.inspect(image):
            return found
        try:
            with progress.working(f"Pulling {image}", slow=True), engine_errors(f"pull {image}"):
                login = self.credentials(image)
                stream = self.api.pull(image, stream=True, decode=True, platform=PLATFORM, auth_config=login)
                for _ in checked(stream):
                    pass
        except EngineFault as fault:
            hint = "Check the name and the network, or name an image that is here."
            raise EngineFault(fault.summary, hint, detail=fault.detail) from None
        return self.inspect(image) or {}

    def credentials(self, image: str) -> dict[str, str]:
        """Returns the login from Docker's own configuration, or none if its helper is broken, as is common on WSL2."""
        registry, _ = docker.auth.resolve_repository_name(image)
        try:
            return dict(docker.auth.load_config().resolve_authconfig(registry) or {})
        except HELPER_ERRORS:
            return {}

    @property
    def network(self) -> str | None:
        """The network in which a container reaches whatever this machine does, such as a VPN or a local proxy."""
        return "host" if self.shares_files else None

    def run_briefly(
        self,
        image: str,
        command: list[str],
        *,
        gpu: bool,
        mounts: Sequence[Mount] = (),
        network: bool = False,
        user: str | None = None,
    ) -> str:
        """Runs a short command in a new container, and returns what it printed."""
        with engine_errors("start a container"):
            settings = self.api.create_host_config(
                device_requests=ALL_GPUS if gpu else None,
                mounts=list(mounts),
                network_mode=self.network if network else "none",
            )
            container = self.api.create_container(image, entrypoint=command, user=user, host_config=settings)
            try:
                self.api.start(container)
                self.api.wait(container, timeout=300)
                return str(self.api.logs(container).decode(errors="replace"))
            finally:
                self.api.remove_container(container, v=True, force=True)

    def remove_container(self, container: str) -> None:
        """Waits until the container is gone, and its mounts with it. An engine that has gone away is no error."""
        with suppress(EngineFault), engine_errors("remove the container"):
            try:
                self.api.remove_container(container, v=True, force=True)
            except docker.errors.APIError:  # The engine is removing it already.
                self.api.wait(container, condition="removed", timeout=_SECONDS_TO_REMOVE)

    def read_file(self, image: str, path: str) -> str | None:
        """Returns the text of a file in an image, or None if there is no such file."""
        with engine_errors(f"read {path} from {image}"):
            container = self.api.create_container(image, command=["true"])
            try:
                chunks, _ = self.api.get_archive(container, path)
                with tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as archive:
                    file = archive.extractfile(archive.getmembers()[0])
                    return file.read().decode() if file else None
            except docker.errors.NotFound:
                return None
            finally:
                self.api.remove_container(container, v=True, force=True)


def checked(stream: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Yields the engine's messages, and raises any failure that it reports among them after it has answered 200."""
    for message in stream:
        if "error" in message:
            raise docker.errors.APIError("stream", explanation=message["error"])
        yield message


@contextmanager
def as_a_socket() -> Iterator[None]:
    """Turns the error of a Windows named pipe, which is no OSError, into a BrokenPipeError."""
    try:
        yield
    except PIPE_ERRORS as error:
        raise BrokenPipeError(str(error)) from None

"""The Docker runtime.

Where the engine shares this file system, a trial mounts the store into the base image, which takes a second where a
build takes a minute. Elsewhere, and for the answer that is handed over, it runs in the lock's own image.
"""

import io
import os
import tarfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import docker.errors
from docker.types import DriverConfig, LogConfig, Mount
from docker.utils.socket import STDOUT, frames_iter

from builder.image.build import Images, store_entry_for
from builder.image.render import base_reference
from builder.model.errors import Fault
from builder.model.lock import Lock
from builder.model.progress import Progress
from builder.model.variables import combined
from builder.runtime import container_shell, workspace
from builder.runtime.container_environment import (
    DIRECTX_LIBRARIES,
    LABEL,
    SHARED_MEMORY,
    ContainerEnvironment,
    bind,
    container_variables,
)
from builder.runtime.interface import Command, Job, Listener
from builder.store.installer import Installer
from builder.system import host, resources
from builder.system.engine import ALL_GPUS, engine_errors

PROBE = "/opt/envbuild-probe"
_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class _NoOverlay(Exception):
    pass


class DockerRuntime:
    name = "docker"

    def __init__(
        self,
        images: Images,
        installer: Installer,
        progress: Progress,
        *,
        real_images: bool = False,
        image: str | None = None,
        memory: str | None = None,
    ) -> None:
        """`image` is a finished one to use in place of any of our own."""
        self.images = images
        self.engine = images.engine
        self.memory = memory
        self._store = installer.store
        self._installer = installer
        self._progress = progress
        self._real_images = real_images or not self.engine.shares_files
        self._image = image
        self._overlays = self.engine.shares_files and not os.environ.get("ENVBUILD_NO_OVERLAY")
        self._copy_plans = cache(self._plan_copies)

    def check(self, lock: Lock, progress: Progress, *, gpu: bool) -> None:
        """Fails before any download if trials could not run here."""
        image = self._image or base_reference(lock)
        self.engine.fetch(image, progress)
        if gpu and lock.cuda:
            self.engine.run_briefly(image, ["true"], gpu=True)

    def execute(self, lock: Lock, command: Command, progress: Progress) -> int:
        with self.placed(lock, progress) as placement:
            return container_shell.execute(self.engine, placement, command, cuda=bool(lock.cuda), memory=self.memory)

    def prepare(self, lock: Lock, progress: Progress) -> None:
        with self.placed(lock, progress):
            pass

    def build_ahead(self, lock: Lock, progress: Progress, *, tensorflow: bool) -> None:
        self.images.build_ahead(lock, progress, tensorflow=tensorflow)

    def run(self, lock: Lock, job: Job, progress: Progress) -> dict[str, Any]:
        with self.placed(lock, progress) as placement:
            try:
                return self._run(lock, placement, job, progress)
            except _NoOverlay:
                self._overlays = False
                return self._run(lock, placement, job, progress)

    @contextmanager
    def placed(self, lock: Lock, progress: Progress) -> Iterator[ContainerEnvironment]:
        if self._real_images or lock.system or self._image:
            image = self._image or self.images.build(lock, progress)
            described = self.engine.fetch(image, progress)["Config"]["Env"]
            with self._store.holding([store_entry_for(image.rpartition(":")[2])]):
                yield ContainerEnvironment(image, dict(variable.split("=", 1) for variable in described))
            return
        self.engine.fetch(base_reference(lock), progress)
        with self._installer.installed(lock, progress) as installed:
            mounts = [bind(path, read_only=True) for path in installed.read_only] + list(map(bind, installed.bytecode))
            variables = combined({"PATH": _SYSTEM_PATH, "LANG": "C.UTF-8"}, installed.variables, lock.variables)
            yield ContainerEnvironment(base_reference(lock), variables, mounts)

    def _run(self, lock: Lock, placement: ContainerEnvironment, job: Job, progress: Progress) -> dict[str, Any]:
        with self._store.scratch(outside=job.folders) as scratch, self._isolated(job, scratch) as folders:
            directory = host.inside(job.directory) if job.directory else "/tmp"
            description = job.description(directory=directory, temporary="/tmp")
            directx = job.gpu and not lock.cuda
            mounts = [*placement.mounts, *folders, *(bind(path, read_only=True) for path in job.read_only)]
            settings = self.engine.api.create_host_config(
                mounts=mounts + ([DIRECTX_LIBRARIES] if directx else []),
                devices=["/dev/dxg"] if directx else None,
                device_requests=ALL_GPUS if job.gpu and lock.cuda else None,
                shm_size=SHARED_MEMORY,
                mem_limit=self.memory,
                memswap_limit=self.memory,
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                log_config=LogConfig(type="none"),
                auto_remove=True,
            )
            with engine_errors("run the trial"):
                container = self.engine.api.create_container(
                    placement.image,
                    entrypoint=["python", f"{PROBE}/site/sitecustomize.py"],
                    command=["supervisor", description],
                    environment=container_variables(placement, job.variables, gpu=job.gpu),
                    user=self.engine.user,
                    # Standard input closes when envbuild dies, however it dies, and the supervisor then ends the run.
                    stdin_open=True,
                    labels={LABEL: "trial"},
                    host_config=settings,
                    use_config_proxy=False,
                )
                return self._attend(container, Listener(progress))

    def _attend(self, container: dict[str, str], listener: Listener) -> dict[str, Any]:
        api = self.engine.api
        with ExitStack() as cleanup:
            cleanup.callback(self._remove, container)
            try:
                api.put_archive(container, "/", _probe_archive())
                stream = api.attach_socket(container, params={"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
                cleanup.callback(stream.close)
                api.start(container)
            except docker.errors.APIError as error:
                if self._overlays and "lowerdir=" in str(error.explanation):
                    raise _NoOverlay from None
                raise
            for number, data in frames_iter(stream, tty=False):  # type: ignore[no-untyped-call]
                (listener.events if number == STDOUT else listener.output)(data)
        return listener.result()

    def _remove(self, container: dict[str, str]) -> None:
        """Waits until it is gone: its overlay must be unmounted before the scratch folder is cleared."""
        with suppress(Fault), engine_errors("remove the container"):
            try:
                self.engine.api.remove_container(container, v=True, force=True)
            except docker.errors.APIError:  # The engine is removing it already.
                self.engine.api.wait(container, condition="removed", timeout=30)

    @contextmanager
    def _isolated(self, job: Job, scratch: Path) -> Iterator[list[Mount]]:
        if not job.folders:
            yield []
        elif self._overlays and not any(map(workspace.has_mounts_below, job.folders)):
            overlays = [workspace.overlay(folder, scratch / str(n)) for n, folder in enumerate(job.folders)]
            yield list(map(_overlay_volume, overlays))
            workspace.keep_written(overlays[0].written, job.keep_files_in)
        else:
            mounts = []
            for number, plan in enumerate(self._copy_plans(tuple(job.folders))):
                plan.make_copy(scratch / str(number))
                mounts.append(Mount(host.inside(plan.folder), str(scratch / str(number)), type="bind"))
                mounts += [bind(path, read_only=True) for path in plan.shared]
            started = time.time()
            yield mounts
            workspace.keep_written(scratch / "0", job.keep_files_in, since=started)

    def _plan_copies(self, folders: Sequence[Path]) -> list[workspace.CopyPlan]:
        plans = [workspace.CopyPlan.of(folder) for folder in folders]
        workspace.announce_copies(plans, self._progress, consequence="so mounted read-only")
        return plans


def _overlay_volume(overlay: workspace.Overlay) -> Mount:
    """The engine mounts it, so the container needs no privileges. It is anonymous, and goes with the container."""
    options = {"type": "overlay", "device": "overlay", "o": f"{overlay.options},redirect_dir=on"}
    return Mount(str(overlay.target), None, no_copy=True, driver_config=DriverConfig("local", options))


@cache
def _probe_archive() -> bytes:
    """Copied in and not mounted, so that `verify` and `publish` work with a remote engine too."""

    def readable(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        member.mode, member.uid, member.gid = 0o755, 0, 0
        return None if "__pycache__" in member.name else member

    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        archive.add(resources.PROBE, PROBE.lstrip("/"), filter=readable)
    return data.getvalue()

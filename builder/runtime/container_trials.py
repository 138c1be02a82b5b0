"""Running the probe's supervisor in a container, with the user's folders protected from the script."""

import io
import tarfile
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path

import docker.errors
from docker.types import DriverConfig, HostConfig, LogConfig, Mount
from docker.utils.socket import STDOUT, frames_iter

from builder.model.errors import Fault
from builder.model.progress import Progress
from builder.runtime import workspace
from builder.runtime.container_environment import (
    DIRECTX_DEVICE,
    DIRECTX_LIBRARIES,
    LABEL,
    SHARED_MEMORY,
    ContainerEnvironment,
    bind,
)
from builder.runtime.facts import Facts
from builder.runtime.interface import Job
from builder.runtime.listener import Listener
from builder.runtime.probe_arguments import supervisor_arguments
from builder.runtime.workspace import CopyPlan, Overlay
from builder.store.store import Store
from builder.system import host, resources
from builder.system.engine import ALL_GPUS, Engine, engine_errors

PROBE = "/opt/envbuild-probe"
"""Where the probe is inside the container."""
_TEMPORARY = "/tmp"
_SECONDS_TO_REMOVE = 30


class _OverlayRefused(Exception):
    """The engine could not mount an overlay."""


class ContainerTrials:
    def __init__(self, engine: Engine, store: Store, progress: Progress, *, memory: str | None) -> None:
        self._engine = engine
        self._store = store
        self._progress = progress
        self._memory = memory
        self._use_overlays = engine.shares_files and not workspace.overlays_are_turned_off()
        self._copy_plans = cache(self._plan_copies)

    def run(self, environment: ContainerEnvironment, job: Job, progress: Progress) -> Facts:
        """If the engine refuses an overlay, this trial and all later ones work on copies."""
        try:
            return self._run(environment, job, progress)
        except _OverlayRefused:
            self._use_overlays = False
            return self._run(environment, job, progress)

    def _run(self, environment: ContainerEnvironment, job: Job, progress: Progress) -> Facts:
        with self._store.scratch(outside=job.folders) as scratch, self._isolated(job, scratch) as folder_mounts:
            host_config = self._host_config(environment, job, folder_mounts)
            with engine_errors("run the trial"):
                container = self._create(environment, job, host_config)
                return self._supervise(container, Listener(progress))

    def _host_config(self, environment: ContainerEnvironment, job: Job, folder_mounts: list[Mount]) -> HostConfig:
        uses_cuda = job.gpu and environment.has_cuda
        uses_directx = job.gpu and not environment.has_cuda
        mounts = environment.mounts + folder_mounts
        mounts += [bind(path, read_only=True) for path in job.read_only]
        if uses_directx:
            mounts.append(DIRECTX_LIBRARIES)
        host_config: HostConfig = self._engine.api.create_host_config(
            mounts=mounts,
            devices=[DIRECTX_DEVICE] if uses_directx else None,
            device_requests=ALL_GPUS if uses_cuda else None,
            shm_size=SHARED_MEMORY,
            mem_limit=self._memory,
            memswap_limit=self._memory,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            log_config=LogConfig(type="none"),
            auto_remove=True,
        )
        return host_config

    def _create(self, environment: ContainerEnvironment, job: Job, host_config: HostConfig) -> str:
        """Returns the new container's id."""
        directory = host.inside(job.directory) if job.directory else _TEMPORARY
        created = self._engine.api.create_container(
            environment.image,
            entrypoint=["python", f"{PROBE}/site/sitecustomize.py"],
            command=supervisor_arguments(job, directory=directory, temporary=_TEMPORARY),
            environment=environment.variables_with(job.variables, gpu=job.gpu),
            user=self._engine.user,
            # Standard input closes when envbuild dies, however it dies, and the supervisor then ends the run.
            stdin_open=True,
            labels={LABEL: "trial"},
            host_config=host_config,
            use_config_proxy=False,
        )
        return str(created["Id"])

    def _supervise(self, container: str, listener: Listener) -> Facts:
        """Starts the container, passes its two streams to the listener until it ends, and removes it."""
        api = self._engine.api
        with ExitStack() as cleanup:
            cleanup.callback(self._remove, container)
            try:
                api.put_archive(container, "/", _probe_archive())
                socket = api.attach_socket(container, params={"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
                cleanup.callback(socket.close)
                api.start(container)
            except docker.errors.APIError as error:
                if self._use_overlays and "lowerdir=" in str(error.explanation):
                    raise _OverlayRefused from None
                raise
            for stream, data in frames_iter(socket, tty=False):  # type: ignore[no-untyped-call]
                if stream == STDOUT:
                    listener.events(data)
                else:
                    listener.output(data)
        return listener.facts()

    def _remove(self, container: str) -> None:
        """Waits until the container is gone: its overlay must be unmounted before the scratch folder is cleared."""
        with suppress(Fault), engine_errors("remove the container"):
            try:
                self._engine.api.remove_container(container, v=True, force=True)
            except docker.errors.APIError:  # The engine is removing it already.
                self._engine.api.wait(container, condition="removed", timeout=_SECONDS_TO_REMOVE)

    def _isolated(self, job: Job, scratch: Path) -> AbstractContextManager[list[Mount]]:
        """Gives the mounts that stand for the job's folders, and then keeps what the job wrote."""
        if not job.folders:
            return nullcontext([])
        if self._use_overlays and not any(map(workspace.has_mounts_below, job.folders)):
            return _under_overlays(job, scratch)
        return _in_copies(job, self._copy_plans(tuple(job.folders)), scratch)

    def _plan_copies(self, folders: tuple[Path, ...]) -> list[CopyPlan]:
        plans = [CopyPlan.of(folder) for folder in folders]
        workspace.announce_copies(plans, self._progress, consequence="so mounted read-only")
        return plans


@contextmanager
def _under_overlays(job: Job, scratch: Path) -> Iterator[list[Mount]]:
    overlays = workspace.prepare_overlays(job.folders, scratch)
    yield [_overlay_volume(overlay) for overlay in overlays]
    workspace.keep_written(overlays[0].written, job.keep_files_in)


@contextmanager
def _in_copies(job: Job, plans: Sequence[CopyPlan], scratch: Path) -> Iterator[list[Mount]]:
    copies = [scratch / str(number) for number in range(len(plans))]
    mounts = []
    for plan, copy in zip(plans, copies, strict=True):
        plan.make_copy(copy)
        mounts.append(Mount(host.inside(plan.folder), str(copy), type="bind"))
        mounts += [bind(path, read_only=True) for path in plan.shared]
    started = time.time()
    yield mounts
    workspace.keep_written(copies[0], job.keep_files_in, since=started)


def _overlay_volume(overlay: Overlay) -> Mount:
    """The engine mounts it, so the container needs no privileges. It is anonymous, and goes with the container."""
    options = {"type": "overlay", "device": "overlay", "o": f"{overlay.options},redirect_dir=on"}
    return Mount(str(overlay.target), None, no_copy=True, driver_config=DriverConfig("local", options))


@cache
def _probe_archive() -> bytes:
    """The probe is copied in and not mounted, so that `verify` and `publish` work with a remote engine too."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        archive.add(resources.PROBE, PROBE.lstrip("/"), filter=_readable_by_all)
    return data.getvalue()


def _readable_by_all(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    if "__pycache__" in member.name:
        return None
    member.mode = 0o755
    member.uid = 0
    member.gid = 0
    return member

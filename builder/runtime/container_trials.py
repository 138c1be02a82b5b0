"""Running the probe's supervisor in a container, with the user's folders protected from the script."""

import io
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import docker.errors
from docker.types import HostConfig, LogConfig, Mount
from docker.utils.socket import STDOUT, frames_iter

from builder.model.errors import Fault
from builder.model.progress import Progress
from builder.model.wording import some_of
from builder.runtime import workspace
from builder.runtime.container_environment import (
    DIRECTX_DEVICE,
    DIRECTX_LIBRARIES,
    LABEL,
    SHARED_MEMORY,
    ContainerEnvironment,
    bind,
)
from builder.runtime.container_folders import ContainerFolders
from builder.runtime.container_home import TEMPORARY, home_inside
from builder.runtime.downloads import downloads_for
from builder.runtime.facts import Facts
from builder.runtime.interface import Job
from builder.runtime.listener import Listener
from builder.runtime.places import Places, announce_unsearched, find_places
from builder.runtime.probe_arguments import supervisor_arguments
from builder.runtime.workspace import CopyPlan
from builder.store.store import Store
from builder.system import host, resources
from builder.system.engine import ALL_GPUS, Engine, engine_errors
from builder.system.files import remove_tree

PROBE = "/opt/envbuild-probe"
"""Where the probe is inside the container."""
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
        self._places = cache(self._find_places)
        self._copy_plans = cache(self._plan_copies)

    def run(self, environment: ContainerEnvironment, job: Job, progress: Progress) -> Facts:
        """If the engine refuses an overlay, this trial and all later ones work on copies."""
        try:
            return self._run(environment, job, progress)
        except _OverlayRefused:
            self._use_overlays = False
            return self._run(environment, job, progress)

    def _run(self, environment: ContainerEnvironment, job: Job, progress: Progress) -> Facts:
        places = self._places(tuple(job.folders), tuple(job.further_paths))
        with downloads_for(self._store, job) as downloads, self._scratch(environment, places) as scratch:
            folders = self._protected(job, places, scratch)
            folders.add_downloads(downloads, overlays=self._use_overlays)
            read_only = [bind(path, read_only=True) for path in job.read_only]
            host_config = self._host_config(environment, job, folders.finish(environment.mounts + read_only))
            with engine_errors("run the trial"):
                container = self._create(environment, job, host_config, home=home_inside(places))
                facts = self._supervise(container, folders.links, Listener(progress))
            folders.keep_written()
            downloads.share(facts)
        return facts

    def _host_config(self, environment: ContainerEnvironment, job: Job, mounts: list[Mount]) -> HostConfig:
        uses_cuda = job.gpu and environment.has_cuda
        uses_directx = job.gpu and not environment.has_cuda
        if uses_directx:
            mounts = [*mounts, DIRECTX_LIBRARIES]
        host_config: HostConfig = self._engine.api.create_host_config(
            mounts=mounts,
            devices=[DIRECTX_DEVICE] if uses_directx else None,
            device_requests=ALL_GPUS if uses_cuda else None,
            shm_size=SHARED_MEMORY,
            mem_limit=self._memory,
            memswap_limit=self._memory,
            group_add=self._engine.groups,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            log_config=LogConfig(type="none"),
            auto_remove=True,
        )
        return host_config

    def _create(self, environment: ContainerEnvironment, job: Job, host_config: HostConfig, *, home: str) -> str:
        """Returns the new container's id."""
        directory = host.inside(job.directory) if job.directory else TEMPORARY
        created = self._engine.api.create_container(
            environment.image,
            entrypoint=["python", f"{PROBE}/site/sitecustomize.py"],
            command=supervisor_arguments(job, directory=directory, temporary=TEMPORARY),
            environment=environment.variables_with(job.variables, home=home, gpu=job.gpu),
            user=self._engine.user,
            # Standard input closes when envbuild dies, however it dies, and the supervisor then ends the run.
            stdin_open=True,
            labels={LABEL: "trial"},
            host_config=host_config,
            use_config_proxy=False,
        )
        return str(created["Id"])

    def _supervise(self, container: str, links: Mapping[str, str], listener: Listener) -> Facts:
        """Starts the container, passes its two streams to the listener until it ends, and removes it."""
        api = self._engine.api
        with ExitStack() as cleanup:
            cleanup.callback(self._remove, container)
            try:
                api.put_archive(container, "/", _probe_archive())
                if links:
                    api.put_archive(container, "/", _link_archive(links))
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

    @contextmanager
    def _scratch(self, environment: ContainerEnvironment, places: Places) -> Iterator[Path]:
        """Gives a folder for one trial, and afterwards removes even what the user may not."""
        folders = self._store.abandoned_scratch()
        try:
            with self._store.scratch(outside=places.folders) as scratch:
                folders.append(scratch)
                yield scratch
        finally:
            if self._engine.shares_files:
                self._remove_leftovers(environment.image, folders)

    def _remove_leftovers(self, image: str, folders: Sequence[Path]) -> None:
        """The engine mounts overlays as root, and they leave files of other owners in the scratch folder."""
        for folder in folders:
            remove_tree(folder)
            if folder.exists():
                mount = Mount("/scratch", str(folder), type="bind")
                command = ["find", "/scratch", "-xdev", "-mindepth", "1", "-delete"]
                with suppress(Fault):  # A later trial tries again.
                    self._engine.run_briefly(image, command, gpu=False, mounts=[mount], user="0:0")
                remove_tree(folder)

    def _find_places(self, folders: tuple[Path, ...], further_paths: tuple[Path, ...]) -> Places:
        places = find_places(folders, further_paths)
        announce_unsearched(places, self._progress, consequence="may be missing in the container")
        return places

    def _protected(self, job: Job, places: Places, scratch: Path) -> ContainerFolders:
        folders = ContainerFolders(job, places, scratch)
        plans = self._copy_plans(places, self._use_overlays)
        for plan in plans:
            folders.add_copy(plan)
        copied = {plan.folder for plan in plans}
        for folder in places.folders:
            if folder not in copied:
                folders.add_overlay(folder)
        return folders

    def _plan_copies(self, places: Places, use_overlays: bool) -> list[CopyPlan]:
        """With overlays, only single files and the folders with a disk mounted inside are copied."""
        if not places.folders:
            return []
        if not use_overlays:
            plans = workspace.plan_copies(places)
            workspace.announce_copies(plans, self._progress, consequence="so mounted read-only")
            return plans
        with_disks = tuple(filter(workspace.has_mounts_below, places.folders))
        plans = workspace.plan_copies(Places(folders=with_disks, files=places.files))
        shared = [host.shown(path) for plan in plans for path in plan.shared]
        if shared:
            self._progress.note(f"Too big to copy, and so mounted read-only: {some_of(shared, most=5)}.")
        return plans


def _link_archive(links: Mapping[str, str]) -> bytes:
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for path, target in links.items():
            member = tarfile.TarInfo(path.lstrip("/"))
            member.type = tarfile.SYMTYPE
            member.linkname = target
            archive.addfile(member)
    return data.getvalue()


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

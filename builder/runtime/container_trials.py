"""Running the probe's supervisor in a container, with the user's folders protected from the script."""

import io
import tarfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path

import docker.errors
from docker.types import HostConfig, Mount
from docker.utils.socket import STDOUT, frames_iter

from builder.model.errors import Fault
from builder.model.progress import Progress
from builder.runtime import workspace
from builder.runtime.container_environment import ContainerEnvironment, bind
from builder.runtime.container_folders import ContainerFolders
from builder.runtime.container_home import TEMPORARY, home_inside
from builder.runtime.container_settings import trial_settings
from builder.runtime.container_shipment import link_archive, plan_shipment
from builder.runtime.downloads import downloads_for
from builder.runtime.facts import Facts
from builder.runtime.interface import Job
from builder.runtime.lent_downloads import lent_downloads
from builder.runtime.listener import Listener
from builder.runtime.places import Places, announce_unsearched, find_places
from builder.runtime.probe_arguments import sending_written, supervisor_arguments
from builder.runtime.workspace import CopyPlan
from builder.runtime.written_files import ListenerForFiles
from builder.store.store import Store
from builder.system import host, resources, threads
from builder.system.engine import LABEL, Engine, engine_errors
from builder.system.files import remove_tree

PROBE = "/opt/envbuild-probe"
"""Where the probe is inside the container."""


class _OverlayRefused(Exception):
    """The engine could not mount an overlay, or would mount an empty folder in its place."""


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
        if not self._engine.mounts_our_folders:
            return self._run_on_shipment(environment, job, progress)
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
            for file, patched in job.patched.items():
                read_only.append(Mount(host.inside(file), str(patched), type="bind", read_only=True))
            host_config = self._host_config(environment, job, folders.finish(environment.mounts + read_only))
            archives = [link_archive(folders.links)] if folders.links else []
            with engine_errors("run the trial"):
                container = self._create(environment, job, places, host_config, _arguments(job), self._engine.user)
                self._insist_on_overlays(container, host_config["Mounts"])
                facts = self._supervise(container, archives, Listener(progress))
            folders.keep_written()
            downloads.share(facts)
        return facts

    def _run_on_shipment(self, environment: ContainerEnvironment, job: Job, progress: Progress) -> Facts:
        """The trial gets copies inside its container, and sends back what the script wrote in the project."""
        places = self._places(tuple(job.folders), tuple(job.further_paths))
        shipment = plan_shipment(self._engine, job, places, self._progress)
        host_config = self._host_config(environment, job, environment.mounts + shipment.mounts)
        with lent_downloads(environment.node, job, places, progress) as downloads:
            if job.folders and job.keep_files_in:
                arguments = sending_written(job.folders[0], _arguments(job))
                listener: Listener = ListenerForFiles(progress, job.keep_files_in)
            else:
                arguments = _arguments(job)
                listener = Listener(progress)
            with engine_errors("run the trial"):
                container = self._create(environment, job, places, host_config, arguments, shipment.user)
                facts = self._supervise(container, shipment.archives(downloads.links), listener)
            downloads.share(facts)
        return facts

    def _host_config(self, environment: ContainerEnvironment, job: Job, mounts: list[Mount]) -> HostConfig:
        return trial_settings(self._engine, mounts, gpu=job.gpu, has_cuda=environment.has_cuda, memory=self._memory)

    def _create(
        self,
        environment: ContainerEnvironment,
        job: Job,
        places: Places,
        host_config: HostConfig,
        arguments: list[str],
        user: str | None,
    ) -> str:
        """Returns the new container's id."""
        created = self._engine.api.create_container(
            environment.image,
            entrypoint=["python", f"{PROBE}/site/sitecustomize.py"],
            command=arguments,
            environment=environment.variables_with(job.variables, home=home_inside(places), gpu=job.gpu),
            user=user,
            # Standard input closes when envbuild dies, however it dies, and the supervisor then ends the run.
            stdin_open=True,
            labels={LABEL: "trial"},
            host_config=host_config,
            use_config_proxy=False,
        )
        return str(created["Id"])

    def _supervise(self, container: str, archives: Iterable[bytes], listener: Listener) -> Facts:
        """Unpacks the archives in the container, runs it with the listener on its two streams, and removes it."""
        api = self._engine.api
        with ExitStack() as cleanup:
            # Its overlays must be unmounted before the scratch folder is cleared.
            cleanup.callback(self._engine.remove_container, container)
            try:
                api.put_archive(container, "/", _probe_archive())
                for archive in archives:
                    api.put_archive(container, "/", archive)
                socket = api.attach_socket(container, params={"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
                cleanup.callback(socket.close)
                api.start(container)
            except docker.errors.APIError as error:
                if self._use_overlays and "lowerdir=" in str(error.explanation):
                    raise _OverlayRefused from None
                raise
            threads.interruptibly(partial(_pass_on, socket, listener))
        return listener.facts()

    def _insist_on_overlays(self, container: str, asked: Sequence[Mount]) -> None:
        """Podman makes the volumes and drops their options, so the script would find the user's folders empty."""
        targets = {mount["Target"] for mount in asked if "DriverConfig" in mount.get("VolumeOptions", {})}
        if not targets:
            return
        api = self._engine.api
        overlays = set()
        for mount in api.inspect_container(container)["Mounts"]:
            if mount["Type"] == "volume" and api.inspect_volume(mount["Name"]).get("Options"):
                overlays.add(mount["Destination"])
        if not targets <= overlays:
            self._engine.remove_container(container)
            raise _OverlayRefused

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
        workspace.announce_read_only(plans, self._progress)
        return plans


def _pass_on(socket: object, listener: Listener) -> None:
    for stream, data in frames_iter(socket, tty=False):  # type: ignore[no-untyped-call]
        if stream == STDOUT:
            listener.events(data)
        else:
            listener.output(data)


def _arguments(job: Job) -> list[str]:
    directory = host.inside(job.directory) if job.directory else TEMPORARY
    return supervisor_arguments(job, directory=directory, temporary=TEMPORARY)


@cache
def _probe_archive() -> bytes:
    """The probe is copied in and not mounted, so that it works with a remote engine too."""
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

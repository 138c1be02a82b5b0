"""Running the probe's supervisor in a container, with the user's folders protected from the script."""

import io
import tarfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path

import docker.errors
from docker.types import Mount
from docker.utils.socket import STDOUT, frames_iter

from builder import resources
from builder.isolation import plan
from builder.isolation.archive import pack
from builder.isolation.places import TEMPORARY, container_home
from builder.isolation.plan import Abilities, MountKind, View
from builder.isolation.sandbox import OverlaysRefused
from builder.isolation.workspace import Attachment, Workspace
from builder.model.errors import Fault
from builder.runtime.docker.remote import ListenerForFiles, lent_downloads, plan_shipment
from builder.runtime.docker.settings import ContainerEnvironment, docker_mount, trial_settings
from builder.runtime.facts import Facts
from builder.runtime.interface import Job
from builder.runtime.isolated_runs import IsolatedRuns, Run
from builder.runtime.output import Listener, OutputLog
from builder.runtime.probe import PROBE, supervisor_command, with_file_sender
from builder.store.store import Store
from builder.system import threads
from builder.system.engine import LABEL, Engine, engine_errors
from builder.system.files import remove_tree

_ANY_USER = "1000:1000"
"""The owner of the files that are sent from Windows, which has no user ids."""


class ContainerTrials:
    def __init__(self, engine: Engine, store: Store, *, memory: str | None) -> None:
        self._engine = engine
        self._store = store
        self._memory = memory
        self._runs = IsolatedRuns(store, Abilities(overlays=engine.shares_files))

    def run(self, environment: ContainerEnvironment, job: Job, log: OutputLog) -> Facts:
        own = View(read_only=environment.read_only, shared=environment.shared)
        if not self._engine.mounts_our_folders:
            return self._run_on_shipment(environment, job, self._runs.view_of(job, own), log)
        scratch = partial(self._scratch, environment.image)
        return self._runs.run(job, own, partial(self._carry_out, environment), log, scratch=scratch)

    def _carry_out(self, environment: ContainerEnvironment, run: Run) -> tuple[Facts, Workspace]:
        workspace = Workspace(run.mounts, run.scratch)
        mounts = [docker_mount(attachment) for attachment in workspace.attachments.values()]
        links = [plan.Mount(MountKind.LINK, link, (target,)) for link, target in workspace.links.items()]
        command = supervisor_command(run.job, temporary=TEMPORARY, guard=run.is_writable)
        with engine_errors("run the trial"):
            container = self._create(environment, run.job, mounts, command, self._engine.user)
            self._insist_on_overlays(container, mounts)
            return self._supervise(container, [pack(links)] if links else [], run.listener), workspace

    def _run_on_shipment(self, environment: ContainerEnvironment, job: Job, view: View, log: OutputLog) -> Facts:
        """Runs a trial on copies that are sent into its container, and gets back what it wrote in the project."""
        planned = plan_shipment(job, view, self._engine.lacks)
        too_big = [
            mount for mount in planned if mount.kind is MountKind.READ_ONLY and mount.target not in job.read_only
        ]
        mounts = [docker_mount(Attachment(mount.target, mount.source, read_only=True)) for mount in too_big]
        own_files = [plan.Mount(MountKind.COPY, path, (path,)) for path in job.read_only]
        user = self._engine.user or _ANY_USER
        user_id, group_id = map(int, user.split(":"))
        command = supervisor_command(job, temporary=TEMPORARY)
        listener = Listener(log)
        if job.folders and job.keep_files_in:
            command = with_file_sender(job.folders[0], command)
            listener = ListenerForFiles(log, job.keep_files_in)
        with lent_downloads(environment.node, job, planned) as (links, share_downloads):
            empty = [mount for mount in planned if mount.kind is MountKind.EMPTY]
            # Each copy has an archive of its own, since the limit is for one.
            archives = (pack([*empty, mount], owner=(user_id, group_id)) for mount in (*planned, *own_files, *links))
            with engine_errors("run the trial"):
                facts = self._supervise(self._create(environment, job, mounts, command, user), archives, listener)
            share_downloads(facts)
        return facts

    def _create(
        self, environment: ContainerEnvironment, job: Job, mounts: list[Mount], command: list[str], user: str | None
    ) -> str:
        """Creates a trial's container, and returns its id."""
        mounts = mounts + environment.volumes
        settings = trial_settings(
            self._engine, mounts, gpu=job.gpu, uses_directml=environment.uses_directml, memory=self._memory
        )
        created = self._engine.api.create_container(
            environment.image,
            entrypoint=command[:1],
            command=command[1:],
            environment=environment.variables_with(job.variables, home=container_home(job.folders), gpu=job.gpu),
            user=user,
            # Standard input closes when envbuild dies, however it dies, and the supervisor then ends the run.
            stdin_open=True,
            labels={LABEL: "trial"},
            host_config=settings,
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
                if "lowerdir=" in str(error.explanation):
                    raise OverlaysRefused(()) from None
                raise
            threads.interruptibly(partial(_pass_on, socket, listener))
        return listener.facts()

    def _insist_on_overlays(self, container: str, asked: Sequence[Mount]) -> None:
        """Removes the container and raises OverlaysRefused unless it has the overlays that were asked for.

        Podman makes the volumes and drops their options, so the script would find the user's folders empty.
        """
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
            raise OverlaysRefused(())

    @contextmanager
    def _scratch(self, image: str, *, outside: Iterable[Path]) -> Iterator[Path]:
        """Yields a folder for one trial, and afterwards removes even the files that the user may not."""
        folders = self._store.abandoned_scratch()
        try:
            with self._store.scratch(outside=outside) as scratch:
                folders.append(scratch)
                yield scratch
        finally:
            if self._engine.shares_files:
                self._remove_leftovers(image, folders)

    def _remove_leftovers(self, image: str, folders: Sequence[Path]) -> None:
        """Removes scratch folders, if need be as root in a container.

        The engine mounts overlays as root, and they leave files of other owners there.
        """
        for folder in folders:
            remove_tree(folder)
            if folder.exists():
                mount = Mount("/scratch", str(folder), type="bind")
                command = ["find", "/scratch", "-xdev", "-mindepth", "1", "-delete"]
                with suppress(Fault):  # A later trial tries again.
                    self._engine.run_briefly(image, command, gpu=False, mounts=[mount], user="0:0")
                remove_tree(folder)


def _pass_on(socket: object, listener: Listener) -> None:
    for stream, data in frames_iter(socket, tty=False):  # type: ignore[no-untyped-call]
        if stream == STDOUT:
            listener.events(data)
        else:
            listener.output(data)


@cache
def _probe_archive() -> bytes:
    """Returns the probe as a tar archive. It is copied in and not mounted, so that a remote engine works too."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        archive.add(resources.PROBE, PROBE.as_posix().lstrip("/"), filter=_readable_by_all)
    return data.getvalue()


def _readable_by_all(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    if "__pycache__" in member.name:
        return None
    member.mode = 0o755
    member.uid = 0
    member.gid = 0
    return member

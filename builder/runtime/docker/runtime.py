"""The Docker runtime, and the check that an engine can run its trials.

A trial mounts the store into the base image: this machine's store where the engine shares our files, and else the one
in the engine's volume. Only the answer that is handed over runs in the lock's own image.
"""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from docker.types import HostConfig, Mount

from builder.image.build import Images
from builder.image.debian import base_with_packages
from builder.image.plan import base_reference
from builder.model.errors import EngineFault, InputError
from builder.model.lock import Lock
from builder.model.variables import combined
from builder.runtime.docker import shell
from builder.runtime.docker.gpu import ContainerGpu
from builder.runtime.docker.settings import ContainerEnvironment, trial_settings
from builder.runtime.docker.trials import ContainerTrials
from builder.runtime.facts import Facts
from builder.runtime.interface import Capacity, Command, Job, Runtime
from builder.runtime.output import OutputLog
from builder.store import work
from builder.store.derived_image import entry_of
from builder.store.entry_names import entry_names
from builder.store.installer import Installed, Installer
from builder.store.node import Node
from builder.store.store import Store
from builder.store.volume.helper import Volume
from builder.system import host
from builder.system.containers import ProcessStreams
from builder.system.engine import LABEL, Engine, engine_errors

_BASE_VARIABLES = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}
_CHECK_FOLDER = "/opt/envbuild-check"
_CHECK_PROJECT = "/opt/envbuild-project"
_CHECK_SCRIPT = f"""
echo started
test -e "$1/ours" && touch "$1/theirs" && echo folder
test -n "$(ls -A {_CHECK_PROJECT} 2>/dev/null)" && echo project
for device in /dev/nvidia[0-9]* /dev/dxg; do test -e "$device" && echo gpu; done
"""
"""The check of an engine. It takes the path of our folder, and prints a word for each thing that works."""
_OR_LOCAL = "or use --runtime local."


class DockerRuntime(Runtime):
    name = "docker"

    def __init__(
        self,
        images: Images,
        installer: Installer,
        node: Node,
        *,
        real_images: bool = False,
        image: str | None = None,
        memory: str | None = None,
    ) -> None:
        """Runs everything in `image` if that is given, and with `real_images` each lock in an image built from it."""
        self.engine = images.engine
        self.store = installer.store
        self._images = images
        self._installer = installer
        self._node = node
        self._volume = Volume(self.engine, installer.store)
        self._real_images = real_images
        self._image = image
        self._memory = memory
        self._trials = ContainerTrials(self.engine, installer.store, memory=memory)
        self._gpu = ContainerGpu(self.engine, installer.store, node)

    def fetch_base(self, lock: Lock) -> None:
        self.engine.fetch(self._image or base_reference(lock))

    def check(self, lock: Lock, *, gpu: bool) -> None:
        """Starts one container from the base, to fail before any download if trials could not run here."""
        image = self._image or base_reference(lock)
        check_engine(self.engine, self.store, image, gpu=gpu, uses_directml=lock.uses_directml, memory=self._memory)

    def prepare(self, lock: Lock) -> None:
        with self._environment(lock):
            pass

    def capacity(self) -> Capacity:
        # An engine does not tell how much of its memory is free, and one on this machine has no more than we do.
        memory = self.engine.info.get("MemTotal", 0) // 2
        return Capacity(self.engine.info.get("NCPU", 1), min(memory, host.free_memory()))

    def run(self, lock: Lock, job: Job, log: OutputLog) -> Facts:
        with self._ready_to_run(lock, job.variables, job.project_key, gpu=job.gpu) as environment:
            return self._trials.run(environment, job, log)

    def repair(self, lock: Lock, *, within: float) -> bool:
        if self._real_images or self._image:
            return False  # An image's files were checked when it was made.
        return self._node.call(work.repair, lock, within)

    def installed_releases(self, framework: str) -> set[str]:
        if not (self.engine.shares_files or self._volume.exists()):
            return set()
        return self._node.call(work.list_releases, framework)

    def recommend(self, lock: Lock) -> None:
        """Marks the lock's entries in this machine's store and in the volume. Its image always counts in the first."""
        entries = [*entry_names(lock).values(), self._images.store_entry(lock)]
        if not self.engine.shares_files and self._volume.exists():
            self._node.call(work.recommend, entries)
        self.store.recommend(entries)

    def pin_base(self, lock: Lock) -> tuple[Lock, str | None]:
        pinned = self._images.with_base_digest(lock)
        return pinned, self.engine.fetch(base_reference(pinned))["Id"]

    def with_own_images(self) -> "DockerRuntime":
        return DockerRuntime(self._images, self._installer, self._node, real_images=True, memory=self._memory)

    def execute(self, lock: Lock, command: Command) -> int:
        if not self.engine.mounts_our_folders:
            raise InputError(
                "`exec` writes to your folders, and this Docker engine cannot reach them: "
                "it is on another machine, or its socket was mounted into this container.",
                "Use --runtime local, or make an image with `envbuild build` and run that beside your data.",
            )
        with (
            self._ready_to_run(lock, command.variables, None, gpu=command.gpu) as environment,
            self.store.scratch() as scratch,
        ):
            return shell.execute(self.engine, environment, command, scratch=scratch, memory=self._memory)

    @contextmanager
    def _ready_to_run(
        self, lock: Lock, asked: Mapping[str, str], project_key: str | None, *, gpu: bool
    ) -> Iterator[ContainerEnvironment]:
        with self._environment(lock) as environment:
            if gpu:
                with self._gpu.added_to(environment, asked, project_key) as with_gpu:
                    yield with_gpu
            else:
                yield environment

    def _environment(self, lock: Lock) -> AbstractContextManager[ContainerEnvironment]:
        """Builds or installs the lock's environment, and keeps it from being pruned while the block runs."""
        if self._real_images or self._image:
            return self._from_image(lock)
        return self._from_store(lock)

    @contextmanager
    def _from_image(self, lock: Lock) -> Iterator[ContainerEnvironment]:
        image = self._image or self._images.build(lock)
        assignments = self.engine.fetch(image)["Config"].get("Env") or []
        variables = dict(assignment.split("=", 1) for assignment in assignments)
        with self._holding_image(image):
            yield ContainerEnvironment(image=image, variables=variables, uses_directml=lock.uses_directml)

    @contextmanager
    def _from_store(self, lock: Lock) -> Iterator[ContainerEnvironment]:
        image = base_with_packages(self.engine, self.store, lock)
        with self._holding_image(image), self._installed(lock) as installed:
            variables = combined(_BASE_VARIABLES, installed.variables, lock.variables)
            environment = ContainerEnvironment(image=image, variables=variables, uses_directml=lock.uses_directml)
            if self.engine.shares_files:
                yield replace(environment, read_only={path: path for path in installed.read_only})
            else:
                # Older engines can mount a volume only whole. The owner of the store's files is what protects them.
                yield replace(environment, volumes=[self._volume.mount()], node=self._node)

    def _holding_image(self, image: str) -> AbstractContextManager[None]:
        tag = image.rpartition(":")[2]
        return self.store.holding([entry_of(tag)])

    def _installed(self, lock: Lock) -> AbstractContextManager[Installed]:
        if self.engine.shares_files:
            return self._installer.installed(lock)
        return self._node.hold(work.install, lock)


def check_engine(
    engine: Engine, store: Store, image: str, *, gpu: bool, uses_directml: bool, memory: str | None
) -> None:
    """Raises an EngineFault with the reason, unless the container runs, can use our folders and has the GPU."""
    # A trial has a mount at the project's path, and Podman refuses one with a comma in it.
    folder = f"{_CHECK_FOLDER}{host.inside(Path.cwd())}"
    # Other engines say which paths they lack. Podman mounts an empty folder in the place of one.
    must_show_project = engine.mounts_our_folders and engine.is_podman and any(Path.cwd().iterdir())
    with store.scratch() as scratch:
        mounts = []
        if engine.mounts_our_folders:
            (scratch / "ours").touch()
            mounts.append(Mount(folder, str(scratch), type="bind"))
        if must_show_project:
            mounts.append(Mount(_CHECK_PROJECT, str(Path.cwd()), type="bind", read_only=True))
        settings = trial_settings(engine, mounts, gpu=gpu, uses_directml=uses_directml, memory=memory)
        working, errors = _run_check_script(engine, image, settings, folder)

    if "started" not in working:
        raise EngineFault(
            "Docker cannot run a program in a container that has no privileges",
            f"Docker from a snap is known for this. Install it from Docker's own packages, {_OR_LOCAL}",
            detail=errors,
        )
    if mounts and "folder" not in working:
        raise EngineFault(
            f"Docker's containers cannot use the files in {store.root}",
            f"Check the engine's file sharing, its mapping of users and SELinux, {_OR_LOCAL}",
            detail=errors,
        )
    if must_show_project and "project" not in working:
        raise EngineFault(
            f"Podman's containers cannot see the files in {Path.cwd()}",
            f"Give its machine that folder at the same path, {_OR_LOCAL}",
        )
    if gpu and "gpu" not in working:
        raise EngineFault(
            "Docker started a container without the GPU that was asked for",
            f"Podman is known for this. Use Docker with the NVIDIA Container Toolkit, {_OR_LOCAL}",
        )


def _run_check_script(engine: Engine, image: str, settings: HostConfig, folder: str) -> tuple[list[str], str]:
    """Runs the check in a container, and returns the words that it printed and its standard error."""
    with engine_errors("start a container"), ExitStack() as cleanup:
        created = engine.api.create_container(
            image,
            entrypoint=["sh", "-c"],
            command=[_CHECK_SCRIPT, "check", folder],
            user=engine.user,
            stdin_open=True,
            labels={LABEL: "check"},
            host_config=settings,
            use_config_proxy=False,
        )
        container = str(created["Id"])
        cleanup.callback(engine.remove_container, container)
        streams = cleanup.enter_context(closing(ProcessStreams.to_container(engine, container)))
        engine.api.start(container)
        output = streams.readall()
    return output.decode(errors="replace").split(), streams.errors().strip()

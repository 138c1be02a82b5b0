"""The Docker runtime.

Where the engine shares this file system, a trial mounts the store into the base image, which takes a second where a
build takes a minute. Elsewhere, and for the answer that is handed over, it runs in the lock's own image.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from builder.image.build import Images, store_entry_for
from builder.image.plan import base_reference
from builder.model.lock import Lock
from builder.model.progress import Progress
from builder.model.variables import combined
from builder.runtime import container_shell
from builder.runtime.container_environment import ContainerEnvironment, bind
from builder.runtime.container_trials import ContainerTrials
from builder.runtime.facts import Facts
from builder.runtime.interface import Command, Job
from builder.store.installer import Installer

_BASE_VARIABLES = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}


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
        """With `image`, everything runs in that image. With `real_images`, each lock runs in an image built from it."""
        self.engine = images.engine
        self._images = images
        self._installer = installer
        self._real_images = real_images or not self.engine.shares_files
        self._image = image
        self._memory = memory
        self._trials = ContainerTrials(self.engine, installer.store, progress, memory=memory)

    def check(self, lock: Lock, progress: Progress, *, gpu: bool) -> None:
        """Fails before any download if trials could not run here."""
        image = self._image or base_reference(lock)
        self.engine.fetch(image, progress)
        if gpu and lock.cuda:
            self.engine.run_briefly(image, ["true"], gpu=True)

    def prepare(self, lock: Lock, progress: Progress) -> None:
        with self._environment(lock, progress):
            pass

    def run(self, lock: Lock, job: Job, progress: Progress) -> Facts:
        with self._environment(lock, progress) as environment:
            return self._trials.run(environment, job, progress)

    def execute(self, lock: Lock, command: Command, progress: Progress) -> int:
        with self._environment(lock, progress) as environment, self._installer.store.scratch() as scratch:
            return container_shell.execute(self.engine, environment, command, scratch=scratch, memory=self._memory)

    def _environment(self, lock: Lock, progress: Progress) -> AbstractContextManager[ContainerEnvironment]:
        """Builds or installs the lock's environment, and keeps it from being pruned while the block runs."""
        if self._real_images or lock.system or self._image:
            return self._from_image(lock, progress)
        return self._from_store(lock, progress)

    @contextmanager
    def _from_image(self, lock: Lock, progress: Progress) -> Iterator[ContainerEnvironment]:
        image = self._image or self._images.build(lock, progress)
        assignments = self.engine.fetch(image, progress)["Config"]["Env"]
        variables = dict(assignment.split("=", 1) for assignment in assignments)
        tag = image.rpartition(":")[2]
        with self._installer.store.holding([store_entry_for(tag)]):
            yield ContainerEnvironment(image=image, variables=variables, has_cuda=bool(lock.cuda))

    @contextmanager
    def _from_store(self, lock: Lock, progress: Progress) -> Iterator[ContainerEnvironment]:
        image = base_reference(lock)
        self.engine.fetch(image, progress)
        with self._installer.installed(lock, progress) as installed:
            mounts = [bind(path, read_only=True) for path in installed.read_only]
            mounts += [bind(path) for path in installed.bytecode]
            variables = combined(_BASE_VARIABLES, installed.variables, lock.variables)
            yield ContainerEnvironment(image=image, variables=variables, has_cuda=bool(lock.cuda), mounts=mounts)

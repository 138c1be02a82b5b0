"""The local runtime: a child process, in an environment from the store."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NoReturn, Protocol

from builder.model.errors import InputError
from builder.model.lock import Lock
from builder.model.progress import Progress
from builder.model.variables import combined
from builder.runtime import workspace
from builder.runtime.copy_ups import RefusalWatch
from builder.runtime.devices import device_variables
from builder.runtime.downloads import downloads_for
from builder.runtime.facts import Facts, without_path_prefix
from builder.runtime.interface import Command, Job
from builder.runtime.kernel_cache import FOLDER_VARIABLE, kernel_cache, users_settings
from builder.runtime.listener import Listener
from builder.runtime.local_copies import LocalCopies
from builder.runtime.local_launch import supervise
from builder.runtime.local_overlays import LocalOverlays
from builder.runtime.pip_stand_in import pip_stand_in
from builder.runtime.places import find_places
from builder.store.installer import Installed
from builder.store.store import Store
from builder.system import host, resources

Isolation = LocalOverlays | LocalCopies

_NOT_INHERITED = ("PYTHONHOME", "PYTHONPATH", "PYTHONPYCACHEPREFIX", "PYTHONDONTWRITEBYTECODE", "CONDA_PREFIX")
"""These describe envbuild's own interpreter, or would defeat the shared bytecode."""
_MOST_REPEATS = 3
"""A trial that an overlay has failed runs again this often, each time with more copied ahead."""


class Environments(Protocol):
    """Where the local runtime gets a lock's environment. That is usually an Installer."""

    store: Store

    def installed(self, lock: Lock, progress: Progress) -> AbstractContextManager[Installed]: ...


class LocalRuntime:
    name = "local"

    def __init__(self, installer: Environments, progress: Progress) -> None:
        if not host.runs_environments():
            raise InputError(
                "The local runtime needs Linux on x86-64.",
                "Start Docker Desktop and use --runtime docker, or on Windows run envbuild inside WSL2.",
            )
        self._store = installer.store
        self._installer = installer
        self._progress = progress
        self._isolations = cache(self._choose_isolation)

    def prepare(self, lock: Lock, progress: Progress) -> None:
        with self._installer.installed(lock, progress):
            pass

    def run(self, lock: Lock, job: Job, progress: Progress) -> Facts:
        with (
            self._installer.installed(lock, progress) as installed,
            self._with_kernel_cache(lock, job.variables, gpu=job.gpu) as (variables, kernel_folders),
        ):
            job = replace(job, variables=variables)
            caches = kernel_folders
            isolation = self._isolations(tuple(job.folders), tuple(job.further_paths))
            facts, refusals = self._run_once(installed, lock, job, isolation, caches, progress)
            for _ in range(_MOST_REPEATS):
                if not (isinstance(isolation, LocalOverlays) and isolation.adapt_to(refusals, job)):
                    break
                progress.note("The overlay refused a change that the script made, so the trial runs again on copies.")
                facts, refusals = self._run_once(installed, lock, job, isolation, caches, progress)
        return facts

    def execute(self, lock: Lock, command: Command, progress: Progress) -> NoReturn:
        """Becomes the command, so that its terminal, its signals and its exit code are its own. The lease stays."""
        with (
            self._installer.installed(lock, progress) as installed,
            self._with_kernel_cache(lock, command.variables, gpu=command.gpu) as (asked, _),
        ):
            variables = _variables(installed, lock, asked, gpu=command.gpu)
            sys.stderr.flush()
            os.chdir(command.directory)
            try:
                os.execvpe(command.words[0], list(command.words), variables)
            except OSError as error:
                message = f"Cannot run {command.words[0]}: {error.strerror}."
                raise InputError(message, "Add the package that provides it with --with.") from None

    @contextmanager
    def _with_kernel_cache(
        self, lock: Lock, asked: Mapping[str, str], *, gpu: bool
    ) -> Iterator[tuple[Mapping[str, str], list[Path]]]:
        """Gives the variables with those of the driver's cache, and the folders that the driver writes in."""
        if not (gpu and lock.cuda):
            yield asked, []
            return
        with kernel_cache(self._store, users_settings(asked)) as variables:
            yield {**asked, **variables}, [Path(variables[FOLDER_VARIABLE])]

    def _choose_isolation(self, folders: tuple[Path, ...], further_paths: tuple[Path, ...]) -> Isolation:
        places = find_places(folders, further_paths)
        # envbuild's own scripts, which come with no folders, write nothing that needs an overlay.
        if folders and not workspace.overlays_are_turned_off():
            overlays = LocalOverlays.if_possible(places, self._store, self._progress)
            if overlays:
                return overlays
        return LocalCopies(places, self._progress)

    def _run_once(
        self,
        installed: Installed,
        lock: Lock,
        job: Job,
        isolation: Isolation,
        caches: Sequence[Path],
        progress: Progress,
    ) -> tuple[Facts, RefusalWatch]:
        pip = {"PATH": str(pip_stand_in(self._store) / "bin")}
        copied_folders = isolation.places.folders if isinstance(isolation, LocalCopies) else ()
        refusals = RefusalWatch()
        with downloads_for(self._store, job) as downloads, self._store.scratch(outside=copied_folders) as scratch:
            with isolation.launch(job, scratch, downloads, caches) as launch:
                variables = _variables(installed, lock, combined(launch.variables, pip), gpu=job.gpu)
                command = [str(installed.python), str(resources.PROBE_LOADER), *launch.arguments]
                facts = supervise(command, variables, Listener(progress), refusals.output)
            downloads.share(facts)
        for caught in facts.caught:  # The script may have printed nothing of these.
            refusals.output(f"{caught.chain[0].message}\n".encode(errors="replace"))
        if launch.root:
            facts = without_path_prefix(facts, str(launch.root))
        return facts, refusals


def _variables(installed: Installed, lock: Lock, asked: Mapping[str, str], *, gpu: bool) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    activated = {**installed.variables, "VIRTUAL_ENV": str(installed.venv)}
    return combined(inherited, asked, device_variables(gpu=gpu), activated, lock.variables)

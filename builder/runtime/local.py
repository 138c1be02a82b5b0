"""The local runtime: a child process, in an environment from the store."""

import json
import os
import selectors
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from builder.model.errors import InputError
from builder.model.lock import Lock
from builder.model.progress import Progress
from builder.model.variables import IMPORT_PATH, combined
from builder.runtime import workspace
from builder.runtime.interface import Command, Job, Listener, device_variables, with_paths_replaced
from builder.runtime.pip_stand_in import pip_stand_in
from builder.store.installer import Installed, Installer
from builder.system import host, resources

LOADER = resources.PROBE / "site" / "sitecustomize.py"
# These describe envbuild's own interpreter, or would defeat the shared bytecode.
_NOT_INHERITED = ("PYTHONHOME", "PYTHONPATH", "PYTHONPYCACHEPREFIX", "PYTHONDONTWRITEBYTECODE", "CONDA_PREFIX")


class LocalRuntime:
    name = "local"

    def __init__(self, installer: Installer, progress: Progress) -> None:
        if not host.runs_environments():
            raise InputError(
                "The local runtime needs Linux on x86-64.",
                "Start Docker Desktop and use --runtime docker, or on Windows run envbuild inside WSL2.",
            )
        self._store = installer.store
        self._installer = installer
        self._progress = progress
        self._copy_plans = cache(self._plan_copies)

    def prepare(self, lock: Lock, progress: Progress) -> None:
        with self._installer.installed(lock, progress):
            pass

    def run(self, lock: Lock, job: Job, progress: Progress) -> dict[str, Any]:
        with (
            self._installer.installed(lock, progress) as installed,
            self._store.scratch(outside=job.folders) as scratch,
            self._isolated(job, scratch) as description,
        ):
            asked = combined(job.variables, {"PATH": str(pip_stand_in(self._store) / "bin")})
            if self._copy_plans(tuple(job.folders)) and IMPORT_PATH in asked:
                copies = [f"{scratch / 'copy'}{folder}" for folder in asked[IMPORT_PATH].split(":")]
                asked[IMPORT_PATH] = ":".join(copies)  # Or Python would write bytecode into the user's folders.
            variables = _variables(installed, lock, asked, gpu=job.gpu)
            facts = _supervise([installed.python, LOADER, "supervisor", description], variables, Listener(progress))
        return with_paths_replaced(facts, str(scratch / "copy"))

    def execute(self, lock: Lock, command: Command, progress: Progress) -> NoReturn:
        """Becomes the command, so that its terminal, its signals and its exit code are its own. The lease stays."""
        with self._installer.installed(lock, progress) as installed:
            variables = _variables(installed, lock, command.variables, gpu=command.gpu)
            sys.stderr.flush()
            os.chdir(command.directory)
            try:
                os.execvpe(command.words[0], list(command.words), variables)
            except OSError as error:
                message = f"Cannot run {command.words[0]}: {error.strerror}."
                raise InputError(message, "Add the package that provides it with --with.") from None

    @contextmanager
    def _isolated(self, job: Job, scratch: Path) -> Iterator[str]:
        directory = job.directory or scratch
        plans = self._copy_plans(tuple(job.folders))
        if not plans:
            overlays = [workspace.overlay(folder, scratch / str(n)) for n, folder in enumerate(job.folders)]
            yield job.description(directory=str(directory), temporary=str(scratch), overlays=_described(overlays))
            if overlays:
                workspace.keep_written(overlays[0].written, job.keep_files_in)
            return

        def copy_of(path: Path) -> Path:
            return scratch / "copy" / path.relative_to("/")

        for plan in plans:
            plan.make_copy(copy_of(plan.folder))
            for path in plan.shared:
                copy_of(path).symlink_to(path)
        started = time.time() - 0.05  # File times come from a coarser clock.
        yield job.description(directory=str(copy_of(directory)), temporary=str(scratch))
        workspace.keep_written(copy_of(job.folders[0]), job.keep_files_in, since=started)

    def _plan_copies(self, folders: tuple[Path, ...]) -> list[workspace.CopyPlan]:
        """Empty where overlays work."""
        if not folders or self._overlays_work(folders):
            return []
        plans = [workspace.CopyPlan.of(folder) for folder in folders]
        workspace.announce_copies(plans, self._progress, consequence="so NOT protected from the script")
        self._progress.note("Files that the script names by an absolute path are NOT protected either.")
        return plans

    def _overlays_work(self, folders: Sequence[Path]) -> bool:
        if os.environ.get("ENVBUILD_NO_OVERLAY") or any(map(workspace.has_mounts_below, folders)):
            return False
        with self._store.scratch(outside=folders) as scratch:
            overlays = [workspace.overlay(folder, scratch / str(n)) for n, folder in enumerate(folders)]
            command = [sys.executable, "-I", "-S", str(LOADER), "overlays", json.dumps(_described(overlays))]
            return subprocess.run(command, capture_output=True, check=False).returncode == 0


def _described(overlays: Sequence[workspace.Overlay]) -> list[dict[str, str]]:
    return [{"target": str(overlay.target), "options": overlay.options} for overlay in overlays]


def _variables(installed: Installed, lock: Lock, asked: Mapping[str, str], *, gpu: bool) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    own = {**installed.variables, "VIRTUAL_ENV": str(installed.environment)}
    return combined(inherited, asked, device_variables(gpu=gpu), own, lock.variables)


def _supervise(command: Sequence[str | Path], variables: Mapping[str, str], listener: Listener) -> dict[str, Any]:
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(command, env=variables, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True) as child,
        selectors.DefaultSelector() as selector,
    ):
        assert child.stdin and child.stdout and child.stderr
        selector.register(child.stdout, selectors.EVENT_READ, listener.events)
        selector.register(child.stderr, selectors.EVENT_READ, listener.output)
        try:
            while selector.get_map():
                for key, _ in selector.select():
                    if data := os.read(key.fd, 2**20):
                        key.data(data)
                    else:
                        selector.unregister(key.fileobj)
        finally:
            child.stdin.close()  # The supervisor's sign to kill the script.
            with suppress(subprocess.TimeoutExpired):
                child.wait(10)
    return listener.result()

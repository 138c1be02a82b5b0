"""The local runtime: a child process, in an environment from the store."""

import os
import selectors
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NoReturn

from builder.model.errors import InputError
from builder.model.lock import Lock
from builder.model.progress import Progress
from builder.model.variables import IMPORT_PATH, combined
from builder.runtime import workspace
from builder.runtime.devices import device_variables
from builder.runtime.facts import Facts, without_path_prefix
from builder.runtime.interface import Command, Job
from builder.runtime.listener import Listener
from builder.runtime.pip_stand_in import pip_stand_in
from builder.runtime.probe_arguments import overlay_test_arguments, supervisor_arguments
from builder.runtime.workspace import CopyPlan
from builder.store.installer import Installed, Installer
from builder.system import host, resources

LOADER = resources.PROBE / "site" / "sitecustomize.py"
_NOT_INHERITED = ("PYTHONHOME", "PYTHONPATH", "PYTHONPYCACHEPREFIX", "PYTHONDONTWRITEBYTECODE", "CONDA_PREFIX")
"""These describe envbuild's own interpreter, or would defeat the shared bytecode."""
_FILE_CLOCK_LAG = 0.05
"""The times of files come from a coarser clock, which can be this many seconds behind."""
_READ_BYTES = 2**20
_SECONDS_TO_CLEAN_UP = 10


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

    def run(self, lock: Lock, job: Job, progress: Progress) -> Facts:
        with (
            self._installer.installed(lock, progress) as installed,
            self._store.scratch(outside=job.folders) as scratch,
            self._isolated(job, scratch) as arguments,
        ):
            variables = _variables(installed, lock, self._job_variables(job, scratch), gpu=job.gpu)
            facts = _supervise([installed.python, LOADER, *arguments], variables, Listener(progress))
        return without_path_prefix(facts, str(_root_of_copies(scratch)))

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

    def _isolated(self, job: Job, scratch: Path) -> AbstractContextManager[list[str]]:
        """Gives the arguments for a supervisor that protects the job's folders, and then keeps what the job wrote."""
        if plans := self._copy_plans(tuple(job.folders)):
            return _in_copies(job, plans, scratch)
        return _under_overlays(job, scratch)

    def _job_variables(self, job: Job, scratch: Path) -> dict[str, str]:
        variables = combined(job.variables, {"PATH": str(pip_stand_in(self._store) / "bin")})
        if self._copy_plans(tuple(job.folders)) and IMPORT_PATH in variables:
            # The script imports from the copies, or Python would write bytecode into the user's folders.
            copies = [f"{_root_of_copies(scratch)}{folder}" for folder in variables[IMPORT_PATH].split(":")]
            variables[IMPORT_PATH] = ":".join(copies)
        return variables

    def _plan_copies(self, folders: tuple[Path, ...]) -> list[CopyPlan]:
        """Returns no plans where overlays work."""
        if not folders or self._overlays_work(folders):
            return []
        plans = [CopyPlan.of(folder) for folder in folders]
        workspace.announce_copies(plans, self._progress, consequence="so NOT protected from the script")
        self._progress.note("Files that the script names by an absolute path are NOT protected either.")
        return plans

    def _overlays_work(self, folders: Sequence[Path]) -> bool:
        if workspace.overlays_are_turned_off() or any(map(workspace.has_mounts_below, folders)):
            return False
        with self._store.scratch(outside=folders) as scratch:
            overlays = workspace.prepare_overlays(folders, scratch)
            command = [sys.executable, "-I", "-S", str(LOADER), *overlay_test_arguments(overlays)]
            return subprocess.run(command, capture_output=True, check=False).returncode == 0


@contextmanager
def _under_overlays(job: Job, scratch: Path) -> Iterator[list[str]]:
    overlays = workspace.prepare_overlays(job.folders, scratch)
    directory = job.directory or scratch
    yield supervisor_arguments(job, directory=str(directory), temporary=str(scratch), overlays=overlays)
    if overlays:
        workspace.keep_written(overlays[0].written, job.keep_files_in)


@contextmanager
def _in_copies(job: Job, plans: Sequence[CopyPlan], scratch: Path) -> Iterator[list[str]]:
    def copy_of(path: Path) -> Path:
        return _root_of_copies(scratch) / path.relative_to("/")

    for plan in plans:
        plan.make_copy(copy_of(plan.folder))
        for path in plan.shared:
            copy_of(path).symlink_to(path)
    directory = copy_of(job.directory or scratch)
    started = time.time() - _FILE_CLOCK_LAG
    yield supervisor_arguments(job, directory=str(directory), temporary=str(scratch))
    workspace.keep_written(copy_of(job.folders[0]), job.keep_files_in, since=started)


def _root_of_copies(scratch: Path) -> Path:
    """Each folder is copied to its whole path below this one, so that relative paths between the folders hold."""
    return scratch / "copy"


def _variables(installed: Installed, lock: Lock, asked: Mapping[str, str], *, gpu: bool) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    activated = {**installed.variables, "VIRTUAL_ENV": str(installed.venv)}
    return combined(inherited, asked, device_variables(gpu=gpu), activated, lock.variables)


def _supervise(command: Sequence[str | Path], variables: Mapping[str, str], listener: Listener) -> Facts:
    """Starts the supervisor, and passes its two streams to the listener until both have ended."""
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(command, env=variables, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True) as child,
        selectors.DefaultSelector() as selector,
    ):
        assert child.stdin and child.stdout and child.stderr
        selector.register(child.stdout, selectors.EVENT_READ, listener.events)
        selector.register(child.stderr, selectors.EVENT_READ, listener.output)
        try:
            _read_to_the_end(selector)
        finally:
            child.stdin.close()  # This tells the supervisor to kill the script.
            with suppress(subprocess.TimeoutExpired):
                child.wait(_SECONDS_TO_CLEAN_UP)
    return listener.facts()


def _read_to_the_end(selector: selectors.BaseSelector) -> None:
    """Passes what each stream delivers to the function that it was registered with."""
    while selector.get_map():
        for stream, _ in selector.select():
            receive = stream.data
            if data := os.read(stream.fd, _READ_BYTES):
                receive(data)
            else:
                selector.unregister(stream.fileobj)

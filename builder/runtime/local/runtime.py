"""The local runtime: a child process, in an environment from the store."""

import os
import secrets
import selectors
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import NoReturn, Protocol

from builder import resources
from builder.isolation import sandbox
from builder.isolation.disk import Disk, FileType
from builder.isolation.places import TEMPORARY, is_within
from builder.isolation.plan import Abilities, View
from builder.isolation.sandbox import raise_for_refused_overlays
from builder.isolation.workspace import LinkedWorkspace, Workspace
from builder.model.errors import InputError
from builder.model.lock import Lock
from builder.model.variables import combined
from builder.runtime.devices import FOLDER_VARIABLE, device_variables, kernel_cache, kernel_cache_settings
from builder.runtime.downloads import KINDS
from builder.runtime.facts import Facts, without_path_prefix
from builder.runtime.interface import Capacity, Command, Job, Runtime
from builder.runtime.isolated_runs import IsolatedRuns, Run, moved_below, path_mover
from builder.runtime.output import Listener, OutputLog
from builder.runtime.probe import pip_stand_in, supervisor_command
from builder.store.installer import Installed
from builder.store.store import Store
from builder.system import host

_NOT_INHERITED = ("PYTHONHOME", "PYTHONPATH", "PYTHONPYCACHEPREFIX", "PYTHONDONTWRITEBYTECODE", "CONDA_PREFIX")
"""The variables that describe envbuild's own interpreter, or that would defeat the shared bytecode."""
_WRITABLE_FOLDER_VARIABLES = {
    *("HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"),
    *(name for kind in KINDS for name in kind.variables),
}
_READ_BYTES = 2**20
_SECONDS_TO_CLEAN_UP = 10


class Environments(Protocol):
    """Where the local runtime gets a lock's environment. That is usually an Installer."""

    @property
    def store(self) -> Store: ...

    def installed(self, lock: Lock) -> AbstractContextManager[Installed]: ...

    def repair(self, lock: Lock, *, within: float) -> bool: ...


class LocalRuntime(Runtime):
    name = "local"

    def __init__(self, installer: Environments) -> None:
        if not host.runs_environments():
            raise InputError(
                "The local runtime needs Linux on x86-64.",
                "Start Docker Desktop and use --runtime docker, or on Windows run envbuild inside WSL2.",
            )
        self.store = installer.store
        self._installer = installer

    def prepare(self, lock: Lock) -> None:
        with self._installer.installed(lock):
            pass

    def capacity(self) -> Capacity:
        return Capacity(host.usable_cores(), host.free_memory())

    def run(self, lock: Lock, job: Job, log: OutputLog) -> Facts:
        runs = self._runs  # This refuses before any download, if nothing here can protect the user's files.
        with (
            self._installer.installed(lock) as installed,
            self._with_kernel_cache(lock, job.variables, job.project_key, gpu=job.gpu) as (variables, kernels),
        ):
            temporary = _temporary_folder_name()
            pip = {"PATH": str(pip_stand_in(self.store) / "bin")}
            job = replace(job, variables=combined({"TMPDIR": str(temporary)}, variables, pip))
            own = View(temporary=temporary, shared={folder: folder for folder in kernels})
            carry_out = _in_namespace if sandbox.has_namespaces() else _under_landlock
            return runs.run(job, own, partial(carry_out, installed, lock), log)

    def repair(self, lock: Lock, *, within: float) -> bool:
        return self._installer.repair(lock, within=within)

    def execute(self, lock: Lock, command: Command) -> NoReturn:
        """Replaces this process with the command, which so gets the terminal, the signals and the store's lease."""
        with (
            self._installer.installed(lock) as installed,
            self._with_kernel_cache(lock, command.variables, None, gpu=command.gpu) as (asked, _),
        ):
            variables = _variables(installed, lock, asked, gpu=command.gpu)
            sys.stderr.flush()
            os.chdir(command.directory)
            if host.is_root():  # No permission keeps root from editing the store.
                sandbox.make_read_only(installed.read_only)
            try:
                os.execvpe(command.words[0], list(command.words), variables)
            except OSError as error:
                message = f"Cannot run {command.words[0]}: {error.strerror}."
                raise InputError(message, "Add the package that provides it with --with.") from None

    @cached_property
    def _runs(self) -> IsolatedRuns:
        sandbox.require_protection()
        abilities = Abilities(overlays=sandbox.has_namespaces(), overlays_above_disks=host.is_root())
        return IsolatedRuns(self.store, abilities, whole_machine=True)

    @contextmanager
    def _with_kernel_cache(
        self, lock: Lock, asked: Mapping[str, str], project_key: str | None, *, gpu: bool
    ) -> Iterator[tuple[Mapping[str, str], list[Path]]]:
        """Yields `asked` plus the kernel cache's variables, and the folders that the driver writes in."""
        if not (gpu and lock.cuda):
            yield asked, []
            return
        with kernel_cache(self.store, kernel_cache_settings(asked), project_key) as variables:
            yield {**asked, **variables}, [Path(variables[FOLDER_VARIABLE])]


def supervise(sandbox: Sequence[str], scratch: Path, listener: Listener) -> Facts:
    """Runs a command of isolation/sandbox.py, and passes its two streams to the listener until both have ended."""
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(sandbox, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True) as child,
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
    raise_for_refused_overlays(scratch)
    return listener.facts()


def _in_namespace(installed: Installed, lock: Lock, run: Run) -> tuple[Facts, Workspace]:
    """Carries out a run in a mount namespace."""
    workspace = Workspace(run.mounts, run.scratch)
    workspace.open_folders([*run.view.places.folders, *run.view.private, *run.view.divided])
    # The supervisor's own files go where a script that walks the home folder would otherwise meet the workspace.
    workspace.hide(run.scratch)
    words = _supervisor(installed, run.job, run.scratch, guard=run.is_writable)
    variables = _variables(installed, lock, run.job.variables, gpu=run.job.gpu)
    command = sandbox.in_namespace(workspace, run.scratch, words, variables)
    return supervise(command, run.scratch, run.listener), workspace


def _under_landlock(installed: Installed, lock: Lock, run: Run) -> tuple[Facts, Workspace]:
    """Carries out a run under Landlock.

    Nothing can be mounted, so the script is sent to its copies by its working folder, arguments and variables.
    """
    view = run.view
    assert view.temporary
    users_paths = [*view.places.folders, *view.places.files]
    workspace = LinkedWorkspace(run.mounts, run.scratch, linked_by_file=[*users_paths, *view.merged])
    job = moved_below(workspace.root, [*users_paths, *view.private], run.job)
    inherited = {name: value for name, value in os.environ.items() if _names_a_place_to_write(value, view.private)}
    variables = {"HOME": str(host.home()), **_variables(installed, lock, job.variables, gpu=job.gpu)}
    move = path_mover(workspace.root, users_paths)
    for name, value in variables.items():
        is_one_path = inherited.get(name) == value or (name in _WRITABLE_FOLDER_VARIABLES and value.startswith("/"))
        is_moved = value.startswith(str(workspace.root))
        variables[name] = f"{workspace.root}{value}" if is_one_path and not is_moved else move(value)
    if run.job.variables["TMPDIR"] == str(view.temporary):  # It stays short, through a link.
        variables["TMPDIR"] = str(view.temporary)
    command = sandbox.under_landlock(run.mounts, run.scratch, _supervisor(installed, job, run.scratch), variables)
    view.temporary.symlink_to(workspace.path_of(view.temporary))
    try:
        facts = supervise(command, run.scratch, run.listener)
    finally:
        view.temporary.unlink()
    # The script wrote these by a relative path, and then asked for them by their absolute one.
    original_paths = [Path(path) for path in facts.consulted if not path.startswith(str(run.scratch))]
    run.listener.refused += [
        str(path) for path in original_paths if view.places.holds(path) and workspace.has_changed(path)
    ]
    return without_path_prefix(facts, str(workspace.root)), workspace


def _names_a_place_to_write(value: str, private: Sequence[Path]) -> bool:
    """Tells whether a variable's value is one path in a private folder, and no socket, whose path must stay short."""
    return ":" not in value and is_within(Path(value), private) and Disk().type_of(Path(value)) is not FileType.SPECIAL


def _supervisor(installed: Installed, job: Job, scratch: Path, guard: Mapping[str, bool] = {}) -> list[str]:
    loader = str(resources.PROBE_LOADER)
    return supervisor_command(job, python=str(installed.python), loader=loader, temporary=scratch, guard=guard)


def _temporary_folder_name() -> Path:
    """Returns a new path for a trial's TMPDIR. It is short, since the path of a socket in it may have 107 bytes."""
    parent = TEMPORARY if os.access(TEMPORARY, os.W_OK) else Path(tempfile.gettempdir())
    return parent.resolve() / f"envbuild-{secrets.token_hex(4)}"


def _variables(installed: Installed, lock: Lock, asked: Mapping[str, str], *, gpu: bool) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    activated = {**installed.variables, "VIRTUAL_ENV": str(installed.venv)}
    return combined(inherited, asked, device_variables(gpu=gpu), activated, lock.variables)


def _read_to_the_end(selector: selectors.BaseSelector) -> None:
    """Passes what each stream delivers to the function that it was registered with."""
    while selector.get_map():
        for stream, _ in selector.select():
            receive = stream.data
            if data := os.read(stream.fd, _READ_BYTES):
                receive(data)
            else:
                selector.unregister(stream.fileobj)

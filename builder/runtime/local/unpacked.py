"""Running jobs in an image without an engine: its layers are unpacked, and that folder becomes the job's root."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from builder import resources
from builder.image.assembly import variables_of
from builder.image.plan import PYTHON_FOLDER
from builder.image.unpacking import path_in, unpack, unpacked_size
from builder.isolation import sandbox
from builder.isolation.places import TEMPORARY, container_home
from builder.isolation.plan import Abilities
from builder.isolation.workspace import Workspace
from builder.model.lock import Lock
from builder.registry.oci import Image
from builder.runtime.devices import container_variables
from builder.runtime.facts import Facts
from builder.runtime.interface import Job, JobRunner
from builder.runtime.isolated_runs import IsolatedRuns, Run
from builder.runtime.local.runtime import LocalRuntime, supervise
from builder.runtime.output import OutputLog
from builder.runtime.probe import PROBE, supervisor_command
from builder.store.installer import Installed, path_variables
from builder.store.store import Store
from builder.system import progress


@contextmanager
def running_in(image: Image, store: Store) -> Iterator[JobRunner]:
    """Unpacks the image, and yields a runner of jobs in it. The files are removed when the block ends."""
    store.make_room(unpacked_size(image.layers))
    with store.scratch() as scratch:
        root = scratch / "root"
        with progress.working("Unpacking the layers, to check them", slow=True):
            unpack(image.layers, root)
        if sandbox.has_namespaces():
            variables = variables_of(json.loads(image.config.content())["config"])
            yield _InImageRoot(root, variables, store)
        else:
            progress.note(
                "This machine has no Docker engine and allows no user namespace, so the checks use the image's Python, "
                "CUDA and packages with this machine's system libraries, and not with those of the image's base."
            )
            yield LocalRuntime(_UnpackedEnvironment(root, store))


class _InImageRoot:
    """A runner whose jobs see the image and the user's folders, as they would in a container."""

    def __init__(self, root: Path, variables: dict[str, str], store: Store) -> None:
        self._view = replace(sandbox.image_root(root), read_only={PROBE: resources.PROBE})
        self._variables = variables
        self._runs = IsolatedRuns(store, Abilities(overlays=False))

    def run(self, lock: Lock, job: Job, log: OutputLog) -> Facts:
        return self._runs.run(job, self._view, self._carry_out, log)

    def repair(self, lock: Lock, *, within: float) -> bool:
        return False  # The layers were checked as they were unpacked.

    def _carry_out(self, run: Run) -> tuple[Facts, Workspace]:
        job = run.job
        workspace = Workspace(run.mounts, run.scratch)
        variables = container_variables(job.variables, self._variables, home=container_home(job.folders), gpu=job.gpu)
        words = supervisor_command(job, temporary=TEMPORARY, guard=run.is_writable)
        command = sandbox.in_namespace(workspace, run.scratch, words, variables)
        return supervise(command, run.scratch, run.listener), workspace


class _UnpackedEnvironment:
    """The image's prefixes, for the local runtime to use in place of those in the store."""

    def __init__(self, root: Path, store: Store) -> None:
        self.store = store
        self._root = root

    def repair(self, lock: Lock, *, within: float) -> bool:
        return False  # The layers were checked as they were unpacked.

    @contextmanager
    def installed(self, lock: Lock) -> Iterator[Installed]:
        python = path_in(self._root, PYTHON_FOLDER)
        if lock.cuda:
            variables = path_variables(str(python), str(python.with_name("cuda")), str(python.with_name("cudnn")))
        else:
            variables = path_variables(str(python), None, None)
        yield Installed(venv=python, read_only=(python.parent,), variables=variables)

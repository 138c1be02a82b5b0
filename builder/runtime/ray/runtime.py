"""The Ray runtime: each trial is the local runtime on some node, with that node's own store."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn

import ray
import ray.exceptions

from builder import __version__
from builder.catalog.gpus import match_gpu
from builder.model.errors import EnvbuildError, Fault, InputError
from builder.model.gpu import Gpu
from builder.model.lock import Lock
from builder.redaction import url_variables
from builder.runtime.facts import Facts
from builder.runtime.interface import Command, Job, Runtime
from builder.runtime.output import OutputLog
from builder.runtime.ray.task import NodeResult, archive_of, run_on_node, shipped_folders
from builder.store.store import Store
from builder.system import progress
from builder.system.files import write_atomically

ATTEMPTS = 4
_KILLED_FROM_OUTSIDE = (-9, -15)
"""The exit codes after SIGKILL and SIGTERM."""
_ACCELERATOR = "accelerator_type:"
"""The prefix of the resource that a node with a GPU has. The kind of card follows it."""

NodeResources = Mapping[str, float]
"""How much a node has of each resource, by Ray's name for it."""


class RayRuntime(Runtime):
    name = "ray"

    def __init__(self, address: str, gpu: Gpu | None, store: Store) -> None:
        self.store = store
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, RuntimeError, ValueError) as error:
            raise Fault(f"No Ray cluster answers at {address}: {error}", "Check it with `ray status`.") from None
        self._ship_once = cache(_ship)
        self._nodes = _living_nodes()
        self._accelerator = accelerator_for(gpu, self._nodes) if gpu else None

    @property
    def width(self) -> int:
        """How many trials can run at once: one on each GPU, or without a GPU one on each node."""
        if not self._accelerator:
            return len([node for node in self._nodes if "CPU" in node])
        return int(sum(node["GPU"] for node in self._nodes if _ACCELERATOR + self._accelerator in node))

    def prepare(self, lock: Lock) -> None:
        """Does nothing, since it is not known ahead which node will run a trial."""

    def run(self, lock: Lock, job: Job, log: OutputLog) -> Facts:
        archive = self._ship_once(shipped_folders(job))
        needs: dict[str, Any] = {"num_gpus": 1, "accelerator_type": self._accelerator} if job.gpu else {}
        task = ray.remote(run_on_node).options(max_retries=0, scheduling_strategy="SPREAD", **needs)
        log.begin()
        tokens = dict(url_variables.written_out)
        result = self._run_despite_lost_nodes(partial(task.remote, __version__, lock, job, archive, tokens))
        log.write(result.log.encode())
        if job.keep_files_in:
            for name, data in result.files.items():
                write_atomically(job.keep_files_in / name, data)
        return result.facts

    def repair(self, lock: Lock, *, within: float) -> bool:
        return False  # A node checks its own store after a run that went wrong.

    def execute(self, lock: Lock, command: Command) -> NoReturn:
        raise InputError("Only trials run on Ray.", "Drop --ray.")

    def _run_despite_lost_nodes(self, submit: Callable[[], "ray.ObjectRef[NodeResult]"]) -> NodeResult:
        was_killed_before = False
        times_lost = 0
        while True:
            try:
                result = ray.get(submit())
            except ray.exceptions.RayError as error:
                cause = getattr(error, "cause", error)
                if isinstance(cause, EnvbuildError) and not isinstance(cause, Fault):
                    raise cause from None
                times_lost += 1
                if times_lost == ATTEMPTS:
                    hint = "Check the cluster, and that every node has this version of envbuild."
                    raise Fault(f"A trial was lost {ATTEMPTS} times on the cluster: {cause}", hint) from None
            else:
                # A node that is going down kills the script first. Only a second kill is the script's own.
                if was_killed_before or result.facts.exit_code not in _KILLED_FROM_OUTSIDE:
                    return result
                was_killed_before = True
            progress.note("A node was lost during a trial, which runs again.")


def accelerator_for(gpu: Gpu, nodes: Sequence[NodeResources]) -> str:
    """Returns Ray's name for a kind of card in the cluster that matches the target."""
    kinds = _accelerator_kinds(nodes)
    for kind in kinds:
        card = match_gpu(kind)
        if card and card.capability == gpu.capability:
            return kind
        # Ray names data-centre cards by their model, and cuts other names short. Such a name counts only if alone.
        if not card and len(kinds) == 1:
            return kind
    raise InputError(f"The target is {gpu}, and the cluster has {', '.join(kinds) or 'no GPU'}.", "Change --gpu.")


def _accelerator_kinds(nodes: Sequence[NodeResources]) -> list[str]:
    kinds: set[str] = set()
    for node in nodes:
        kinds.update(resource.split(":")[1] for resource in node if resource.startswith(_ACCELERATOR))
    return sorted(kinds)


def _living_nodes() -> list[NodeResources]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]


def _ship(folders: tuple[Path, ...]) -> "ray.ObjectRef[bytes]":
    return ray.put(archive_of(folders))

"""The Ray runtime: each trial is the local runtime on some node, with that node's own store."""

import io
import logging
import os
import tarfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NoReturn

import ray
import ray.exceptions

from builder import __version__
from builder.catalog.gpus import match_gpu
from builder.model.errors import EnvbuildError, Fault, InputError
from builder.model.gpu import Gpu
from builder.model.lock import Lock
from builder.model.progress import Progress
from builder.model.wording import human_size
from builder.resolve.index_settings import download_variables
from builder.resolve.uv import Uv
from builder.runtime.interface import Command, Job, with_paths_replaced
from builder.runtime.local import LocalRuntime
from builder.runtime.output_log import OutputLog
from builder.store.installer import Installer
from builder.store.store import Store
from builder.system.files import write_atomically

MOST_SHIPPED = 500 * 10**6
ATTEMPTS = 4
_NOT_SHIPPED = {".git", ".envbuild", ".venv", "__pycache__"}
_FROM_OUTSIDE = (-9, -15)


@dataclass(frozen=True)
class _Result:
    facts: dict[str, Any]
    log: str
    files: dict[str, bytes]


class RayRuntime:
    name = "ray"

    def __init__(self, address: str, gpu: Gpu | None, progress: Progress) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, RuntimeError, ValueError) as error:
            raise Fault(f"No Ray cluster answers at {address}: {error}", "Check it with `ray status`.") from None
        self._progress = progress
        self._shipped: dict[tuple[Path, ...], Any] = {}
        self._nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
        self._accelerator = accelerator_for(gpu, self._nodes) if gpu else None

    @property
    def width(self) -> int:
        """One trial to a GPU, or on the CPU one to a node."""
        if not self._accelerator:
            return sum("CPU" in node for node in self._nodes)
        return int(sum(node["GPU"] for node in self._nodes if f"accelerator_type:{self._accelerator}" in node))

    def prepare(self, lock: Lock, progress: Progress) -> None:
        """Which node will run a trial is not known ahead."""

    def execute(self, lock: Lock, command: Command, progress: Progress) -> NoReturn:
        raise InputError("Only trials run on Ray.", "Drop --ray.")

    def run(self, lock: Lock, job: Job, progress: Progress) -> dict[str, Any]:
        own = (*job.folders[:1], *job.read_only)
        if own not in self._shipped:
            self._shipped[own] = ray.put(_archive(own))
        needs: dict[str, Any] = {"num_gpus": 1, "accelerator_type": self._accelerator} if job.gpu else {}
        task = ray.remote(_on_node).options(max_retries=0, scheduling_strategy="SPREAD", **needs)
        progress.started()
        result = self._surviving_lost_nodes(lambda: task.remote(__version__, lock, job, self._shipped[own]))
        progress.output(result.log.encode())
        if job.keep_files_in:
            for name, data in result.files.items():
                write_atomically(job.keep_files_in / name, data)
        return result.facts

    def _surviving_lost_nodes(self, submit: Callable[[], Any]) -> _Result:
        killed_before, lost = False, 0
        while True:
            try:
                result: _Result = ray.get(submit())
                # A node that is going down kills the script first. Only a second kill is the script's own.
                if killed_before or result.facts.get("exit_code") not in _FROM_OUTSIDE:
                    return result
                killed_before = True
            except ray.exceptions.RayError as error:
                cause = getattr(error, "cause", error)
                if isinstance(cause, EnvbuildError) and not isinstance(cause, Fault):
                    raise cause from None
                if (lost := lost + 1) == ATTEMPTS:
                    hint = "Check the cluster, and that every node has this version of envbuild."
                    raise Fault(f"A trial was lost {ATTEMPTS} times on the cluster: {cause}", hint) from None
            self._progress.note("A node was lost during a trial, which runs again.")


def accelerator_for(gpu: Gpu, nodes: list[dict[str, float]]) -> str:
    """Ray names data-centre cards by their model, and cuts other names short; those count only if they are alone."""
    kinds = sorted({key.split(":")[1] for node in nodes for key in node if key.startswith("accelerator_type:")})
    cards = {kind: match_gpu(kind) for kind in kinds}
    fitting = [kind for kind, card in cards.items() if (card.capability == gpu.capability if card else len(kinds) == 1)]
    if not fitting:
        raise InputError(f"The target is {gpu}, and the cluster has {', '.join(kinds) or 'no GPU'}.", "Change --gpu.")
    return fitting[0]


def _archive(folders: tuple[Path, ...]) -> bytes:
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for path in (path for folder in folders for path in _paths(folder)):
            if data.tell() + path.lstat().st_size > MOST_SHIPPED:
                raise InputError(
                    f"The project is over {human_size(MOST_SHIPPED)}, too much to send to the nodes.",
                    "Keep the data outside it, at a path that every node has, and name that with --mount.",
                )
            archive.add(path, path.relative_to("/").as_posix(), recursive=False)
    return data.getvalue()


def _paths(folder: Path) -> Iterator[Path]:
    yield folder
    for path in sorted(folder.iterdir()):
        if path.name not in _NOT_SHIPPED:
            yield from _paths(path) if path.is_dir() and not path.is_symlink() else [path]


def _on_node(version: str, lock: Lock, job: Job, archive: bytes) -> _Result:
    if version != __version__:
        raise InputError(f"A node has envbuild {__version__}, and this is {version}.", "Install the same on all.")
    store, log, name = Store(), OutputLog(Progress()), f"project-{sha256(archive).hexdigest()[:16]}"

    def unpack(folder: Path) -> None:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="tar")

    with store.holding([name]), store.scratch() as kept:
        root = str(store.ensure(name, unpack, label="a project, sent by Ray"))

        def here(text: str) -> str:
            for folder in (*job.folders[:1], *job.read_only):
                text = text.replace(str(folder), f"{root}{folder}")
            return text

        moved = replace(
            job,
            arguments=list(map(here, job.arguments)),
            variables={key: here(value) for key, value in job.variables.items()},
            directory=job.directory and Path(here(str(job.directory))),
            folders=[path for folder in job.folders if (path := Path(here(str(folder)))).is_dir()],
            keep_files_in=kept,
        )
        facts = LocalRuntime(Installer(store, Uv(download_variables())), log).run(lock, moved, log)
        files = {str(path.relative_to(kept)): path.read_bytes() for path in kept.rglob("*") if path.is_file()}
    return _Result(with_paths_replaced(facts, root), log.text().replace(root, ""), files)

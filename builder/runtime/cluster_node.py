"""Sending a job's folders to another machine, and running the job there with that machine's own store."""

import io
import tarfile
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path

from builder import __version__
from builder.model.errors import InputError
from builder.model.lock import Lock
from builder.model.progress import Progress
from builder.resolve.index_settings import download_variables
from builder.resolve.uv import Uv
from builder.runtime.facts import Facts, without_path_prefix
from builder.runtime.interface import Job
from builder.runtime.local import LocalRuntime
from builder.runtime.output_log import OutputLog
from builder.store.installer import Installer
from builder.store.store import Store


@dataclass(frozen=True)
class NodeResult:
    facts: Facts
    log: str
    files: dict[str, bytes]
    """What the script wrote, by its path in the project."""


def shipped_folders(job: Job) -> tuple[Path, ...]:
    """Returns the project and envbuild's own files. A node must have the job's other folders itself."""
    return (*job.folders[:1], *job.read_only)


def run_on_node(sender_version: str, lock: Lock, job: Job, archive: bytes) -> NodeResult:
    """Runs the job in the unpacked archive, and reports paths as the sender knows them."""
    if sender_version != __version__:
        message = f"A node has envbuild {__version__}, and this is {sender_version}."
        raise InputError(message, "Install the same on all.")
    store = Store()
    log = OutputLog(Progress())
    entry = f"project-{sha256(archive).hexdigest()[:16]}"
    with store.holding([entry]), store.scratch() as kept:
        root = store.ensure(entry, partial(_unpack, archive), label="a project, sent by Ray")
        runtime = LocalRuntime(Installer(store, Uv(download_variables())), log)
        facts = runtime.run(lock, replace(_moved_under(root, job), keep_files_in=kept), log)
        files = {str(path.relative_to(kept)): path.read_bytes() for path in kept.rglob("*") if path.is_file()}
    return NodeResult(without_path_prefix(facts, str(root)), log.text().replace(str(root), ""), files)


def _unpack(archive: bytes, folder: Path) -> None:
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        if hasattr(tarfile, "tar_filter"):  # The Python of Debian 12 has no filters. The archive is our own.
            files.extraction_filter = tarfile.tar_filter
        files.extractall(folder)


def _moved_under(root: Path, job: Job) -> Job:
    """Returns the job with every mention of a shipped folder pointed at its copy under `root`."""

    def moved(text: str) -> str:
        for folder in shipped_folders(job):
            text = text.replace(str(folder), f"{root}{folder}")
        return text

    folders = [Path(moved(str(folder))) for folder in job.folders]
    return replace(
        job,
        arguments=[moved(argument) for argument in job.arguments],
        variables={name: moved(value) for name, value in job.variables.items()},
        directory=Path(moved(str(job.directory))) if job.directory else None,
        folders=[folder for folder in folders if folder.is_dir()],
        further_paths=[Path(moved(str(path))) for path in job.further_paths],
    )

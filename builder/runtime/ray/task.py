"""Sending a job's folders to another machine, and running the job there with that machine's own store."""

import io
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path

from builder import __version__
from builder.index.settings.variables import download_variables
from builder.index.uv import Uv
from builder.isolation.archive import pack
from builder.isolation.plan import Mount, MountKind
from builder.model.errors import InputError
from builder.model.lock import Lock
from builder.redaction import url_variables
from builder.runtime.facts import Facts, StopReason, without_path_prefix
from builder.runtime.interface import Job
from builder.runtime.isolated_runs import moved_below
from builder.runtime.local.runtime import LocalRuntime
from builder.runtime.output import OutputLog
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


def archive_of(folders: Sequence[Path]) -> bytes:
    return pack(Mount(MountKind.COPY, folder, (folder,)) for folder in folders)


def run_on_node(sender_version: str, lock: Lock, job: Job, archive: bytes, tokens: Mapping[str, str]) -> NodeResult:
    """Runs the job in the unpacked archive, and reports paths as the sender knows them.

    `tokens` are the secrets that the project's requirements hold and the lock does not.
    """
    if sender_version != __version__:
        message = f"A node has envbuild {__version__}, and this is {sender_version}."
        raise InputError(message, "Install the same on all.")
    url_variables.written_out.update(tokens)
    store = Store()
    log = OutputLog()
    entry = f"project-{sha256(archive).hexdigest()[:16]}"
    with store.holding([entry]), store.scratch() as kept_folder:
        root = store.ensure(entry, partial(_unpack, archive), label="a project, sent by Ray")
        runtime = LocalRuntime(Installer(store, Uv({**download_variables(), **tokens})))
        moved = moved_below(root, shipped_folders(job), job)
        present = [folder for folder in moved.folders if folder.is_dir()]
        run = partial(runtime.run, lock, replace(moved, folders=present, keep_files_in=kept_folder), log)
        facts = run()
        if not _went_well(facts) and runtime.repair(lock, within=facts.seconds):
            facts = run()
        files = {
            str(path.relative_to(kept_folder)): path.read_bytes() for path in kept_folder.rglob("*") if path.is_file()
        }
    return NodeResult(without_path_prefix(facts, str(root)), log.text().replace(str(root), ""), files)


def _went_well(facts: Facts) -> bool:
    has_ended_well = facts.exit_code == 0 or facts.stop_reason is StopReason.BUDGET
    return has_ended_well and bool(facts.steps) and not facts.caught and (not facts.loss or facts.loss.finite)


def _unpack(archive: bytes, folder: Path) -> None:
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        if hasattr(tarfile, "tar_filter"):  # The Python of Debian 12 has no filters. The archive is our own.
            files.extraction_filter = tarfile.tar_filter
        files.extractall(folder)

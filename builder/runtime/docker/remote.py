"""Trials on an engine that cannot mount our folders: files are sent to the container, and written ones come back."""

import base64
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from builder.isolation.archive import MOST_SHIPPED_BYTES
from builder.isolation.disk import Disk
from builder.isolation.places import TEMPORARY, container_home
from builder.isolation.plan import Abilities, Mount, MountKind, View, plan
from builder.isolation.workspace import KEPT_BYTES, KEPT_FILES
from builder.model.errors import InputError
from builder.model.wording import human_size, some_of
from builder.runtime.downloads import (
    KINDS,
    entry_for,
    keep_downloads,
    lend_download_folders,
    shows_whole_downloads,
)
from builder.runtime.facts import Facts
from builder.runtime.interface import Job
from builder.runtime.output import Listener, OutputLog
from builder.store.node import Node
from builder.system import progress

_MOST_SHIPPED_FILES = 100_000


def plan_shipment(job: Job, view: View, engine_lacks: Callable[[str], bool]) -> list[Mount]:
    """Returns the mounts of a trial on such an engine, in which each copy is to be sent.

    The project and envbuild's own files are always sent. Other folders and files are sent if they are small.
    """
    disk = Disk()
    sent = [*job.folders[:1], *job.read_only]
    too_big = []
    for path in (*view.places.folders, *view.places.files):
        if path in sent:
            continue
        if disk.size_of(path, most_bytes=MOST_SHIPPED_BYTES, most_files=_MOST_SHIPPED_FILES) is not None:
            sent.append(path)
        elif engine_lacks(str(path)):
            raise InputError(
                f"This Docker engine cannot reach {path}, and that is too much to send with each trial: "
                f"over {human_size(MOST_SHIPPED_BYTES)} or {_MOST_SHIPPED_FILES:,} files.",
                "Put it at the same path on the engine's machine, or use a smaller sample, or use --runtime local.",
            )
        else:
            too_big.append(str(path))
    if job.folders:
        progress.note("This Docker engine cannot reach your folders, so each trial is sent a copy of the project.")
    if too_big:
        names = some_of(too_big, most=5)
        progress.note(f"Too big to send, and so mounted read-only from the engine's own machine: {names}.")
    return plan(replace(view, copied=sent), Abilities(overlays=False, divides=False), disk)


class ListenerForFiles(Listener):
    """A listener that also saves the files that the script wrote. A container sends the names, so they are checked."""

    def __init__(self, log: OutputLog, destination: Path) -> None:
        super().__init__(log)
        self._destination = destination.resolve()
        self._room = KEPT_BYTES
        self._begun: set[Path] = set()

    def take(self, event: dict[str, Any]) -> None:
        if event["event"] == "written":
            self._keep(event["path"], base64.b64decode(event["data"]))
        else:
            super().take(event)

    def _keep(self, name: str, piece: bytes) -> None:
        path = (self._destination / name).resolve()
        mode = "ab" if path in self._begun else "wb"
        self._begun.add(path)
        self._room -= len(piece)
        if self._room < 0 or len(self._begun) > KEPT_FILES or self._destination not in path.parents:
            return
        with suppress(OSError):  # Windows refuses some names.
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open(mode) as file:
                file.write(piece)


@contextmanager
def lent_downloads(
    node: Node | None, job: Job, mounts: Sequence[Mount]
) -> Iterator[tuple[list[Mount], Callable[[Facts], None]]]:
    """Yields links to the download folders in the node's store, and a function that keeps what a trial adds there.

    A trial in a finished image has no node. It gets no folders, and neither do envbuild's own scripts.
    """
    if not (node and job.folders):
        yield [], lambda facts: None
        return
    users_paths = [mount.target for mount in mounts if mount.kind is not MountKind.EMPTY]
    with node.hold(lend_download_folders, entry_for(job)) as lent:

        def share(facts: Facts) -> None:
            if shows_whole_downloads(facts):
                node.call(keep_downloads, entry_for(job), lent)

        links = []
        for kind in KINDS:
            target = kind.folder(job.variables, home=container_home(job.folders), temporary=TEMPORARY)
            if not any(target.is_relative_to(path) or path.is_relative_to(target) for path in users_paths):
                links.append(Mount(MountKind.LINK, target, (Path(lent, kind.name),)))
        yield links, share

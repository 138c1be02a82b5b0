"""Isolating a local trial in a namespace of its own, where all that it writes lands in overlays."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from builder.model.progress import Progress
from builder.model.wording import some_of
from builder.runtime import workspace
from builder.runtime.copy_ups import CopyUps, RefusalWatch
from builder.runtime.downloads import Downloads
from builder.runtime.interface import Job
from builder.runtime.local_launch import Launch, temporary_folder_name
from builder.runtime.machine_view import ROOT, MachineView
from builder.runtime.places import Places, is_within
from builder.runtime.probe_arguments import overlay_test_arguments, supervisor_arguments
from builder.store.store import Store
from builder.system import host, resources


class LocalOverlays:
    def __init__(self, places: Places, refused: set[Path]) -> None:
        self.places = places
        self._refused = refused
        self._copy_ups = None if host.is_root() else CopyUps(places)

    @classmethod
    def if_possible(cls, places: Places, store: Store, progress: Progress) -> "LocalOverlays | None":
        """Tries the mounts out, and says what they leave unprotected. Returns None if that is any of the places."""
        refused: set[Path] = set()
        while True:
            with store.scratch() as scratch:
                view = MachineView(places, scratch, refused=refused)
                newly_refused = _try_out(view)
            if newly_refused is None:
                return None
            if newly_refused <= refused:
                break
            refused |= newly_refused
        if any(is_within(folder, view.unprotected) and not view.layer_of(folder) for folder in (ROOT, *places.folders)):
            return None
        _announce(view, places, progress)
        return cls(places, refused)

    @contextmanager
    def launch(self, job: Job, scratch: Path, downloads: Downloads, caches: Sequence[Path]) -> Iterator[Launch]:
        """Gives what the supervisor is started with, and then keeps what the job wrote. It may write to `caches`."""
        view = MachineView(self.places, scratch, refused=self._refused)
        temporary = temporary_folder_name()
        variables = {"TMPDIR": str(temporary), **job.variables}

        _add_temporary_folder(view, temporary, project=job.folders[0])
        download_parents = self._show_downloads(view, downloads, variables, temporary)
        has_copies = False
        if self._copy_ups:
            has_copies = self._copy_ups.make(view, [*view.wanted, *download_parents])
        for folder in (*caches, scratch):
            view.bind(folder)
        for file, patched in job.patched.items():
            view.show_file(patched, file)

        directory = job.directory or scratch
        arguments = supervisor_arguments(job, directory=str(directory), temporary=str(scratch), mounts=view.save())
        started = workspace.file_clock()
        yield Launch(arguments=arguments, variables=variables)
        _keep_written(view, job, started=started, has_copies=has_copies)

    def adapt_to(self, refusals: RefusalWatch, job: Job) -> bool:
        """Tells whether the overlays may have failed the trial, and will do better in another."""
        if not (self._copy_ups and refusals.lines and job.directory):
            return False
        return self._copy_ups.grow(refusals.named_paths(job.directory))

    def _show_downloads(
        self, view: MachineView, downloads: Downloads, variables: Mapping[str, str], temporary: Path
    ) -> list[Path]:
        """Returns the folders in which the download folders are mounted."""
        parents = []
        for folder in downloads.folders({**os.environ, **variables}, home=host.home(), temporary=temporary):
            target = Path(os.path.realpath(folder.target))
            if not view.can_make(target):
                continue
            parents.append(target.parent)
            written = view.overlay(target, folder.sources) if folder.sources else view.empty_folder(target)
            downloads.watch(folder, written)
        return parents


def _add_temporary_folder(view: MachineView, temporary: Path, *, project: Path) -> None:
    """A file cannot be renamed from one mount to another, so the folder shares the project's overlay where it can."""
    parent = view.make_folder(temporary.parent)
    layer = view.layer_of(project)
    if parent is None:
        view.empty_folder(temporary)
    elif layer is None or layer == view.layer_of(temporary) or layer.target == project:
        (parent / temporary.name).mkdir(mode=0o700)
    else:
        name = f".{temporary.name}"
        with workspace.opened_for_writing(layer.written):
            (layer.written / name).mkdir(mode=0o700)
        (parent / temporary.name).symlink_to(os.path.relpath(layer.target / name, temporary.parent))


def _try_out(view: MachineView) -> set[Path] | None:
    """Returns the folders on which an overlay was refused, or None if there can be no view at all."""
    command = [sys.executable, "-I", "-S", str(resources.PROBE_LOADER), *overlay_test_arguments(view.save())]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        return None
    return {Path(folder) for folder in json.loads(done.stdout)}


def _announce(view: MachineView, places: Places, progress: Progress) -> None:
    if view.unprotected:
        folders = some_of([str(folder) for folder in view.unprotected], most=5)
        progress.note(f"These folders cannot have an overlay, so they are NOT protected from the script: {folders}.")
    read_only = [host.shown(file) for file in view.read_only if places.holds(file)]
    if read_only:
        files = some_of(read_only, most=5)
        progress.note(f"These files are too big to copy and lie beside a mounted disk, so they are read-only: {files}.")


def _keep_written(view: MachineView, job: Job, *, started: float, has_copies: bool) -> None:
    if job.keep_files_in is None:
        return
    project = job.folders[0]
    for layer in view.layers:
        since = started if has_copies or not layer.is_overlay else 0
        if layer == view.layer_of(project):
            workspace.keep_written(layer.written / project.relative_to(layer.target), job.keep_files_in, since=since)
        elif project in layer.target.parents:
            workspace.keep_written(layer.written, job.keep_files_in / layer.target.relative_to(project), since=since)

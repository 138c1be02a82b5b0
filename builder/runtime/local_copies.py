"""Isolating a local trial without a namespace: it works in copies, with a home and a temporary folder of its own."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from builder.model.progress import Progress
from builder.model.variables import IMPORT_PATH
from builder.runtime import workspace
from builder.runtime.download_copies import fill_download_folder
from builder.runtime.downloads import KINDS, Downloads
from builder.runtime.interface import Job
from builder.runtime.local_launch import Launch, temporary_folder_name
from builder.runtime.places import Places, announce_unsearched
from builder.runtime.probe_arguments import supervisor_arguments
from builder.system import host

_SMALL_FILE_BYTES = 2**20
_COPIED_BYTES_OF_HOME = 20 * 2**20
_XDG_VARIABLES = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


class LocalCopies:
    def __init__(self, places: Places, progress: Progress) -> None:
        self.places = places
        self._plans = workspace.plan_copies(places)
        if places.folders:
            workspace.announce_copies(self._plans, progress, consequence="so NOT protected from the script")
            progress.note(
                "Files that the script names by an absolute path, such as /tmp/x, are NOT protected either, "
                "nor are the folders in your home that it does not name."
            )
            announce_unsearched(places, progress, consequence="is NOT protected")

    @contextmanager
    def launch(self, job: Job, scratch: Path, downloads: Downloads, caches: Sequence[Path]) -> Iterator[Launch]:
        """Gives what the supervisor is started with, and then keeps what the job wrote."""
        copies = _Copies(scratch / "copy", self.places)
        for plan in self._plans:
            copies.add(plan)
        for file, patched in job.patched.items():
            copies.replace(file, patched)
        with _short_path_to(scratch / "tmp") as temporary:
            variables = {"TMPDIR": str(temporary), **job.variables}
            if job.folders:
                variables = {"HOME": str(copies.of(host.home())), **variables}
                variables |= _moved_variables(job, copies)
                download_folders = _add_downloads(downloads, variables, copies, temporary)
                copies.add_links_on_the_way()
                copies.add_home(complete=download_folders)
            directory = copies.of(job.directory) if job.directory else scratch
            arguments = supervisor_arguments(job, directory=str(directory), temporary=str(scratch))
            started = workspace.file_clock()
            yield Launch(arguments=arguments, variables=variables, root=copies.root)
        if job.folders:
            workspace.keep_written(copies.of(job.folders[0]), job.keep_files_in, since=started)


class _Copies:
    """Each folder is copied to its whole path below one root, so that relative paths between the folders hold."""

    def __init__(self, root: Path, places: Places) -> None:
        self.root = root
        self._places = places

    def of(self, path: Path) -> Path:
        return self.root / path.relative_to("/")

    def keeps_writes_to(self, path: Path) -> bool:
        """Tells whether a path lies in the copies, with no link on the way."""
        return path.is_relative_to(self.root) and Path(os.path.realpath(path)) == path

    def add(self, plan: workspace.CopyPlan) -> None:
        plan.make_copy(self.of(plan.folder))
        for path in plan.copied:
            for link in workspace.links_in(self.of(path)):
                link.unlink()
                link.symlink_to(self._destination_of("/" / link.relative_to(self.root)))
        for path in plan.shared:
            self.of(path).symlink_to(path)

    def replace(self, file: Path, source: Path) -> None:
        """A folder that is shared through a link first becomes one of ours, or the user's own file would change."""
        for folder in reversed(file.parents):
            copy = self.of(folder)
            if copy.is_symlink():
                copy.unlink()
                copy.mkdir()
                for path in _entries(folder):
                    self.of(path).symlink_to(path)
            copy.mkdir(exist_ok=True)
        with workspace.opened_for_writing(self.of(file.parent)):
            self.of(file).unlink(missing_ok=True)
            workspace.copy_whole(source, self.of(file))

    def add_links_on_the_way(self) -> None:
        for link in self._places.links:
            if self.keeps_writes_to(self.of(link).parent) and not os.path.lexists(self.of(link)):
                self.of(link).parent.mkdir(parents=True, exist_ok=True)
                self.of(link).symlink_to(self._destination_of(link))

    def add_home(self, *, complete: Sequence[Path]) -> None:
        """Makes the rest of the home folder readable, and adds nothing to the copies that are `complete`."""
        home = host.home()
        if self._places.holds(home):
            return
        self.of(home).mkdir(parents=True, exist_ok=True)
        room = _COPIED_BYTES_OF_HOME
        pending = [home]
        while pending:
            for path in _entries(pending.pop()):
                copy = self.of(path)
                if os.path.lexists(copy):
                    if not (self._places.holds(path) or copy.is_symlink() or copy in complete):
                        pending.append(path)
                elif path.is_symlink():
                    copy.symlink_to(self._destination_of(path))
                elif _is_small_file(path) and room > 0:
                    room -= path.stat().st_size
                    workspace.copy_whole(path, copy)
                else:
                    copy.symlink_to(path)

    def _destination_of(self, link: Path) -> Path:
        """Returns where the copy of a link must lead: to the copy of its target, if there is one."""
        target = Path(os.path.realpath(link))
        is_yet_to_be_written = not os.path.exists(target) and self.of(target).parent.is_dir()
        if self._places.holds(target) or is_yet_to_be_written:
            return self.of(target)
        return target


@contextmanager
def _short_path_to(folder: Path) -> Iterator[Path]:
    folder.mkdir()
    link = temporary_folder_name()
    link.symlink_to(folder)
    try:
        yield link
    finally:
        with suppress(OSError):
            link.unlink()


def _moved_variables(job: Job, copies: _Copies) -> dict[str, str]:
    """Returns new values for the variables that would lead the script to the user's own folders."""
    moved = {}
    if IMPORT_PATH in job.variables:
        # The script imports from the copies, or Python would write bytecode into the user's folders.
        folders = [f"{copies.root}{folder}" for folder in job.variables[IMPORT_PATH].split(":")]
        moved[IMPORT_PATH] = ":".join(folders)
    given = {**os.environ, **job.variables}
    for kind in KINDS:
        for name in kind.variables:
            if name not in _XDG_VARIABLES and given.get(name, "").startswith("/"):
                moved[name] = str(copies.of(Path(given[name])))
    for name in _XDG_VARIABLES:
        if given.get(name) and Path(given[name]).is_relative_to(host.home()):
            moved[name] = str(copies.of(Path(given[name])))
    return moved


def _add_downloads(downloads: Downloads, variables: dict[str, str], copies: _Copies, temporary: Path) -> list[Path]:
    """Returns the download folders that it has filled."""
    filled = []
    for folder in downloads.folders({**os.environ, **variables}, home=copies.of(host.home()), temporary=temporary):
        target = folder.target
        if target.parent == temporary or copies.keeps_writes_to(target.parent):
            if target.is_symlink():
                target.unlink()
            fill_download_folder(folder, target, {source: str(source) for source in folder.sources})
            downloads.watch(folder, target)
            filled.append(target)
    return filled


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _is_small_file(path: Path) -> bool:
    return path.is_file() and os.access(path, os.R_OK) and path.stat().st_size <= _SMALL_FILE_BYTES

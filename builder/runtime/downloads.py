"""Sharing downloaded data sets and models between the trials of one project.

A trial sees what the user has downloaded and what the store keeps for its project, and changes neither. What it adds
goes into the store afterwards, if the trial got far enough to show that its downloads are whole. `Downloads` does that
with this machine's store, and `lend_download_folders` and `keep_downloads` do it with a store in a volume.
"""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from builder.isolation.disk import Disk
from builder.isolation.places import TEMPORARY, container_home
from builder.isolation.plan import COPIED_BYTES, COPIED_FILES, ROOT, Abilities, View, plan
from builder.isolation.workspace import LinkedWorkspace, Workspace
from builder.resources import read_table
from builder.runtime.devices import hide_entries
from builder.runtime.facts import Facts, StopReason
from builder.runtime.interface import Job
from builder.store.installer import Installer
from builder.store.store import Store
from builder.system import host
from builder.system.files import remove_tree

_LABEL = "data sets and models that the trials of a project downloaded"
_UNFINISHED = re.compile(r"incomplete|\.(locks?|part|partial|tmp)$|\.tmp\.")
_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.\w+)$|_archive$")
_PACKED = re.compile(r"\.(gz|npz|h5)$")
MOST_FILES_OF_A_DOWNLOAD = 20
"""A folder with more files than this is taken to be an unpacked archive."""
_ALIKE_LETTERS = 5
"""An archive and the folder that comes out of it are taken to start with this many of the same letters."""


@dataclass(frozen=True, kw_only=True)
class DownloadKind:
    """One folder into which a library downloads."""

    name: str
    default: str
    """The usual path. It starts with `~` for the home folder, and otherwise lies in the temporary folder."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """The variables that move the folder, the strongest first, each with the path that follows its value."""
    unpacks: bool = False
    """Whether the library unpacks its archives there on every run. Its versions do that in incompatible ways."""

    def folder(self, variables: Mapping[str, str], *, home: Path, temporary: Path) -> Path:
        path = Path(self.default)
        for name, rest in self.variables.items():
            if variables.get(name):
                path = Path(variables[name], rest)
                break
        if path.parts[:1] == ("~",):
            return home.joinpath(*path.parts[1:])
        return temporary / path


KINDS = read_table("downloads", tuple[DownloadKind, ...])


@dataclass(frozen=True, kw_only=True)
class DownloadFolder:
    """One kind of download folder, as one run sees it."""

    kind: DownloadKind
    target: Path
    """Where the script looks for the folder."""
    sources: tuple[Path, ...]
    """The folders whose files it starts with: the user's own and then the store's, as far as they exist."""


class Downloads:
    """The download folders of one run. One that is part of the project is left out."""

    def __init__(self, store: Store, job: Job, view: View) -> None:
        self._store = store
        self._job = job
        self._view = view
        self._folders = [folder for kind in KINDS if job.folders and (folder := self._folder_of(kind))]
        self.sources = {folder.target: folder.sources for folder in self._folders}

    def held(self) -> AbstractContextManager[None]:
        """Keeps the store's downloads from being pruned while the block runs."""
        return self._store.holding([entry_for(self._job)])

    def unpacked_again(self) -> set[Path]:
        return {path for folder in self._folders for path in unpacked_again(folder)}

    def share(self, facts: Facts, workspace: Workspace) -> None:
        """Moves the trial's new downloads into the store, unless it may have ended in the middle of one."""
        for folder in self._folders if shows_whole_downloads(facts) else ():
            if written := workspace.private_path(folder.target):
                _share_downloads(self._store, entry_for(self._job), folder, written)

    def _folder_of(self, kind: DownloadKind) -> DownloadFolder | None:
        """Returns the run's folder of this kind, or None if the user's own overlaps the project."""
        job = self._job
        project = job.folders[0]
        users_folder = self._users_folder(kind)
        if project.is_relative_to(users_folder) or (users_folder.is_relative_to(project) and project != host.home()):
            return None
        sources = [users_folder, self._store.path(entry_for(job)) / kind.name]
        variables = {**os.environ, **job.variables} if self._view.whole_machine else job.variables
        home = host.home() if self._view.whole_machine else container_home(job.folders)
        target = kind.folder(variables, home=home, temporary=self._view.temporary or TEMPORARY)
        if self._view.whole_machine or self._view.places.holds(target):
            target = Path(os.path.realpath(target))
        if not self._view.whole_machine and job.privacy.withholds(users_folder):
            sources.remove(users_folder)
        return DownloadFolder(kind=kind, target=target, sources=tuple(filter(os.path.isdir, sources)))

    def _users_folder(self, kind: DownloadKind) -> Path:
        variables = {**os.environ, **self._job.variables}
        temporary = Path(tempfile.gettempdir())
        if any(variables.get(name) for name in kind.variables):
            temporary = self._job.directory or temporary  # A relative value starts at the working folder.
        return Path(os.path.realpath(kind.folder(variables, home=host.home(), temporary=temporary)))


def entry_for(job: Job) -> str:
    """Returns the name of the store entry with the downloads of the job's project."""
    return f"downloads-{job.project_key}"


def shows_whole_downloads(facts: Facts) -> bool:
    """Tells whether the run got past its downloads: it ended well, spent its budget, or raised after a step."""
    if facts.exit_code == 0 or facts.stop_reason is StopReason.BUDGET:
        return True
    raised = facts.exit_code is not None and facts.exit_code > 0
    return raised and facts.steps > 0


@contextmanager
def lend_download_folders(installer: Installer, entry: str) -> Iterator[str]:
    """Yields a folder with a subfolder for each kind of download, in which any user may write.

    This is work for a node (store/node.py).
    """
    store = installer.store
    with store.holding([entry]), store.scratch() as scratch:
        hide_entries(store)
        folders = _download_folders(store, entry)
        left_out = {path for folder in folders for path in unpacked_again(folder)}
        view = View(merged={folder.target: folder.sources for folder in folders}, left_out=left_out)
        workspace = LinkedWorkspace(plan(view, Abilities(overlays=False), Disk()), scratch, linked_by_file=[ROOT])
        for path in _all_but_links(workspace.root):
            path.chmod(0o777)
        yield str(workspace.root)


def keep_downloads(installer: Installer, entry: str, lent: str) -> None:
    """Moves a trial's new downloads from `lent` into the store, where no trial can change them.

    This is work for a node (store/node.py).
    """
    for path in _all_but_links(Path(lent)):
        if sys.platform != "win32":
            os.chown(path, os.getuid(), os.getgid())
        path.chmod(0o755 if path.is_dir() else 0o644)
    for folder in _download_folders(installer.store, entry):
        _share_downloads(installer.store, entry, folder, Path(lent, folder.kind.name))


def unpacked_again(folder: DownloadFolder) -> Iterator[Path]:
    """Yields the big folders that a library would unpack an archive over, which it cannot if they are read-only."""
    disk = Disk()
    for source in folder.sources if folder.kind.unpacks else ():
        entries = [source / name for name in disk.names_in(source, most=COPIED_FILES) or ()]
        archives = [path for path in entries if path.is_file() and (_ARCHIVE.search(path.name) or path.suffix == ".gz")]
        archive_prefixes = {path.name[:_ALIKE_LETTERS] for path in archives}
        for path in entries:
            is_alike = path.is_dir() and path.name[:_ALIKE_LETTERS] in archive_prefixes
            if is_alike and disk.size_of(path, most_bytes=COPIED_BYTES, most_files=COPIED_FILES) is None:
                yield path


def _share_downloads(store: Store, entry: str, folder: DownloadFolder, written: Path) -> None:
    """Moves the finished files that a trial added to a download folder into an entry of the store."""
    if files := _new_files(folder, written):
        kept = store.ensure(entry, lambda _: None, label=_LABEL)
        with store.mutex(entry):
            size = _move_in(files, written, kept / folder.kind.name)
        store.grow(entry, size)


def _new_files(folder: DownloadFolder, written: Path) -> list[Path]:
    """Returns the finished files and the links that the trial added, as paths from `written`."""
    if not written.is_dir() or written.resolve() != written:  # The script has removed it, or put a link in its place.
        return []
    found = []
    for top in _worth_sharing(folder, written):
        files = _files_in(top)
        if folder.kind.unpacks:
            first_files = list(islice(files, MOST_FILES_OF_A_DOWNLOAD + 1))
            if len(first_files) > MOST_FILES_OF_A_DOWNLOAD:
                continue
            files = iter(first_files)
        for file in files:
            path = file.relative_to(written)
            is_unfinished = any(_UNFINISHED.search(name) for name in path.parts)
            is_known = any(os.path.lexists(source / path) for source in folder.sources)
            is_absolute_link = file.is_symlink() and file.readlink().is_absolute()
            if not (is_unfinished or is_known or is_absolute_link):
                found.append(path)
    return found


def _worth_sharing(folder: DownloadFolder, written: Path) -> list[Path]:
    """Returns the entries of `written` that may go into the store.

    Where a library unpacks archives, only the archives are shared, since another version would unpack them differently.
    """
    entries = list(written.iterdir())
    names = [entry.name for source in (written, *folder.sources) for entry in source.iterdir()]
    if folder.kind.unpacks and any(map(_ARCHIVE.search, names)):
        return [entry for entry in entries if _is_still_packed(entry)]
    return entries


def _is_still_packed(path: Path) -> bool:
    """Tells whether a path holds only archives and packed files, and was not itself unpacked from one."""
    names = [file.name for file in islice(_files_in(path), MOST_FILES_OF_A_DOWNLOAD)]
    is_unpacked = path.is_dir() and (path.name.endswith("_extracted") or _ARCHIVE.search(path.name))
    return not is_unpacked and all(_ARCHIVE.search(name) or _PACKED.search(name) for name in names)


def _files_in(path: Path) -> Iterator[Path]:
    if path.is_symlink() or path.is_file():
        yield path
    elif path.is_dir() and os.access(path, os.R_OK | os.X_OK):
        for child in path.iterdir():
            yield from _files_in(child)


def _move_in(files: Sequence[Path], written: Path, destination: Path) -> int:
    """Moves the files from `written` to `destination`, and returns how many bytes that added."""
    # The files are gathered aside first, so that a new folder appears whole or not at all.
    gathered = destination.with_name("arriving")
    remove_tree(gathered)
    try:
        for path in files:
            (gathered / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(written / path, gathered / path)
        return _merge(gathered, destination)
    except OSError:  # The disk is full, say. The next trial downloads again.
        return 0
    finally:
        remove_tree(gathered)


def _merge(new: Path, destination: Path) -> int:
    """Moves over whatever the destination lacks, and returns its size."""
    size = 0
    if not os.path.lexists(destination):
        size = sum(file.lstat().st_size for file in _files_in(new))
        new.rename(destination)
    elif destination.is_dir() and not new.is_symlink():
        with suppress(NotADirectoryError):
            for child in list(new.iterdir()):
                size += _merge(child, destination / child.name)
    return size


def _download_folders(store: Store, entry: str) -> list[DownloadFolder]:
    folders = []
    for kind in KINDS:
        kept = store.path(entry) / kind.name
        folders.append(DownloadFolder(kind=kind, target=ROOT / kind.name, sources=(kept,) if kept.is_dir() else ()))
    return folders


def _all_but_links(top: Path) -> list[Path]:
    paths = [top]
    for parent, folders, files in os.walk(top):
        paths += [Path(parent, name) for name in (*folders, *files)]
    return [path for path in paths if not path.is_symlink()]

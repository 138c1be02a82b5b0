"""Working out all that a run must be able to reach: its folders, the paths that it names, and where links lead."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from builder.isolation.disk import KEEPS_LINKS
from builder.isolation.links import LinkSearch, follow
from builder.isolation.privacy import Privacy
from builder.project.run_folders import is_shared_parent, outermost
from builder.system import host

_MOST_SIBLINGS = 16
"""With more linked folders than this side by side, the folder that holds them is taken in their place."""
_SYSTEM_TREES = ("/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/proc", "/sbin", "/sys")
_PROGRAM_TREES = ("/usr/bin", "/usr/lib", "/usr/lib64", "/usr/sbin", "/usr/local/bin", "/usr/local/lib")
_SYSTEM_FOLDERS = ("/opt", "/run", "/tmp", "/usr", "/usr/local", "/usr/share", "/var", "/var/lib", "/var/run")
TEMPORARY = Path("/tmp")
SHARED_MEMORY_FOLDER = Path("/dev/shm")


@dataclass(frozen=True, kw_only=True)
class Places:
    folders: tuple[Path, ...] = ()
    """None lies inside another. The first holds the project, unless that is a home folder which is withheld."""
    files: tuple[Path, ...] = ()
    """Single files, from folders that hold much else, such as the home folder."""
    links: tuple[Path, ...] = ()
    """The links outside those folders through which paths lead into them."""
    has_all_links: bool = True
    """It is false if the folders hold too many files to search them all."""
    withheld: tuple[Path, ...] = ()
    """What the project names or links to, and the run does not get."""

    def holds(self, path: Path) -> bool:
        return path in self.files or is_within(path, self.folders)


def find_places(folders: Sequence[Path], further_paths: Sequence[Path], privacy: Privacy | None = None) -> Places:
    """The first of `folders` is the project. Both sequences are as in a Job."""
    if not folders:
        return Places()
    finder = _Finder(folders, privacy)
    for path in further_paths:
        finder.reach(path)
    if KEEPS_LINKS:
        for link in finder.search.links():
            finder.reach(link)
    return finder.places()


def containers_home(folders: Sequence[Path]) -> Path:
    """It is at the path of the user's home. A run with no folders of the user's has no use for that."""
    return host.home() if folders and not belongs_to_system(host.home()) else TEMPORARY


def is_within(path: Path, folders: Collection[Path]) -> bool:
    return path in folders or any(parent in folders for parent in path.parents)


def belongs_to_system(path: Path) -> bool:
    """Tells whether a container needs its own version of this path."""
    if path == Path(path.anchor) or str(path) in _SYSTEM_FOLDERS:
        return True
    if SHARED_MEMORY_FOLDER in path.parents:
        return False
    return any(path.is_relative_to(tree) for tree in (*_SYSTEM_TREES, *_PROGRAM_TREES))


class _Finder:
    def __init__(self, folders: Sequence[Path], privacy: Privacy | None) -> None:
        self.search = LinkSearch()
        self._project = folders[0]
        self._privacy = privacy
        self._files: set[Path] = set()
        self._links: set[Path] = set()
        self._withheld: set[Path] = set()
        self._children: Counter[Path] = Counter()
        self._folders = dict.fromkeys(outermost(filter(self._may_have, folders)))
        for folder in self._folders:
            self.search.add(folder)

    def reach(self, path: Path) -> None:
        target, links = follow(path) if KEEPS_LINKS else (path.resolve(), [])
        if not is_within(target, self._folders):
            if belongs_to_system(target) or not self._may_have(target):
                return
            self._add(target)
        self._links.update(links)

    def places(self) -> Places:
        folders = outermost(self._folders)
        files = [file for file in self._files if not is_within(file, self._folders)]
        links = [link for link in self._links if not is_within(link, self._folders) and not belongs_to_system(link)]
        return Places(
            folders=folders,
            files=tuple(sorted(files)),
            links=tuple(sorted(links)),
            has_all_links=self.search.is_complete,
            withheld=outermost(sorted(self._withheld - {self._project})),
        )

    def _may_have(self, path: Path) -> bool:
        """Tells whether the run may get this path, and notes it otherwise."""
        if not (self._privacy and self._privacy.withholds(path)):
            return True
        if os.path.exists(path):
            self._withheld.add(path)
        return False

    def _add(self, target: Path) -> None:
        if os.path.isdir(target):
            self._add_folder(target)
        elif self._holds_only_data(target.parent):
            self._add_folder(target.parent)
        elif os.path.isfile(target):
            self._files.add(target)

    def _add_folder(self, folder: Path) -> None:
        self._children[folder.parent] += 1
        if self._children[folder.parent] > _MOST_SIBLINGS and self._holds_only_data(folder.parent):
            self._add_folder(folder.parent)
            return
        self._folders[folder] = None
        self.search.add(folder)

    def _holds_only_data(self, folder: Path) -> bool:
        if belongs_to_system(folder) or is_shared_parent(folder) or host.home().is_relative_to(folder):
            return False
        if self._privacy and self._privacy.withholds(folder):
            return False
        return os.path.isdir(folder) and not self._project.is_relative_to(folder)

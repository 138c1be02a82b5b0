"""Working out all that a run must be able to reach: its folders, the paths that it names, and where links lead.

`Privacy` says which of those a container must not get.
"""

import os
import re
import sys
import tempfile
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from builder.isolation.disk import KEEPS_LINKS
from builder.project.run_folders import is_shared_parent, outermost
from builder.system import host

_MOST_SIBLINGS = 16
"""With more linked folders than this side by side, the folder that holds them is taken in their place."""
_SYSTEM_TREES = ("/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/proc", "/sbin", "/sys")
_PROGRAM_TREES = ("/usr/bin", "/usr/lib", "/usr/lib64", "/usr/sbin", "/usr/local/bin", "/usr/local/lib")
_SYSTEM_FOLDERS = ("/opt", "/run", "/tmp", "/usr", "/usr/local", "/usr/share", "/var", "/var/lib", "/var/run")
TEMPORARY = Path("/tmp")
SHARED_MEMORY_FOLDER = Path("/dev/shm")
_HIDDEN_BY_THE_SYSTEM = {"win32": "AppData", "darwin": "Library"}.get(sys.platform)
_WINDOWS_HOME_UNDER_WSL = re.compile(r"/mnt/[a-z]/Users/[^/]+")
MOST_ENTRIES = 100_000
"""How many names a search for links looks at in all."""
MOST_ENTRIES_OF_A_FOLDER = 5000
MOST_LINKS_OF_A_FOLDER = 500
MOST_LINKS = 5000
_MOST_LINKS_IN_A_CHAIN = 40
_NOT_SEARCHED = {".git", ".envbuild", "__pycache__", "node_modules"}
_MARKS_OF_AN_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}
"""The names that mark a Python environment. Its links lead to an interpreter that trials do not use."""
Listing = list[os.DirEntry[str]]


@dataclass(frozen=True, kw_only=True)
class Places:
    """The user's folders and files that a run gets."""

    folders: tuple[Path, ...] = ()
    """The folders, none inside another. The first holds the project, unless that is a home folder which is withheld."""
    files: tuple[Path, ...] = ()
    """Single files, from folders that hold much else, such as the home folder."""
    links: tuple[Path, ...] = ()
    """The links outside those folders through which paths lead into them."""
    has_all_links: bool = True
    """Whether all links were found. They are not if the folders hold too many files to search."""
    withheld: tuple[Path, ...] = ()
    """What the project names or links to, and the run does not get."""

    def holds(self, path: Path) -> bool:
        return path in self.files or is_within(path, self.folders)


class Privacy:
    """The rules that keep the whole home folder, and its hidden parts, from a container."""

    def __init__(self, project: Path, named: Collection[Path]) -> None:
        """Takes the working folder as `project`, and as `named` the real paths that the user has given with --mount."""
        self._project = project
        self._named = named
        self._home = host.home()
        self._behind_hidden_links: set[Path] = set()
        """Where the home's hidden links lead. Tools that manage dot files keep ~/.ssh elsewhere, and leave a link."""
        with suppress(OSError):
            for entry in self._home.glob(".*"):
                real = Path(os.path.realpath(entry))
                if entry.is_symlink() and not (project.is_relative_to(real) or self._home.is_relative_to(real)):
                    self._behind_hidden_links.add(real)

    def withholds(self, path: Path) -> bool:
        """Tells whether a real path is kept from the container."""
        if any(path.is_relative_to(folder) for folder in self._named):
            return False
        if self._is_whole_home(path):
            return True
        if path.is_relative_to(self._project) and not self._is_whole_home(self._project):
            return False
        if any(path.is_relative_to(real) or real.is_relative_to(path) for real in self._behind_hidden_links):
            return True
        return any(self._is_hidden_in(home, path) for home in path.parents if self._is_home(home))

    def _is_home(self, folder: Path) -> bool:
        return folder == self._home or bool(_WINDOWS_HOME_UNDER_WSL.fullmatch(str(folder)))

    def _is_whole_home(self, folder: Path) -> bool:
        return self._is_home(folder) or folder in self._home.parents

    def _is_hidden_in(self, home: Path, path: Path) -> bool:
        names = path.relative_to(home).parts
        if names[0] == _HIDDEN_BY_THE_SYSTEM and not path.is_relative_to(Path(tempfile.gettempdir()).resolve()):
            return True
        return any(name.startswith(".") for name in names)


def find_places(folders: Sequence[Path], further_paths: Sequence[Path], privacy: Privacy | None = None) -> Places:
    """Returns the folders, the further paths, and what their links lead to. Both sequences are as in a Job."""
    if not folders:
        return Places()
    finder = _Finder(folders, privacy)
    for path in further_paths:
        finder.reach(path)
    if KEEPS_LINKS:
        for link in finder.search.links():
            finder.reach(link)
    return finder.places()


def container_home(folders: Sequence[Path]) -> Path:
    """Returns a container's home: the user's own path, or /tmp if that is the system's or the run has no folders."""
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
        """Adds what a path leads to and the links on the way, unless that is the system's or is withheld."""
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


class LinkSearch:
    """A search for links. It takes the subfolders in turns, nearest levels first, so no data set uses up its limit."""

    def __init__(self) -> None:
        self.is_complete = True
        self._branches: deque[Iterator[Listing]] = deque()
        self._tops: deque[Path] = deque()

    def add(self, folder: Path) -> None:
        """Adds a folder to the search, which may be under way."""
        self._tops.append(folder)

    def links(self) -> Iterator[Path]:
        entry_count = 0
        link_count = 0
        for listing in self._listings():
            if entry_count >= MOST_ENTRIES or link_count >= MOST_LINKS:
                self.is_complete = False
                return
            links = [Path(entry.path) for entry in listing if entry.is_symlink()]
            if len(listing) == MOST_ENTRIES_OF_A_FOLDER or len(links) > MOST_LINKS_OF_A_FOLDER:
                self.is_complete = False
            links = links[:MOST_LINKS_OF_A_FOLDER]
            entry_count += len(listing)
            link_count += len(links)
            yield from links

    def _listings(self) -> Iterator[Listing]:
        while self._tops or self._branches:
            if self._tops:
                listing = _listing(self._tops.popleft())
                self._branches.extend(listings_below(folder) for folder in _subfolders(listing))
                yield listing
                continue
            branch = self._branches.popleft()
            following = next(branch, None)
            if following is not None:
                self._branches.append(branch)
                yield following


def listings_below(top: Path) -> Iterator[Listing]:
    """Yields the first entries of a folder, and then those of the folders below it, level by level."""
    pending = deque([top])
    while pending:
        listing = _listing(pending.popleft())
        if not any(entry.name in _MARKS_OF_AN_ENVIRONMENT for entry in listing):
            pending.extend(_subfolders(listing))
            yield listing


def follow(path: Path) -> tuple[Path, list[Path]]:
    """Returns where an absolute path leads, whether or not anything is there, and each link on the way."""
    reached = Path(path.anchor)
    remaining = deque(path.parts[1:])
    links: list[Path] = []
    while remaining:
        name = remaining.popleft()
        step = reached.parent if name == ".." else reached / name
        if os.path.islink(step) and len(links) < _MOST_LINKS_IN_A_CHAIN:
            links.append(step)
            remaining.extendleft(reversed(step.readlink().parts))
        else:
            reached = step
    return reached, links


def _listing(folder: Path) -> Listing:
    try:
        with os.scandir(folder) as entries:
            return list(islice(entries, MOST_ENTRIES_OF_A_FOLDER))
    except OSError:  # What the user cannot list, a script cannot either.
        return []


def _subfolders(listing: Listing) -> list[Path]:
    folders = [entry for entry in listing if entry.is_dir(follow_symlinks=False)]
    return sorted(Path(entry.path) for entry in folders if entry.name not in _NOT_SEARCHED)

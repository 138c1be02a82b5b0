"""Finding the symbolic links in the user's folders, and the links on the way to a path."""

import os
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

MOST_ENTRIES = 100_000
"""A search looks at this many names in all."""
MOST_ENTRIES_OF_A_FOLDER = 5000
MOST_LINKS_OF_A_FOLDER = 500
MOST_LINKS = 5000
_MOST_LINKS_IN_A_CHAIN = 40
_NOT_SEARCHED = {".git", ".envbuild", "__pycache__", "node_modules"}
_MARKS_OF_AN_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}
"""The links in a Python environment lead to an interpreter that trials do not use."""

Listing = list[os.DirEntry[str]]


class LinkSearch:
    """Searches the subfolders in turns, the nearest levels first, so that a data set cannot use up all of the limit."""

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

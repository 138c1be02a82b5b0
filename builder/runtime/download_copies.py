"""Filling a trial's download folder where there is no overlay: small files are copied, and the rest is linked."""

import os
import shutil
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from builder.runtime.downloads import DownloadFolder
from builder.runtime.places import KEEPS_LINKS
from builder.runtime.workspace import COPIED_BYTES, COPIED_FILES, is_small

_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".bz2", "_archive")
_ALIKE_LETTERS = 5
"""An archive and the folder that comes out of it are taken to start with this many of the same letters."""


def fill_download_folder(folder: DownloadFolder, copy: Path, seen_at: Mapping[Path, str]) -> dict[Path, Path]:
    """`seen_at` says where the trial sees each of the folder's sources, which is where the links lead.

    On a system that cannot make such links, it returns the places in the copy at which to mount each source's entries.
    """
    copy.mkdir(parents=True, exist_ok=True)
    unlinked = {}
    for source in folder.sources:
        for path in _copy_small_files(source, copy, skipped=_unpacked_again(folder, source)):
            if KEEPS_LINKS:
                (copy / path).symlink_to(f"{seen_at[source]}/{path}")
            else:
                unlinked[path] = source / path
    return unlinked


def _copy_small_files(source: Path, copy: Path, *, skipped: set[Path]) -> list[Path]:
    """Copies the nearest levels first, up to the limits. Returns what is left to link, as paths from `source`."""
    left = []
    room = COPIED_BYTES
    count = 0
    pending = deque(_first_entries(source, None))
    while pending:
        path = pending.popleft()
        relative = path.relative_to(source)
        place = copy / relative
        is_folder = path.is_dir() and not path.is_symlink()
        is_merged = is_folder and place.is_dir() and not place.is_symlink()
        if path in skipped or (os.path.lexists(place) and not is_merged):
            continue
        with suppress(OSError):  # What cannot be read is downloaded again.
            if is_folder:
                entries = _first_entries(path, COPIED_FILES + 1)
                if is_merged or count + len(entries) <= COPIED_FILES:
                    place.mkdir(exist_ok=True)
                    count += len(entries)
                    pending.extend(entries)
                    continue
            elif path.lstat().st_size <= room:
                room -= path.lstat().st_size
                shutil.copy2(path, place, follow_symlinks=not KEEPS_LINKS)
                continue
            left.append(relative)
    return left


def _first_entries(folder: Path, most: int | None) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [Path(entry.path) for entry in islice(entries, most)]
    return []


def _unpacked_again(folder: DownloadFolder, source: Path) -> set[Path]:
    """Returns the big folders that Keras would unpack an archive over. It could not write through their links."""
    if not folder.kind.is_of_keras:
        return set()
    entries = _first_entries(source, None)
    starts = {path.name[:_ALIKE_LETTERS] for path in entries if path.name.endswith(_ARCHIVES) and path.is_file()}
    return {path for path in entries if path.name[:_ALIKE_LETTERS] in starts and path.is_dir() and not is_small(path)}

"""Sharing downloaded data sets and models between trials through a node's store. These functions run on the node.

A trial gets a folder of its own for each kind of download, filled as on a machine without overlays.
"""

import os
import sys
from collections.abc import Generator
from pathlib import Path

from builder.model.progress import Progress
from builder.runtime.download_copies import fill_download_folder
from builder.runtime.downloads import ENTRY, KINDS, DownloadFolder, Kind, share_downloads
from builder.store.installer import Installer
from builder.store.store import Store


def lend_download_folders(installer: Installer, progress: Progress) -> Generator[str, None, None]:
    """Yields the path of a folder that holds one for each kind of download, in which any user may write."""
    store = installer.store
    with store.holding([ENTRY]), store.scratch() as scratch:
        for kind in KINDS:
            folder = _download_folder(store, kind, scratch)
            fill_download_folder(folder, folder.target, {source: str(source) for source in folder.sources})
            for path in _all_but_links(folder.target):
                path.chmod(0o777)
        yield str(scratch)


def keep_downloads(installer: Installer, progress: Progress, lent: str) -> Generator[None, None, None]:
    """Moves a trial's new downloads into the store, where later trials cannot change them."""
    store = installer.store
    for kind in KINDS:
        folder = _download_folder(store, kind, Path(lent))
        for path in _all_but_links(folder.target):
            _take_over(path, like=Path(lent))
        share_downloads(store, folder, folder.target)
    yield


def _download_folder(store: Store, kind: Kind, scratch: Path) -> DownloadFolder:
    kept = store.path(ENTRY) / kind.name
    return DownloadFolder(kind=kind, target=scratch / kind.name, sources=(kept,) if kept.is_dir() else ())


def _all_but_links(top: Path) -> list[Path]:
    paths = [top]
    for parent, folders, files in os.walk(top):
        paths += [Path(parent, name) for name in (*folders, *files)]
    return [path for path in paths if not path.is_symlink()]


def _take_over(path: Path, *, like: Path) -> None:
    owner = like.stat()
    if sys.platform != "win32":
        os.chown(path, owner.st_uid, owner.st_gid)
    path.chmod(0o755 if path.is_dir() else 0o644)

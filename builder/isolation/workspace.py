"""Making the private files of a plan: its copies, its empty folders and the upper layers of its overlays.

Whatever lies in a private folder or in an overlay is put straight into that. Only the rest takes a mount of its own.
"""

import math
import os
import shutil
import stat
import sys
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from builder.isolation.disk import KEEPS_LINKS, Disk
from builder.isolation.places import is_within
from builder.isolation.plan import ROOT, Mount, MountKind
from builder.model.errors import DISK_HINT, Fault
from builder.system import host

KEPT_BYTES = 50 * 2**20
KEPT_FILES = 2000
MOST_LINKED_FILES = 200_000
"""Where nothing can be mounted, a read-only folder of up to this many files gets a link for each."""
_FILE_CLOCK_LAG = 0.05
"""How many seconds the times of files can be behind, as they come from a coarser clock."""


@dataclass(frozen=True)
class Attachment:
    """What the kernel or the engine has to mount."""

    target: Path
    source: Path
    """What is mounted. For an overlay, this is its top source."""
    read_only: bool = False
    overlay: str = ""
    """The options of an overlay."""
    private: Path | None = None
    """The folder in which the run's writes land, unless they are refused or reach the source."""


class Workspace:
    """The files for a runtime that can mount."""

    def __init__(self, mounts: Sequence[Mount], scratch: Path) -> None:
        self.attachments: dict[Path, Attachment] = {}
        self.links: dict[Path, Path] = {}
        """The links that the runtime has to make in the root file system, each with the path that it leads to."""
        self._scratch = scratch
        self._count = 0
        self._add_all(mounts)
        self._made = time.time() - _FILE_CLOCK_LAG

    def private_path(self, path: Path) -> Path | None:
        """Returns where the run's writes to a path land."""
        around = self._attachment_at(path)
        return around.private / path.relative_to(around.target) if around and around.private else None

    def hide(self, folder: Path) -> None:
        """Shows an empty private folder in the place of one that exists."""
        self.attachments[folder] = self._attachment_for(Mount(MountKind.EMPTY, folder))

    def open_folders(self, folders: Iterable[Path]) -> None:
        """Makes folders in their overlays' upper layers. An ordinary user's overlay cannot, if another owns them."""
        for folder in folders:
            around = self._attachment_at(folder)
            if around and around.overlay and os.path.isdir(folder):
                with suppress(OSError):  # The run then meets the overlay's own error.
                    self._make_folders(around, folder)

    def keep_written(self, project: Path, destination: Path | None) -> None:
        """Saves the files that the run wrote in the project, the smallest first, up to a limit."""
        if destination is None:
            return
        written = []
        for top in {project, *(target for target in self.attachments if project in target.parents)}:
            if private := self.private_path(top):
                for path, size in _files_since(private, self._made):
                    written.append((size, top.relative_to(project) / path.relative_to(private), path))
        room = KEPT_BYTES
        for size, name, path in sorted(written)[:KEPT_FILES]:
            room -= size
            if room < 0:
                return
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            with suppress(PermissionError):
                shutil.copyfile(path, destination / name)

    def _add_all(self, mounts: Sequence[Mount]) -> None:
        for mount in mounts:
            self._add(mount, self._place_for(mount.target))

    def _add(self, mount: Mount, place: Path | None) -> None:
        """Makes a mount's files or its attachment. `place` is its path in the private folder around it, if any."""
        around = self._attachment_at(mount.target)
        covers_something = bool(around and around.overlay and os.path.lexists(_lower_path(around, mount.target)))
        if place and (
            mount.kind in (MountKind.COPY, MountKind.LINK) or (mount.kind is MountKind.EMPTY and not covers_something)
        ):
            with _opened_for_writing(place.parent):
                _make(mount, place)
            if covers_something:
                _hide_lower_layer(place)
            return
        if mount.kind is MountKind.LINK:
            self.links[mount.target] = mount.source
            return
        attachment = self._attachment_for(mount)
        self.attachments[mount.target] = attachment
        if place and not covers_something:
            _make_mount_point(place, is_folder=os.path.isdir(attachment.source))

    def _attachment_for(self, mount: Mount) -> Attachment:
        if mount.kind in (MountKind.READ_ONLY, MountKind.SHARED):
            return Attachment(mount.target, mount.source, read_only=mount.kind is MountKind.READ_ONLY)
        self._count += 1
        private = self._scratch / str(self._count)
        if mount.kind is MountKind.OVERLAY:
            return _prepare_overlay(mount, private)
        _make(mount, private)
        return Attachment(mount.target, private, private=private)

    def _attachment_at(self, path: Path) -> Attachment | None:
        return next((self.attachments[place] for place in (path, *path.parents) if place in self.attachments), None)

    def _place_for(self, target: Path) -> Path | None:
        """Returns a target's path in the private folder around it, if there is one, and makes its parents there."""
        around = self._attachment_at(target)
        if not (around and around.private) or around.target == target:
            return None
        return self._make_folders(around, target.parent) / target.name

    def _make_folders(self, around: Attachment, folder: Path) -> Path:
        """Makes a folder and those above it in the private folder of an attachment, and returns it there."""
        assert around.private
        lower = around.source
        upper = around.private
        for name in folder.relative_to(around.target).parts:
            lower = lower / name
            upper = upper / name
            if upper.is_symlink():
                self._replace_link(upper)
            elif not upper.exists():
                with _opened_for_writing(upper.parent):
                    upper.mkdir()
                if around.overlay and os.path.isdir(lower):
                    _allow_as_much_as(lower, upper)
        return upper

    def _replace_link(self, link: Path) -> None:
        """Puts a folder in the place of a copied link, since nothing may be made where that leads."""
        with _opened_for_writing(link.parent):
            link.unlink()
            link.mkdir()


class LinkedWorkspace(Workspace):
    """The files for a runtime that cannot mount. Each target is below one folder, and what is read-only is a link."""

    def __init__(self, mounts: Sequence[Mount], scratch: Path, *, linked_by_file: Collection[Path]) -> None:
        """Makes the files. A read-only folder in `linked_by_file` gets a link per file, to be walked and emptied."""
        self.root = scratch / "root"
        self._linked_by_file = linked_by_file
        super().__init__(mounts, scratch)

    def path_of(self, target: Path) -> Path:
        return self.root / target.relative_to(ROOT)

    def has_changed(self, target: Path) -> bool:
        """Tells whether the run has written its copy of a file, which the file's own path then does not show."""
        with suppress(OSError, ValueError):
            status = self.path_of(target).lstat()
            is_a_copy = self.path_of(target).resolve().is_relative_to(self.root)
            return is_a_copy and stat.S_ISREG(status.st_mode) and status.st_mtime >= self._made
        return False

    def _add_all(self, mounts: Sequence[Mount]) -> None:
        self.root.mkdir()
        self.attachments[ROOT] = Attachment(ROOT, self.root, private=self.root)
        for mount in mounts:
            if mount.target != ROOT:
                self._add(mount, self._place_for(mount.target))
            elif mount.kind is MountKind.READ_ONLY:
                _link_entries(mount.source, self.root)

    def _add(self, mount: Mount, place: Path | None) -> None:
        assert place
        with _opened_for_writing(place.parent):
            if mount.kind in (MountKind.READ_ONLY, MountKind.SHARED):
                self._link(mount, place)
            else:
                _make(mount, place)
        if mount.kind in (MountKind.COPY, MountKind.LINK):
            self._keep_links_below_the_root(place)

    def _link(self, mount: Mount, place: Path) -> None:
        _remove_file(place)
        if place.exists():
            return
        is_by_file = mount.kind is MountKind.READ_ONLY and is_within(mount.target, self._linked_by_file)
        size = Disk().size_of(mount.source, most_bytes=math.inf, most_files=MOST_LINKED_FILES) if is_by_file else None
        if size is None or not mount.source.is_dir():
            place.symlink_to(mount.source)
            return
        with suppress(FileNotFoundError, shutil.Error):  # What has just gone, or cannot be read, is left out.
            shutil.copytree(mount.source, place, symlinks=True, copy_function=os.symlink)

    def _replace_link(self, link: Path) -> None:
        folder = link.readlink()
        super()._replace_link(link)
        _link_entries(folder, link)

    def _keep_links_below_the_root(self, copy: Path) -> None:
        """Points a copy's absolute links below the root. They would otherwise lead the run to the user's own files."""
        paths = [copy]
        if not copy.is_symlink():
            paths += [Path(parent, name) for parent, folders, files in os.walk(copy) for name in (*folders, *files)]
        for link in filter(Path.is_symlink, paths):
            if (target := link.readlink()).is_absolute():
                with _opened_for_writing(link.parent):
                    link.unlink()
                    link.symlink_to(self.path_of(target))


@contextmanager
def _opened_for_writing(folder: Path) -> Iterator[None]:
    """Lets the block write in a folder of our own, whatever its mode."""
    mode = stat.S_IMODE(folder.stat().st_mode)
    folder.chmod(mode | stat.S_IWUSR)
    try:
        yield
    finally:
        folder.chmod(mode)


def _make(mount: Mount, path: Path) -> None:
    """Makes a copy, a link or an empty folder."""
    _remove_file(path)
    if mount.kind is MountKind.COPY:
        _copy(mount.source, path)
    elif mount.kind is MountKind.LINK:
        if not path.exists():
            path.symlink_to(mount.source)
    else:
        path.mkdir(exist_ok=True)
        if mount.sources:
            _allow_as_much_as(mount.source, path)


def _remove_file(path: Path) -> None:
    if path.is_symlink() or path.is_file():
        if sys.platform == "win32":  # Windows removes no file that is marked read-only.
            path.chmod(stat.S_IWRITE)
        path.unlink()


def _make_mount_point(path: Path, *, is_folder: bool) -> None:
    """Makes an empty file or folder to mount on. An engine would make it, and the folders above it, as root's."""
    with _opened_for_writing(path.parent):
        _remove_file(path)
        if is_folder:
            path.mkdir(exist_ok=True)
        elif not path.exists():
            path.touch()
            os.utime(path, (0, 0))  # The old date keeps it from counting as a file that the run wrote.


def _lower_path(overlay: Attachment, path: Path) -> Path:
    return overlay.source / path.relative_to(overlay.target)


def _hide_lower_layer(copy: Path) -> None:
    """Marks a copied folder as opaque. An ordinary user's overlay renames a folder only if nothing shows through it."""
    if sys.platform == "linux" and copy.is_dir() and not copy.is_symlink():
        with suppress(OSError), _opened_for_writing(copy):
            os.setxattr(copy, "user.overlay.opaque", b"y")


def _prepare_overlay(mount: Mount, folder: Path) -> Attachment:
    upper = folder / "writes" / "upper"
    work = folder / "writes" / "work"
    upper.mkdir(parents=True)
    work.mkdir()
    _allow_as_much_as(mount.source, upper)
    links = []
    for number, source in enumerate(mount.sources):
        # Mount options cannot hold a comma or a colon, so the user's path reaches them through a link.
        link = folder / f"lower-{number}"
        link.symlink_to(source)
        links.append(str(link))
    options = f"lowerdir={':'.join(links)},upperdir={upper},workdir={work}"
    return Attachment(mount.target, mount.source, overlay=options, private=upper)


def _allow_as_much_as(real: Path, private: Path) -> None:
    """Gives a folder of our own the mode of a real one, and lets us write in it only if we can in the real one."""
    with suppress(FileNotFoundError):
        mode = stat.S_IMODE(real.stat().st_mode) | stat.S_IRWXU
        if not os.access(real, os.W_OK) and not host.is_root():
            mode &= ~stat.S_IWUSR
        private.chmod(mode)


def _link_entries(folder: Path, private: Path) -> None:
    with suppress(OSError):  # What the user cannot list, a script cannot either.
        for entry in list(folder.iterdir()):
            (private / entry.name).symlink_to(entry)
        _allow_as_much_as(folder, private)


def _copy(path: Path, copy: Path) -> None:
    """Copies a file, a link or a folder. Whatever cannot be read, or is a pipe or a socket, is left out.

    So is what has gone in the meantime, as the entries of /tmp do.
    """
    with suppress(FileNotFoundError, shutil.Error):  # The latter is raised at the end, and lists what was left out.
        if path.is_dir() and not (KEEPS_LINKS and path.is_symlink()):
            shutil.copytree(path, copy, symlinks=KEEPS_LINKS, copy_function=_copy_file, ignore_dangling_symlinks=True)
        else:
            _copy_file(str(path), str(copy))


def _copy_file(path: str, copy: str) -> None:
    if KEEPS_LINKS and os.path.islink(path):
        os.symlink(os.readlink(path), copy)
    elif os.path.isfile(path) and os.access(path, os.R_OK):
        try:
            shutil.copy2(path, copy)
        except FileNotFoundError:  # It has just gone, as files in /tmp do.
            return
        except OSError as error:
            # `copytree` would take an OSError for one more file to leave out.
            raise Fault(f"Cannot copy {path} for a trial: {error.strerror}.", DISK_HINT) from None


def _files_since(folder: Path, since: float) -> Iterator[tuple[Path, int]]:
    """Yields each regular file below the folder that has changed since then, with its size."""
    if folder.resolve() != folder:  # The run has put a link in its place, which may lead to any file of the user's.
        return
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != "__pycache__"]
        for name in names:
            with suppress(OSError):
                status = os.lstat(os.path.join(parent, name))
                if stat.S_ISREG(status.st_mode) and status.st_mtime >= since:
                    yield Path(parent, name), status.st_size

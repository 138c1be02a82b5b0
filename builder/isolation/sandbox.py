"""Carrying out a plan on this machine: in a mount namespace, or where that is forbidden, under Landlock.

probe/sandbox/main.py enters what is described here, and then becomes the command.
"""

import ctypes
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from builder import resources
from builder.isolation.places import SHARED_MEMORY_FOLDER
from builder.isolation.plan import KERNEL_FOLDERS, ROOT, Mount, MountKind, View
from builder.isolation.workspace import Attachment, Workspace
from builder.model.errors import InputError
from builder.system import host, subprocesses

WAYS_TO_A_NAMESPACE = (
    "use --runtime docker, or allow user namespaces "
    "(on Ubuntu: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0)"
)
_REFUSED_OVERLAYS = "refused-overlays.json"
_CLONE_NEWNS = 0x20000
_MS_RDONLY, _MS_REMOUNT, _MS_BIND, _MS_REC, _MS_SLAVE = 0x1, 0x20, 0x1000, 0x4000, 0x80000


class OverlaysRefused(Exception):
    """The kernel or the engine could not mount these overlays, and nothing has run."""

    def __init__(self, folders: Iterable[Path]) -> None:
        super().__init__()
        self.folders = frozenset(folders)


@cache
def has_namespaces() -> bool:
    """Tells whether user and mount namespaces work here. Ubuntu 24.04 and most containers forbid them."""
    if not host.runs_environments():
        return False
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        return _works(in_namespace(Workspace([], scratch), scratch, [], {}))


@cache
def has_landlock() -> bool:
    if not host.runs_environments():
        return False
    with tempfile.TemporaryDirectory() as folder:
        return _works(under_landlock([Mount(MountKind.READ_ONLY, ROOT, (ROOT,))], Path(folder), [], {}))


def require_protection() -> None:
    if not (has_namespaces() or has_landlock()):
        raise InputError(
            "A trial could change your files: this machine allows neither a user namespace nor Landlock.",
            f"Use Linux 5.13 or later with Landlock turned on, or {WAYS_TO_A_NAMESPACE}.",
        )


def in_namespace(
    workspace: Workspace,
    scratch: Path,
    words: Sequence[str],
    variables: Mapping[str, str],
    *,
    directory: Path = ROOT,
    as_root: bool = False,
    drops_privileges: bool = False,
) -> list[str]:
    """Returns the command that runs `words` with the workspace's mounts alone, and with these variables alone.

    With `as_root`, an ordinary user appears as root there. With `drops_privileges`, root has none of its powers.
    """
    root = scratch / "mounted"
    root.mkdir()
    namespace = {
        "root": str(root),
        "mounts": [_described(attachment) for attachment in workspace.attachments.values()],
        "links": {str(link): str(target) for link, target in workspace.links.items()},
        "as_root": as_root,
        "report": str(scratch / _REFUSED_OVERLAYS),
    }
    return _command({"namespace": namespace}, scratch, words, variables, directory, drops_privileges)


def under_landlock(
    mounts: Sequence[Mount],
    scratch: Path,
    words: Sequence[str],
    variables: Mapping[str, str],
    *,
    directory: Path = ROOT,
    drops_privileges: bool = False,
) -> list[str]:
    """Returns a command like that of `in_namespace`. Its private files are in `scratch`, where it may write.

    Landlock leaves a file's mode, owner and dates open to change, and cannot give a private /dev/shm, which every
    lock between processes needs. The probe's write guard sees to both, so `words` must start with a Python.
    """
    readable = [str(mount.source) for mount in mounts if mount.kind is MountKind.READ_ONLY]
    writable = [str(scratch), *(str(mount.source) for mount in mounts if mount.kind is MountKind.SHARED)]
    rules = {"/": False, **dict.fromkeys(writable, True)}
    guarded = guarding(words, rules, loader=str(resources.PROBE_LOADER), enforces=True) if words else []
    landlock = {"readable": readable, "writable": writable}
    return _command({"landlock": landlock}, scratch, guarded, variables, directory, drops_privileges)


def guarding(words: Sequence[str], is_writable: Mapping[str, bool], *, loader: str, enforces: bool) -> list[str]:
    """Returns the words that run a Python command under probe/sandbox/write_guard.py, which reports each refused write.

    Of the folders in `is_writable`, the innermost decides. Without `enforces`, it is left to the mounts to refuse.
    """
    rules = [json.dumps(rule) for rule in is_writable.items()]  # Together they could be too long for one argument.
    return [words[0], "-I", "-S", loader, "sandbox.write_guard", json.dumps(enforces), *rules, "--", *words]


def image_root(root: Path) -> View:
    """Adds the network files and kernel folders that an engine would to an unpacked image, and returns its view."""
    for file in (Path("/etc/hosts"), Path("/etc/resolv.conf")):
        copy = root / file.relative_to(ROOT)
        if file.is_file() and copy.parent.is_dir() and not copy.parent.is_symlink():
            copy.unlink(missing_ok=True)
            shutil.copyfile(file, copy)
    for folder in KERNEL_FOLDERS:
        (root / folder.name).mkdir(exist_ok=True)
    return View(private=[SHARED_MEMORY_FOLDER], shared={ROOT: root, **{folder: folder for folder in KERNEL_FOLDERS}})


def raise_for_refused_overlays(scratch: Path) -> None:
    """Raises OverlaysRefused if a command of `in_namespace`, which must have ended, could not mount its overlays."""
    report = scratch / _REFUSED_OVERLAYS
    if report.exists():
        raise OverlaysRefused(map(Path, json.loads(report.read_text(encoding="utf-8"))))


def make_read_only(folders: Iterable[Path]) -> None:
    """Makes folders read-only for this thread and any program that it executes. Does nothing if it may not mount."""
    libc = ctypes.CDLL(None)
    if libc.unshare(_CLONE_NEWNS) or libc.mount(None, b"/", None, _MS_REC | _MS_SLAVE, None):
        return
    for folder in map(os.fsencode, folders):
        libc.mount(folder, folder, None, _MS_BIND, None)
        libc.mount(None, folder, None, _MS_BIND | _MS_REMOUNT | _MS_RDONLY, None)


def _command(
    isolation: Mapping[str, object],
    scratch: Path,
    words: Sequence[str],
    variables: Mapping[str, str],
    directory: Path,
    drops_privileges: bool,
) -> list[str]:
    """Writes the sandbox's description into `scratch`, and returns the command that enters it."""
    description = {
        **isolation,
        "words": list(words),
        "variables": dict(variables),
        "directory": str(directory),
        "drops_privileges": drops_privileges,
    }
    file = scratch / "sandbox.json"
    file.touch(mode=0o600)  # The variables may be secret. The probe removes the file once it has read it.
    file.write_text(json.dumps(description), encoding="utf-8")
    return [sys.executable, "-I", "-S", str(resources.PROBE_LOADER), "sandbox.main", str(file)]


def _described(attachment: Attachment) -> dict[str, object]:
    """Returns an attachment as probe/sandbox/main.py reads it."""
    private = attachment.private
    # The writes to shared memory stay in memory, unless the workspace has put something there.
    is_in_memory = attachment.target == SHARED_MEMORY_FOLDER and private and not any(private.iterdir())
    return {
        "source": str(attachment.source),
        "target": str(attachment.target),
        "read_only": attachment.read_only,
        "overlay": attachment.overlay,
        "in_memory": str(private.parent) if private and is_in_memory and attachment.overlay else "",
    }


def _works(command: Sequence[str]) -> bool:
    return subprocesses.run(command).returncode == 0

"""Giving this process and its children a view of the machine in which folders are covered by overlays.

runtime/machine_view.py plans the mounts. They are made below a new root, which then takes the place of the real one.
"""

import ctypes
import json
import os
import sys
from typing import Any, Dict, List, Optional

assert sys.platform == "linux"

CLONE_NEWNS = 0x20000
CLONE_NEWUSER = 0x10000000
MS_RDONLY = 0x1
MS_REMOUNT = 0x20
MS_BIND = 0x1000
MS_MOVE = 0x2000
MS_REC = 0x4000
MS_SLAVE = 0x80000
LOCKED_FLAGS = os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC
"""An ordinary user may not take these off a mount. They have the same values as the flags of `mount`."""

_libc = ctypes.CDLL(None, use_errno=True)


def cover(plan_file: str, *, as_root: bool = False) -> List[str]:
    """Enters the planned view. This needs no privileges where user namespaces are allowed.

    Returns the folders on which the kernel refused an overlay. Those are read-only in the view.
    With `as_root`, an ordinary user appears as root there.
    """
    with open(plan_file) as file:
        plan = json.load(file)
    privileged = _enter_namespace(as_root=as_root)
    # Disks that are mounted on demand still arrive, and none of our mounts leaves.
    _mount(None, "/", flags=MS_REC | MS_SLAVE)
    refused = []
    for mount in plan["mounts"]:
        if not os.path.exists(mount["source"]):  # It has gone since the plan was made.
            continue
        target = plan["root"] + mount["target"]
        _make_mount_point(target, is_folder=os.path.isdir(mount["source"]))
        if mount["kind"] != "overlay":
            _bind(mount["source"], target, read_only=mount["kind"] == "read-only")
        elif not _overlay(mount, target, privileged=privileged):
            refused.append(mount["target"])
            _bind(mount["source"], target, read_only=True)
    os.chdir(plan["root"])
    _mount(".", "/", flags=MS_MOVE)
    os.chroot(".")
    return refused


def main(plan_file: str) -> int:
    """Tries a plan out, and prints the folders on which an overlay was refused."""
    print(json.dumps(cover(plan_file)))
    return 0


def _enter_namespace(*, as_root: bool) -> bool:
    """Tells whether the process was allowed a mount namespace without a user namespace."""
    if _libc.unshare(CLONE_NEWNS) == 0:
        return True
    user = os.getuid()
    group = os.getgid()
    _check(_libc.unshare(CLONE_NEWUSER | CLONE_NEWNS), "a user namespace")
    user_map = "%d %d 1" % (0 if as_root else user, user)
    group_map = "%d %d 1" % (0 if as_root else group, group)
    maps = [("setgroups", "deny"), ("uid_map", user_map), ("gid_map", group_map)]
    for name, text in maps:
        with open("/proc/self/" + name, "w") as file:
            file.write(text)
    return False


def _make_mount_point(target: str, *, is_folder: bool) -> None:
    if os.path.lexists(target):
        return
    if is_folder:
        os.makedirs(target)
    else:
        open(target, "w").close()


def _overlay(mount: Dict[str, Any], target: str, *, privileged: bool) -> bool:
    """Tells whether the kernel accepted the overlay."""
    if mount["in_memory"]:
        _mount("tmpfs", mount["in_memory"], kind="tmpfs")
        for name in ("upper", "work"):
            os.mkdir(os.path.join(mount["in_memory"], name))
    # Without redirects a folder cannot be renamed; `userxattr`, which an unprivileged mount needs, forbids them.
    variants = ["redirect_dir=on", "userxattr"] if privileged else ["userxattr"]
    for variant in variants:
        # Unless it is volatile, which an old kernel does not know, unmounting waits for all writes to the disk.
        for durability in (",volatile", ""):
            try:
                _mount("overlay", target, kind="overlay", options=mount["options"] + "," + variant + durability)
            except OSError:
                continue
            return True
    return False


def _bind(source: str, target: str, *, read_only: bool) -> None:
    _mount(source, target, flags=MS_BIND | MS_REC)
    if read_only:
        locked = os.statvfs(target).f_flag & LOCKED_FLAGS
        _mount(None, target, flags=MS_BIND | MS_REMOUNT | MS_RDONLY | locked)


def _mount(source: Optional[str], target: str, *, kind: str = "", flags: int = 0, options: str = "") -> None:
    encoded_source = os.fsencode(source) if source else None
    result = _libc.mount(encoded_source, os.fsencode(target), kind.encode(), flags, os.fsencode(options))
    _check(result, target)


def _check(result: int, subject: str) -> None:
    if result:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), subject)

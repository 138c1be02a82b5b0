"""Mounting in a namespace of this process's own."""

import contextlib
import ctypes
import errno
import os
import re
import sys
from typing import Dict, Optional

from .system_calls import check, libc, upwards

assert sys.platform == "linux"

CLONE_NEWNS = 0x20000
CLONE_NEWUSER = 0x10000000
MS_RDONLY = 0x1
MS_REMOUNT = 0x20
MS_BIND = 0x1000
MS_MOVE = 0x2000
MS_REC = 0x4000
MS_PRIVATE = 0x40000
LOCKED_FLAGS = {"nosuid": os.ST_NOSUID, "nodev": os.ST_NODEV, "noexec": os.ST_NOEXEC}
"""The flags that an ordinary user may not take off a mount. They have the same values as those of `mount`."""
_OUT_OF_REACH = (errno.ENOENT, errno.EACCES, errno.EINVAL, errno.ENOTDIR, errno.ENOTCONN, errno.ESTALE)
"""The errors of a mount that is covered by another, or that the command cannot use either."""


def unshare(*, as_root: bool) -> bool:
    """Enters a new mount namespace, and tells whether that was allowed without a user namespace."""
    is_privileged = bool(libc.unshare(CLONE_NEWNS) == 0)
    if not is_privileged:
        user = os.getuid()
        group = os.getgid()
        check(libc.unshare(CLONE_NEWUSER | CLONE_NEWNS), "a user namespace")
        user_map = "%d %d 1" % (0 if as_root else user, user)
        group_map = "%d %d 1" % (0 if as_root else group, group)
        for name, text in [("setgroups", "deny"), ("uid_map", user_map), ("gid_map", group_map)]:
            with open("/proc/self/" + name, "w") as file:
                file.write(text)
    # A disk that is mounted later would arrive unprotected.
    _mount(None, "/", flags=MS_REC | MS_PRIVATE)
    return is_privileged


def bind(source: str, target: str) -> None:
    _mount(source, target, flags=MS_BIND | MS_REC)


def overlay(options: str, target: str, in_memory: str, *, is_privileged: bool) -> bool:
    """Mounts an overlay, and tells whether the kernel accepted it.

    `in_memory` may name the folder of its upper layer, which then gets a tmpfs.
    """
    if in_memory:
        _mount("tmpfs", in_memory, kind="tmpfs")
        for name in ("upper", "work"):
            os.mkdir(os.path.join(in_memory, name))
    # Without redirects a folder cannot be renamed; `userxattr`, which an unprivileged mount needs, forbids them.
    for variant in ["redirect_dir=on", "userxattr"] if is_privileged else ["userxattr"]:
        # Unless it is volatile, which an old kernel does not know, unmounting waits for all writes to the disk.
        for durability in (",volatile", ""):
            with contextlib.suppress(OSError):
                _mount("overlay", target, kind="overlay", options=options + "," + variant + durability)
                return True
    return False


def make_read_only(target: str) -> None:
    _remount_read_only(target, os.statvfs(target).f_flag & sum(LOCKED_FLAGS.values()))


def make_inner_mounts_read_only(is_read_only: Dict[str, bool]) -> None:
    """Extends each read-only mount to the disks that came with it. `is_read_only` has all the planned targets."""
    for point, locked_flags in _writable_mounts().items():
        planned = next((folder for folder in upwards(point) if folder in is_read_only), None)
        if planned and planned != point and is_read_only[planned]:
            try:
                _remount_read_only(point, locked_flags)
            except OSError as error:
                if error.errno not in _OUT_OF_REACH:
                    raise


def change_root(root: str) -> None:
    os.chdir(root)
    _mount(".", "/", flags=MS_MOVE)
    os.chroot(".")


def _writable_mounts() -> Dict[str, int]:
    """Returns the locked flags of each writable mount, by its mount point."""
    found = {}
    # The table is read, since `statvfs` would hang on a dead disk.
    with open("/proc/self/mountinfo", "rb") as table:
        for line in table:
            fields = line.split(b" ")
            point = os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code.group(1), 8)]), fields[4]))
            options = fields[5].decode().split(",")
            if "ro" not in options:
                found[point] = sum(LOCKED_FLAGS.get(option, 0) for option in options)
    return found


def _remount_read_only(target: str, locked_flags: int) -> None:
    _mount(None, target, flags=MS_BIND | MS_REMOUNT | MS_RDONLY | locked_flags)


def _mount(source: Optional[str], target: str, *, kind: str = "", flags: int = 0, options: str = "") -> None:
    encoded_source = os.fsencode(source) if source else None
    result = libc.mount(encoded_source, os.fsencode(target), kind.encode(), ctypes.c_ulong(flags), os.fsencode(options))
    check(result, target)

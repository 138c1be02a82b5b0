"""Covering folders with an overlay that only this process and its children see."""

import ctypes
import json
import os
import sys
from typing import Dict, List

assert sys.platform == "linux"

CLONE_NEWNS = 0x20000
CLONE_NEWUSER = 0x10000000
MS_REC = 0x4000
MS_PRIVATE = 0x40000


def cover(overlays: List[Dict[str, str]]) -> None:
    """Mounts each overlay on its `target`. This needs no privileges where user namespaces are allowed."""
    libc = ctypes.CDLL(None, use_errno=True)

    def check(result: int) -> None:
        if result:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    user, group = os.getuid(), os.getgid()
    privileged = libc.unshare(CLONE_NEWNS) == 0
    if not privileged:
        check(libc.unshare(CLONE_NEWUSER | CLONE_NEWNS))
        maps = [("setgroups", "deny"), ("uid_map", "%d %d 1" % (user, user)), ("gid_map", "%d %d 1" % (group, group))]
        for name, text in maps:
            with open("/proc/self/" + name, "w") as file:
                file.write(text)
    check(libc.mount(None, b"/", None, MS_REC | MS_PRIVATE, None))
    for overlay in overlays:
        # Without redirects a folder cannot be renamed; `userxattr`, which an unprivileged mount needs, forbids them.
        options = overlay["options"] + (",redirect_dir=on" if privileged else ",userxattr")
        check(libc.mount(b"overlay", os.fsencode(overlay["target"]), b"overlay", 0, os.fsencode(options)))


def main(overlays: str) -> int:
    """Tells whether these overlays can be mounted here."""
    cover(json.loads(overlays))
    return 0

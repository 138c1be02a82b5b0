"""Entering the mount namespace or the Landlock rules that isolation/sandbox.py describes, to run a command."""

import contextlib
import json
import os
import struct
import sys
from typing import Any, Dict, List

from . import landlock, mounts, write_guard
from .system_calls import check, forbid_new_privileges, libc

assert sys.platform == "linux"

CAPABILITY_VERSION = 0x20080522
CAPABILITY_BYTES = 24


def main(description_file: str) -> int:
    """Isolates this process, and replaces it with the command. With no command, it only tests that isolation works."""
    with open(description_file) as file:
        description = json.load(file)
    os.remove(description_file)
    words = description["words"]
    if "landlock" in description:
        landlock.restrict(**description["landlock"])
        if not words:
            write_guard.start_filter()
    elif not _enter_namespace(description["namespace"]):
        return 1
    if words:
        _exec(words, description)
    return 0


def _exec(words: List[str], description: Dict[str, Any]) -> None:
    if description["drops_privileges"]:
        _drop_privileges()
    os.chdir(description["directory"])
    # In another root, this Python can import nothing more, so `env` is left to search the PATH.
    command = words if os.path.isabs(words[0]) else ["/usr/bin/env", *words]
    os.execve(command[0], command, description["variables"])


def _enter_namespace(namespace: Dict[str, Any]) -> bool:
    """Enters a new namespace with the planned mounts, and tells whether that worked.

    If the kernel refuses any overlay, their folders are written into the report file, and the result is False.
    """
    is_privileged = mounts.unshare(as_root=namespace["as_root"])
    root = namespace["root"]
    if not any(mount["target"] == "/" for mount in namespace["mounts"]):
        mounts.bind(root, root)
    refused = []
    is_read_only = {}
    for mount in filter(lambda mount: os.path.exists(mount["source"]), namespace["mounts"]):
        with contextlib.suppress(FileNotFoundError):  # Its source has just gone, as files in /tmp do.
            target = _path_below(root, mount["target"])
            _make_mount_point(target, is_folder=os.path.isdir(mount["source"]))
            if not mount["overlay"]:
                mounts.bind(mount["source"], target)
            elif not mounts.overlay(mount["overlay"], target, mount["in_memory"], is_privileged=is_privileged):
                refused.append(mount["target"])
                mounts.bind(mount["source"], target)
            is_read_only[target] = mount["read_only"] or mount["target"] in refused
            if is_read_only[target]:
                mounts.make_read_only(target)
    if refused:
        with open(namespace["report"], "w") as report:
            json.dump(refused, report)
        return False
    for link, leads_to in namespace["links"].items():
        path = os.path.join(_path_below(root, os.path.dirname(link)), os.path.basename(link))
        if not os.path.lexists(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.symlink(leads_to, path)
    mounts.make_inner_mounts_read_only(is_read_only)
    mounts.change_root(root)
    return True


def _path_below(root: str, target: str) -> str:
    path = os.path.realpath(root + target)
    if not (path + "/").startswith(root + "/"):
        sys.exit("Cannot mount anything at %s, since a link leads away from there." % target)
    return path


def _make_mount_point(target: str, *, is_folder: bool) -> None:
    if os.path.lexists(target):
        return
    os.makedirs(target if is_folder else os.path.dirname(target), exist_ok=True)
    if not is_folder:
        open(target, "w").close()


def _drop_privileges() -> None:
    """Drops all capabilities. With them, root could undo the mounts, or read the variables of other processes."""
    forbid_new_privileges()
    check(libc.capset(struct.pack("Ii", CAPABILITY_VERSION, 0), bytes(CAPABILITY_BYTES)), "capabilities")

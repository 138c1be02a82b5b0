"""Landlock, with which any process can limit the files that it and its children may read and write."""

import contextlib
import ctypes
import os
import struct
import sys
from typing import List

from .system_calls import check, forbid_new_privileges, libc

assert sys.platform == "linux"

CREATE_RULESET = 444
ADD_RULE = 445
RESTRICT_SELF = 446
ASK_FOR_VERSION = 1
PATH_BENEATH = 1

EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, TRUNCATE = 0x1, 0x2, 0x4, 0x8, 0x4000
RIGHTS_BY_VERSION = {1: 0x1FFF, 2: 0x3FFF, 3: 0x7FFF}
"""All rights of each version. 2 adds moving a file to another folder, and 3 truncating. Later ones change no file."""
READING = EXECUTE | READ_FILE | READ_DIR
FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE


def restrict(readable: List[str], writable: List[str]) -> None:
    """Limits this process and its children to reading below `readable`, and doing anything below `writable`."""
    version = check(libc.syscall(CREATE_RULESET, None, ctypes.c_size_t(0), ASK_FOR_VERSION), "Landlock")
    all_rights = RIGHTS_BY_VERSION[min(version, max(RIGHTS_BY_VERSION))]
    handled = struct.pack("Q", all_rights)
    ruleset = check(libc.syscall(CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0), "Landlock")
    for path in ["/"] if "/" in readable else readable:
        _allow(ruleset, path, READING)
    for path in writable:
        _allow(ruleset, path, all_rights)
    forbid_new_privileges()
    check(libc.syscall(RESTRICT_SELF, ruleset, 0), "Landlock")
    os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    with contextlib.suppress(FileNotFoundError, PermissionError):  # The command could not use it anyway.
        descriptor = os.open(path, os.O_PATH)
        rule = struct.pack("=Qi", rights if os.path.isdir(path) else rights & FILE_RIGHTS, descriptor)
        check(libc.syscall(ADD_RULE, ruleset, PATH_BENEATH, rule, 0), path)
        os.close(descriptor)

"""Running a command, and seeing each attempt of its processes to change a file that is read-only to them.

A seccomp filter hands every system call that changes a file to a thread of this process. Once the command has ended,
the refused paths are printed as an event. So envbuild learns of them even if the script hides the error.

Under Landlock the guard also enforces. It answers as a read-only mount does, it refuses the changes of mode, owner and
dates that Landlock lets through, and in /dev/shm it allows only the command's own files, which it removes at the end.
"""

import contextlib
import ctypes
import errno
import fcntl
import json
import os
import queue
import shutil
import struct
import subprocess
import sys
import threading
from typing import Dict, List, NamedTuple, Optional, Sequence, Set, Tuple

from .system_calls import check, forbid_new_privileges, libc, upwards

assert sys.platform == "linux"

MOST_REPORTED = 200
SHARED_MEMORY = "/dev/shm/"

SECCOMP = 317
SET_MODE_FILTER = 1
NEW_LISTENER = 0x8
RECEIVE, SEND = 0xC0502100, 0xC0182101
NOTIFICATION = struct.Struct("=QIIiIQ6Q")
"""seccomp_notif: an id, the process, flags, the call's number, the architecture, the instruction, and the arguments."""
RESPONSE = struct.Struct("=QqiI")
CONTINUE = 1
X86_64 = 0xC000003E
LOAD, JUMP_IF_EQUAL, JUMP_IF_ANY_BIT, RETURN = 0x20, 0x15, 0x45, 0x06
ALLOW, NOTIFY = 0x7FFF0000, 0x7FC00000
AT_FDCWD = -100
AT_SYMLINK_NOFOLLOW = 0x100
OPENS_TO_WRITE = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC

OPENS, CREATES, CHANGES, REPLACES = "opens", "creates", "changes", "replaces"


class Operand(NamedTuple):
    """One file that a system call acts on. The numbers are positions among the call's arguments."""

    effect: str
    folder: Optional[int]
    """The descriptor of the folder at which the path starts, or of the file itself if there is no path."""
    path: Optional[int]
    follows_links: bool = False
    flags: Optional[int] = None


def _calls(*rows: Tuple[Sequence[int], List[Operand]]) -> Dict[int, List[Operand]]:
    return {number: operands for numbers, operands in rows for number in numbers}


CALLS = _calls(
    ([2], [Operand(OPENS, None, 0, True, flags=1)]),  # open
    ([257], [Operand(OPENS, 0, 1, True, flags=2)]),  # openat
    ([85], [Operand(REPLACES, None, 0, True)]),  # creat
    ([83, 133], [Operand(CREATES, None, 0)]),  # mkdir, mknod
    ([258, 259], [Operand(CREATES, 0, 1)]),  # mkdirat, mknodat
    ([86, 88], [Operand(CREATES, None, 1)]),  # link, symlink
    ([265], [Operand(CREATES, 2, 3)]),  # linkat
    ([266], [Operand(CREATES, 1, 2)]),  # symlinkat
    ([82], [Operand(CHANGES, None, 0), Operand(REPLACES, None, 1)]),  # rename
    ([264, 316], [Operand(CHANGES, 0, 1), Operand(REPLACES, 2, 3)]),  # renameat, renameat2
    ([84, 87, 94, 189, 198], [Operand(CHANGES, None, 0)]),  # rmdir, unlink, lchown, lsetxattr, lremovexattr
    ([263], [Operand(CHANGES, 0, 1)]),  # unlinkat
    ([76, 90, 92, 132, 235], [Operand(CHANGES, None, 0, True)]),  # truncate, chmod, chown, utime, utimes
    ([188, 197], [Operand(CHANGES, None, 0, True)]),  # setxattr, removexattr
    ([91, 93, 190, 199], [Operand(CHANGES, 0, None, True)]),  # fchmod, fchown, fsetxattr, fremovexattr
    ([261, 268], [Operand(CHANGES, 0, 1, True)]),  # futimesat, fchmodat
    ([463, 466], [Operand(CHANGES, 0, 1, True, flags=2)]),  # setxattrat, removexattrat
    ([280, 452], [Operand(CHANGES, 0, 1, True, flags=3)]),  # utimensat, fchmodat2
    ([260], [Operand(CHANGES, 0, 1, True, flags=4)]),  # fchownat
)
"""The operands of each system call that changes a file, by its number on x86-64."""


def main(enforces: str, *words: str) -> int:
    """Runs a command under the guard, and returns its exit code. `words` are the rules, "--", and the command."""
    end_of_rules = words.index("--")
    guard = WriteGuard(dict(map(json.loads, words[:end_of_rules])), json.loads(enforces))
    listeners: "queue.Queue[int]" = queue.Queue()
    # A filter holds for the thread that starts it and for that thread's children, so this one stays free of it.
    threading.Thread(target=lambda: guard.answer_calls(listeners.get()), daemon=True).start()
    try:
        listeners.put(start_filter())
    except OSError:
        if guard.enforces:
            raise
    code = subprocess.call(words[end_of_rules + 1 :])
    guard.remove_shared_memory()
    if guard.refused:
        print(json.dumps({"event": "refused", "paths": sorted(guard.refused)}), flush=True)
    return code if code >= 0 else 128 - code


def start_filter() -> int:
    """Installs the seccomp filter, and returns the descriptor on which the calls arrive."""
    program = _filter()
    instructions = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in program))
    description = struct.pack("HP", len(program), ctypes.addressof(instructions))
    forbid_new_privileges()
    return check(libc.syscall(SECCOMP, SET_MODE_FILTER, NEW_LISTENER, description), "seccomp")


def _filter() -> List[Tuple[int, int, int, int]]:
    """Returns BPF instructions: an operation, how many to skip if it holds and if it does not, and a value."""
    program = [(LOAD, 0, 0, 4), (JUMP_IF_EQUAL, 1, 0, X86_64), (RETURN, 0, 0, ALLOW), (LOAD, 0, 0, 0)]
    for number, (operand, *_) in CALLS.items():
        answer = [(RETURN, 0, 0, NOTIFY)]
        if operand.effect == OPENS and operand.flags is not None:  # Reading costs nothing.
            asking = [(LOAD, 0, 0, 16 + 8 * operand.flags), (JUMP_IF_ANY_BIT, 0, 1, OPENS_TO_WRITE)]
            answer = [*asking, *answer, (RETURN, 0, 0, ALLOW)]
        program += [(JUMP_IF_EQUAL, 0, len(answer), number), *answer]
    return [*program, (RETURN, 0, 0, ALLOW)]


class WriteGuard:
    """Judges each system call that the filter hands over, and remembers the paths that were read-only."""

    def __init__(self, is_writable: Dict[str, bool], enforces: bool) -> None:
        self.enforces = enforces
        self.refused: Set[str] = set()
        self._is_writable = is_writable
        self._own_shared_memory: Set[str] = set()

    def answer_calls(self, listener: int) -> None:
        while True:
            received = bytearray(NOTIFICATION.size)
            with contextlib.suppress(OSError):  # The caller has been killed meanwhile.
                fcntl.ioctl(listener, RECEIVE, received)
                call, pid, _, number, _, _, *arguments = NOTIFICATION.unpack(received)
                error = self._error_for(pid, number, arguments)
                refuses = self.enforces and error
                response = RESPONSE.pack(call, 0, -error, 0) if refuses else RESPONSE.pack(call, 0, 0, CONTINUE)
                fcntl.ioctl(listener, SEND, response)

    def remove_shared_memory(self) -> None:
        for path in list(self._own_shared_memory):
            shutil.rmtree(path, ignore_errors=True)
            with contextlib.suppress(OSError):
                os.remove(path)

    def _error_for(self, pid: int, number: int, arguments: List[int]) -> int:
        """Returns the errno that a read-only mount would give for the call, or 0 if the call is allowed."""
        for operand in CALLS[number]:
            flags = 0 if operand.flags is None else arguments[operand.flags]
            try:
                path = _path_of(operand, pid, arguments, flags)
                if not _would_change(path, operand.effect, flags) or self._may_write(path):
                    continue
            except (OSError, ValueError, OverflowError):  # The kernel will refuse such a path or descriptor too.
                continue
            if len(self.refused) < MOST_REPORTED and "__pycache__" not in path:
                self.refused.add(path)
            is_the_users = any(os.access(place, os.W_OK) for place in (path, os.path.dirname(path)))
            return errno.EROFS if is_the_users else errno.EACCES
        return 0

    def _may_write(self, path: str) -> bool:
        folder = next((folder for folder in upwards(path) if folder in self._is_writable), None)
        if self.enforces and folder == "/dev" and path.startswith(SHARED_MEMORY):
            top = SHARED_MEMORY + path[len(SHARED_MEMORY) :].partition("/")[0]
            if not os.path.lexists(top):
                self._own_shared_memory.add(top)
            return top in self._own_shared_memory
        return folder is None or self._is_writable[folder]


def _path_of(operand: Operand, pid: int, arguments: List[int], flags: int) -> str:
    """Returns the real path of the file."""
    process = "/proc/%d/" % pid
    descriptor = AT_FDCWD if operand.folder is None else ctypes.c_int(arguments[operand.folder]).value
    path = process + ("cwd" if descriptor == AT_FDCWD else "fd/%d" % descriptor)
    name = "" if operand.path is None or not arguments[operand.path] else _text_at(arguments[operand.path], process)
    if not name:
        return os.path.realpath(path)
    path = os.path.join(path, name.replace("/proc/self/", process).replace("/dev/fd/", process + "fd/"))
    if operand.follows_links and not (operand.effect == CHANGES and flags & AT_SYMLINK_NOFOLLOW):
        return os.path.realpath(path)
    folder, last = os.path.split(path.rstrip("/"))
    return os.path.normpath(os.path.join(os.path.realpath(folder), last))


def _text_at(address: int, process: str) -> str:
    with open(process + "mem", "rb", buffering=0) as memory:
        return os.fsdecode(os.pread(memory.fileno(), 4096, address).partition(b"\0")[0])


def _would_change(path: str, effect: str, flags: int) -> bool:
    """Tells whether the call would change or create the file.

    A call that would fail anyway is left to the kernel, which gives the error that the script expects.
    """
    if not os.path.lexists(path):
        creates = effect in (CREATES, REPLACES) or (effect == OPENS and bool(flags & os.O_CREAT))
        return creates and os.path.isdir(os.path.dirname(path))
    if effect == OPENS:
        return os.path.isfile(path) and not flags & os.O_EXCL
    return effect != CREATES

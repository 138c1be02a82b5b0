"""Runs one helper for envbuild, and ends it together with all that it started.

    python guard.py PROGRAM [ARGUMENT ...]

Standard input is a pipe to which envbuild never writes. The system closes it however envbuild ends, and that is the
sign to kill. PR_SET_PDEATHSIG would not do: it follows one thread of the parent, and does not reach grandchildren. Nor
would a process group: a process can leave it, and outside the terminal's own group ssh cannot ask for a passphrase.

This file runs without site-packages, so it needs the standard library alone.
"""

import ctypes
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

_NOT_STARTED = 127
_ABANDONED = 1

if sys.platform == "win32":
    _EXTENDED_LIMIT_INFORMATION = 9
    _KILL_ON_JOB_CLOSE = 0x2000

    class _JobLimits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

        _fields_ = (
            ("time_limits", ctypes.c_int64 * 2),
            ("flags", ctypes.c_uint32),
            ("other_basic_limits", ctypes.c_size_t * 4),
            ("scheduling", ctypes.c_uint32 * 2),
            ("io_counters", ctypes.c_uint64 * 6),
            ("memory_limits", ctypes.c_size_t * 4),
        )

    def _adopt_descendants() -> None:
        """Joins a new job, as all descendants then do. Windows kills the job's processes when this one ends."""
        signal.signal(signal.SIGINT, lambda *_: None)
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        kernel.GetCurrentProcess.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
        kernel.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))

    def _end(code: int) -> None:
        os._exit(ctypes.c_int(code).value)  # The code of a crash is too large for a signed number.

else:
    import resource

    _PR_SET_CHILD_SUBREAPER = 36

    def _adopt_descendants() -> None:
        """Adopts orphaned descendants on Linux, and makes this process survive the signals that its group gets."""
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
            # The helper does not inherit a handler, but it does inherit that a signal is ignored, as under nohup.
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda *_: None)
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0)

    def _end(code: int) -> None:
        """Kills all descendants, and then ends as the helper did: with its exit code, or by its signal."""
        while _has_children():
            for pid in _descendants():
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.01)
        if code < 0:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            with suppress(OSError):  # SIGKILL has no handler to reset.
                signal.signal(-code, signal.SIG_DFL)
            signal.raise_signal(-code)
        os._exit(code)

    def _has_children() -> bool:
        """Reaps the children that have ended, and tells whether any are left."""
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return False
        return True

    def _descendants() -> list[int]:
        parents = _parents_from_proc() if sys.platform == "linux" else _parents_from_ps()
        family = [os.getpid()]
        for member in family:
            family.extend(pid for pid, parent in parents.items() if parent == member)
        return family[1:]

    def _parents_from_proc() -> dict[int, int]:
        parents = {}
        for name in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as status:
                after_the_name = status.read().rpartition(b")")[2]
                parents[int(name)] = int(after_the_name.split()[1])
        return parents

    def _parents_from_ps() -> dict[int, int]:
        listing = subprocess.run(["/bin/ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True, check=False)
        parents = {}
        for line in listing.stdout.splitlines():
            pid, parent = line.split()
            parents[int(pid)] = int(parent)
        return parents


def main(command: list[str]) -> None:
    _adopt_descendants()
    try:
        helper = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    except OSError as error:
        print(f"Cannot run {command[0]}: {error.strerror}.", file=sys.stderr)
        sys.exit(_NOT_STARTED)
    codes: queue.SimpleQueue[int] = queue.SimpleQueue()

    def wait_for_the_helper() -> None:
        codes.put(helper.wait())

    def wait_for_envbuild() -> None:
        os.read(sys.stdin.fileno(), 1)
        codes.put(_ABANDONED)

    for wait in (wait_for_the_helper, wait_for_envbuild):
        threading.Thread(target=wait, daemon=True).start()
    _end(codes.get())


if __name__ == "__main__":
    main(sys.argv[1:])

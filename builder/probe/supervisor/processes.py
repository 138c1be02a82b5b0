"""The script's processes, as /proc shows them."""

import glob
import os
from typing import Dict, List, Optional

from .gpu_activity import GpuActivity

BUSY_CPU_SHARE = 0.05
BUSY_BYTES_A_SECOND = 8192
TICKS_A_SECOND = 100
CPU_TICKS = slice(11, 15)
"""The `_stat_fields` that count the ticks of a process and of its ended children, in user and in kernel mode."""
EXIT_STATUS = 49
RUNNABLE = "R"
WAITING_FOR_DISK = "D"
TCP_ESTABLISHED = "01"


def descendants() -> List[int]:
    children: Dict[int, List[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        fields = _stat_fields("/proc/" + name)
        if fields and fields[0] != "Z":
            children.setdefault(int(fields[1]), []).append(int(name))
    found = list(children.get(os.getpid(), ()))
    for pid in found:
        found.extend(children.get(pid, ()))
    return found


def exit_code(status: int) -> int:
    """Returns the exit code in a status from `waitpid`. After a signal, that is minus the signal's number."""
    signal = status & 0x7F
    return -signal if signal else status >> 8


def is_running(pid: int) -> bool:
    return _stat_fields("/proc/%d" % pid)[:1] not in ([], ["Z"])


def status_of_zombie(pid: int) -> Optional[int]:
    """Returns what `waitpid` would give for a process that has ended, if its parent has not asked yet."""
    fields = _stat_fields("/proc/%d" % pid)
    return int(fields[EXIT_STATUS]) if fields[:1] == ["Z"] else None


def kills_for_memory() -> int:
    """Returns how many processes the kernel has killed for lack of memory, a container's limit included."""
    return _counter("/proc/vmstat", "oom_kill")


def peak_memory(pid: int) -> int:
    return _counter("/proc/%d/status" % pid, "VmHWM:") * 1024


class Activity:
    def __init__(self, on_gpu: bool = False) -> None:
        self._gpu = GpuActivity() if on_gpu else None
        self._before = {"time": 0.0, "cpu": 0.0, "bytes": 0.0, "received": float(_bytes_received())}

    def busy(self, now: float) -> bool:
        """Tells whether the processes have done any work since the last call, or are waiting to."""
        pids = descendants()
        folders = ["/proc/%d" % pid for pid in pids]
        totals = {
            "time": now,
            "cpu": sum(map(_cpu_ticks, folders)) / TICKS_A_SECOND,
            "bytes": sum(map(_bytes_moved, folders)),
            "received": _bytes_received(),
        }
        grown = {name: abs(totals[name] - self._before[name]) for name in totals}
        self._before = totals
        enough_bytes = BUSY_BYTES_A_SECOND * grown["time"]
        return (
            grown["cpu"] > BUSY_CPU_SHARE * grown["time"]
            or grown["bytes"] > enough_bytes
            or any(map(_wants_to_run, folders))
            or (grown["received"] > enough_bytes and any(map(_is_connected, folders)))
            or bool(self._gpu and self._gpu.working_processes().intersection(pids))
        )


def _cpu_ticks(folder: str) -> int:
    return sum(int(ticks) for ticks in _stat_fields(folder)[CPU_TICKS])


def _bytes_moved(folder: str) -> int:
    return _counter(folder + "/io", "rchar:") + _counter(folder + "/io", "wchar:")


def _wants_to_run(folder: str) -> bool:
    """Tells whether a thread is runnable or waits for the disk. Under load, such a one may get next to no CPU."""
    for thread in glob.glob(folder + "/task/*"):
        fields = _stat_fields(thread)
        if fields and fields[0] in (RUNNABLE, WAITING_FOR_DISK):
            return True
    return False


def _bytes_received() -> int:
    """Returns the bytes that all interfaces have received. A download into memory shows in no process's counter."""
    return sum(int(line.split(":")[1].split()[0]) for line in _read("/proc/net/dev").splitlines()[2:])


def _is_connected(folder: str) -> bool:
    lines = _read("/proc/net/tcp").splitlines()[1:] + _read("/proc/net/tcp6").splitlines()[1:]
    rows = [line.split() for line in lines]
    established = {"socket:[%s]" % row[9] for row in rows if row[3] == TCP_ESTABLISHED}
    return any(os.path.basename(os.path.realpath(path)) in established for path in glob.glob(folder + "/fd/*"))


def _stat_fields(folder: str) -> List[str]:
    """Returns the fields of `stat` that follow the name: the state, the parent's id, and so on."""
    return _read(folder + "/stat").rpartition(")")[2].split()


def _counter(path: str, name: str) -> int:
    return sum(int(line.split()[1]) for line in _read(path).splitlines() if line.split()[:1] == [name])


def _read(path: str) -> str:
    try:
        with open(path, encoding="latin-1") as file:
            return file.read()
    except OSError:  # The process has just ended.
        return ""

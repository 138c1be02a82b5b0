"""The script's processes, as /proc shows them. GPU utilisation is not used: WSL2 may not report it."""

import glob
import os
from typing import Dict, List

BUSY_CPU_SHARE = 0.05
BUSY_BYTES_A_SECOND = 8192
TICKS_A_SECOND = 100


def descendants() -> List[int]:
    children: Dict[int, List[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        fields = _status("/proc/" + name)
        if fields and fields[0] != "Z":
            children.setdefault(int(fields[1]), []).append(int(name))
    found = list(children.get(os.getpid(), ()))
    for pid in found:
        found.extend(children.get(pid, ()))
    return found


def kills_for_memory() -> int:
    """How many processes the kernel has killed for lack of memory, a container's limit included."""
    return _counter("/proc/vmstat", "oom_kill")


def peak_memory(pid: int) -> int:
    return _counter("/proc/%d/status" % pid, "VmHWM:") * 1024


class Activity:
    def __init__(self) -> None:
        self._before = {"time": 0.0, "cpu": 0.0, "bytes": 0.0, "received": float(_received())}

    def busy(self, now: float) -> bool:
        folders = ["/proc/%d" % pid for pid in descendants()]
        totals = {
            "time": now,
            "cpu": sum(sum(map(int, _status(folder)[11:15])) for folder in folders) / TICKS_A_SECOND,
            "bytes": sum(_counter(folder + "/io", name) for folder in folders for name in ("rchar:", "wchar:")),
            "received": _received(),
        }
        grown = {name: abs(totals[name] - self._before[name]) for name in totals}
        self._before = totals
        enough_bytes = BUSY_BYTES_A_SECOND * grown["time"]
        return (
            grown["cpu"] > BUSY_CPU_SHARE * grown["time"]
            or grown["bytes"] > enough_bytes
            or any(map(_wants_to_run, folders))
            or (grown["received"] > enough_bytes and any(map(_is_connected, folders)))
        )


def _wants_to_run(folder: str) -> bool:
    """On a loaded machine or a slow disk, a working thread may get next to no CPU."""
    return any(_status(thread)[:1] in (["R"], ["D"]) for thread in glob.glob(folder + "/task/*"))


def _received() -> int:
    """A download into memory shows in no counter of the process, only in the interfaces'."""
    return sum(int(line.split(":")[1].split()[0]) for line in _read("/proc/net/dev").splitlines()[2:])


def _is_connected(folder: str) -> bool:
    rows = [line.split() for table in ("tcp", "tcp6") for line in _read("/proc/net/" + table).splitlines()[1:]]
    established = {"socket:[%s]" % row[9] for row in rows if row[3] == "01"}
    return any(os.path.basename(os.path.realpath(path)) in established for path in glob.glob(folder + "/fd/*"))


def _status(folder: str) -> List[str]:
    return _read(folder + "/stat").rpartition(")")[2].split()


def _counter(path: str, name: str) -> int:
    return sum(int(line.split()[1]) for line in _read(path).splitlines() if line.split()[:1] == [name])


def _read(path: str) -> str:
    try:
        with open(path, encoding="latin-1") as file:
            return file.read()
    except OSError:  # The process has just ended.
        return ""

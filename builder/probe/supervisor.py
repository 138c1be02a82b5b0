"""Starts the script, watches it, and leaves no process behind.

Standard output carries lines of JSON for envbuild, and standard error all that the script prints. When standard input
closes, envbuild is gone, however it died, and the script is killed.
"""

import contextlib
import ctypes
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from typing import Any, Dict, Iterator, Optional

from . import channel, overlays, processes
from .record import Record
from .startup import DUMP_SIGNAL
from .watchdog import Watchdog

assert sys.platform == "linux"

TICK = 0.05
SAMPLE_INTERVAL = 0.5
LONGEST_DUMP = 200000
PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36


def main(description: str) -> int:
    job = json.loads(description)
    folder = tempfile.mkdtemp(prefix="envbuild-", dir=job["temporary"])
    if job["overlays"]:
        overlays.cover(job["overlays"])
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Orphans stay ours to end.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        facts = Supervisor(job, folder).watch()
    finally:
        _kill_descendants()
        shutil.rmtree(folder, ignore_errors=True)
    _tell(dict(facts, event="end"))
    return 0


class Supervisor:
    def __init__(self, job: Dict[str, Any], folder: str) -> None:
        self._job = job
        self._stacks = os.path.join(folder, "stacks")
        self._record = Record()
        self._watchdog = Watchdog(job["idle_seconds"], job["start_factor"], limit_open_passes=bool(job["budget"]))
        self._unread = b""
        self._memory_kills = processes.kills_for_memory()
        with open(os.path.join(folder, "job.json"), "w") as file:
            json.dump(job, file)
        open(self._stacks, "w").close()
        os.mkfifo(os.path.join(folder, "events"))
        self._events = os.open(os.path.join(folder, "events"), os.O_RDWR | os.O_NONBLOCK)
        search_path = filter(None, [os.path.join(channel.PROBE, "site"), os.environ.get("PYTHONPATH")])
        built_in = [os.path.join(channel.PROBE, "scripts", job["built_in"])] if job["built_in"] else []
        self._started = time.monotonic()
        self._script = subprocess.Popen(
            [sys.executable, *built_in, *job["arguments"]],
            cwd=job["directory"],
            env=dict(os.environ, ENVBUILD_PROBE=folder, PYTHONPATH=":".join(search_path), PYTHONUNBUFFERED="1"),
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            preexec_fn=lambda: ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0),
        )

    def watch(self) -> Dict[str, Any]:
        facts = self._record.facts
        activity = processes.Activity()
        sampled = 0.0
        while not self._has_ended():
            if _envbuild_is_gone():
                sys.exit(1)
            now = self._read_events()
            if "stop_reason" in facts:
                break
            if now - sampled >= SAMPLE_INTERVAL:
                sampled = now
                _tell({"event": "progress", "steps": facts["steps"]})
                stall = self._watchdog.sample(now, activity.busy(now))
                if stall or self._is_past_timeout(now):
                    facts.update(stall=stall, timed_out=not stall)
                    self._dump_stacks()
                    break
        with open(self._stacks, errors="replace") as file:
            facts.update(seconds=self._read_events(), dump=file.read(LONGEST_DUMP))
        facts.setdefault("peak_memory", processes.peak_memory(self._script.pid))
        facts["killed_for_memory"] = processes.kills_for_memory() > self._memory_kills
        return facts

    def _is_past_timeout(self, now: float) -> bool:
        timeout = self._job["timeout"]
        return bool(timeout and now > timeout)

    def _has_ended(self) -> bool:
        pid, status, usage = os.wait4(self._script.pid, os.WNOHANG)
        if pid:
            code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
            self._record.facts.update(exit_code=code, peak_memory=usage.ru_maxrss * 1024)
        return bool(pid)

    def _read_events(self) -> float:
        now = time.monotonic() - self._started
        for event in filter(None, map(_parsed, self._lines())):
            self._record.add(now, event)
            self._watchdog.event(now, event)
        return now

    def _lines(self) -> Iterator[bytes]:
        with contextlib.suppress(BlockingIOError):
            while True:
                *lines, self._unread = (self._unread + os.read(self._events, 2**16)).split(b"\n")
                yield from lines

    def _dump_stacks(self) -> None:
        """Asks the script for its stacks, and waits until their file has stopped growing."""
        os.kill(self._script.pid, DUMP_SIGNAL)
        size = 0
        for _ in range(20):
            time.sleep(0.1)
            before = size
            size = os.path.getsize(self._stacks)
            if size and size == before:
                return


def _envbuild_is_gone() -> bool:
    """Waits for one tick, and tells whether standard input has closed."""
    readable, _, _ = select.select([sys.stdin], [], [], TICK)
    return bool(readable) and not os.read(sys.stdin.fileno(), 512)


def _parsed(line: bytes) -> Optional[Dict[str, Any]]:
    try:
        return dict(json.loads(line.decode()))
    except (TypeError, ValueError):  # Long events of two processes can interleave.
        return None


def _tell(event: Dict[str, Any]) -> None:
    print(json.dumps(event), flush=True)


def _kill_descendants() -> None:
    for _ in range(100):
        alive = processes.descendants()
        if not alive:
            return
        for pid in alive:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.05)

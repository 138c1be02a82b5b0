"""Starts the script, watches it, and leaves no process behind.

Standard output carries lines of JSON for envbuild, and standard error all that the script prints. When standard input
closes, envbuild is gone, however it died, and the script is killed.
"""

import contextlib
import ctypes
import json
import linecache
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from typing import Any, Dict, Iterator, List, Optional

from .. import channel
from ..hooks.process_hooks import DUMP_SIGNAL
from ..paths import Consulted, matches_nothing
from . import child_processes, processes, read_watch
from .launched import Launched
from .record import Event, Record
from .watchdog import LEAST_SECONDS, CompiledKernels, Watchdog

assert sys.platform == "linux"

TICK = 0.05
SAMPLE_INTERVAL = 0.5
QUOTED_CHECK_BYTES = 2000
POOL = "/multiprocessing/pool.py"
PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36


def main(description: str) -> int:
    job = json.loads(description)
    folder = tempfile.mkdtemp(prefix="envbuild-", dir=job["temporary"])
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Orphans stay ours to end.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        facts = Supervisor(job, folder).watch()
    finally:
        _kill_descendants()
        shutil.rmtree(folder, ignore_errors=True)
    _send_to_envbuild(dict(facts, event="end"))
    return 0


class Supervisor:
    def __init__(self, job: Dict[str, Any], folder: str) -> None:
        self._job = job
        self._folder = folder
        self._record = Record()
        self._consulted = Consulted()
        self._reads = read_watch.ReadWatch(job["folders"], self._consulted)
        self._watchdog = Watchdog(
            job["idle_seconds"],
            job["start_factor"],
            limit_open_passes=bool(job["budget"]),
            known_stall=job["known_stall"],
        )
        self._kernels = CompiledKernels()
        self._unread = b""
        self._can_never_end = False
        self._launched = Launched()
        self._ended_at: Optional[float] = None
        self._memory_kills = processes.kills_for_memory()
        with open(os.path.join(folder, "job.json"), "w") as file:
            json.dump(job, file)
        os.mkfifo(os.path.join(folder, "events"))
        self._events = os.open(os.path.join(folder, "events"), os.O_RDWR | os.O_NONBLOCK)
        built_in = [os.path.join(channel.PROBE, "scripts", job["built_in"])] if job["built_in"] else []
        self._started = time.monotonic()
        self._script = self._start([sys.executable, *built_in, *job["arguments"]], sys.stderr, ENVBUILD_PROBE=folder)
        self._children = child_processes.Children(folder, self._script.pid)

    def watch(self) -> Dict[str, Any]:
        """Follows the script to its end, runs the user's check if there is one, and returns the facts."""
        facts = self._record.facts
        self._follow_script()
        facts["seconds"] = self._read_events()
        facts["seconds_at_known_stall"] = self._watchdog.seconds_at_known_stall
        if self._job["is_launcher"]:
            facts["exit_code"] = self._launched.exit_code(facts.get("exit_code"))
        facts.setdefault("dump", child_processes.read_dump(self._folder, self._script.pid))
        facts.setdefault("peak_memory", processes.peak_memory(self._script.pid))
        facts["killed_for_memory"] = processes.kills_for_memory() > self._memory_kills
        facts["child_death"] = self._children.first_death(any_steps=facts["steps"] > 0)
        _kill_descendants()
        ended_well = facts.get("exit_code") == 0 or facts.get("stop_reason") == "budget"
        if self._job["check"] and ended_well:
            facts["user_check"] = self._run_check()
        self._reads.finish()
        # The check is a shell command, and nothing reports what it asks for.
        if "user_check" in facts or self._consulted.has_left_some_out or not self._reads.is_complete:
            facts["unrecorded"] = True
        facts["consulted"] = sorted(self._consulted.patterns)
        facts["not_found"] = [pattern for pattern in facts["consulted"] if matches_nothing(pattern)]
        return facts

    def _start(self, command: List[str], output: Any, **variables: str) -> "subprocess.Popen[bytes]":
        search_path = filter(None, [os.path.join(channel.PROBE, "site"), os.environ.get("PYTHONPATH")])
        return subprocess.Popen(
            command,
            cwd=self._job["directory"],
            env=dict(os.environ, PYTHONPATH=":".join(search_path), PYTHONUNBUFFERED="1", **variables),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            preexec_fn=lambda: ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0),
        )

    def _follow_script(self) -> None:
        """Returns when the script has ended, has asked to be stopped, has stalled or is out of time."""
        facts = self._record.facts
        activity = processes.Activity(on_gpu=self._job["needs_gpu"])
        sampled = 0.0
        while not self._has_ended():
            now = self._tick()
            if "stop_reason" in facts or self._can_never_end or self._launched.has_failed():
                return
            if now - sampled >= SAMPLE_INTERVAL:
                sampled = now
                _send_to_envbuild({"event": "progress", "steps": facts["steps"]})
                is_busy = activity.busy(now)
                # Another trial may be the one that fills the cache, so that is no progress of a script which rests.
                if self._kernels.have_grown() and is_busy:
                    self._watchdog.event(now, {"event": "beat"})
                stall = self._watchdog.sample(now, is_busy)
                if self._watchdog.idle_seconds(now) >= LEAST_SECONDS:
                    _send_to_envbuild({"event": "resting"})
                if stall or self._is_past_timeout(now):
                    facts.update(stall=stall, timed_out=not stall)
                    self._record_waits()
                    return

    def _run_check(self) -> Dict[str, Any]:
        """Runs the user's own test where the script ran, with a time limit of its own."""
        began = time.monotonic()
        with open(os.path.join(self._folder, "check"), "w+b") as output:
            check = self._start(["sh", "-c", self._job["check"]], output)
            while check.poll() is None and not self._is_past_timeout(time.monotonic() - began):
                self._tick()
            output.seek(0)
            shutil.copyfileobj(output, sys.stderr.buffer)
            sys.stderr.flush()
            output.seek(max(0, output.tell() - QUOTED_CHECK_BYTES))
            return {"exit_code": check.returncode, "output": output.read().decode(errors="replace")}

    def _tick(self) -> float:
        """Waits a moment, takes in what has happened, and returns the seconds since the start."""
        if _envbuild_is_gone():
            sys.exit(1)
        self._reads.collect()
        return self._read_events()

    def _is_past_timeout(self, now: float) -> bool:
        timeout = self._job["timeout"]
        return bool(timeout and now > timeout)

    def _has_ended(self) -> bool:
        if self._ended_at is None:
            pid, status, usage = os.wait4(self._script.pid, os.WNOHANG)
            if not pid:
                return False
            self._record.facts.update(exit_code=processes.exit_code(status), peak_memory=usage.ru_maxrss * 1024)
            self._ended_at = time.monotonic()
        waits = self._job["is_launcher"] and not self._record.facts["exit_code"]
        return not (waits and self._launched.goes_on_in_the_background(time.monotonic() - self._ended_at))

    def _read_events(self) -> float:
        """Handles the events that have arrived, and returns the seconds since the start."""
        now = time.monotonic() - self._started
        for line in self._lines():
            # Long events of two processes can interleave, and any process of the script can write to the pipe.
            with contextlib.suppress(LookupError, TypeError, ValueError):
                self._take(now, json.loads(line.decode()))
        return now

    def _take(self, now: float, event: Event) -> None:
        self._children.take(event)
        if not self._launched.take(event):
            return
        kind = event["event"]
        is_of_a_child = event["pid"] != self._script.pid and event["pid"] not in self._launched
        if kind == "consulted":
            self._consulted.add(event["pattern"])
        elif kind == "replaced":
            self._reads.note_replaced(event["path"])
        elif kind == "unrecorded":
            self._record.facts["unrecorded"] = True
        elif kind == "worker_error" or (kind == "exception" and is_of_a_child):
            self._take_worker_error(now, event)
        elif not (kind == "snapshot" and is_of_a_child):
            self._record.add(now, event)
            self._watchdog.event(now, event)

    def _take_worker_error(self, now: float, error: Event) -> None:
        """Records the error that a thread or a child process died of."""
        raised = error["chain"][0]
        files = [file for file, _, _ in raised["stack"]]
        # Without a `__main__` guard each worker dies as it imports the script, and the pool replaces it for ever.
        if "bootstrapping phase" in raised["message"] and any(file.endswith(POOL) for file in files):
            self._can_never_end = True
        if self._can_never_end or self._ended_training(error):
            self._record.add(now, dict(error, event="caught", final=True))
        elif any(map(channel.is_users_file, files)):
            self._record.add(now, dict(error, event="worker_error"))

    def _ended_training(self, error: Event) -> bool:
        """Tells whether the thread or the child process that died of this error was there to train."""
        stack = error["chain"][0]["stack"]
        functions = {function for file, _, function in stack if channel.is_users_file(file)}
        return self._children.trains(error["pid"]) or bool(functions.intersection(self._job["training_functions"]))

    def _lines(self) -> Iterator[bytes]:
        with contextlib.suppress(BlockingIOError):
            while True:
                *lines, self._unread = (self._unread + os.read(self._events, 2**16)).split(b"\n")
                yield from lines

    def _record_waits(self) -> None:
        """Records where the script's threads and processes are, once it has stalled or is out of time."""
        facts = self._record.facts
        python = self._launched.last_running() or self._script.pid
        facts["has_children"] = len(processes.descendants()) > len({self._script.pid, python})
        facts["dump"] = self._stacks_now(self._children.one_in_a_fit() or python)
        forks = self._children.late_forks()
        facts["forks"] = [{"stack": stack, "dump": self._stacks_now(pid)} for pid, stack in forks.items()]
        for stack in facts.get("snapshot", ()):
            with contextlib.suppress(LookupError, TypeError, ValueError):  # The script can send any snapshot.
                file, line, _ = stack[-1]
                stack[-1].append(linecache.getline(os.path.join(self._job["directory"], file), line).strip())

    def _stacks_now(self, pid: int) -> str:
        """Asks a process for its stacks, unless it has written them, and waits until their file has stopped growing."""
        dump = child_processes.read_dump(self._folder, pid)
        if not dump:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, DUMP_SIGNAL)
        for _ in range(20):
            time.sleep(0.1)
            before = dump
            dump = child_processes.read_dump(self._folder, pid)
            if dump and dump == before:
                break
        return dump


def _envbuild_is_gone() -> bool:
    """Waits for one tick, and tells whether standard input has closed."""
    readable, _, _ = select.select([sys.stdin], [], [], TICK)
    return bool(readable) and not os.read(sys.stdin.fileno(), 512)


def _send_to_envbuild(event: Dict[str, Any]) -> None:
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

"""Following the script's child processes, whose death a parent often takes no notice of."""

import os
import signal
import sys
from typing import Any, Dict, List, Optional

from . import processes
from .process_hooks import stacks_file
from .record import Event

assert sys.platform == "linux"

LONGEST_DUMP = 200000
_ASKED_TO_END = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_FATAL = "Fatal Python error: "
_SIGNAL_BY_WORD = {
    "Segmentation": signal.SIGSEGV,
    "Aborted": signal.SIGABRT,
    "Bus": signal.SIGBUS,
    "Floating": signal.SIGFPE,
    "Illegal": signal.SIGILL,
}
"""faulthandler names the signal in words."""


class _Child:
    def __init__(self) -> None:
        self.trains = False
        self.fit: Optional[List[Any]] = None
        """The stack of the `fit` that is running."""
        self.status: Optional[int] = None
        """It is what `waitpid` gave its parent."""


class Children:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._children: Dict[int, _Child] = {}

    def translated(self, event: Event) -> Optional[Event]:
        """Takes an event of a child process, and returns what it means for the run as a whole."""
        child = self._children.setdefault(event["pid"], _Child())
        kind = event["event"]
        if kind in ("fit", "step"):
            child.trains = True
        if kind in ("fit", "stop"):
            child.fit = event.get("stack")
        if kind == "exception":
            return dict(event, event="caught", final=True) if child.trains else None
        return None if kind == "snapshot" else event

    def reaped(self, event: Event) -> None:
        if event["child"] in self._children:
            self._children[event["child"]].status = event["status"]

    def one_in_a_fit(self) -> Optional[int]:
        for pid, child in self._children.items():
            if child.fit is not None and processes.is_running(pid):
                return pid
        return None

    def first_death(self, any_steps: bool) -> Optional[Dict[str, Any]]:
        """Describes a child that died in its training. In a run with no steps, one may have died on its way there."""
        for pid, child in self._children.items():
            if processes.is_running(pid):
                continue
            dump = read_dump(self._folder, pid)
            number = _signal_of(pid, child, dump)
            if _died_training(child, number) or (_FATAL in dump and not any_steps):
                return {"signal": number, "dump": dump, "stack": child.fit or []}
        return None


def read_dump(folder: str, pid: int) -> str:
    try:
        with open(stacks_file(folder, pid), errors="replace") as file:
            return file.read(LONGEST_DUMP)
    except FileNotFoundError:
        return ""


def _died_training(child: _Child, number: Optional[int]) -> bool:
    if number in _ASKED_TO_END:
        return False
    if child.fit is not None:
        return True
    # A pool may kill a worker that has done its work.
    return child.trains and number not in (None, signal.SIGKILL)


def _signal_of(pid: int, child: _Child, dump: str) -> Optional[int]:
    status = processes.status_of_zombie(pid) if child.status is None else child.status
    if status is not None and os.WIFSIGNALED(status):
        return os.WTERMSIG(status)
    for word, number in _SIGNAL_BY_WORD.items():
        if _FATAL + word in dump:
            return int(number)
    return None

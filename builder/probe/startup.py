"""What a watched interpreter does before the script's first line. It imports no TensorFlow and starts no thread."""

import faulthandler
import json
import os
import sys
import time
import traceback
from typing import Any, Dict, List, Optional

from . import channel, hooks
from .training import Training

DUMP_SIGNAL = 44
"""A real-time signal, since scripts and schedulers use SIGUSR1 and SIGUSR2."""
LONGEST_MESSAGE = 6000


def start(folder: str) -> None:
    with open(os.path.join(folder, "job.json")) as file:
        job = json.load(file)
    channel.connect(folder)
    # faulthandler writes from the signal handler itself, so it works while native code holds the GIL.
    stacks = os.open(os.path.join(folder, "stacks"), os.O_WRONLY | os.O_APPEND)
    faulthandler.enable(stacks, all_threads=True)
    if sys.platform != "win32":
        faulthandler.register(DUMP_SIGNAL, stacks, all_threads=True)
    sys.excepthook = report_exception
    time.sleep = AnnouncedSleep(time.sleep)
    hooks.install(Training(job["budget"], needs_gpu=job["needs_gpu"]))


def report_exception(kind: Any, error: BaseException, frames: Any) -> None:
    chain: List[Dict[str, Any]] = []
    link: Optional[BaseException] = error
    declared = True
    while link is not None and len(chain) < 10:
        chain.append(
            {
                "type": type(link).__name__,
                "message": _message(link),
                "stack": channel.listed(traceback.walk_tb(link.__traceback__)) + _syntax_frame(link),
                "declared": declared,
            }
        )
        declared = declared and link.__cause__ is not None
        link = link.__cause__ or link.__context__
    channel.send("exception", chain=chain)
    _hide_hooks(frames)
    sys.__excepthook__(kind, error, frames)


def _hide_hooks(frames: Any) -> None:
    """Makes the traceback read as it does under plain `python`. Python 3.6 does not let it be edited."""
    while frames and frames.tb_next and sys.version_info[:2] != (3, 6):
        if os.path.dirname(frames.tb_next.tb_frame.f_code.co_filename) == channel.PROBE:
            frames.tb_next = frames.tb_next.tb_next
        else:
            frames = frames.tb_next


def _message(error: BaseException) -> str:
    try:
        text = str(error)
    except Exception:
        return ""
    half = LONGEST_MESSAGE // 2
    return text if len(text) <= LONGEST_MESSAGE else text[:half] + "\n" + text[-half:]


def _syntax_frame(error: BaseException) -> channel.Stack:
    """Returns a frame for the line that did not compile, which the traceback itself lacks."""
    if not (isinstance(error, SyntaxError) and error.filename):
        return []
    line = error.lineno if isinstance(error.lineno, int) else None  # A library may put anything there.
    return [[error.filename, line, "<module>"]]


class AnnouncedSleep:
    """Stands in for `time.sleep` and announces a long sleep, which from outside looks like a deadlock.

    It is an object and not a function, because the built-in never binds as a method.
    """

    def __init__(self, sleep: Any) -> None:
        self._sleep = sleep

    def __call__(self, seconds: Any) -> None:
        # A helper thread that sleeps in a loop says nothing about whether training is alive.
        if seconds >= 1 and not any(function == "_bootstrap_inner" for _, _, function in channel.stack()[:3]):
            channel.send("sleep", seconds=float(seconds))
        self._sleep(seconds)

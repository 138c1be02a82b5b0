"""From the script's process to the supervisor: one line of JSON for each event, through a named pipe."""

import json
import os
import sys
import traceback
from types import FrameType
from typing import Any, List, Optional

PROBE = os.path.dirname(os.path.abspath(__file__))
_HOOKS = (PROBE, os.path.join(PROBE, "hooks"), os.path.join(PROBE, "frameworks"))
"""The folders of the probe's code that runs inside the script's process."""
MOST_FRAMES = 200

Stack = List[List[Any]]
"""File, line and function of each frame, outermost first."""

_pipe: Optional[int] = None


def connect(folder: str) -> None:
    global _pipe
    _pipe = os.open(os.path.join(folder, "events"), os.O_RDWR)


def send(event: str, **facts: Any) -> None:
    if _pipe is not None:
        try:
            os.write(_pipe, json.dumps(dict(facts, event=event, pid=os.getpid())).encode() + b"\n")
        except OSError:  # The script closed every descriptor; it goes on unwatched.
            return


def stack(frame: Optional[FrameType] = None) -> Stack:
    """Returns the stack that leads to `frame`, or else the current one."""
    return listed(list(traceback.walk_stack(frame or sys._getframe()))[::-1])


def listed(frames: Any) -> Stack:
    """Returns (frame, line) pairs as a Stack, without the hooks' own frames. A deep stack loses its middle."""
    rows = [[frame.f_code.co_filename, line, frame.f_code.co_name] for frame, line in frames]
    rows = [row for row in rows if not is_a_hook(row[0])]
    return rows if len(rows) <= MOST_FRAMES else rows[: MOST_FRAMES // 4] + rows[-MOST_FRAMES * 3 // 4 :]


def is_a_hook(file: str) -> bool:
    return os.path.dirname(file) in _HOOKS


def is_users_file(file: str) -> bool:
    """Tells whether code is the user's own, and neither Python's, nor an installed package's, nor ours."""
    if file.startswith("<") or is_a_hook(file):
        return False
    return "-packages/" not in file and "/lib/python3" not in file

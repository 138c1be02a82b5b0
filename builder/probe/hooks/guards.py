"""Noticing when the script catches an error in a guard: an `except` or `suppress` block around its training.

Python offers no hook for a caught error but the trace function, which slows every call. So it is set only for a script
that has a guard, which project/code/training_calls.py finds, and it is off while TensorFlow works.
"""

import contextlib
import os
import sys
import threading
from types import FrameType
from typing import Any, Callable, Dict, List

from .. import channel
from . import errors
from .patching import around

_guards: List[Dict[str, Any]] = []
_guards_by_line: Dict[str, Dict[int, Dict[str, Any]]] = {}
"""For each file that has run, its guards by their line."""


def watch(guards: List[Dict[str, Any]]) -> None:
    if guards:
        _guards.extend(guards)
        around(contextlib.suppress, "__exit__", _leaving_suppress)
        threading.settrace(_on_call)
        sys.settrace(_on_call)


def untraced(function: Callable[..., Any]) -> Callable[..., Any]:
    """Returns the function, with our tracing paused while it runs."""
    if not _guards:
        return function

    def paused(*args: Any, **kwargs: Any) -> Any:
        if sys.gettrace() is not _on_call:
            return function(*args, **kwargs)
        sys.settrace(None)
        try:
            return function(*args, **kwargs)
        finally:
            sys.settrace(_on_call)

    return paused


def _on_call(frame: FrameType, event: str, argument: Any) -> Any:
    file = frame.f_code.co_filename
    if file not in _guards_by_line:
        _guards_by_line[file] = _guards_in(file)
    if not _guards_by_line[file]:
        return None
    if hasattr(frame, "f_trace_lines"):  # Python 3.6 always traces them.
        frame.f_trace_lines = False
    return _on_event


def _on_event(frame: FrameType, event: str, argument: Any) -> Any:
    """Traces a frame, and reports the error if it enters a guard's `except` block."""
    # A frame's lines are traced only once an exception has reached it.
    if event == "exception" and hasattr(frame, "f_trace_lines") and not issubclass(argument[0], StopIteration):
        frame.f_trace_lines = True
    guard = _guards_by_line[frame.f_code.co_filename].get(frame.f_lineno)
    if event == "line" and guard and not guard["suppresses_until"]:
        error = sys.exc_info()[1]
        if isinstance(error, Exception):
            errors.report_caught(error, final=not guard["tries_again"])
    return _on_event


def _leaving_suppress(original: Any, context: Any, kind: Any, error: Any, traceback: Any) -> Any:
    is_suppressed = original(context, kind, error, traceback)
    if is_suppressed and isinstance(error, Exception):
        for guard in _guards_in(traceback.tb_frame.f_code.co_filename).values():
            if guard["line"] <= traceback.tb_lineno <= (guard["suppresses_until"] or 0):
                errors.report_caught(error, final=not guard["tries_again"])
    return is_suppressed


def _guards_in(file: str) -> Dict[int, Dict[str, Any]]:
    """Returns a file's guards by line. Only the path's end must match, since a trial may run in a project's copy."""
    if not channel.is_users_file(file):
        return {}
    path = os.path.abspath(file)
    return {guard["line"]: guard for guard in _guards if path.endswith(guard["file"])}

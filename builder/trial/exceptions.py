"""Reading the exception that ended a script.

The uncaught exception is often only a wrapper, so the real error is looked for down the chain and inside the message.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from builder.catalog.packages import package_of, packages_of
from builder.model.trial import Outcome, ScriptFault, Trial
from builder.redaction.text import plain
from builder.runtime.facts import RaisedException, Stack
from builder.trial import frames
from builder.trial.frames import Locate, Thread

LONGEST_MESSAGE = 300
_RECURSION = "RecursionError"
_RUNAWAY_CALLS = 10
"""A line of the user's that is on the stack this often takes part in the recursion."""
_SYNTAX = {"SyntaxError", "IndentationError", "TabError"}
_UNDEFINED = {"NameError", "UnboundLocalError"}
_NO_VERSION_HELPS = {*_UNDEFINED, "FileNotFoundError", "IsADirectoryError", "NotADirectoryError"}
_OUT_OF_MEMORY = {"ResourceExhaustedError", "MemoryError", "_ArrayMemoryError"}
_ERROR_LINE = re.compile(r"^\s*(?:[\w.]+\.)?(\w*(?:Error|Exception)): +(\S.*)$", re.MULTILINE)
_WRAPPING = re.compile(
    r"in (user|converted) code|Exception encountered when calling|Graph execution error|Detected at node|^\s|^Node:"
    r"|^Traceback|root error\(s\) found"
)
"""TensorFlow and Keras put such lines around the real error."""
_IN_A_LAYER = re.compile(r"(?:(\w+): )?Exception encountered when calling (?:.*\n|.*?\)\. )\s*(\S.*)")
"""Keras names the layer, and the real message follows. AutoGraph may indent both, and a pasted log may join them."""
_LIBRARY = re.compile(r"site-packages/(\w+)")


class _Error(NamedTuple):
    type: str
    text: str

    def __str__(self) -> str:
        if not self.text:
            return self.type
        return f"{self.type}: {self.text}"[:LONGEST_MESSAGE]


def trial_from_exception(chain: Sequence[RaisedException], locate: Locate) -> Trial:
    root = _root_cause(chain)
    error = _unwrapped(root.type, root.message)
    stack = _stack_to(root, chain)
    library_frames = frames.below_own_code(stack, locate)

    all_frames = frames_of(chain)
    script_fault = _script_fault(error, library_frames)
    if script_fault and root.deciding:
        script_fault = ScriptFault.LIKELY
    if root.type == _RECURSION:
        location = frames.most_repeated(all_frames, locate)
        if location and frames.own_locations(all_frames, locate).count(location) >= _RUNAWAY_CALLS:
            script_fault = ScriptFault.LIKELY  # Another version of a library may not call back into that line.
    else:
        location = frames.innermost(all_frames, locate)

    return Trial(
        outcome=Outcome.OOM if error.type in _OUT_OF_MEMORY else Outcome.EXCEPTION,
        error=error.type,
        message=str(error),
        location=location,
        library_frames=frames.in_libraries(frames.below_own_code(all_frames, locate)),
        callees=root.callees,
        in_import=any(frame.function == "<module>" for frame in library_frames),
        suspects=_suspects(error, library_frames) or tuple(packages_of(root.deciding)),
        script_fault=script_fault,
        stacks=frames.formatted([Thread(stack)]),
    )


def frames_of(chain: Sequence[RaisedException]) -> Stack:
    """Returns the frames from the script's start down to the real error, with those that its message quotes."""
    root = _root_cause(chain)
    return _stack_to(root, chain) + frames.quoted_frames(root.message)


def real_error(raised_type: str, message: str) -> str:
    """Returns the line that says what went wrong, without what TensorFlow and Keras have wrapped around it."""
    return str(_unwrapped(raised_type, message))


def _stack_to(root: RaisedException, chain: Sequence[RaisedException]) -> Stack:
    uncaught = chain[0]
    return uncaught.stack if root is uncaught else uncaught.stack + root.stack


def _root_cause(chain: Sequence[RaisedException]) -> RaisedException:
    """Returns a RecursionError from anywhere in the chain, or else the last of the declared causes."""
    root = chain[0]
    for raised in chain:
        if raised.type == _RECURSION:
            return raised
        if raised.declared:
            root = raised
    return root


def _unwrapped(raised_type: str, raw_message: str) -> _Error:
    """Returns the last error that the message quotes, or else the exception itself with its most useful line."""
    message = plain(raw_message)
    for error_type, text in reversed(_ERROR_LINE.findall(message)):
        if not _WRAPPING.search(text):
            return _Error(error_type, text)
    for error_type, text in reversed(_IN_A_LAYER.findall(message)):
        if not _WRAPPING.search(text):
            return _Error(error_type or raised_type, text)
    return _Error(raised_type, _most_useful_line(message))


def _most_useful_line(message: str) -> str:
    lines = [line for line in message.strip().splitlines() if line.strip()]
    for line in lines:
        if not _WRAPPING.search(line):
            return line
    return lines[-1].strip() if lines else ""


def _suspects(error: _Error, library_frames: Stack) -> tuple[str, ...]:
    """Names Python for a syntax error, and otherwise the innermost library that envbuild knows."""
    if error.type in _SYNTAX:
        return ("python",)
    for frame in reversed(library_frames):
        library = _LIBRARY.search(frame.file)
        if library and (package := package_of(library[1])):
            return (package,)
    return ()


def _script_fault(error: _Error, library_frames: Stack) -> ScriptFault | None:
    if error.type in _SYNTAX and not library_frames:
        return ScriptFault.LIKELY  # A newer Python may accept it.
    if error.type not in _NO_VERSION_HELPS or (error.type in _UNDEFINED and library_frames):
        return None
    raised_in_framework = any(frames.FRAMEWORK_FILE.search(frame.file) for frame in library_frames)
    return ScriptFault.LIKELY if raised_in_framework else ScriptFault.CERTAIN

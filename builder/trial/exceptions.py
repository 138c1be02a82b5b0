"""Making a trial of the exception that ended a script. It is often only a wrapper around the real error."""

from collections.abc import Sequence

from builder.catalog.packages import package_of, packages_of
from builder.diagnose.error import Error, is_pythons
from builder.model.framework import is_framework_or_add_on
from builder.model.trial import MODULE_LEVEL, Outcome, ScriptFault, Trial
from builder.runtime.facts import RaisedException, Stack
from builder.trial import frames
from builder.trial.frames import Locate, Thread

_RECURSION = "RecursionError"
_RUNAWAY_CALLS = 10
"""A line of the user's that is on the stack this often takes part in the recursion."""
_SYNTAX = {"SyntaxError", "IndentationError", "TabError"}
_UNDEFINED = {"NameError", "UnboundLocalError"}
_NO_VERSION_HELPS = {*_UNDEFINED, "FileNotFoundError", "IsADirectoryError", "NotADirectoryError"}
_OUT_OF_MEMORY = {"ResourceExhaustedError", "MemoryError", "_ArrayMemoryError"}


def error_of(chain: Sequence[RaisedException], locate: Locate) -> Error:
    """Returns the real error, with the frames from the script's start down to it."""
    root = _root_cause(chain)
    stack = _stack_to(root, chain)
    return Error(
        type=root.type,
        message=root.message,
        frames=frames.with_owners(stack + frames.quoted_frames(root.message), locate),
        in_import=any(frame.function == MODULE_LEVEL for frame in frames.below_own_code(stack, locate)),
        callees=root.callees,
    )


def trial_from_exception(chain: Sequence[RaisedException], locate: Locate) -> Trial:
    root = _root_cause(chain)
    error = error_of(chain, locate)
    error_type, _ = error.unwrapped
    stack = _stack_to(root, chain)
    libraries = [frame.owner for frame in frames.with_owners(frames.below_own_code(stack, locate), locate)]
    script_fault = _script_fault(error_type, libraries)
    if script_fault and root.deciding:
        script_fault = ScriptFault.LIKELY
    if root.type == _RECURSION:
        location = frames.most_repeated(error.frames, locate)
        if location and frames.own_locations(error.frames, locate).count(location) >= _RUNAWAY_CALLS:
            script_fault = ScriptFault.LIKELY  # Another version of a library may not call back into that line.
    else:
        location = frames.innermost(error.frames, locate)
    return Trial(
        outcome=Outcome.OOM if error_type in _OUT_OF_MEMORY else Outcome.EXCEPTION,
        error=error_type,
        message=error.summary,
        location=location,
        library_frames=error.library_frames,
        callees=error.callees,
        in_import=error.in_import,
        suspects=_suspects(error_type, libraries) or tuple(packages_of(root.deciding)),
        script_fault=script_fault,
        stacks=frames.formatted([Thread(stack)]),
    )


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


def _suspects(error_type: str, libraries: Sequence[str | None]) -> tuple[str, ...]:
    """Names Python for a syntax error, and otherwise the innermost library that envbuild knows."""
    if error_type in _SYNTAX:
        return ("python",)
    for module in reversed(libraries):
        if module and not is_pythons(module) and (package := package_of(module)):
            return (package,)
    return ()


def _script_fault(error_type: str, libraries: Sequence[str | None]) -> ScriptFault | None:
    """Tells how surely the error is the script's. `libraries` own the frames below the user's last one."""
    if error_type in _SYNTAX and not libraries:
        return ScriptFault.LIKELY  # A newer Python may accept it.
    if error_type not in _NO_VERSION_HELPS or (error_type in _UNDEFINED and libraries):
        return None
    return ScriptFault.LIKELY if any(map(is_framework_or_add_on, libraries)) else ScriptFault.CERTAIN

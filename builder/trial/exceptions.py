"""Making a trial of the exception that ended a script, and finding failures that the script caught or only printed."""

import re
from collections.abc import Sequence
from dataclasses import replace

from builder.catalog.packages import package_of, packages_of
from builder.diagnose.error import Error, is_stdlib
from builder.model.framework import is_framework_or_add_on
from builder.model.trial import MODULE_LEVEL, Outcome, ScriptFault, Trial
from builder.redaction.text import plain
from builder.runtime.facts import CaughtError, Facts, RaisedException, Stack
from builder.trial import frames
from builder.trial.frames import Locate, Thread

_RECURSION = "RecursionError"
_RUNAWAY_CALLS = 10
"""A line of the user's that is on the stack this often takes part in the recursion."""
_SYNTAX = {"SyntaxError", "IndentationError", "TabError"}
_REFUSALS = {"TypeError", "AttributeError"}
_UNDEFINED = {"NameError", "UnboundLocalError"}
_NO_VERSION_HELPS = {*_UNDEFINED, "FileNotFoundError", "IsADirectoryError", "NotADirectoryError"}
_OUT_OF_MEMORY = {"ResourceExhaustedError", "OutOfMemoryError", "MemoryError", "_ArrayMemoryError"}
_TRACEBACK = "Traceback (most recent call last):"
_PRINTED_ERROR = re.compile(r"^(?:[\w.]+\.)?(\w+)(?:: (.*)|$)", re.MULTILINE)
_DELIBERATE_STOP = re.compile(r"Stop|OutOfRange|(?<!Error)(?<!Exception)$")
"""The names of exceptions that end a loop on purpose, such as queue.Empty or a script's own Converged."""
_NOT_FOUND_ERRORS = ("FileNotFoundError", "NotFoundError")
"""A script that trains after one of these errors has usually just looked for a checkpoint to resume from."""


def error_of(chain: Sequence[RaisedException], locate: Locate) -> Error:
    """Returns the root cause of an exception chain, with the frames from the script's start down to it."""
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
    suspects = _suspects(error_type, libraries, frames.below_own_code(error.frames, locate))
    return Trial(
        outcome=Outcome.OOM if error_type in _OUT_OF_MEMORY else Outcome.EXCEPTION,
        error=error_type,
        message=error.summary,
        location=location,
        library_frames=error.library_frames,
        callees=error.callees,
        in_import=error.in_import,
        suspects=suspects or tuple(packages_of(root.deciding)),
        script_fault=script_fault,
        stacks=frames.formatted([Thread(stack)]),
    )


def fatal_caught_error(facts: Facts) -> CaughtError | None:
    """Returns the first caught error that the script did not follow with another attempt to train."""
    for caught in caught_errors(facts):
        is_final = caught.final and caught.chain[0].type not in _NOT_FOUND_ERRORS
        if (is_final or not caught.tried_again) and not _ended_the_script(caught, facts):
            return caught
    return None


def caught_errors(facts: Facts) -> list[CaughtError]:
    """Returns the errors that the script caught, without those with which it ends its training on purpose."""
    errors = []
    for caught in facts.caught:
        if caught.chain and not (caught.step and _DELIBERATE_STOP.search(caught.chain[0].type)):
            errors.append(caught)
    return errors


def as_if_uncaught(facts: Facts, caught: CaughtError) -> Facts:
    """Returns the facts that the run would have had if the error had ended it."""
    return replace(
        facts,
        exit_code=1,
        exception_chain=caught.chain,
        steps=caught.step,
        fits=caught.fits,
        seconds_cut=facts.seconds_cut if caught.after_cut else None,
        stop_reason=None,
        stall=None,
        timed_out=False,
        child_death=None,
    )


def printed_error(log: str) -> CaughtError | None:
    """Reads the last traceback that a run with no steps printed, as a thread or a decorator does when it gives up."""
    _, found, traceback = plain(log).rpartition(_TRACEBACK)
    last_line = _PRINTED_ERROR.search(traceback)
    if not (found and last_line):
        return None
    stack = frames.quoted_frames(traceback[: last_line.start()])
    error = RaisedException(type=last_line[1], message=last_line[2] or "", stack=stack, declared=True)
    return CaughtError(chain=(error,), final=True, step=0, fits=0, after_cut=False)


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


def _suspects(error_type: str, libraries: Sequence[str | None], raisers: Stack) -> tuple[str, ...]:
    """Names Python for a syntax error or a call that its own library refuses, or else the innermost known library.

    `raisers` are the frames below the user's last line, which may be one that the message quotes.
    """
    is_all_python = bool(raisers) and all(is_stdlib(frame.owner) for frame in raisers)
    if error_type in _SYNTAX or (is_all_python and error_type in _REFUSALS):
        return ("python",)
    for module in reversed(libraries):
        if module and not is_stdlib(module) and (package := package_of(module)):
            return (package,)
    return ()


def _script_fault(error_type: str, libraries: Sequence[str | None]) -> ScriptFault | None:
    """Returns how surely the error is the script's fault. `libraries` own the frames below the user's last one."""
    if error_type in _SYNTAX and not libraries:
        return ScriptFault.LIKELY  # A newer Python may accept it.
    if error_type not in _NO_VERSION_HELPS or (error_type in _UNDEFINED and libraries):
        return None
    return ScriptFault.LIKELY if any(map(is_framework_or_add_on, libraries)) else ScriptFault.CERTAIN


def _ended_the_script(caught: CaughtError, facts: Facts) -> bool:
    """Tells whether a caught error was raised again, or a second attempt failed while it was being handled."""
    error = caught.chain[0]
    for raised in facts.exception_chain if facts.exit_code else ():
        if (raised.type, raised.message) == (error.type, error.message):
            return raised.declared or not caught.final
    return False

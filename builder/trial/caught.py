"""Deciding whether an error that the script caught is the failure of its run."""

import re
from dataclasses import replace

from builder.redaction.text import plain
from builder.runtime.facts import CaughtError, Facts, RaisedException
from builder.trial import frames

_TRACEBACK = "Traceback (most recent call last):"
_PRINTED_ERROR = re.compile(r"^(?:[\w.]+\.)?(\w+)(?:: (.*)|$)", re.MULTILINE)
_SIGNALS_AN_END = re.compile(r"Stop|OutOfRange|(?<!Error)(?<!Exception)$")
"""It matches the names of exceptions such as queue.Empty, or a script's own Converged."""
_NOT_THERE_YET = ("FileNotFoundError", "NotFoundError")
"""A script that trains after one of these has mostly looked for a checkpoint to resume from."""


def fatal_caught_error(facts: Facts) -> CaughtError | None:
    """Returns the first caught error that the script did not follow with another attempt to train."""
    for caught in caught_errors(facts):
        is_final = caught.final and caught.chain[0].type not in _NOT_THERE_YET
        if (is_final or not caught.tried_again) and not _ended_the_script(caught, facts):
            return caught
    return None


def caught_errors(facts: Facts) -> list[CaughtError]:
    """Leaves out the exceptions with which a script ends its training on purpose."""
    errors = []
    for caught in facts.caught:
        if caught.chain and not (caught.step and _SIGNALS_AN_END.search(caught.chain[0].type)):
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


def _ended_the_script(caught: CaughtError, facts: Facts) -> bool:
    """The error was raised again, or the script's second attempt failed while it was being handled."""
    error = caught.chain[0]
    for raised in facts.exception_chain if facts.exit_code else ():
        if (raised.type, raised.message) == (error.type, error.message):
            return raised.declared or not caught.final
    return False

"""Comparing failures: whether two are the same, which came later, and whether one can be a matter of chance."""

import re
from enum import Enum

from builder.model.missing_names import IMPORT_ERRORS, lacks_a_name_for_sure
from builder.model.trial import ENDLESS, Location, Outcome, Trial

_VARYING_TEXT = re.compile(r"0x[0-9a-f]+|/[^\s'\"]+|\d+(\.\d+)*", re.IGNORECASE)
_MISSING_NAMES = {*IMPORT_ERRORS, "NameError", "SyntaxError"}
_API_ERROR = re.compile(
    r"keyword argument|not recognized|deprecated|no longer|(was|been) removed"
    r"|not installed|bad marshal data",
    re.IGNORECASE,
)
_API_OR_DATA_ERROR = re.compile(
    r"(?<!'NoneType' object )has no attribute|positional argument|values to unpack|not understood|not supported",
    re.IGNORECASE,
)
"""Messages that mean an API error before training. Later they may come from one odd record in shuffled data."""
_UNINFORMATIVE_OUTCOMES = (Outcome.UNBUILDABLE, Outcome.SKIPPED, Outcome.NO_GPU, Outcome.NO_TRAINING)
"""These outcomes do not show how far the script would get."""
_WHOLE_RUN_OUTCOMES = (Outcome.NAN, Outcome.SLOW, Outcome.NOT_LEARNING, Outcome.LEAK, Outcome.DIFFERS, Outcome.REJECTED)
"""These outcomes are given only to a run that no error ended."""
_ERRORS_OF_OPERATIONS = (
    *("AbortedError", "CancelledError", "DataLossError", "DeadlineExceededError", "FailedPreconditionError"),
    *("InternalError", "InvalidArgumentError", "NotFoundError", "OutOfRangeError", "UnavailableError", "UnknownError"),
)
_ERRORS_OF_VALUES = ("IndexError", "KeyError", "ZeroDivisionError", "StopIteration")
_REACH_FACTOR = 3
_CLEARLY_FEWER = 0.9
_SHARED_WORDS = 0.75
DATA_RAN_OUT = "data-ran-out"
"""The id of the finding that the data ended before an epoch did."""


class Advance(Enum):
    """Where a trial ended, relative to a given failure."""

    SAME = "same"
    """It shows that failure."""
    FURTHER = "further"
    """It passed, or failed at a later point."""
    SIDEWAYS = "sideways"
    """It failed at the same point with another error. That may be the next fault, or one that hides this one."""
    HIDDEN = "hidden"
    """It ended before that point, or in a way that says nothing about it."""


def signature(trial: Trial) -> str:
    """Returns the outcome, the user's line and the message, in a form that is the same from one run to the next."""
    location = str(trial.location or "")
    return f"{trial.outcome} | {location} | {_normalised_message(trial)}"


def lacks_a_name(failure: Trial) -> bool:
    """Tells whether an exception is about a missing module, a name in one, or a keyword."""
    return failure.error in _MISSING_NAMES or lacks_a_name_for_sure(failure.message)


def is_api_error(failure: Trial) -> bool:
    """Tells whether the error is about a name, an argument or an import. Such an error does not come and go."""
    if failure.outcome is not Outcome.EXCEPTION:
        return False
    if failure.in_import or lacks_a_name(failure) or _API_ERROR.search(failure.message):
        return True
    if failure.steps:
        return False
    is_explained = "python" in failure.suspects or any(cause.side == "environment" for cause in failure.causes)
    return is_explained or bool(_API_OR_DATA_ERROR.search(failure.message))


def is_own_raise(failure: Trial) -> bool:
    """Tells whether the user's own code raised the error on purpose."""
    return not failure.library_frames and failure.error in (*failure.callees, AssertionError.__name__)


def is_raised_by_a_library(failure: Trial) -> bool:
    """Tells whether a library raised the error: in its Python code, or in native code that the user's line called.

    A failed lookup or division on that line is about the values there, whichever library holds them.
    """
    if failure.outcome is not Outcome.EXCEPTION or is_own_raise(failure):
        return False
    return bool(failure.library_frames or (failure.packages and failure.error not in _ERRORS_OF_VALUES))


def is_raised_by_an_operation(failure: Trial) -> bool:
    """Tells whether the framework's native code raised the error. Unlike its Python code, that sees the data."""
    return failure.error in _ERRORS_OF_OPERATIONS


def takes_fewer_steps(trial: Trial, other: Trial) -> bool:
    """Tells whether a whole run took clearly fewer steps than another, and not because it stopped early on purpose."""
    if trial.shortened or other.shortened or not trial.fits or trial.fits != other.fits:
        return False
    ran_out_of_data = any(finding.id == DATA_RAN_OUT for finding in trial.findings)
    has_as_many_epochs = len(trial.memory_by_epoch) == len(other.memory_by_epoch)
    return (has_as_many_epochs or ran_out_of_data) and trial.steps < _CLEARLY_FEWER * other.steps


def trains_fewer_weights(trial: Trial, other: Trial) -> bool:
    """Tells whether two runs trained as many models, and the first trained a part of their weights alone."""
    mine = trial.trained_weights
    theirs = other.trained_weights
    return mine != theirs and len(mine) == len(theirs) and all(map(int.__le__, mine, theirs))


def steps_to_reach(failure: Trial) -> int:
    """Returns how far a trial must train before its pass says anything about this failure."""
    if failure.outcome is Outcome.TIMEOUT or failure.error == ENDLESS:  # These come after any number of steps.
        return 0
    if failure.outcome in (Outcome.NOT_LEARNING, Outcome.LEAK, Outcome.REJECTED):  # These judge a whole run.
        return failure.steps
    return _REACH_FACTOR * failure.steps


def same_failure(one: Trial, other: Trial) -> bool:
    """Tells whether two trials failed in the same way.

    Releases reword their errors, so two exceptions of one type at the same line of the user's code count as the same.
    """
    if _kind(one) != _kind(other):
        return False
    if one.outcome is Outcome.CRASH:  # One fault in native code can end in any signal, but only in its own place.
        return one.location == other.location
    if one.outcome is not Outcome.EXCEPTION:
        return True
    if _normalised_message(one) == _normalised_message(other):
        return one.location == other.location or not (one.location and other.location)
    if bool(one.steps) != bool(other.steps):  # One `fit` can fail before a step or after.
        return False
    # Every broken install fails at the framework's import, so there the line says little.
    if (one.in_import or other.in_import) and not _differ_by_a_few_words(one, other):
        return False
    same_type = one.error == other.error or {one.error, other.error} <= set(IMPORT_ERRORS)
    return same_type and one.location is not None and one.location == other.location


def advance(trial: Trial, failure: Trial) -> Advance:
    """Returns where the trial ended, relative to the failure."""
    if trial.passed:
        was_cut_before_it = trial.shortened and trial.steps < min(failure.steps, steps_to_reach(failure))
        return Advance.HIDDEN if was_cut_before_it else Advance.FURTHER
    if same_failure(trial, failure):
        return Advance.SAME
    if trial.outcome in _UNINFORMATIVE_OUTCOMES or failure.outcome in _WHOLE_RUN_OUTCOMES:
        return Advance.HIDDEN
    if trial.outcome in _WHOLE_RUN_OUTCOMES:
        return Advance.FURTHER
    if bool(trial.steps) != bool(failure.steps):
        return Advance.FURTHER if trial.steps else Advance.HIDDEN
    if trial.outcome is failure.outcome is Outcome.CRASH:  # Corrupted memory can end a run at any later line.
        return Advance.HIDDEN
    if trial.fits != failure.fits:
        return Advance.FURTHER if trial.fits > failure.fits else Advance.HIDDEN
    if 2 * trial.steps < failure.steps:  # In a training loop, a later line can come in an earlier round.
        return Advance.HIDDEN
    return _advance_by_lines(trial, failure)


def _advance_by_lines(trial: Trial, failure: Trial) -> Advance:
    """Returns where the trial ended, by the outermost of the user's lines in which the two stacks differ."""
    lines = _running_lines(trial)
    failing_lines = _running_lines(failure)
    if not (lines and failing_lines):
        return Advance.HIDDEN
    for line, failing_line in zip(lines, failing_lines, strict=False):
        if line.file != failing_line.file:
            break
        if line != failing_line:
            is_later = (line.cell or 0, line.line) > (failing_line.cell or 0, failing_line.line)
            return Advance.FURTHER if is_later else Advance.HIDDEN
    both_raised = trial.outcome is failure.outcome is Outcome.EXCEPTION
    return Advance.SIDEWAYS if both_raised else Advance.HIDDEN


def _running_lines(trial: Trial) -> tuple[Location, ...]:
    """Returns the user's lines that were running, or else the one place that is known."""
    if trial.own_lines or not trial.location:
        return trial.own_lines
    return (trial.location,)


def _normalised_message(trial: Trial) -> str:
    """Returns the message without its addresses, paths and numbers."""
    return _VARYING_TEXT.sub("#", trial.message)


def _differ_by_a_few_words(one: Trial, other: Trial) -> bool:
    """Tells whether one message is the other with a few words added. One with another name in it is not."""
    shorter, longer = sorted((set(_normalised_message(trial).split()) for trial in (one, other)), key=len)
    return shorter <= longer and len(shorter) >= _SHARED_WORDS * len(longer)


def _kind(trial: Trial) -> Outcome:
    return Outcome.STALL if trial.outcome is Outcome.TIMEOUT else trial.outcome

"""Telling whether two trials failed in the same way."""

import re

from builder.model.trial import Outcome, Trial

_VARYING = re.compile(r"0x[0-9a-f]+|/[^\s'\"]+|\d+(\.\d+)*", re.IGNORECASE)


def signature(trial: Trial) -> str:
    """Returns the outcome, the user's line and the message, in a form that is the same from one run to the next."""
    location = str(trial.location or "")
    return f"{trial.outcome} | {location} | {_steady_message(trial)}"


def same_failure(one: Trial, other: Trial) -> bool:
    """Releases reword their errors, so two exceptions at one line of the user's code count as the same."""
    if _kind(one) != _kind(other):
        return False
    if one.outcome is Outcome.CRASH:  # One fault in native code can end in any signal, but only in its own place.
        return one.location == other.location
    if one.outcome is not Outcome.EXCEPTION:
        return True
    # Every broken install fails at the line of `import tensorflow`, so that line tells nothing.
    in_import = one.in_import or other.in_import
    if one.location and one.location == other.location and not in_import:
        return True
    return _steady_message(one) == _steady_message(other)


def plainly_different(one: Trial, other: Trial) -> bool:
    """Tells whether the two are unlikely to be one fault, so that a version between them may have neither."""
    if not same_failure(one, other):
        return True
    return one.outcome is Outcome.EXCEPTION and one.error != other.error


def _steady_message(trial: Trial) -> str:
    """Returns the message without its addresses, paths and numbers."""
    return _VARYING.sub("#", trial.message)


def _kind(trial: Trial) -> Outcome:
    return Outcome.STALL if trial.outcome is Outcome.TIMEOUT else trial.outcome

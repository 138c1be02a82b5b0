"""Telling whether two trials failed in the same way."""

import re

from builder.trial.model import Outcome, Trial

_VARYING = re.compile(r"0x[0-9a-f]+|/[^\s'\"]+|\d+(\.\d+)*", re.IGNORECASE)


def signature(trial: Trial) -> str:
    """The kind, the user's line, and the telling message without its addresses, paths and counters."""
    return " | ".join([str(trial.outcome), str(trial.location or ""), _VARYING.sub("#", trial.message)])


def same_failure(one: Trial, other: Trial) -> bool:
    """Releases reword their errors, so an exception at the same line of the user's code counts as the same."""
    if _kind(one) != _kind(other):
        return False
    if one.outcome is not Outcome.EXCEPTION:
        return True
    # Every broken install fails at the line of `import tensorflow`.
    if one.location and one.location == other.location and not (one.in_import or other.in_import):
        return True
    return _VARYING.sub("#", one.message) == _VARYING.sub("#", other.message)


def plainly_different(one: Trial, other: Trial) -> bool:
    """Two failures that are unlikely to be one fault, so that a version between them may have neither."""
    return not same_failure(one, other) or (one.outcome is Outcome.EXCEPTION and one.error != other.error)


def _kind(trial: Trial) -> Outcome:
    return Outcome.STALL if trial.outcome is Outcome.TIMEOUT else trial.outcome

"""Finding out whether a failure is only the result of our budget, which ended the script's training early."""

import re
from dataclasses import replace

from builder.diagnose.error import owner_of
from builder.diagnose.rules import causes_of_failed_run
from builder.model.framework import is_framework_or_add_on
from builder.model.missing_names import IMPORT_ERRORS, lacks_a_name_for_sure
from builder.model.options import Limits
from builder.model.trial import ENDLESS, Outcome, Trial

AFFORDABLE_SECONDS = 300
"""The second run trains to the end if that should take no longer. Otherwise it spends this long on short epochs."""
ESTIMATE_MARGIN = 2

_CAN_FOLLOW_FROM_A_CUT = (Outcome.EXCEPTION, Outcome.STALL, Outcome.REJECTED)
_ABOUT_AN_INTERFACE = re.compile(r"^(TypeError|AttributeError|KeyError: '|NotImplementedError)")


def may_follow_from_the_cut(trial: Trial) -> bool:
    """No amount of training brings back a missing name, or mends what a rule knows as the environment's fault."""
    if not trial.shortened or trial.outcome not in _CAN_FOLLOW_FROM_A_CUT or trial.error == ENDLESS:
        return False
    if trial.in_import or trial.message.startswith(IMPORT_ERRORS) or lacks_a_name_for_sure(trial.message):
        return False
    causes = causes_of_failed_run(trial.message)
    return not any(cause.side == "environment" for cause in causes)


def limits_for_second_run(limits: Limits, seconds_cut: float | None) -> Limits:
    """`seconds_cut` is None for a custom loop, whose length is not known."""
    if (seconds_cut or 0) <= AFFORDABLE_SECONDS:
        seconds = max(limits.train_seconds, ESTIMATE_MARGIN * AFFORDABLE_SECONDS)
        limits = replace(limits, max_steps=None, train_seconds=seconds)
    return replace(limits, short_epoch_seconds=AFFORDABLE_SECONDS)


def after_second_run(first: Trial, second: Trial) -> Trial:
    """Returns the second run, or a skipped trial if our budget may still be why that failed."""
    if not may_follow_from_the_cut(second) or _does_not_depend_on_training(first, second):
        return second
    message = f"it failed after the budget had cut training short, which may be why: {second.message}"
    return replace(second, outcome=Outcome.SKIPPED, message=message, causes=(), script_fault=None)


def _does_not_depend_on_training(first: Trial, second: Trial) -> bool:
    """The framework's error, or one about an interface, counts if more training has changed no word or number in it."""
    if second.outcome is not Outcome.EXCEPTION or second.script_fault or first.message != second.message:
        return False
    if "None" in second.message:  # It is what a search for a checkpoint gives if none has been written yet.
        return False
    raised_in_framework = is_framework_or_add_on(owner_of(second.stacks.rpartition("\n")[2]))
    return bool(raised_in_framework or _ABOUT_AN_INTERFACE.search(second.message))

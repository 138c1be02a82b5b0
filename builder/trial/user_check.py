"""What the exit code of the user's own test means. The codes are those of `git bisect run`."""

from builder.model.errors import InputError
from builder.model.trial import Outcome, Trial
from builder.runtime.facts import UserCheck
from builder.trial.outcome import last_line

SKIP = 125
_CANNOT_RUN = (126, 127)
"""The shell gives these for a command that is not executable, and for one that it cannot find."""


def outcome_of_check(check: UserCheck) -> Trial:
    said = last_line(check.output)
    if check.exit_code in _CANNOT_RUN:
        hint = "It runs in the trial's working folder, as in `--check 'python check.py'`."
        raise InputError(f"The command of --check could not be run: {said}", hint)
    if check.exit_code is None:
        return Trial(outcome=Outcome.TIMEOUT, message=f"your check was still running at the time limit: {said}")
    if check.exit_code == SKIP:
        return Trial(outcome=Outcome.SKIPPED, message=f"your check asked to skip it: {said}")
    if check.exit_code:
        return Trial(outcome=Outcome.REJECTED, message=f"your check gave exit code {check.exit_code}: {said}")
    return Trial(outcome=Outcome.PASS)

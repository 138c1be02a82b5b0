"""One trial in words."""

import re
from collections.abc import Sequence

from builder.lab.finished_trial import FinishedTrial
from builder.model.environment import Environment
from builder.model.trial import Outcome, Purpose, Trial
from builder.model.wording import some_of
from builder.redaction.variables import redacted
from builder.search.lab import Why

FEW_CHANGES = 2
"""The most changes that are all named. Of more, some are only counted."""

_INSTALLED_IN = re.compile(r"/[^\s'\"()]*/lib/python3[.\d]*/(site-packages/)?")
_PURPOSES = {
    Purpose.LONGER: "train longer",
    Purpose.IN_IMAGE: "in the image",
    Purpose.ON_CPU: "on the CPU",
    Purpose.BENCHMARK: "test models",
}
_WHYS = {
    Why.REPRODUCE: "reproduce",
    Why.TODAY: "as of today",
    Why.EXPERIMENT: "experiment",
    Why.GIVEN: "--good",
    Why.READ: "read in source",
    Why.NAMED: "named by error",
    Why.ON_THE_LINE: "on that line",
    Why.COMPANIONS: "same {framework}",
    Why.BY_DATE: "imports by date",
    Why.FRAMEWORK: "other {framework}",
    Why.SWITCH: "a setting",
    Why.DETOUR: "fix new conflict",
    Why.ISOLATE: "isolate",
    Why.NARROW: "narrow",
    Why.PUT_BACK: "smaller change",
    Why.CONFIRM: "confirm",
    Why.INHERITED: "earlier search",
    Why.TARGET: "target version",
    Why.WARNED: "named by warning",
    Why.SILENT: "a silent change",
}


def summary(trial: Trial) -> str:
    """Returns how far and how fast a trial trained, or how and where it failed."""
    if trial.outcome in (Outcome.PASS, Outcome.SLOW):
        if not trial.step_time:
            return extent(trial)
        speed = 1 / trial.step_time
        decimals = 0 if speed >= 10 else 2
        return f"{extent(trial)}, {speed:.{decimals}f} steps/s"
    # Redact before appending: a secret that was cut short is recognised only at the end of the text.
    message = _INSTALLED_IN.sub("", redacted(trial.message))
    return f"{message} ({trial.location})" if trial.location else message


def extent(trial: Trial) -> str:
    """Returns how much of the script a trial covered."""
    if trial.steps == 0:
        steps = "no training step seen"
    elif trial.steps == 1:
        steps = "1 step"
    else:
        steps = f"{trial.steps} steps"
    ending = "ended early by the budget" if trial.shortened else "ran to its end"
    return f"{steps}, {ending}"


def why_it_ran(finished: FinishedTrial) -> str:
    return _PURPOSES.get(finished.purpose) or _WHYS[finished.why].format(framework=finished.environment.framework.title)


def difference(origin: Environment, finished: FinishedTrial) -> str:
    """Returns how a trial's environment differs from the user's own."""
    return changes_in_words(origin, finished.environment, finished.edited) or "(yours)"


def changes_in_words(before: Environment, after: Environment, edited: Sequence[str]) -> str:
    """Returns a phrase that names the axes which were changed on purpose, and counts those that changed with them."""
    changes = before.changes_to(after)
    first = [axis for axis in dict.fromkeys([before.framework_axis, *edited]) if axis in changes]
    settings = [f"{name}={value}" for name, value in after.variables.items() if name not in before.variables]
    # Where a whole environment has changed, these say more than the first name in the alphabet.
    significant = [axis for axis in ("python", *before.framework.left_open) if axis in changes]
    parts = list(settings)
    for axis in dict.fromkeys([*first, *significant, *changes]):
        parts.append(f"{axis} {changes[axis] or 'removed'}")
    if len(parts) <= FEW_CHANGES:
        return ", ".join(parts)
    return some_of(parts, most=max(len(settings) + len(first), 1))

"""One trial in words."""

import re
from collections.abc import Sequence
from dataclasses import replace

from builder.lab.finished_trial import FinishedTrial
from builder.model.environment import Environment
from builder.model.failures import signature
from builder.model.framework import Framework
from builder.model.trial import Outcome, Purpose, StandIn, Trial
from builder.model.wording import counted
from builder.redaction.variables import redacted
from builder.search.lab import Why

FEW_CHANGES = 2
"""The most changes that are all named. Of more, some are only counted."""

_INSTALLED_IN = re.compile(r"/[^\s'\"()]*/lib/python3[.\d]*/(site-packages/)?")
_FILE_OF_A_PACKAGE = re.compile(r"(?<=') \(/[^\s()]*/site-packages/[^\s()]*\)$")
"""The end of "cannot import name 'a' from 'b' (/path/b.py)", which says nothing new unless the file is the user's."""
_VARY_IN_THEIR_NUMBERS = (Outcome.EXCEPTION, Outcome.CRASH, Outcome.STALL, Outcome.TIMEOUT)
"""In these outcomes' messages, numbers are incidental. In the others, such as `slow`, they are the finding."""
_PURPOSES = {
    Purpose.LONGER: "train longer",
    Purpose.IN_IMAGE: "in the image",
    Purpose.ON_CPU: "on the CPU",
    Purpose.CPU_BUILD: "the CPU build",
    Purpose.BENCHMARK: "test models",
}
_WHYS = {
    Why.REPRODUCE: "reproduce",
    Why.TODAY: "as of today",
    Why.CLEAN: "same versions",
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
    Why.AS_IT_IS: "as it is",
    Why.FULL_WAIT: "wait in full",
    Why.INHERITED: "earlier search",
    Why.TARGET: "target version",
    Why.WARNED: "named by warning",
    Why.SILENT: "a silent change",
}


class Quotes:
    """Keeps track of the messages that one piece of output has quoted in full, so that it does so only once."""

    def __init__(self) -> None:
        self._quoted: set[str] = set()

    def __contains__(self, failure: Trial) -> bool:
        return message_key(failure) in self._quoted

    def add(self, failure: Trial) -> None:
        self._quoted.add(message_key(failure))

    def of(self, trial: Trial) -> str:
        """Returns the trial's summary, or only its kind and its place if its message has been quoted."""
        if trial in self and not trial.passed:
            return with_place(kind_of(trial), trial)
        self.add(trial)
        return summary(trial)


def message_key(failure: Trial) -> str:
    """Returns a text that is equal for two failures if their messages say the same."""
    if failure.outcome in _VARY_IN_THEIR_NUMBERS:
        return signature(replace(failure, location=None))
    return f"{failure.outcome} {message_of(failure)} {failure.step_time if failure.outcome is Outcome.SLOW else ''}"


def summary(trial: Trial) -> str:
    """Returns how far and how fast a trial trained, or how and where it failed."""
    if trial.outcome in (Outcome.PASS, Outcome.SLOW):
        if not trial.step_time:
            return extent(trial)
        speed = 1 / trial.step_time
        decimals = 0 if speed >= 10 else 2
        return f"{extent(trial)}, {speed:.{decimals}f} steps/s"
    return with_place(message_of(trial), trial)


def message_of(failure: Trial) -> str:
    """Returns a failure's message, without what a build wrote."""
    # Redact before appending: a secret that was cut short is recognised only at the end of the text.
    message = _INSTALLED_IN.sub("", _FILE_OF_A_PACKAGE.sub("", redacted(failure.message)))
    return message.partition("\n")[0] if failure.outcome is Outcome.UNBUILDABLE else message


def build_output(trial: Trial) -> str:
    """Returns what the build of a package wrote, if that failed. It follows the first line of the message."""
    return trial.message.partition("\n")[2] if trial.outcome is Outcome.UNBUILDABLE else ""


def kind_of(failure: Trial) -> str:
    """Returns an exception's type, or else the outcome."""
    return failure.error if failure.outcome is Outcome.EXCEPTION and failure.error else str(failure.outcome)


def with_place(text: str, trial: Trial) -> str:
    return f"{text} ({trial.location})" if trial.location and not trial.passed else text


def extent(trial: Trial) -> str:
    """Returns how much of the script a trial covered."""
    steps = counted(trial.steps, "step") if trial.steps else "no step seen"
    return f"{steps}, {'cut short' if trial.shortened else 'to its end'}"


def why_it_ran(finished: FinishedTrial) -> str:
    return _PURPOSES.get(finished.purpose) or _WHYS[finished.why].format(framework=finished.environment.framework.title)


def stand_in_words(stand_in: StandIn, framework: Framework) -> str:
    return f"with {framework.cpu_build}" if stand_in is StandIn.CPU_BUILD else "on the CPU"


def changes_in_words(before: Environment, after: Environment, edited: Sequence[str]) -> str:
    """Returns a phrase that names the axes which were changed on purpose, and counts those that changed with them.

    What moves with another release of the framework is not counted.
    """
    named = main_changes(before, after, edited)
    others = len(all_changes(before, after)) - len(named)
    if others and before.framework_version == after.framework_version:
        return f"{', '.join(named)} and {others} more"
    return ", ".join(named)


def main_changes(before: Environment, after: Environment, edited: Sequence[str]) -> list[str]:
    """Returns the few changes that say most about how two environments differ, each as "numpy 1.26.4"."""
    changes = all_changes(before, after)
    settings = [name for name in changes if name in before.variables or name in after.variables]
    on_purpose = [name for name in dict.fromkeys([*settings, before.framework_axis, *edited]) if name in changes]
    # Where a whole environment has changed, these say more than the first name in the alphabet.
    significant = [axis for axis in ("python", *before.framework.left_open) if axis in changes]
    ranked = list(dict.fromkeys([*on_purpose, *significant, *changes]))
    is_few = len(changes) <= FEW_CHANGES and before.framework_axis not in changes
    return [changes[name] for name in (ranked if is_few else ranked[: max(len(on_purpose), 1)])]


def all_changes(before: Environment, after: Environment) -> dict[str, str]:
    """Returns each variable and each axis that differs, with its new state in words."""
    changes = {}
    for name in {**before.variables, **after.variables}:
        if before.variables.get(name) != after.variables.get(name):
            changes[name] = f"{name}={after.variables[name]}" if name in after.variables else f"{name} unset"
    for axis, version in before.changes_to(after).items():
        changes[axis] = f"{axis} {version or 'removed'}"
    return changes

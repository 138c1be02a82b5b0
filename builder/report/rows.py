"""What a row in the table of trials says. A row refers to earlier ones, and does not repeat them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from builder.lab.finished_trial import FinishedTrial
from builder.model.environment import Environment
from builder.model.trial import Outcome, Purpose, Trial
from builder.report.trials import (
    Quotes,
    all_changes,
    changes_in_words,
    extent,
    main_changes,
    message_key,
    message_of,
    summary,
)

_MANY_CHANGES = 10


class Row(NamedTuple):
    """A row of a report's table."""

    finished: FinishedTrial
    change: str
    outcome: str


def rows_of(
    trials: Sequence[FinishedTrial], change_of: Callable[[FinishedTrial, Sequence[FinishedTrial]], str], quotes: Quotes
) -> list[Row]:
    rows = []
    for position, finished in enumerate(trials):
        earlier = trials[:position]
        outcome = as_earlier(finished.trial, earlier) or quotes.of(finished.trial)
        rows.append(Row(finished, change_of(finished, earlier), outcome))
    return rows


def what_changed(origin: Environment, finished: FinishedTrial, earlier: Sequence[FinishedTrial]) -> str:
    """Returns how a trial's environment differs from the origin, or from the nearest earlier trial's if that says more.

    "+ pillow 9.5.0" builds on the row above, and "3 + pillow 9.5.0" on row 3. "(CPU)" marks a stand-in.
    """
    change = _change(origin, finished, earlier)
    return f"{change} (CPU)" if finished.trial.stand_in and finished.purpose is Purpose.SCRIPT else change


def _change(origin: Environment, finished: FinishedTrial, earlier: Sequence[FinishedTrial]) -> str:
    environment, edited = finished.environment, finished.edited
    if environment.is_the_users_installation:
        return "your installation"
    if environment == origin:
        return "clean install" if earlier and earlier[0].environment.is_the_users_installation else "none"
    if same := next((each for each in earlier if each.environment == environment), None):
        return f"{same.number} again"

    def distance(other: Environment) -> int:
        return len(all_changes(other, environment))

    changed = [each for each in reversed(earlier) if all_changes(origin, each.environment)]
    if nearest := min(changed, key=lambda each: distance(each.environment), default=None):
        from_origin = main_changes(origin, environment, edited)
        is_ambiguous = any(main_changes(origin, each.environment, each.edited) == from_origin for each in earlier)
        is_shorter = len(main_changes(nearest.environment, environment, edited)) < len(from_origin)
        hides_much = environment.framework_version == origin.framework_version and distance(origin) > _MANY_CHANGES
        if is_ambiguous or ((is_shorter or hides_much) and distance(nearest.environment) < distance(origin)):
            base = "" if nearest is earlier[-1] else f"{nearest.number} "
            return f"{base}+ {changes_in_words(nearest.environment, environment, edited)}"
    return changes_in_words(origin, environment, edited)


def as_earlier(trial: Trial, earlier: Sequence[FinishedTrial]) -> str | None:
    """Returns such words as "as 1" if an earlier trial failed with the same message, and otherwise None."""
    alike = [each for each in earlier if not trial.passed and message_key(each.trial) == message_key(trial)]
    if not alike:
        return None
    first = next((each for each in alike if each.trial.location == trial.location), alike[0])
    if trial.location and trial.location != first.trial.location:
        return f"as {first.number}, at {trial.location}"
    return f"as {first.number}"


def what_happened(trial: Trial, *, with_speed: bool) -> str:
    """Returns the outcome and the message, without the place."""
    if trial.passed:
        return f"{'trains' if trial.steps else 'runs'}: {summary(trial) if with_speed else extent(trial)}"
    if trial.outcome is Outcome.SLOW:
        return f"{trial.outcome}: {summary(trial)}"
    if trial.outcome is Outcome.EXCEPTION:  # The message begins with the exception's type.
        return message_of(trial)
    return f"{trial.outcome}: {message_of(trial)}".removesuffix(": ")

"""How likely a proposal is to help, what it costs, and how likely it is that none will, from envs/chances.yaml."""

from enum import Enum, IntEnum
from functools import cache

from builder.model.failures import is_api_error, lacks_a_name
from builder.model.framework import Framework, is_framework_or_add_on
from builder.model.trial import Outcome, Trial
from builder.resources import Fields, read_table
from builder.search import clues

LITTLE = 0.05
"""A proposal is not worth a trial if its chance is less than this share of the odds that no version helps."""
GROWTH = 0.5
"""Each other environment that fails alike adds this much of the first odds that no version helps."""


class Source(Enum):
    """What a proposal rests on. proposers.py has the code of each."""

    CERTAIN = "certain"
    """What is known to work, such as an environment that has trained before. It has no row in the table."""
    GIVEN = "given"
    READ_PACKAGE = "read-package"
    READ_RELEASE = "read-release"
    MISSING_PACKAGE = "missing-package"
    NAMED_RELEASE = "named-release"
    NAMED_PACKAGE = "named-package"
    ON_THE_LINE = "on-the-line"
    FRONT_END = "front-end"
    COMPANIONS_OF_THEN = "companions-of-then"
    COMPANIONS_OF_TODAY = "companions-of-today"
    LAST_PATCH = "last-patch"
    OLDER_IMPORTS = "older-imports"
    NEWEST_IMPORTS = "newest-imports"
    SMALLER_EDIT = "smaller-edit"
    OTHER_RELEASE = "other-release"
    SETTING = "setting"


class Guess(Enum):
    """Why a source picked a version."""

    LIKELY = "likely"
    BY_WORDING = "by-wording"
    """Its source lacks the error's text or the failing code, which may only have been reworded."""
    BETWEEN = "between"
    """It lies between two that fail differently, so it may have neither fault."""
    BEYOND = "beyond"
    """It lies beyond one that failed sooner, in another way."""
    WINDOW = "window"
    """It lies between two that fail alike."""


class FailureKind(IntEnum):
    """The columns of the table."""

    FRAMEWORK_LACKS_A_NAME = 0
    OTHER_MISSING_NAME = 1
    """Another package lacks a name, or something fails to import."""
    ERROR_IN_FRAMEWORK = 2
    ERROR_IN_ADD_ON = 3
    """A package that is built on the framework, and is named after it, has raised the error."""
    OTHER_ERROR = 4
    NO_EXCEPTION = 5


class _Share(Fields, frozen=True):
    share: float
    """The part of the source's chance that the first such guess has."""
    after_a_miss: float
    """What each miss leaves of it."""


class _Seconds(Fields, frozen=True):
    least_run: float
    """A quicker script counts as this slow, so that a busy machine does not change the order of the trials."""
    package: float
    release: float
    """To download and install another release of the framework."""


class _Table(Fields, frozen=True):
    estimate_counts_as: int
    sources: dict[Source, list[tuple[float, int, int]]]
    guesses: dict[Guess, _Share]
    odds_that_no_version_helps: dict[str, float]
    seconds: _Seconds


def kind_of(framework: Framework, failure: Trial) -> FailureKind:
    if failure.outcome is not Outcome.EXCEPTION:
        return FailureKind.NO_EXCEPTION
    first = clues.first_pointed_at(failure)
    is_in_framework = first is not None and framework.owns(first)
    if lacks_a_name(failure):
        return FailureKind.FRAMEWORK_LACKS_A_NAME if is_in_framework else FailureKind.OTHER_MISSING_NAME
    if failure.in_import:
        return FailureKind.OTHER_MISSING_NAME
    if is_in_framework:
        return FailureKind.ERROR_IN_FRAMEWORK
    return FailureKind.ERROR_IN_ADD_ON if is_framework_or_add_on(first) else FailureKind.OTHER_ERROR


def chance_of(source: Source, kind: FailureKind) -> float:
    """Returns the chance that the source's first proposal gets the script past such a failure."""
    if source is Source.CERTAIN:
        return 1
    estimate, helped, tried = _table().sources[source][kind]
    weight = _table().estimate_counts_as
    return (helped + weight * estimate) / (tried + weight)


def share_of(guess: Guess, misses: int) -> float:
    """Returns what is left of a source's chance for this guess, after so many like it have missed."""
    row = _table().guesses[guess]
    return row.share * row.after_a_miss**misses


def seconds_for(failure: Trial, *, moves_the_framework: bool) -> float:
    """Estimates how long a trial of a proposal takes, with its download."""
    seconds = _table().seconds
    return max(failure.seconds, seconds.least_run) + (seconds.release if moves_the_framework else seconds.package)


def least_chance_worth_a_trial(failure: Trial, *, others_alike: int) -> float:
    """Returns the chance below which a proposal is dropped, once so many other environments have failed alike."""
    return LITTLE * _table().odds_that_no_version_helps[_look_of(failure)] * (1 + GROWTH * others_alike)


def _look_of(failure: Trial) -> str:
    if failure.script_fault:
        return "script-fault"
    if clues.looks_like_a_mistake(failure):
        return "mistake-about-a-name" if is_api_error(failure) else "mistake"
    return "other" if failure.outcome is Outcome.EXCEPTION else "no-exception"


@cache
def _table() -> _Table:
    return read_table("chances", _Table)

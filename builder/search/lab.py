"""The Lab protocol, through which a bisect or a migration gets environments and trials; its requests and budget."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Protocol

from builder.model.environment import Changes, Environment
from builder.model.options import DEFAULT_MAX_TRIALS
from builder.model.trial import KnownStall, Location, Purpose, StandIn, Trial
from builder.model.upstream import Forecast
from builder.search.reasons import Limit, TimeLimit, TrialLimit


class Why(Enum):
    """Which part of the search asked for a trial. report/trials.py puts these into words."""

    REPRODUCE = "reproduce"
    TODAY = "today"
    CLEAN = "clean"
    EXPERIMENT = "experiment"
    GIVEN = "given"
    READ = "read"
    NAMED = "named"
    ON_THE_LINE = "on-the-line"
    COMPANIONS = "companions"
    BY_DATE = "by-date"
    FRAMEWORK = "framework"
    SWITCH = "switch"
    DETOUR = "detour"
    ISOLATE = "isolate"
    NARROW = "narrow"
    PUT_BACK = "put-back"
    CONFIRM = "confirm"
    AS_IT_IS = "as-it-is"
    FULL_WAIT = "full-wait"
    INHERITED = "inherited"
    TARGET = "target"
    WARNED = "warned"
    SILENT = "silent"


class Need(Enum):
    """When an expected release will be needed, by what the next trial does."""

    SURE = "sure"
    LIKELY = "likely"
    IF_IT_FAILS = "if-it-fails"
    IF_IT_STALLS = "if-it-stalls"


class PatchedCode(Protocol):
    """The user's code with a migration's edits."""

    @property
    def identity(self) -> str: ...

    @property
    def contents(self) -> Mapping[Path, bytes]:
        """The new content of each file that has changed."""

    def original_location(self, location: Location) -> Location: ...


@dataclass(frozen=True)
class Request:
    """One trial that a search asks for."""

    environment: Environment
    purpose: Purpose = Purpose.SCRIPT
    attempt: int = 0
    """The number of this repeat of the environment, from 0. Patched code gets other seeds in each repeat."""
    reach: int = 0
    """The least number of steps to train."""
    why: Why = Why.REPRODUCE
    edited: tuple[str, ...] = ()
    """The axes that the search moved on purpose. Any other difference from the origin follows from those."""
    known_stall: KnownStall | None = None
    stand_in: StandIn = StandIn.NONE
    """The most that the lab may leave out of the environment. It does so only where that saves a download."""
    patch: PatchedCode | None = None
    lines: tuple[Location, ...] = ()
    """The lines in which the patch differs from the one before, for the user to see."""


@dataclass(frozen=True)
class Observation:
    """A finished trial, with its environment and its purpose."""

    environment: Environment
    purpose: Purpose
    trial: Trial


class BudgetSpent(Exception):
    """No further trial may start."""

    def __init__(self, limit: Limit) -> None:
        super().__init__(limit)
        self.limit = limit


@dataclass
class Budget:
    """How many trials a bisect or a migration may ask for, and for how long it may start new ones."""

    max_trials: int = DEFAULT_MAX_TRIALS
    max_minutes: float | None = None
    used: int = 0
    started: float = field(default_factory=time.perf_counter)

    @property
    def trials_left(self) -> int:
        return self.max_trials - self.used

    @property
    def is_out_of_time(self) -> bool:
        return self.max_minutes is not None and time.perf_counter() - self.started > self.max_minutes * 60

    def spend(self, trials: int, *, takes_time: bool = True) -> None:
        """Counts these trials, or raises BudgetSpent. `takes_time` is False if all are replayed from the log."""
        if trials > self.trials_left:
            raise BudgetSpent(TrialLimit(self.max_trials))
        if takes_time and self.max_minutes and self.is_out_of_time:
            raise BudgetSpent(TimeLimit(self.max_minutes))
        self.used += trials


class Lab(Protocol):
    """Makes environments and runs trials for a search.

    A method that makes an environment returns None if it cannot be installed, or cannot run on the GPU.
    """

    budget: Budget
    width: int
    """How many trials can always run side by side."""
    has_images: bool
    """Whether a trial can run in the environment's own image."""

    def run(self, requests: Sequence[Request]) -> list[Trial]:
        """Runs the trials side by side, or raises BudgetSpent. They are no more than `width`, or than `room_for`."""

    def room_for(self, environment: Environment) -> int:
        """Returns how many runs can go side by side, of an environment that has been tried or of ones like it."""

    def inherited(self) -> list[Observation]:
        """Returns all the trials that envbuild's first release logged, at once, since it searched in another order.

        A search calls this first. If the log cannot vouch for its trials, the user's own environment runs again here.
        """

    def keep(self, environment: Environment) -> None:
        """Hands the user an environment that has trained, while the search goes on."""

    def versions(self, environment: Environment, axis: str) -> list[str]:
        """Returns the versions that an axis can have, the oldest first."""

    def known_good(self, release: str) -> Environment | None:
        """Returns that release with the companions of its time, and with as many of the user's pins as fit."""

    def change(
        self, environment: Environment, changes: Changes, *, force: bool = False, toward: Mapping[str, str] = {}
    ) -> Environment | None:
        """Returns the environment with some axes moved.

        Another package moves only if one of these requires it, or if `toward` has a version for it. With `force`, no
        other package moves at all.
        """

    def years_back(self, environment: Environment, packages: Sequence[str], years: int) -> Environment | None:
        """Returns the environment with these packages as they were that long before it, as far as they fit."""

    def with_switch(self, environment: Environment, name: str) -> Environment | None: ...

    def forecasts(self, environment: Environment, failure: Trial) -> list[Forecast]:
        """Predicts from the releases' source which nearby versions avoid the failure, the smallest change first."""

    def forecast_between(self, axis: str, *, good: Environment, bad: Environment, failure: Trial) -> Forecast | None:
        """Predicts from the source of the releases between two environments where the failure begins."""

    def is_installed(self, release: str) -> bool:
        """Tells whether the release was in the store when the search first started, so that a replay chooses alike."""

    def expect(self, releases: Mapping[str, StandIn], need: Need) -> None:
        """Hints at the releases that will be asked for after the next trial, in order, each with its stand-in."""

    def expect_as_the_answer(self, environment: Environment) -> None:
        """Hints that the environment, which has just trained as it is, is likely to be recommended."""

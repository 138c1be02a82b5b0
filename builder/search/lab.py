"""What the search asks of the world."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Protocol

from builder.model.environment import Changes, Environment
from builder.model.trial import Purpose, Trial
from builder.model.upstream import Forecast
from builder.search.reasons import Budget


class Why(Enum):
    """Which part of the search asked for a trial. report/trials.py puts these into words."""

    REPRODUCE = "reproduce"
    TODAY = "today"
    EXPERIMENT = "experiment"
    GIVEN = "given"
    READ = "read"
    NAMED = "named"
    ON_THE_LINE = "on-the-line"
    COMPANIONS = "companions"
    BY_DATE = "by-date"
    TENSORFLOW = "tensorflow"
    SWITCH = "switch"
    DETOUR = "detour"
    ISOLATE = "isolate"
    NARROW = "narrow"
    PUT_BACK = "put-back"
    CONFIRM = "confirm"
    INHERITED = "inherited"
    TARGET = "target"
    WARNED = "warned"
    SILENT = "silent"


@dataclass(frozen=True)
class Request:
    environment: Environment
    purpose: Purpose = Purpose.SCRIPT
    attempt: int = 0
    reach: int = 0
    """Train at least this many steps."""
    why: Why = Why.REPRODUCE
    edited: tuple[str, ...] = ()
    """The axes that the search moved on purpose. Whatever else differs from the user's environment came along."""


@dataclass(frozen=True)
class Observation:
    environment: Environment
    purpose: Purpose
    trial: Trial


class BudgetSpent(Exception):
    """No further trial may start."""

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self.budget = budget


class Lab(Protocol):
    """Whatever cannot be installed, or cannot run on the GPU, comes back as None."""

    width: int
    """How many trials can run side by side."""
    has_images: bool

    def run(self, requests: Sequence[Request]) -> list[Trial]: ...

    def inherited(self) -> list[Observation]:
        """Returns the trials that the first release logged. It searched in another order, so they come all at once.

        A search calls this first. If the log cannot vouch for its trials, the user's own environment runs again here.
        """

    def keep(self, environment: Environment) -> None:
        """Hands the user an environment that has trained, while the search goes on."""

    def versions(self, environment: Environment, axis: str) -> list[str]:
        """Returns the versions that an axis can have, the oldest first."""

    def known_good(self, tensorflow: str) -> Environment | None:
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
        """Reads the releases for the nearest ways out of the failure, the smallest change first. They may be wrong."""

    def forecast_between(self, axis: str, *, good: Environment, bad: Environment, failure: Trial) -> Forecast | None:
        """Reads the releases between two environments for the place where the failure begins. It may be wrong."""

    def is_installed(self, tensorflow: str) -> bool:
        """It answers as of the search's first start, so that a replay chooses as the first run did."""

    def expect(self, tensorflow: Sequence[str], *, surely: bool = False) -> None:
        """Says that these releases may be asked for next. With `surely`, the first will be, however this trial ends."""

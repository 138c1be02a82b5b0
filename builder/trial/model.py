"""What a trial did. Plain data: the search decides on it, and the trial log stores it."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from builder.diagnose.rules import Cause
from builder.redaction import without_values

WARM_UP_STEPS = 2


class Outcome(str, Enum):
    PASS = "pass"
    EXCEPTION = "exception"
    CRASH = "crash"
    STALL = "stall"
    TIMEOUT = "timeout"
    NAN = "nan"
    OOM = "oom"
    SLOW = "slow"
    NO_GPU = "no-gpu"
    UNBUILDABLE = "unbuildable"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Location:
    file: str
    line: int
    cell: int | None = None

    def __str__(self) -> str:
        return f"{self.file}, cell {self.cell}, line {self.line}" if self.cell else f"{self.file}:{self.line}"


@dataclass(frozen=True, kw_only=True)
class Trial:
    outcome: Outcome
    error: str = ""
    """The exception's type, the signal's name, or the kind of stall."""
    message: str = ""
    """The telling line of a failure."""
    location: Location | None = None
    in_import: bool = False
    causes: tuple[Cause, ...] = ()
    suspects: tuple[str, ...] = ()
    """The axes that the failure names, the likeliest first."""
    switches: tuple[str, ...] = ()
    script_fault: str | None = None
    """`certain` on direct evidence that no version helps, `likely` where one might."""
    steps: int = 0
    shortened: bool = False
    """The budget ended it, not the script."""
    seconds: float = 0
    step_seconds: tuple[float, ...] = ()
    import_seconds: float | None = None
    first_step_seconds: float | None = None
    peak_memory: int = 0
    device: str | None = None
    stacks: str = ""

    @property
    def passed(self) -> bool:
        return self.outcome is Outcome.PASS

    @property
    def steady_times(self) -> tuple[float, ...]:
        return self.step_seconds[WARM_UP_STEPS:] or self.step_seconds[-1:]

    @property
    def step_time(self) -> float | None:
        return statistics.median(self.steady_times) if self.step_seconds else None

    @property
    def coverage(self) -> str:
        steps = "no training step seen" if not self.steps else f"{self.steps} step{'s' * (self.steps != 1)}"
        return f"{steps}, {'ended early by the budget' if self.shortened else 'ran to its end'}"

    @property
    def summary(self) -> str:
        if self.outcome in (Outcome.PASS, Outcome.SLOW):
            speed = 1 / self.step_time if self.step_time else 0
            return self.coverage + (f", {speed:.{0 if speed >= 10 else 2}f} steps/s" if speed else "")
        return self.message + (f" ({self.location})" if self.location else "")

    def without(self, secrets: Sequence[str]) -> "Trial":
        """Returns the trial with these values removed from all that it quotes of the script's output."""
        causes = []
        for cause in self.causes:
            causes.append(replace(cause, evidence=tuple(without_values(line, secrets) for line in cause.evidence)))
        return replace(self, message=without_values(self.message, secrets), causes=tuple(causes))

    @classmethod
    def from_json(cls, row: dict[str, Any]) -> "Trial":
        rebuilt: dict[str, Any] = {
            "outcome": Outcome(row["outcome"]),
            "location": row["location"] and Location(**row["location"]),
            "causes": tuple(Cause(**{**cause, "evidence": tuple(cause["evidence"])}) for cause in row["causes"]),
        }
        as_stored: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in row.items()}
        return cls(**as_stored | rebuilt)

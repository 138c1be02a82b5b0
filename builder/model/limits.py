"""How long a trial and a search may take. Each default is written here and nowhere else."""

from dataclasses import dataclass
from typing import Any

DEFAULT_MAX_TRIALS = 40
DEFAULT_STEPS = 200
AT_LEAST_SECONDS = 20
AT_MOST_SECONDS = 120
DEFAULT_STALL_SECONDS = 20
DEFAULT_TIMEOUT = 3600


@dataclass(frozen=True, kw_only=True)
class Limits:
    max_steps: int | None = None
    full: bool = False
    stall_timeout: float = DEFAULT_STALL_SECONDS
    timeout: float | None = None
    reach: int = 0
    """Train at least this many steps, however long they take."""
    train_seconds: float = AT_LEAST_SECONDS

    def settings(self) -> dict[str, Any]:
        exact = self.max_steps is not None
        budget = {
            "steps": max(self.max_steps or DEFAULT_STEPS, self.reach),
            "at_least_seconds": 0 if exact else self.train_seconds,
            "at_most_seconds": None if exact or self.reach else max(AT_MOST_SECONDS, self.train_seconds),
        }
        return {
            "budget": None if self.full else budget,
            "idle_seconds": self.stall_timeout,
            "timeout": self.timeout or (None if self.full else DEFAULT_TIMEOUT),
        }

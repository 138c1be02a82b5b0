"""Deciding when a script has trained for long enough. runtime/watch_settings.py describes the settings."""

import time
from typing import Any, Dict, Optional


class Budget:
    def __init__(self, settings: Optional[Dict[str, Any]]) -> None:
        """With no settings, it is never spent."""
        self._settings = settings
        self._steps = 0
        self._began: Optional[float] = None
        self._spent_since: Optional[float] = None

    def count(self, steps: int) -> None:
        self._began = self._began or time.monotonic()
        self._steps += steps

    def is_spent(self) -> bool:
        if not self._settings or self._began is None:
            return False
        seconds = time.monotonic() - self._began
        limit = self._settings["at_most_seconds"]
        enough = self._steps >= self._settings["steps"] and seconds >= self._settings["at_least_seconds"]
        return bool(enough or (limit and seconds >= limit))

    def allows_short_epochs(self) -> bool:
        """Tells whether a fit that has spent the budget may still go through its epochs, at one step each."""
        self._spent_since = self._spent_since or time.monotonic()
        allowed = self._settings["short_epoch_seconds"] if self._settings else 0
        return bool(time.monotonic() - self._spent_since < allowed)

    def seconds_for(self, steps: int) -> float:
        """Estimates how long this many more steps would take."""
        seconds = time.monotonic() - (self._began or time.monotonic())
        return steps * seconds / max(1, self._steps - 1)

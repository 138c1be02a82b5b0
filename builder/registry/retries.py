"""Trying again after trouble with the network or the registry."""

import math
import time
from collections.abc import Callable
from typing import TypeVar

from builder.model.errors import Fault
from builder.system import progress

T = TypeVar("T")

PAUSES = (1, 3, 9)
"""Seconds before each retry."""
LONGEST_PAUSE = 60
"""If a registry asks for a pause of more seconds than this, the user is told at once."""
REGISTRY_HINT = "Check the registry and run the same command again."


class Trouble(Exception):
    """A request failed, and may succeed the next time. The reason holds no secret."""

    def __init__(self, reason: str, hint: str = REGISTRY_HINT, *, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.reason = reason
        self.hint = hint
        self.retry_after = retry_after


class LastingTrouble(Trouble):
    """A request failed, and would fail in the same way again."""


class Retries:
    """Counts the failures of one piece of work. `doing` completes the sentence "Could not ..."."""

    def __init__(self, doing: str) -> None:
        self._doing = doing
        self._failures = 0

    def run(self, attempt: Callable[[], T]) -> T:
        while True:
            try:
                return attempt()
            except Trouble as trouble:
                self.pause_or_give_up(trouble)

    def pause_or_give_up(self, trouble: Trouble) -> None:
        """Returns when it is time for the next attempt, or raises a Fault if there is to be none."""
        failure = f"Could not {self._doing}: {trouble.reason.rstrip('.')}"
        is_hopeless = isinstance(trouble, LastingTrouble) or trouble.retry_after > LONGEST_PAUSE
        if is_hopeless or self._failures == len(PAUSES):
            raise Fault(f"{failure}.", trouble.hint) from None
        pause = max(PAUSES[self._failures], math.ceil(trouble.retry_after))
        self._failures += 1
        progress.note(f"{failure}; trying again in {pause} s.")
        time.sleep(pause)

    def forget_failures(self) -> None:
        """Is called when the work has moved on, so that a long download survives any number of breaks."""
        self._failures = 0

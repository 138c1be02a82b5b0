"""What only a run needs that is to be compared closely with another: its seeds moved, and more of its training read."""

import random
from typing import Any, Callable

from .. import channel
from .patching import around

MOST_COUNTS = 50
"""The weights are counted this often at the start of a run, and then no more."""


class Comparing:
    def __init__(self, seed_shift: int) -> None:
        self._seed_shift = seed_shift
        self._counts = 0
        self.shift_seeds_of(random)

    def shift_seeds_of(self, module: Any) -> None:
        """A script that sets its seeds trains the same way each time, which would hide how much runs differ."""

        def set_seed(original: Any, *args: Any, **kwargs: Any) -> Any:
            if args and isinstance(args[0], int):
                args = (args[0] + self._seed_shift, *args[1:])
            return original(*args, **kwargs)

        if self._seed_shift:
            for name in ("seed", "set_seed", "set_random_seed"):
                around(module, name, set_seed)

    def count_weights(self, count: Callable[[], int]) -> None:
        """Reports how many numbers are being trained, at the start of a run."""
        if self._counts < MOST_COUNTS:
            self._counts += 1
            channel.send("weights", count=count())

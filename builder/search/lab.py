"""What the search asks of the world."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from builder.model.environment import Changes, Environment
from builder.model.trial import Purpose, Trial
from builder.search.reasons import Budget


@dataclass(frozen=True)
class Request:
    environment: Environment
    purpose: Purpose = Purpose.SCRIPT
    attempt: int = 0
    reach: int = 0
    """Train at least this many steps."""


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

    def versions(self, environment: Environment, axis: str) -> list[str]:
        """Oldest first."""

    def known_good(self, tensorflow: str) -> Environment | None:
        """That release, with the companions of its time."""

    def change(
        self, environment: Environment, changes: Changes, *, force: bool = False, toward: Mapping[str, str] = {}
    ) -> Environment | None:
        """Returns the environment with some axes moved.

        Another package moves only if the declared requirements make it, or if `toward` has a version for it. With
        `force`, no other package moves at all.
        """

    def with_switch(self, environment: Environment, name: str) -> Environment | None: ...

    def is_installed(self, tensorflow: str) -> bool:
        """As of the search's first start, so that a replay chooses as the first run did."""

    def expect(self, tensorflow: Sequence[str]) -> None:
        """These releases may be asked for next."""

    def expect_image(self, like: Environment, *, tensorflow: bool) -> None:
        """Says that an image like this is likely to be needed. The flag says that its TensorFlow is likely too."""

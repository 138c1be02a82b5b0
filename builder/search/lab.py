"""What the search asks of the world."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Protocol

from builder.environment import Changes, Environment
from builder.trial.model import Trial


class Purpose(str, Enum):
    SCRIPT = "script"
    LONGER = "longer"
    """The script, with a larger budget."""
    IN_IMAGE = "image"
    """The script, in the image that is handed over."""
    ON_CPU = "cpu"
    BENCHMARK = "benchmark"
    """The built-in fits, which tell a broken stack from a broken script."""


@dataclass(frozen=True)
class Request:
    environment: Environment
    purpose: Purpose = Purpose.SCRIPT
    attempt: int = 0
    reach: int = 0
    """Train at least this many steps."""


class BudgetSpent(Exception):
    """No further trial may start."""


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
        """Other packages move only where declared requirements make them, or to `toward`; with `force`, never."""

    def with_switch(self, environment: Environment, switch: str) -> Environment | None: ...

    def is_installed(self, tensorflow: str) -> bool:
        """As of the search's first start, so that a replay chooses as the first run did."""

    def expect(self, tensorflow: Sequence[str]) -> None:
        """These releases may be asked for next."""

    def expect_image(self, like: Environment, *, tensorflow: bool) -> None:
        """There will likely be an answer to build. With `tensorflow`, it will likely have this one's."""

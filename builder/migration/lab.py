"""What a migration asks of the world."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from builder.model.environment import Changes, Environment
from builder.model.trial import Location, Trial
from builder.rewriting.patch import Patch
from builder.search.lab import Why


@dataclass(frozen=True)
class Attempt:
    """One environment and one patch, and what the script did with them."""

    environment: Environment
    patch: Patch
    trial: Trial
    """Its lines are those of the user's own files. It has passed only if it trained as the good environment does."""
    output: str = ""


class Lab(Protocol):
    """Whatever cannot be installed, or cannot run on the GPU, comes back as None."""

    def run_good(self, environment: Environment, patch: Patch) -> Attempt:
        """Runs an environment that is said to be good, and compares it with nothing."""

    def compare_with(self, good: Attempt) -> None:
        """Has all later attempts compared with this run of the good environment."""

    def attempt(self, environment: Environment, patch: Patch, why: Why, lines: Sequence[Location] = ()) -> Attempt:
        """Raises BudgetSpent if no further trial may start. Asking again for the same runs nothing.

        `lines` are those that the attempt is about, for the user to see.
        """

    def versions(self, environment: Environment, axis: str) -> list[str]:
        """Returns the versions that an axis can have without a compiler and on this GPU, the oldest first."""

    def known_good(self, tensorflow: str, *, python: str | None = None, keep_pins: bool = True) -> Environment | None:
        """Returns that release with the companions of its time, and with the project's packages."""

    def change(self, environment: Environment, changes: Changes) -> Environment | None: ...

    def with_legacy_keras(self, environment: Environment) -> Environment | None: ...

    def moved_names(self, names: Sequence[str], environment: Environment) -> Mapping[str, str]:
        """Reads the releases for the new places of names that the good environment has and this one lacks."""

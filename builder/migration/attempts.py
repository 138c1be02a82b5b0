"""A migration's attempts, each an environment with a patch, and asking the lab for their trials."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Protocol

from builder.model.environment import Environment
from builder.model.trial import Location, Purpose, Trial
from builder.rewriting.patch import Patch
from builder.search.lab import Lab, Request, Why


@dataclass(frozen=True)
class Attempt:
    """One environment and one patch, and what the script did with them."""

    environment: Environment
    patch: Patch
    trial: Trial
    """The trial, with lines numbered as in the user's files. It passes only if it trains as the good run does."""
    output: str = ""


@dataclass(frozen=True)
class Step:
    """An attempt that is still to be made."""

    environment: Environment
    patch: Patch
    why: Why
    lines: tuple[Location, ...] = ()
    """The lines that the step changes or restores, for the user to see."""

    @property
    def key(self) -> tuple[Environment, str]:
        return self.environment, self.patch.identity


class MigrationLab(Lab, Protocol):
    """What a migration asks of the lab, beyond what a bisect does."""

    def confirm_the_log(self, first: Request) -> None:
        """Runs this trial again if the logged trials may depend on more than the log records."""

    def compare_with(self, good: Request, trial: Trial) -> None:
        """Makes all later trials pass only if they train as this one did."""

    def output_of(self, request: Request) -> str: ...

    def known_good(self, release: str, *, python: str | None = None, keep_pins: bool = True) -> Environment | None: ...

    def moved_names(self, names: Sequence[str], *, good: Environment, bad: Environment) -> Mapping[str, str]:
        """Reads the releases for the new places of names that the good environment has and the bad one lacks."""


class Attempts:
    """Makes each attempt once, however often it is asked for."""

    def __init__(self, lab: MigrationLab, goods: Sequence[Environment]) -> None:
        """`goods` are the candidates for the good environment."""
        self.lab = lab
        self._goods = goods
        self._made: dict[tuple[Environment, str], Attempt] = {}
        self._reach = 0

    def make(self, step: Step) -> Attempt:
        self._make_side_by_side([step])
        return replace(self._made[step.key], patch=step.patch)

    def in_batches(self, steps: Iterable[Step]) -> Iterator[Step]:
        """Yields the steps. Where trials can run side by side, it makes each batch of attempts before yielding it."""
        waiting = iter(steps)
        while batch := list(islice(waiting, max(min(self.lab.width, self.lab.budget.trials_left), 1))):
            if len(batch) > 1:
                self._make_side_by_side(batch)
            yield from batch

    def compare_with(self, good: Attempt) -> None:
        """Makes this attempt the baseline of all later ones, which then train for at least as many steps."""
        self.lab.compare_with(self._request(Step(good.environment, good.patch, Why.GIVEN)), good.trial)
        self._reach = good.trial.steps if good.trial.shortened else good.trial.steps + 1

    def _make_side_by_side(self, steps: Sequence[Step]) -> None:
        new = {step.key: step for step in steps if step.key not in self._made}
        if not new:
            return
        requests = [self._request(step) for step in new.values()]
        if not self._made:
            self.lab.confirm_the_log(requests[0])
        for step, request, trial in zip(new.values(), requests, self.lab.run(requests), strict=True):
            self._made[step.key] = Attempt(step.environment, step.patch, trial, self.lab.output_of(request))

    def _request(self, step: Step) -> Request:
        purpose = Purpose.BASELINE if step.environment in self._goods else Purpose.SCRIPT
        return Request(step.environment, purpose, reach=self._reach, why=step.why, patch=step.patch, lines=step.lines)

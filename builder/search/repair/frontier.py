"""The frontier: the proposals that wait for a trial, for all the failures met so far, taken by chance for cost."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from builder.model.framework import Framework
from builder.model.trial import Trial
from builder.search.candidate import Candidate
from builder.search.lab import Why
from builder.search.repair.chances import Guess, Source, chance_of, kind_of, seconds_for, share_of

Start = TypeVar("Start")


@dataclass(frozen=True)
class Proposal:
    make: Callable[[], Sequence[Candidate | None]]
    """Locks the candidates, which may run side by side. It is called only for a proposal that is taken."""
    guess: Guess = Guess.LIKELY
    is_essential: bool = False
    """Whether the search may not give up, or blame the script, without it."""

    @staticmethod
    def of(candidate: Candidate, *, is_essential: bool = False) -> "Proposal":
        return Proposal(lambda: [candidate], is_essential=is_essential)


@dataclass(frozen=True)
class Proposer:
    """One source's proposals for one failure. Each is asked for only after the one before has been tried or dropped."""

    source: Source
    why: Why
    proposals: Iterator[Proposal]
    weight: float = 1
    """The part of the source's chance that these proposals have."""
    moves_the_framework: bool = False
    is_last_resort: bool = False


@dataclass(frozen=True)
class Choice(Generic[Start]):
    """The proposal to try next."""

    start: Start
    """What the caller gave with the proposer, to know which environment and failure the proposal is for."""
    proposer: Proposer
    candidates: list[Candidate]
    chance: float
    is_first: bool
    """Whether it is the first of its proposer's."""


@dataclass
class _Waiting(Generic[Start]):
    start: Start
    proposer: Proposer
    first_chance: float
    seconds: float
    misses: Counter[Guess] = field(default_factory=Counter)
    proposal: Proposal | None = None
    """The next proposal, or None until the proposer has been asked. Asking may take a download, so it is put off."""

    @property
    def chance(self) -> float:
        if not self.proposal:
            return self.first_chance
        return self.first_chance * share_of(self.proposal.guess, self.misses[self.proposal.guess])

    @property
    def rank(self) -> tuple[bool, float]:
        return not self.proposer.is_last_resort, self.chance / self.seconds


class Frontier(Generic[Start]):
    def __init__(self, framework: Framework) -> None:
        self._framework = framework
        self._waiting: list[_Waiting[Start]] = []

    def add(self, start: Start, failure: Trial, proposers: Iterable[Proposer], *, weight: float = 1) -> None:
        """Adds the proposers for a failure. `weight` is the chance that getting past it is of any use."""
        kind = kind_of(self._framework, failure)
        for proposer in proposers:
            chance = weight * proposer.weight * chance_of(proposer.source, kind)
            seconds = seconds_for(failure, moves_the_framework=proposer.moves_the_framework)
            self._waiting.append(_Waiting(start, proposer, chance, seconds))

    def scale(self, factor: float) -> None:
        """Multiplies the chance of all that is waiting."""
        for waiting in self._waiting:
            waiting.first_chance *= factor

    def take(self, is_worth_a_trial: Callable[[Start, Proposal, float], bool]) -> Choice[Start] | None:
        """Returns the proposal with the best chance for its cost, and drops better ones that are not worth a trial.

        The proposer's later proposals get the chance that is left if this one misses.
        """
        while self._waiting:
            best = max(self._waiting, key=lambda waiting: waiting.rank)
            proposal = best.proposal
            if not proposal:
                best.proposal = next(best.proposer.proposals, None)
                if not best.proposal:
                    self._waiting.remove(best)
                continue
            chance = best.chance
            best.proposal = None
            if is_worth_a_trial(best.start, proposal, chance) and (candidates := list(filter(None, proposal.make()))):
                choice = Choice(best.start, best.proposer, candidates, chance, is_first=not best.misses)
                best.misses[proposal.guess] += 1
                return choice
        return None

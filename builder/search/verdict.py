"""What a search concludes."""

from dataclasses import dataclass, field
from enum import Enum

from builder.model.diagnosis import Cause
from builder.model.environment import Environment
from builder.model.trial import Location, Trial
from builder.search.reasons import Finding, Reason


class VerdictKind(str, Enum):
    PASSES = "passes"
    FIXED = "fixed"
    SCRIPT = "script"
    HOST = "host"
    INCONCLUSIVE = "inconclusive"


class Gap(Enum):
    """Why other versions lie between a culprit's good one and its bad one."""

    HIDDEN = "hidden"
    """The versions next to the two sides were tried, and they fail in another way or cannot be installed."""
    UNTRIED = "untried"


@dataclass(frozen=True)
class Culprit:
    """The axis that is blamed for one breakage, with its good and its bad version."""

    package: str
    good: str | None
    bad: str | None
    gap: Gap | None = None
    failure: Trial | None = field(default=None, compare=False)
    """How the bad version fails."""
    good_trains: bool = field(default=True, compare=False)
    """False if the good version gets past this failure and then meets another."""
    alongside: tuple[str, ...] = field(default=(), compare=False)
    """The other axes that differ between the two sides. They could not be moved apart from the package."""
    sides: tuple[Environment, ...] = field(default=(), compare=False, repr=False)
    """The good and the bad environment that the blame rests on."""

    @property
    def exact(self) -> bool:
        return self.gap is None


@dataclass(frozen=True)
class Remedy:
    """An edit that got the script past a failure. It has not been narrowed, so it blames nothing."""

    failure: Trial
    before: Environment
    after: Environment
    edited: tuple[str, ...]


@dataclass(frozen=True)
class Verdict:
    kind: VerdictKind
    reason: Reason | None = None
    """Why the search gave this verdict, where no culprit explains it."""
    culprits: tuple[Culprit, ...] = ()
    """One culprit for each breakage, in the order in which the script meets them."""
    recommended: Environment | None = None
    confidence: float | None = None
    """For a failure that may come and go: the chance that the good side is really free of it."""
    switches: dict[str, Environment] = field(default_factory=dict)
    """The switches that made the user's own environment train."""
    remedies: tuple[Remedy, ...] = ()
    """What the repair achieved, if the search ended before it could name all the culprits."""
    origin: Environment | None = None
    """The environment that the verdict is about: the user's own, or today's if only that one fails."""
    fix_suits_today: bool = False
    """Whether the same changes also trained on top of what pip would install today."""
    location: Location | None = None
    causes: tuple[Cause, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def alongside(self) -> list[str]:
        """What differs across some boundary besides its culprit."""
        axes: set[str] = set()
        for culprit in self.culprits:
            axes.update(culprit.alongside)
        return sorted(axes)

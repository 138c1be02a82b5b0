"""What a search concludes."""

from dataclasses import dataclass, field
from enum import Enum

from builder.model.diagnosis import Cause
from builder.model.environment import Environment
from builder.model.trial import Location
from builder.search.reasons import Finding, Reason


class Kind(str, Enum):
    PASSES = "passes"
    FIXED = "fixed"
    SCRIPT = "script"
    HOST = "host"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Culprit:
    package: str
    good: str | None
    bad: str | None
    exact: bool = True
    """False where other versions lie between the two."""


@dataclass(frozen=True)
class Boundary:
    """Two environments that differ in the culprits, and the environment that the user should take."""

    good: Environment
    bad: Environment
    culprits: tuple[Culprit, ...]
    recommended: Environment
    alongside: tuple[str, ...] = ()
    """Other axes that differ between the two, and that no trial could hold still."""


@dataclass(frozen=True)
class Verdict:
    kind: Kind
    reason: Reason | None = None
    """Why it is this verdict, where no culprit says so."""
    culprits: tuple[Culprit, ...] = ()
    alongside: tuple[str, ...] = ()
    recommended: Environment | None = None
    confidence: float | None = None
    """For a failure that comes and goes: the chance that the good side is really free of it."""
    switches: dict[str, Environment] = field(default_factory=dict)
    """The switches that made the user's own environment train."""
    location: Location | None = None
    causes: tuple[Cause, ...] = ()
    findings: tuple[Finding, ...] = ()

"""Why a search gave its verdict, and what it found along the way. report/ puts these into words."""

from dataclasses import dataclass

from builder.model.diagnosis import Cause
from builder.model.environment import Environment
from builder.model.trial import Outcome, StandIn, Trial


@dataclass(frozen=True)
class TrialLimit:
    trials: int

    def __str__(self) -> str:
        return f"{self.trials} trials"


@dataclass(frozen=True)
class TimeLimit:
    minutes: float

    def __str__(self) -> str:
        return f"{self.minutes:g} minutes"


Limit = TrialLimit | TimeLimit


@dataclass(frozen=True)
class DirectEvidence:
    """The user's own trial shows a mistake that no version can make up for."""

    trial: Trial


@dataclass(frozen=True)
class NotReproduced:
    """The user's own environment trains."""

    trial: Trial


@dataclass(frozen=True)
class BrokenInstall:
    """The user's own installation fails, and a clean one of the same versions trains."""

    trial: Trial


@dataclass(frozen=True)
class OriginUnbuildable:
    """The user's own environment could not be installed."""

    trial: Trial


@dataclass(frozen=True)
class NothingToLookFor:
    """The user's own trial neither trained nor failed in a way that other versions could be compared with."""

    trial: Trial


@dataclass(frozen=True)
class HostCause:
    """The failure has a known cause in the driver, the card or the memory."""

    cause: Cause


@dataclass(frozen=True)
class FailsInImage:
    """The recommendation trained in its trials, and then failed in its own image."""

    trial: Trial


@dataclass(frozen=True)
class BudgetEnded:
    limit: Limit


@dataclass(frozen=True)
class Interrupted:
    """The user ended the search."""


@dataclass(frozen=True)
class StoppedEarly:
    """The user asked for no more than an environment that trains."""


@dataclass(frozen=True)
class OnlySwitchHelps:
    """No version that was tried trains, but the user's own environment does with a switch."""


@dataclass(frozen=True)
class FailsEverywhere:
    """No edit got the script past a failure."""

    trial: Trial
    """The failure that no edit got past."""
    alike: tuple[str, ...]
    """The releases of the framework that failed at the same place."""
    otherwise: tuple[str, ...]
    """The releases that only failed in other ways."""


@dataclass(frozen=True)
class NoKernelsForTheCard:
    """No wheel has native code for the card, and those with the best chance have all failed for lack of kernels."""

    tried: tuple[str, ...]


Reason = (
    DirectEvidence
    | NotReproduced
    | BrokenInstall
    | OriginUnbuildable
    | NothingToLookFor
    | HostCause
    | FailsInImage
    | BudgetEnded
    | Interrupted
    | StoppedEarly
    | OnlySwitchHelps
    | FailsEverywhere
    | NoKernelsForTheCard
)


@dataclass(frozen=True)
class OnCpu:
    """What the user's own environment does without the GPU."""

    outcome: Outcome


@dataclass(frozen=True)
class SmallModelsOnGpu:
    """What envbuild's own small models do in the user's environment."""

    outcome: Outcome


@dataclass(frozen=True)
class GoodFailsToo:
    """The environment that --good names does not train either."""

    environment: Environment


@dataclass(frozen=True)
class CleanInstallFails:
    """The user's own installation trains, and a clean one of the same versions does not."""

    trial: Trial


@dataclass(frozen=True)
class AsOfToday:
    """What the script does with the requirements as pip would install them today."""

    trial: Trial


@dataclass(frozen=True)
class FixNotEnoughToday:
    """With the same changes, the requirements as pip would install them today still fail."""

    trial: Trial


@dataclass(frozen=True)
class ComesAndGoes:
    """The environments that showed the failure did not show it each time."""

    failures: int
    runs: int


@dataclass(frozen=True)
class LongShotsLeftOut:
    """Some releases were not tried, since they are unlikely to run on the card."""

    without_kernels: tuple[str, ...]
    """The releases that were tried, and failed for lack of kernels."""


@dataclass(frozen=True)
class TrainsLess:
    """An environment passed, and was not taken for good, since it took fewer steps or trained fewer weights."""

    environment: Environment
    trial: Trial
    other: Trial
    """A pass of another environment, which trained more."""


@dataclass(frozen=True)
class OnlyAStandInTrained:
    """The search was stopped before the recommendation had run as it is."""

    stand_in: StandIn


Finding = (
    OnCpu
    | SmallModelsOnGpu
    | GoodFailsToo
    | CleanInstallFails
    | AsOfToday
    | FixNotEnoughToday
    | ComesAndGoes
    | LongShotsLeftOut
    | TrainsLess
    | OnlyAStandInTrained
)

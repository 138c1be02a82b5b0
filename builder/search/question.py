"""What a search is asked, and what it is told of the packages."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from builder.model.diagnosis import Rule
from builder.model.environment import FRAMEWORK, Environment
from builder.model.options import DEFAULT_MAX_TRIALS
from builder.model.trial import Trial
from builder.model.versions import minor
from builder.search.evidence import Evidence

GPU_TOO_NEW = "gpu-too-new"
"""The id of the cause that a trial names if the wheel's kernels could not be compiled or loaded for the card."""
_WARNING = "not built with CUDA kernel binaries"
"""Every run on such a card prints it, and a trial log of an earlier release may give it as the cause of any failure."""


@dataclass(frozen=True, kw_only=True)
class Card:
    """With neither field, every release that can be tried has native code for the card."""

    from_ptx: frozenset[str] = frozenset()
    """The minors whose kernels the driver would have to compile for it."""
    long_shots: frozenset[str] = frozenset()
    """Those among them that NVIDIA's documents give little hope for. Each costs gigabytes and a long compilation."""

    def is_long_shot(self, tensorflow: str) -> bool:
        return minor(tensorflow) in self.long_shots

    def lacks_kernels(self, evidence: Evidence, environment: Environment) -> bool:
        """Tells whether the environment has failed for want of kernels, by its own log and by the catalogue alike."""
        failure = evidence.failure_of(environment)
        if not (failure and failure.causes and minor(environment.tensorflow) in self.from_ptx):
            return False
        cause = failure.causes[0]
        rests_on_the_warning = len(cause.evidence) == 1 and _WARNING in cause.evidence[0]
        return cause.id == GPU_TOO_NEW and not rests_on_the_warning

    def without_kernels(self, evidence: Evidence) -> list[str]:
        """Returns the releases that have failed for want of kernels, in the order of their trials."""
        failed = [each.tensorflow for each in evidence.environments if self.lacks_kernels(evidence, each)]
        return list(dict.fromkeys(failed))

    def a_long_shot_has_missed(self, evidence: Evidence) -> bool:
        """Once one has, no other is tried."""
        return any(self.is_long_shot(version) for version in self.without_kernels(evidence))

    def nothing_runs(self, evidence: Evidence, releases: list[str]) -> bool:
        """Tells whether each of the minors that is no long shot has failed for want of kernels."""
        failed = {minor(version) for version in self.without_kernels(evidence)}
        hopeful = {minor(version) for version in releases} - self.long_shots
        return bool(failed) and hopeful <= failed


@dataclass(frozen=True, kw_only=True)
class Question:
    origin: Environment
    """The user's own environment."""
    today: Environment | None = None
    """What pip would install today for the same requirements, where that differs."""
    good: Environment | None = None
    """The environment that the user says has worked."""
    repeat: int | None = None
    """The user's own number for how often a pass must repeat."""
    max_trials: int = DEFAULT_MAX_TRIALS
    quick: bool = False
    """The search stops at the first environment that trains."""
    may_train_longer: bool = True
    on_gpu: bool = False
    card: Card = field(default_factory=Card)
    rules: Mapping[str, Rule] = field(default_factory=dict)
    """What is known about each cause that a trial may name."""
    imported: tuple[str, ...] = ()
    """The packages that the user's code imports."""
    companions: frozenset[str] = frozenset()
    """The packages that TensorFlow brings with it."""
    tied: frozenset[str] = frozenset()
    """The packages of which each release is made for certain releases of TensorFlow."""
    turning_points: tuple[str, ...] = ()
    """The minors of TensorFlow after which much code broke."""

    @property
    def third_party(self) -> list[str]:
        """The imported packages that can move apart from TensorFlow."""
        following = {*FRAMEWORK, *self.companions, *self.tied}
        return [package for package in self.imported if package not in following]

    def rules_for(self, failure: Trial) -> list[Rule]:
        """Returns the rules behind the failure's causes, the likeliest first."""
        return [self.rules[cause.id] for cause in failure.causes if cause.id in self.rules]

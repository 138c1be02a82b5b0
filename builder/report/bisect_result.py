"""All that the reports of a bisect are made from."""

from collections.abc import Sequence
from dataclasses import dataclass

from builder.lab.real_lab import FinishedTrial
from builder.model.environment import PLATFORM_AXES, Environment
from builder.model.lock import Lock
from builder.model.trial import Purpose, TrialFinding
from builder.search.verdict import Verdict

_LEFT_OPEN_BY_TENSORFLOW = {"keras", "numpy", "protobuf"}
"""TensorFlow allows wide ranges of these, so installing it does not bring the versions that were tried."""


@dataclass(frozen=True, kw_only=True)
class BisectResult:
    verdict: Verdict
    origin: Environment
    """The user's own environment."""
    recommended: Lock | None
    trials: Sequence[FinishedTrial]
    command: str
    """The bisect, as the user typed it."""
    exec_command: str
    """The command that trains in the recommended environment."""
    runtime: str
    gpu: str | None
    native_windows: bool = False

    @property
    def own_failure(self) -> FinishedTrial | None:
        """The first trial in which the user's own environment failed."""
        for finished in self.trials:
            if finished.environment == self.origin and not finished.trial.passed:
                return finished
        return None

    @property
    def own_findings(self) -> list[TrialFinding]:
        """What the trials of the user's own environment found, each kind once."""
        findings: dict[str, TrialFinding] = {}
        for finished in self.trials:
            if finished.environment == self.origin and finished.purpose is not Purpose.BENCHMARK:
                for finding in finished.trial.findings:
                    findings.setdefault(finding.id, finding)
        return list(findings.values())

    def packages_to_pin(self, fixed: Environment) -> list[str]:
        """Returns the packages that must be installed to get from the user's environment to this one."""
        changes = self.origin.changes_to(fixed)
        changed = [name for name, version in changes.items() if version and name not in PLATFORM_AXES]
        tensorflow = self.origin.tensorflow_name
        if tensorflow not in changed:
            return changed
        # Another TensorFlow brings most of what changed with it.
        needed = _LEFT_OPEN_BY_TENSORFLOW | {culprit.package for culprit in self.verdict.culprits}
        others = [name for name in changed if name in needed and name != tensorflow]
        return [tensorflow, *others]

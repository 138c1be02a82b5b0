"""A bisect's result, from which its reports are made, and the JSON that `bisect --json` prints."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from builder.lab.finished_trial import FinishedTrial
from builder.model.environment import PLATFORM_AXES, Environment
from builder.model.lock import Lock
from builder.model.trial import Purpose, TrialFinding
from builder.model.upstream import Change
from builder.redaction.variables import redacted
from builder.report.json_objects import Json, cause_json, environment_json, finished_trial_json, location_json
from builder.report.result import Result
from builder.report.upstream import reason
from builder.report.verdicts import explanation, headline
from builder.search.reasons import Interrupted
from builder.search.verdict import Culprit, Verdict

_LEFT_OPEN_BY_TENSORFLOW = {"keras", "numpy", "protobuf"}
"""TensorFlow allows wide ranges of these, so installing it does not bring the versions that were tried."""


@dataclass(frozen=True, kw_only=True)
class BisectResult(Result):
    verdict: Verdict
    changes: Mapping[Culprit, Change] = field(default_factory=dict)
    """What changed upstream, for each culprit whose source shows it."""
    origin: Environment
    """The user's own environment."""
    today: Environment | None = None
    """What pip would install today, where the requirements leave that open."""
    resolved_on: datetime.date | None = None
    """The day that decided the open versions of the first trial."""
    imported: Sequence[str] = ()
    """The packages that the user's code imports."""
    recommended: Lock | None
    trials: Sequence[FinishedTrial]
    migrate_command: Sequence[str] = ()
    """The words of the command that migrates the script, starting from the recommended environment."""
    pins_file: str = "pins.txt"
    """The file that lists every package of the recommended environment."""

    @property
    def was_interrupted(self) -> bool:
        return isinstance(self.verdict.reason, Interrupted)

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

    def changed_packages(self, fixed: Environment) -> list[str]:
        """Returns the packages that this environment adds to the user's, or has in another version."""
        changes = self.origin.changes_to(fixed)
        return [name for name, version in changes.items() if version and name not in PLATFORM_AXES]

    def packages_to_pin(self, fixed: Environment) -> list[str]:
        """Returns those of the changed packages that a list of requirements must name. The others come with them."""
        changed = self.changed_packages(fixed)
        tensorflow = self.origin.tensorflow_name
        culprits = {culprit.package for culprit in self.verdict.culprits}
        if tensorflow not in changed and "python" not in culprits:
            return changed
        needed = {tensorflow, *_LEFT_OPEN_BY_TENSORFLOW, *culprits, *self.imported}
        return sorted((name for name in changed if name in needed), key=lambda name: name != tensorflow)


def bisect_json(result: BisectResult) -> Json:
    verdict = result.verdict
    switches = []
    for name, environment in verdict.switches.items():
        switches.append({"name": name, "variables": dict(environment.variables)})
    return {
        "verdict": verdict.kind.value,
        "summary": " ".join(map(redacted, [headline(result), *explanation(result)])),
        "culprits": [_culprit_json(culprit, result.changes.get(culprit)) for culprit in verdict.culprits],
        "alongside": verdict.alongside,
        "confidence": verdict.confidence,
        "recommended": environment_json(result.recommended.full_environment) if result.recommended else None,
        "switches": switches,
        "location": location_json(verdict.location),
        "causes": [cause_json(cause) for cause in verdict.causes],
        "runtime": result.runtime,
        "trials": [finished_trial_json(finished) for finished in result.trials],
    }


def _culprit_json(culprit: Culprit, change: Change | None) -> Json:
    failure = culprit.failure
    return {
        "package": culprit.package,
        "good": culprit.good,
        "bad": culprit.bad,
        "exact": culprit.exact,
        "reason": reason(change) if change else None,
        "location": location_json(failure.location if failure else None),
        "message": failure.message if failure else None,
    }

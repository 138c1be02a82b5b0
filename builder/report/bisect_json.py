"""A bisect's result as `bisect --json` prints it."""

from builder.model.upstream import Change
from builder.report.bisect_result import BisectResult
from builder.report.json_objects import Json, cause_json, environment_json, finished_trial_json, location_json
from builder.report.upstream import reason
from builder.report.verdicts import explanation, headline
from builder.search.verdict import Culprit
from builder.system.known_secrets import redacted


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

"""A migration's result as `migrate --json` prints it."""

from builder.report.json_objects import Json, cause_json, environment_json, finished_trial_json, location_json
from builder.report.migration_result import MigrationResult
from builder.report.migration_words import explanation, headline, remaining
from builder.report.upstream import reason
from builder.system import host
from builder.system.known_secrets import redacted


def migration_json(result: MigrationResult) -> Json:
    migration = result.migration
    edits = []
    for each in result.changed_lines:
        place = each.location
        edits.append({"file": place.file, "line": place.line, "cell": place.cell, "why": each.why})
    trials = []
    for finished in result.trials:
        trials.append({**finished_trial_json(finished), "patched": bool(finished.patch.edits)})
    return {
        "verdict": migration.verdict,
        "summary": " ".join(map(redacted, [headline(result), *explanation(result)])),
        "patch": host.shown(result.patch_file) if result.diff else None,
        "recommended": environment_json(result.recommended.full_environment) if result.recommended else None,
        "needs_patch": bool(migration.recommended and migration.recommended.patch.edits),
        "edits": edits,
        "remaining": [cause_json(cause) for cause in remaining(result)],
        "location": location_json(migration.best.trial.location if migration.best else None),
        "reason": reason(result.change) if result.change else None,
        "legacy_keras": environment_json(migration.legacy_keras.environment) if migration.legacy_keras else None,
        "runtime": result.runtime,
        "trials": trials,
    }

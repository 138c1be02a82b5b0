"""A migration's result, from which its reports are made, and the JSON that `migrate --json` prints."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from builder.lab.migration_lab import FinishedAttempt
from builder.migration.migrate import Migration
from builder.model.environment import Environment
from builder.model.lock import Lock
from builder.model.trial import Trial
from builder.model.upstream import Change
from builder.redaction.variables import redacted
from builder.report.json_objects import Json, cause_json, environment_json, finished_trial_json, location_json
from builder.report.migration_words import explanation, headline, remaining
from builder.report.result import Result
from builder.report.upstream import reason
from builder.rewriting.diffs import Diff
from builder.rewriting.patch import ChangedLine
from builder.system import host


@dataclass(frozen=True, kw_only=True)
class MigrationResult(Result):
    migration: Migration
    target: Environment
    """The environment that was aimed at, before any package was moved in it."""
    diff: Diff | None
    patch_file: Path
    lasting_patch: Path | None
    """A copy of the patch that no later migration replaces."""
    change: Change | None = None
    """What changed upstream, behind the failure that is left."""
    recommended: Lock | None
    trials: Sequence[FinishedAttempt]
    good_runs: Sequence[Trial]

    @property
    def changed_lines(self) -> list[ChangedLine]:
        """Each line that the patch changes, with the reason, in the order of the files."""
        lines = dict.fromkeys(self.migration.best.patch.changed_lines) if self.migration.best else {}
        return sorted(lines, key=lambda each: (each.location.file, each.location.cell or 0, each.location.line))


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

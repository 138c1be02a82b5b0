"""All that the reports of a migration are made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from builder.lab.migration_lab import FinishedAttempt
from builder.migration.migrate import Migration
from builder.model.environment import Environment
from builder.model.lock import Lock
from builder.model.trial import Trial
from builder.model.upstream import Change
from builder.report.result import Result
from builder.rewriting.diffs import Diff
from builder.rewriting.patch import ChangedLine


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

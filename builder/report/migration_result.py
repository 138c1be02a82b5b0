"""All that the reports of a migration are made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from builder.lab.migration_lab import FinishedAttempt
from builder.migration.migrate import Migration
from builder.model.environment import Environment
from builder.model.lock import Lock
from builder.model.shells import POSIX_SHELLS, WINDOWS_SHELLS, Shell
from builder.model.trial import Trial
from builder.model.upstream import Change
from builder.rewriting.diffs import Diff
from builder.rewriting.patch import ChangedLine


@dataclass(frozen=True, kw_only=True)
class MigrationResult:
    migration: Migration
    target: Environment
    """The environment that was aimed at, before any package was moved in it."""
    diff: Diff | None
    patch_file: Path
    change: Change | None = None
    """What changed upstream, behind the failure that is left."""
    recommended: Lock | None
    trials: Sequence[FinishedAttempt]
    good_runs: Sequence[Trial]
    command: Sequence[str]
    exec_command: Sequence[str]
    runtime: str
    gpu: str | None
    native_windows: bool = False

    @property
    def shells(self) -> Sequence[Shell]:
        """The shells into which the user may paste a command."""
        return WINDOWS_SHELLS if self.native_windows else POSIX_SHELLS

    @property
    def changed_lines(self) -> list[ChangedLine]:
        """Each line that the patch changes, with the reason, in the order of the files."""
        lines = dict.fromkeys(self.migration.best.patch.changed_lines) if self.migration.best else {}
        return sorted(lines, key=lambda each: (each.location.file, each.location.cell or 0, each.location.line))

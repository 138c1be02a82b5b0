"""What the results of a bisect and of a migration have in common: how they were run."""

from collections.abc import Sequence
from dataclasses import dataclass

from builder.report.scrubbing import ReportShell, TerminalShell
from builder.report.shells import POSIX_SHELLS, WINDOWS_SHELLS, Shell


@dataclass(frozen=True, kw_only=True)
class Result:
    command: Sequence[str]
    """The words of the command, as the user typed it."""
    exec_command: Sequence[str]
    """The words of the command that trains in the recommended environment."""
    runtime: str
    gpu: str | None
    native_windows: bool = False
    is_shared: bool = False
    """The commands go into a report, which others may read."""

    @property
    def shells(self) -> Sequence[Shell]:
        """The shells into which the user may paste a command."""
        writer = ReportShell if self.is_shared else TerminalShell
        return [writer(shell) for shell in (WINDOWS_SHELLS if self.native_windows else POSIX_SHELLS)]

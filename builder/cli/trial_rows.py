"""The table of trials, which grows while a search runs."""

from rich.text import Text

from builder.cli.output import shown
from builder.cli.terminal import Terminal
from builder.lab.finished_trial import FinishedTrial
from builder.report.trials import summary, why_it_ran

_ROW = "{:>3}  {:<34}  {:<16}  "


def show_trial(terminal: Terminal, finished: FinishedTrial, change: str) -> None:
    """Adds one row. `change` says what is particular to this trial."""
    if finished.number == 1:
        terminal.line(Text(_ROW.format("#", "change", "why") + "outcome", style="bold"))
    trial = finished.trial
    columns = Text(_ROW.format(finished.number, shown(change), why_it_ran(finished)))
    columns.append(f"{trial.outcome}  ", style="green" if trial.passed else "red")
    remark = shown(summary(trial))
    if finished.cached:
        remark = f"[from the log] {remark}"
    terminal.row(columns, remark)

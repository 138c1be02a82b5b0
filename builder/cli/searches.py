"""What `bisect` and `migrate` share: their options, the table of trials, and the list of what to do next."""

import sys
from collections.abc import Sequence
from typing import Any

from rich.text import Text

from builder.cli.given import Given, environment_options, project_options, results_folder, runtime_options, trial_limits
from builder.cli.output import say_table, shown
from builder.cli.terminal import Terminal
from builder.lab.finished_trial import FinishedTrial
from builder.redaction.text import Redacted
from builder.report.actions import Action
from builder.report.trials import summary, why_it_ran
from builder.system import host
from builder.system.results_folder import ResultsFolder

_ROW = "{:>3}  {:<34}  {:<16}  "


def search_options(given: Given) -> dict[str, Any]:
    """Returns the fields of a SearchRequest."""
    return {
        "project": project_options(given),
        "environment": environment_options(given),
        "runtime": runtime_options(given),
        "limits": trial_limits(given),
        "results": results_folder(given),
        "command_line": ("envbuild", *sys.argv[1:]),
        **{name: given.get(name) for name in ("good", "max_trials", "max_minutes", "jobs", "ray", "fresh")},
    }


def show_trial(terminal: Terminal, finished: FinishedTrial, change: str) -> None:
    """Adds a row to the table of trials. `change` says what was changed for this trial."""
    if finished.number == 1:
        terminal.line(Text(_ROW.format("#", "change", "why") + "outcome", style="bold"))
    trial = finished.trial
    columns = Text(_ROW.format(finished.number, shown(change), why_it_ran(finished)))
    columns.append(f"{trial.outcome}  ", style="green" if trial.passed else "red")
    remark = shown(summary(trial))
    if finished.cached:
        remark = f"[from the log] {remark}"
    terminal.row(columns, remark)


def say_next_steps(actions: Sequence[Action], results: ResultsFolder, written: Sequence[str]) -> None:
    files = host.shown(results.path) + "/{" + ",".join(written) + "}"
    say_table([*actions, ("Written", Redacted(files))], header=False, indent="  ")

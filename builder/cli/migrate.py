"""`envbuild migrate`"""

import sys
from functools import partial

from builder.cli.given import Given, environment_options, project_options, results_folder, runtime_options, trial_limits
from builder.cli.output import say, say_diff, say_json, say_table
from builder.cli.terminal import Terminal, on_terminal
from builder.cli.trial_rows import show_trial
from builder.commands.migrate import MigrateRequest, migrate_project
from builder.context.environment_files import MAIN_FILES
from builder.lab.migration_lab import FinishedAttempt
from builder.model.environment import Environment
from builder.redaction.text import Redacted
from builder.report.migration_result import MigrationResult, migration_json
from builder.report.migration_words import actions, explanation, headline, reasons, what_was_tried
from builder.system import host
from builder.system.results_folder import PATCH, REPORTS

EXIT_CODES = {"migrated": 0, "partly": 1, "inconclusive": 3}


def migrate_command(given: Given) -> int:
    request = MigrateRequest(
        project=project_options(given),
        environment=environment_options(given),
        runtime=runtime_options(given),
        limits=trial_limits(given),
        good=given["good"],
        max_trials=given["max_trials"],
        fresh=given["fresh"],
        results=results_folder(given),
        command_line=("envbuild", *sys.argv[1:]),
    )
    with on_terminal(yes=given["yes"]) as terminal:
        result = migrate_project(request, partial(_show_attempt, terminal))
    if given["as_json"]:
        say_json(migration_json(result))
    else:
        _say_result(result)
    return EXIT_CODES[result.migration.verdict]


def _show_attempt(terminal: Terminal, target: Environment, finished: FinishedAttempt) -> None:
    show_trial(terminal, finished, what_was_tried(target, finished))


def _say_result(result: MigrationResult) -> None:
    say(f"\n{headline(result)}", bold=True)
    for line in explanation(result):
        say(line)
    say()
    names = [*MAIN_FILES, *REPORTS] if result.recommended else [*REPORTS]
    if result.diff:
        say_diff(result.diff.text)
        say()
        say_table(reasons(result), header=False, indent="  ")
        say()
        names.insert(0, PATCH)
    written = host.shown(result.patch_file.parent) + "/{" + ",".join(names) + "}"
    say_table([*actions(result), ("Written", Redacted(written))], header=False, indent="  ")

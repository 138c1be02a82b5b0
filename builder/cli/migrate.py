"""`envbuild migrate`: shows the trials, the verdict and the patch."""

from functools import partial

from builder.cli.given import Given
from builder.cli.output import say, say_diff, say_json, say_table
from builder.cli.searches import say_next_steps, search_options, show_trial
from builder.cli.terminal import Terminal, on_terminal
from builder.commands.migrate import migrate_project
from builder.context.environment_files import MAIN_FILES
from builder.context.searches import SearchRequest
from builder.lab.finished_trial import FinishedTrial
from builder.model.environment import Environment
from builder.report.migration_pages import migration_json
from builder.report.migration_result import MigrationResult
from builder.report.migration_words import actions, explanation, headline, reasons, what_was_tried
from builder.system.results_folder import PATCH, REPORTS, ResultsFolder

EXIT_CODES = {"migrated": 0, "partly": 1, "inconclusive": 3}


def migrate_command(given: Given) -> int:
    request = SearchRequest(**search_options(given))
    with on_terminal(yes=given["yes"]) as terminal:
        result = migrate_project(request, partial(_show_attempt, terminal))
    if given["as_json"]:
        say_json(migration_json(result))
    else:
        _say_result(result, request.results)
    if result.was_interrupted:
        raise KeyboardInterrupt
    return EXIT_CODES[result.migration.verdict]


def _show_attempt(terminal: Terminal, target: Environment, finished: FinishedTrial) -> None:
    show_trial(terminal, finished, what_was_tried(target, finished))


def _say_result(result: MigrationResult, results: ResultsFolder) -> None:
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
    say_next_steps(actions(result), results, names)

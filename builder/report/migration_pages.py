"""report.md and report.html of a migration."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from builder.model.redaction import without_values
from builder.report.loss_charts import loss_charts
from builder.report.migration_result import MigrationResult
from builder.report.migration_words import actions, explanation, headline, reasons, what_was_tried
from builder.report.pages import rendered
from builder.report.upstream import evidence


def render_migration_reports(result: MigrationResult, *, secrets: Mapping[str, str]) -> dict[str, str]:
    """Returns the text of each report by its file name. `secrets` are the variables that the user passed."""
    values = list(secrets.values())
    command = [without_values(word, values) for word in result.command]
    exec_command = [without_values(word, values) for word in result.exec_command]
    result = replace(result, command=command, exec_command=exec_command)
    best = result.migration.best
    fields = {
        "result": result,
        "verdict": result.migration.verdict,
        "headline": headline(result),
        "explanation": [without_values(line, values) for line in explanation(result)],
        "actions": actions(result),
        "command": result.shells[0].command(command),
        "upstream": [evidence(result.change)] if result.change else [],
        "reasons": reasons(result),
        "diff": without_values(result.diff.text, values) if result.diff else "",
        "charts": loss_charts(best.trial, result.good_runs) if best else [],
        "difference": partial(what_was_tried, result.target),
    }
    return rendered("migration", fields, values)

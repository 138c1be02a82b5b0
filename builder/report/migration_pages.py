"""report.md and report.html of a migration."""

from dataclasses import replace
from functools import partial

from builder.model.redaction import Redacted
from builder.report.loss_charts import loss_charts
from builder.report.migration_result import MigrationResult
from builder.report.migration_words import actions, explanation, headline, reasons, what_was_tried
from builder.report.pages import rendered
from builder.report.upstream import evidence
from builder.system.known_secrets import redacted


def render_migration_reports(result: MigrationResult) -> dict[str, str]:
    """Returns the text of each report by its file name."""
    result = replace(result, is_shared=True)
    best = result.migration.best
    fields = {
        "result": result,
        "verdict": result.migration.verdict,
        "headline": headline(result),
        "explanation": explanation(result),
        "actions": actions(result),
        "command": Redacted(result.shells[0].command(result.command)),
        "upstream": [evidence(result.change)] if result.change else [],
        "reasons": reasons(result),
        "diff": redacted(result.diff.text) if result.diff else "",
        "charts": loss_charts(best.trial, result.good_runs) if best else [],
        "difference": partial(what_was_tried, result.target),
    }
    return rendered("migration", fields)

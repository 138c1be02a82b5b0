"""`envbuild explain`: prints the causes found in a log, and the command to run next."""

from dataclasses import replace

from builder.cli.given import Given
from builder.cli.output import say, say_causes, say_json
from builder.commands.explain import Explanation, explain
from builder.diagnose.error import Error
from builder.diagnose.logs import shortened
from builder.model.diagnosis import HARMLESS, Cause
from builder.model.upstream import Suggestion
from builder.report.json_objects import Json, cause_json
from builder.report.upstream import suggestion_in_words, suggestion_json

LONGEST_HARMLESS_LINE = 150


def explain_command(given: Given) -> int:
    explanation = explain(given["log"])
    suggestion = _run_lookup(explanation) if given["lookup"] else None
    if given["as_json"]:
        say_json({**_as_json(explanation), "lookup": suggestion_json(suggestion) if suggestion else None})
        return 0
    _say_diagnosis(explanation)
    if suggestion:
        say("\n" + "\n".join(suggestion_in_words(suggestion)))
    elif given["lookup"]:
        say("\nThe lookup names no pin: no error in this log was traced to a change in a package.")
    _say_next(explanation)
    return 0


def _run_lookup(explanation: Explanation) -> Suggestion | None:
    """Runs the lookup for --lookup, and shows its progress."""
    # These modules are slow to import, and `explain` has no other use for them.
    from builder.cli.terminal import on_terminal
    from builder.commands.explain import look_up

    with on_terminal():
        return look_up(explanation)


def _as_json(explanation: Explanation) -> Json:
    return {
        "causes": [cause_json(cause) for cause in explanation.causes],
        "harmless": [{"line": line, "why": why} for line, why in explanation.harmless.items()],
        "found": explanation.found,
        "remarks": explanation.remarks,
        "next": explanation.next_command,
        "sure": explanation.sure,
        "error": _error_json(explanation.error) if explanation.error else None,
        "packages": explanation.packages,
        "script": explanation.script.path if explanation.script.is_known else None,
    }


def _say_diagnosis(explanation: Explanation) -> None:
    causes = explanation.causes
    if not causes:
        say("envbuild cannot tell the cause from this log.", bold=True)
        if explanation.error:
            say(f"  > {shortened(explanation.error.headline)}")
    elif causes[0].id == HARMLESS:
        say(f"{causes[0].summary}\n{causes[0].fix}", bold=True)
    else:
        if not explanation.sure:
            say("envbuild is not sure of the cause. This is what fits the log, the likeliest first.")
        say_causes(_quoting_each_line_once(causes))

    if explanation.found:
        found = ", ".join(f"{name} {value}" for name, value in explanation.found.items())
        say(f"\nRead from the log: {found}.")
    for remark in explanation.remarks:
        say(remark)

    harmless = explanation.harmless
    if harmless:
        say("\nHarmless:")
    for line, why in harmless.items():
        say(f"  > {line[-LONGEST_HARMLESS_LINE:]}\n    {why}")


def _say_next(explanation: Explanation) -> None:
    say()
    script = explanation.script
    if not script.is_known and script.path in explanation.next_command:
        say(f"The log does not name your file: put its name in place of {script.path}.")
    say(f"Next: {explanation.next_command}", bold=True)


def _quoting_each_line_once(causes: list[Cause]) -> list[Cause]:
    """Returns the causes without the evidence that an earlier one quotes. One error often fits several causes."""
    quoted: set[str] = set()
    shown = []
    for cause in causes:
        shown.append(replace(cause, evidence=tuple(line for line in cause.evidence if line not in quoted)))
        quoted.update(cause.evidence)
    return shown


def _error_json(error: Error) -> dict[str, object]:
    frames = [frame._asdict() for frame in error.frames]
    return {
        "type": error.type,
        "message": error.message,
        "frames": frames,
        "in_import": error.in_import,
        "status": error.status,
        "op": error.op,
    }

"""`envbuild explain`"""

from builder.cli.given import Given
from builder.cli.output import say, say_causes, say_json
from builder.commands.explain import Explanation, explain
from builder.model.diagnosis import HARMLESS
from builder.report.json_objects import Json, cause_json

LONGEST_HARMLESS_LINE = 150


def explain_command(given: Given) -> int:
    explanation = explain(given["log"])
    if given["as_json"]:
        say_json(_as_json(explanation))
    else:
        _say(explanation)
    return 0


def _as_json(explanation: Explanation) -> Json:
    diagnosis = explanation.diagnosis
    return {
        "causes": [cause_json(cause) for cause in diagnosis.causes],
        "harmless": [{"line": line, "why": why} for line, why in diagnosis.harmless.items()],
        "found": explanation.found,
        "remarks": explanation.remarks,
        "next": explanation.next_command,
    }


def _say(explanation: Explanation) -> None:
    causes = explanation.diagnosis.causes
    if not causes:
        say("envbuild cannot tell the cause from this log.", bold=True)
    elif causes[0].id == HARMLESS:
        say(f"{causes[0].summary}\n{causes[0].fix}", bold=True)
    else:
        say_causes(causes)

    if explanation.found:
        found = ", ".join(f"{name} {value}" for name, value in explanation.found.items())
        say(f"\nRead from the log: {found}.")
    for remark in explanation.remarks:
        say(remark)

    harmless = explanation.diagnosis.harmless
    if harmless:
        say("\nHarmless:")
    for line, why in harmless.items():
        say(f"  > {line[-LONGEST_HARMLESS_LINE:]}\n    {why}")
    say(f"\nNext: {explanation.next_command}", bold=True)

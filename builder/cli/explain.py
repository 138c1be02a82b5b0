"""`envbuild explain`"""

import shlex
from dataclasses import asdict
from typing import BinaryIO

from builder.cli.output import say, say_causes, say_json
from builder.diagnose.logs import pieces
from builder.diagnose.rules import HARMLESS, Diagnosis, diagnose, rule
from builder.diagnose.setup import Setup


def explain(log: BinaryIO, *, as_json: bool) -> int:
    setup = Setup()
    diagnosis = diagnose(setup.reading(pieces(log)))
    command = _next_command(diagnosis, setup)
    if as_json:
        harmless = [{"line": line, "why": why} for line, why in diagnosis.harmless.items()]
        causes = [asdict(cause) for cause in diagnosis.causes]
        say_json(
            {
                "causes": causes,
                "harmless": harmless,
                "found": setup.described(),
                "remarks": setup.remarks(),
                "next": command,
            }
        )
        return 0
    if not diagnosis.causes:
        say("envbuild cannot tell the cause from this log.", bold=True)
    elif diagnosis.causes[0].id == HARMLESS:
        say(f"{diagnosis.causes[0].summary}\n{diagnosis.causes[0].fix}", bold=True)
    else:
        say_causes(diagnosis.causes)
    if found := [f"{name} {value}" for name, value in setup.described().items()]:
        say(f"\nRead from the log: {', '.join(found)}.")
    for remark in setup.remarks():
        say(remark)
    if diagnosis.harmless:
        say("\nHarmless:")
    for line, why in diagnosis.harmless.items():
        say(f"  > {line[-150:]}\n    {why}")
    say(f"\nNext: {command}", bold=True)
    return 0


def _next_command(diagnosis: Diagnosis, setup: Setup) -> str:
    first = diagnosis.causes[0].id if diagnosis.causes else ""
    command = str(
        rule(first).get("command", "envbuild run train.py" if first == HARMLESS else "envbuild bisect train.py")
    )
    found = setup.described()
    if command == "envbuild combos":
        wanted = {"--gpu": found.get("gpu"), "--driver": found.get("driver")}
    else:
        wanted = {"--tf": found.get("tensorflow")} if "train.py" in command and " -- " not in command else {}
    return command + "".join(f" {option} {shlex.quote(value)}" for option, value in wanted.items() if value)

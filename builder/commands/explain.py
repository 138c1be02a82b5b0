"""`envbuild explain` names the cause in a saved log."""

import shlex
from dataclasses import dataclass
from typing import BinaryIO

from builder.diagnose.logged_system import LoggedSystem
from builder.diagnose.logs import pieces
from builder.diagnose.rules import Diagnosis, all_rules, diagnose
from builder.model.diagnosis import HARMLESS

_SCRIPT = "train.py"
"""A log does not say what the script is called, so the suggested commands have this in its place."""


@dataclass(frozen=True, kw_only=True)
class Explanation:
    diagnosis: Diagnosis
    found: dict[str, str]
    """The versions and the GPU that the log names."""
    remarks: list[str]
    next_command: str


def explain(log: BinaryIO) -> Explanation:
    system = LoggedSystem()
    diagnosis = diagnose(system.reading(pieces(log)))
    found = system.described()
    command = _with_what_was_found(_next_command(diagnosis), found)
    return Explanation(diagnosis=diagnosis, found=found, remarks=system.remarks(), next_command=command)


def _next_command(diagnosis: Diagnosis) -> str:
    bisect = f"envbuild bisect {_SCRIPT}"
    if not diagnosis.causes:
        return bisect
    likeliest = diagnosis.causes[0].id
    if likeliest == HARMLESS:
        return f"envbuild run {_SCRIPT}"
    return all_rules()[likeliest].command or bisect


def _with_what_was_found(command: str, found: dict[str, str]) -> str:
    """Adds the options that tell the command about the user's GPU or TensorFlow, if it takes them."""
    words = command.split()
    options = {}
    if "combos" in words:
        options = {"--gpu": found.get("gpu"), "--driver": found.get("driver")}
    elif _SCRIPT in words and "--" not in words:
        options = {"--tf": found.get("tensorflow")}
    for option, value in options.items():
        if value:
            command += f" {option} {shlex.quote(value)}"
    return command

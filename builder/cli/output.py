"""Answers, on standard output. Text from scripts and logs is stripped of anything that could drive a terminal."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import click

from builder.diagnose.logs import plain
from builder.diagnose.rules import Cause

_COLOURS = {"pass": "green", "native": "green", "ptx": "yellow", "skip": "yellow", "warn": "yellow", "fail": "red"}


def say(text: str = "", *, bold: bool = False) -> None:
    click.secho(plain(text), bold=bold or None)


def say_json(answer: Mapping[str, Any]) -> None:
    click.echo(json.dumps({"schema": 1, **answer}))


def say_table(rows: Sequence[Sequence[object]], *, header: bool = True, indent: str = "") -> None:
    cells = [[plain(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        padded = [*(cell.ljust(width) for cell, width in zip(row[:-1], widths, strict=False)), row[-1]]
        styled = (click.style(cell, fg=_COLOURS[cell.strip()]) if cell.strip() in _COLOURS else cell for cell in padded)
        click.secho((indent + "  ".join(styled)).rstrip(), bold=(header and not number) or None)


def say_causes(causes: Sequence[Cause]) -> None:
    for number, cause in enumerate(causes[:3]):
        say(f"\n{'Also possible: ' * bool(number)}{cause.summary} [{cause.id}]", bold=not number)
        for line in cause.evidence[:3]:
            say(f"  > {line}")
        say(cause.fix)

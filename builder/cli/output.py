"""Results, on standard output. Text from scripts and logs is stripped of anything that could drive a terminal."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import click

from builder.model.redaction import plain

if TYPE_CHECKING:  # Even `--help` imports this module, so it imports little.
    from builder.model.diagnosis import Cause

SCHEMA = 1
MOST_CAUSES = 3
MOST_QUOTES = 3
_COLOURS = {"pass": "green", "native": "green", "ptx": "yellow", "skip": "yellow", "warn": "yellow", "fail": "red"}


def say(text: str = "", *, bold: bool = False) -> None:
    click.secho(plain(text), bold=bold or None)


def say_json(fields: Mapping[str, object]) -> None:
    click.echo(json.dumps({"schema": SCHEMA, **fields}))


def say_diff(diff: str) -> None:
    for line in plain(diff).splitlines():
        click.secho(line, fg={"-": "red", "+": "green"}.get(line[:1]))


def say_table(rows: Sequence[Sequence[str]], *, header: bool = True, indent: str = "") -> None:
    """Prints the rows in columns. With `header`, the first row is bold."""
    plain_rows = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*plain_rows, strict=True)]
    for number, row in enumerate(plain_rows):
        padded = [cell.ljust(width) for cell, width in zip(row[:-1], widths, strict=False)]
        cells = [_coloured(cell) for cell in [*padded, row[-1]]]
        is_header = header and number == 0
        click.secho((indent + "  ".join(cells)).rstrip(), bold=is_header or None)


def say_causes(causes: Sequence["Cause"]) -> None:
    for number, cause in enumerate(causes[:MOST_CAUSES]):
        if number == 0:
            say(f"\n{cause.summary} [{cause.id}]", bold=True)
        else:
            say(f"\nAlso possible: {cause.summary} [{cause.id}]")
        for line in cause.evidence[:MOST_QUOTES]:
            say(f"  > {line}")
        say(cause.fix)


def _coloured(cell: str) -> str:
    colour = _COLOURS.get(cell.strip())
    return click.style(cell, fg=colour) if colour else cell

"""Ranking the causes that a log gives evidence for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import msgspec

from builder.diagnose.logs import Piece
from builder.model.diagnosis import HARMLESS, Cause, Rule, Switch
from builder.system import resources

CONVINCING = 40
"""A lighter sign also turns up in runs that work, so it counts only where nothing speaks against it."""


@dataclass
class Diagnosis:
    causes: list[Cause]
    harmless: dict[str, str] = field(default_factory=dict)
    """Why each of these lines is no cause for alarm."""


@cache
def all_rules() -> dict[str, Rule]:
    """Returns the rule for each cause, by the cause's id."""
    return msgspec.convert(_rules()["causes"], dict[str, Rule], strict=False)


@cache
def all_switches() -> dict[str, Switch]:
    return msgspec.convert(_rules()["switches"], dict[str, Switch], strict=False)


def known_cause(cause_id: str, *evidence: str) -> Cause:
    rule = all_rules()[cause_id]
    return Cause(cause_id, rule.side, rule.summary, rule.fix, evidence)


def diagnose(pieces: Iterable[Piece]) -> Diagnosis:
    quotes = _first_quotes(pieces)
    ranked = []
    for cause_id, row in _rules()["causes"].items():
        signs = sorted((sign for sign in row["signs"] if _holds(sign, quotes)), key=lambda sign: -int(sign["weight"]))
        if signs:
            evidence = dict.fromkeys(quotes[sign.get("text") or sign["line"]] for sign in signs)
            ranked.append((int(signs[0]["weight"]), known_cause(cause_id, *evidence)))
    ranked.sort(key=lambda pair: -pair[0])
    harmless = {quotes[row["text"]]: row["why"] for row in _rules()["harmless"] if row["text"] in quotes}
    causes = [cause for weight, cause in ranked if weight >= CONVINCING]
    if not causes and _rules()["trouble"] not in quotes:
        causes = [_nothing_wrong(list(harmless))] if harmless else [cause for _, cause in ranked]
    relied_on = {line for cause in causes if cause.id != HARMLESS for line in cause.evidence}
    return Diagnosis(causes, {line: why for line, why in harmless.items() if line not in relied_on})


def _nothing_wrong(lines: Sequence[str]) -> Cause:
    return Cause(
        HARMLESS,
        "none",
        "Nothing in this log is a failure; the alarming lines are notices.",
        "If training freezes all the same, the log will not say why: `envbuild run` takes every thread's stack.",
        tuple(lines),
    )


def _holds(sign: dict[str, str], quotes: dict[str, str]) -> bool:
    needed = [sign[key] for key in ("text", "line", "with") if key in sign]
    return all(pattern in quotes for pattern in needed) and sign.get("unless") not in quotes


def _first_quotes(pieces: Iterable[Piece]) -> dict[str, str]:
    """For each pattern of the rules that the log holds, where it first does."""
    signs = [sign for row in _rules()["causes"].values() for sign in row["signs"]] + _rules()["harmless"]
    in_text = {sign[key] for sign in signs for key in ("text", "with", "unless") if key in sign}
    in_lines = {sign["line"] for sign in signs if "line" in sign} | {_rules()["trouble"]}
    quotes: dict[str, str] = {}
    for piece in pieces:
        found = {p: piece.quote(_text_pattern(p)) for p in in_text - quotes.keys()}
        found |= {p: piece.quote_line(re.compile(p, re.MULTILINE)) for p in in_lines - quotes.keys()}
        quotes |= {pattern: quote for pattern, quote in found.items() if quote}
    return quotes


@cache
def _text_pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ?", "").replace(" ", "").replace(r"\b", ""))


def _rules() -> Any:
    return resources.table("causes")

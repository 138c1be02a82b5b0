"""Ranking the causes that a log gives evidence for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from builder.diagnose.logs import Piece
from builder.diagnose.table import causes_table
from builder.model.diagnosis import HARMLESS, Cause, Rule, Sign, Switch

CONVINCING = 40
"""A lighter sign also turns up in runs that work, so it counts only where nothing speaks against it."""

Quotes = dict[str, str]
"""For each pattern that a log holds, the lines in which it first does."""


@dataclass
class Diagnosis:
    causes: list[Cause]
    """The likeliest comes first."""
    harmless: dict[str, str] = field(default_factory=dict)
    """For each alarming line that does no harm, the reason why."""


@dataclass(frozen=True)
class _Candidate:
    cause: Cause
    weight: int


def all_rules() -> dict[str, Rule]:
    """Returns the rule for each cause, by the cause's id."""
    return causes_table().causes


def all_switches() -> dict[str, Switch]:
    return causes_table().switches


def known_cause(cause_id: str, *evidence: str) -> Cause:
    rule = all_rules()[cause_id]
    return Cause(cause_id, rule.side, rule.summary, rule.fix, evidence)


def diagnose(pieces: Iterable[Piece]) -> Diagnosis:
    table = causes_table()
    quotes = _first_quotes(pieces)
    candidates = _candidates(quotes)
    harmless = {quotes[line.text]: line.why for line in table.harmless if line.text in quotes}

    causes = [candidate.cause for candidate in candidates if candidate.weight >= CONVINCING]
    if not causes and table.trouble not in quotes:
        if harmless:
            return Diagnosis([_nothing_wrong(harmless)], harmless)
        causes = [candidate.cause for candidate in candidates]

    # A line that is evidence for a cause is not harmless after all.
    for cause in causes:
        for line in cause.evidence:
            harmless.pop(line, None)
    return Diagnosis(causes, harmless)


def _candidates(quotes: Quotes) -> list[_Candidate]:
    """Returns each cause that has a sign in the log, ranked by the weight of its heaviest sign."""
    candidates = []
    for cause_id, rule in all_rules().items():
        signs = [sign for sign in rule.signs if _counts(sign, quotes)]
        if not signs:
            continue
        signs.sort(key=lambda sign: sign.weight, reverse=True)
        evidence = dict.fromkeys(quotes[sign.pattern] for sign in signs)
        candidates.append(_Candidate(known_cause(cause_id, *evidence), signs[0].weight))
    return sorted(candidates, key=lambda candidate: candidate.weight, reverse=True)


def _counts(sign: Sign, quotes: Quotes) -> bool:
    if sign.only_with and sign.only_with not in quotes:
        return False
    return sign.pattern in quotes and sign.unless not in quotes


def _nothing_wrong(lines: Iterable[str]) -> Cause:
    return Cause(
        id=HARMLESS,
        side="none",
        summary="Nothing in this log is a failure; the alarming lines are notices.",
        fix="If training freezes all the same, the log will not say why: `envbuild run` takes every thread's stack.",
        evidence=tuple(lines),
    )


def _first_quotes(pieces: Iterable[Piece]) -> Quotes:
    text_patterns, line_patterns = _all_patterns()
    quotes: Quotes = {}
    for piece in pieces:
        for pattern in text_patterns - quotes.keys():
            if quote := piece.quote(_without_spaces(pattern)):
                quotes[pattern] = quote
        for pattern in line_patterns - quotes.keys():
            if quote := piece.quote_line(re.compile(pattern, re.MULTILINE)):
                quotes[pattern] = quote
    return quotes


def _all_patterns() -> tuple[set[str], set[str]]:
    """Returns the patterns that are matched against the text as a whole, and those matched against single lines."""
    table = causes_table()
    text_patterns = {line.text for line in table.harmless}
    line_patterns = {table.trouble}
    for rule in table.causes.values():
        for sign in rule.signs:
            text_patterns.update(pattern for pattern in (sign.text, sign.only_with, sign.unless) if pattern)
            if sign.line:
                line_patterns.add(sign.line)
    return text_patterns, line_patterns


@cache
def _without_spaces(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern for text from which all white space has been removed."""
    return re.compile(pattern.replace(" ?", "").replace(" ", "").replace(r"\b", ""))

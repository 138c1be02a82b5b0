"""The lines of a requirements file, into which every other format is turned too."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from builder.model.errors import InputError
from builder.redaction import url_variables

LONGEST_LINE = 8000
"""The limit on a line, without its hashes. It leaves room for a signed address."""

_COMMENT = re.compile(r"(^|\s)#.*")
_PADDING = re.compile(r"(?<=\S)[^\S\n]{8,}")
"""A long run of spaces. A shorter one may be part of a path."""
_PUBLIC_INDEX = re.compile(r"pypi\.(\w+\.)?org")
_PLAIN_CHARACTERS = str.maketrans(
    {
        "\N{NO-BREAK SPACE}": " ",
        "\N{IDEOGRAPHIC SPACE}": " ",
        "\N{ZERO WIDTH SPACE}": "",
        "\N{LEFT DOUBLE QUOTATION MARK}": '"',
        "\N{RIGHT DOUBLE QUOTATION MARK}": '"',
        "\N{LEFT SINGLE QUOTATION MARK}": "'",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
        "\N{FULLWIDTH EQUALS SIGN}": "=",
    }
)
"""Replacements for the characters that come from web pages, word processors and East Asian keyboards."""


class Line(NamedTuple):
    number: int | None
    """None where the format does not tell."""
    text: str

    def place_in(self, path: Path) -> str:
        return f"{path}:{self.number}" if self.number else str(path)


def unnumbered(texts: Iterable[str]) -> list[Line]:
    return [Line(None, text) for text in texts]


def logical_lines(text: str) -> list[Line]:
    """Returns the lines that say something, without comments. One that is continued has the number of its start."""
    physical_lines = text.translate(_PLAIN_CHARACTERS).split("\n")
    physical_lines.append("")  # This ends a last line that is continued.
    lines = []
    start = 1
    parts = []
    for number, physical_line in enumerate(physical_lines, 1):
        part = without_comment(physical_line)
        parts.append(part.removesuffix("\\"))
        if part.endswith("\\"):
            continue
        if joined := "".join(parts).strip():
            lines.append(Line(start, _with_variables_filled(joined)))
        start = number + 1
        parts = []
    return lines


def without_comment(line: str) -> str:
    return _COMMENT.sub("", line).strip()


def without_padding(text: str) -> str:
    """Puts one space in place of each long run of them. The indentation stays."""
    return _PADDING.sub(" ", text)


def within_the_limit(line: str, where: str) -> str:
    """Returns the line without its padding, and refuses one that is still too long for a requirement."""
    line = without_padding(line).strip()
    if len(line) > LONGEST_LINE:
        raise InputError(f"{where}: the line is over {LONGEST_LINE} characters.", "Check that it is the right file.")
    return line


def index_options(urls: Iterable[str]) -> list[str]:
    """Returns the lines that add these indexes. The public one gets none, so that the user's own mirror serves it."""
    options = []
    for url in urls:
        is_public = _PUBLIC_INDEX.fullmatch(urlsplit(url).hostname or "")
        if "://" in url and not is_public:
            options.append(f"--extra-index-url {url}")
    return options


def _with_variables_filled(line: str) -> str:
    """Fills in the line's variables, unless it holds an address. There they are likely tokens, kept until download."""
    filled = url_variables.expanded(line)
    return line if "://" in filled else filled

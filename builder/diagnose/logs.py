"""Reading a log of any size, encoding and wrapping as pieces that rules can be matched against."""

import bisect
import codecs
import itertools
import json
import re
from collections import deque
from collections.abc import Iterator
from functools import cache
from typing import BinaryIO

from builder.redaction.text import plain

PIECE_BYTES = 2**18
LONGEST_QUOTE = 300
_WHOLE_PIECES_AT_THE_END = 2
_OVERLAP_LINES = 40
_LONGEST_OVERLAP_LINE = 2000
_MOST_REMEMBERED_LINES = 200_000
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_TOKEN = re.compile(r"[\w ',:;=<>/@\"!#%&~`-]+|\\.|\[\^?\]?(?:\\.|[^\]])*\]|\{[\d,]*\}|.", re.DOTALL)
_SPECIAL = "\\[{.^$+*?()|"
_OPTIONAL_QUANTIFIERS = ("?", "*", "{")


class Piece:
    """Some lines of a log. The first `overlap` of them were also in the piece before."""

    def __init__(self, lines: list[str], overlap: int = 0) -> None:
        self.lines = lines
        self.overlap = overlap
        self.lower = "\n".join(lines).lower().translate(_PLAIN_QUOTES)
        # With all white space removed, a message matches wherever a terminal has wrapped it.
        squeezed_lines = ["".join(line.split()) for line in self.lower.split("\n")]
        self._squeezed = "".join(squeezed_lines)
        self._line_ends = list(itertools.accumulate(len(line) for line in squeezed_lines))

    def quote(self, pattern: str) -> str | None:
        """Searches the lower-case text without its white space, and returns the lines of the first match."""
        found = search(_without_spaces(pattern), self._squeezed)
        if not found:
            return None
        numbers = self._numbers_of_lines(found)
        start_of_first = self._line_ends[numbers[0] - 1] if numbers[0] else 0
        text = " ".join(self.lines[number].strip() for number in numbers)
        return shortened(text, around=found.start() - start_of_first)

    def lines_with(self, pattern: str) -> set[int]:
        """Searches as `quote` does, and returns the numbers of the lines of every match."""
        numbers: set[int] = set()
        if first := search(_without_spaces(pattern), self._squeezed):
            for found in first.re.finditer(self._squeezed):
                numbers.update(self._numbers_of_lines(found))
        return numbers

    def quote_line(self, pattern: str) -> str | None:
        """Searches the lower-case lines, and returns the one in which the first match ends."""
        found = search(pattern, self.lower)
        return self.line_of(found) if found else None

    def line_of(self, found: re.Match[str]) -> str:
        """Returns the line in which a match in the lower-case lines ends."""
        number = self.lower.count("\n", 0, found.end() - 1)
        start_of_line = self.lower.rfind("\n", 0, found.end() - 1) + 1
        return shortened(self.lines[number].strip(), around=found.start() - start_of_line)

    def _numbers_of_lines(self, found: re.Match[str]) -> range:
        first = bisect.bisect_right(self._line_ends, found.start())
        last = bisect.bisect_right(self._line_ends, found.end() - 1)
        return range(first, last + 1)


def piece_of(text: str) -> Piece:
    """Returns a whole log as one piece."""
    return Piece(_lines_of(text))


def pieces(log: BinaryIO) -> Iterator[Piece]:
    """Yields a log in pieces that overlap a little, so that no message is lost between two."""
    overlap: list[str] = []
    for lines in _lines_worth_reading(log):
        if lines:
            yield Piece(overlap + lines, len(overlap))
            overlap = [line[-_LONGEST_OVERLAP_LINE:] for line in lines[-_OVERLAP_LINES:]]


def shortened(text: str, *, around: int = 0) -> str:
    """Cuts a long quote down to the part around this position."""
    if len(text) <= LONGEST_QUOTE:
        return text
    begin = max(0, around - LONGEST_QUOTE // 3)
    part = text[begin : begin + LONGEST_QUOTE]
    return f"…{part}…" if begin else f"{part}…"


def search(pattern: str, text: str) -> re.Match[str] | None:
    """Searches like `re.search`, with `^` and `$` matching at each line. The pattern must set no flags of its own.

    Compiling all the rules would take longer than the rest of `explain`. So a pattern is compiled only once the text is
    seen to hold the plain words that it needs.
    """
    for words in _needed_words(pattern):
        if all(word in text for word in words):
            return _compiled(pattern).search(text)
    return None


def _lines_worth_reading(log: BinaryIO) -> Iterator[list[str]]:
    """Yields the start and the end whole. Between them, lines that differ only in their numbers are yielded once."""
    texts = _decoded_chunks(log)
    yield _lines_of(next(texts, ""))
    seen: set[str] = set()
    held_back: deque[str] = deque()
    for text in texts:
        held_back.append(text)
        if len(held_back) > _WHOLE_PIECES_AT_THE_END:
            by_shape = {line.translate(_NO_DIGITS): line for line in _lines_of(held_back.popleft())}
            yield [line for shape, line in by_shape.items() if shape not in seen]
            if len(seen) >= _MOST_REMEMBERED_LINES:
                seen.clear()
            seen.update(by_shape)
    for text in held_back:
        yield _lines_of(text)


def _decoded_chunks(log: BinaryIO) -> Iterator[str]:
    """Yields the log in chunks, decoded as the UTF-8, UTF-16 or UTF-32 that its first bytes show."""
    data = log.read(PIECE_BYTES)
    decoder = codecs.getincrementaldecoder(json.detect_encoding(data))(errors="replace")
    while data:
        yield decoder.decode(data)
        data = log.read(PIECE_BYTES)


def _lines_of(text: str) -> list[str]:
    return [line for line in plain(text).split("\n") if line.strip()]


@cache
def _without_spaces(pattern: str) -> str:
    """Returns the pattern for text from which all white space has been removed."""
    return pattern.replace(" ?", "").replace(" ", "").replace(r"\b", "")


@cache
def _needed_words(pattern: str) -> list[list[str]]:
    """Returns, for each of the pattern's alternatives, plain runs of text that every match of it holds."""
    alternatives: list[list[str]] = [[]]
    depth = 0
    tokens = _TOKEN.findall(pattern)
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if token == "(":
            depth += 1
        elif token == ")":
            depth -= 1
        elif depth:
            continue
        elif token == "|":
            alternatives.append([])
        elif token[0] not in _SPECIAL:
            alternatives[-1].append(token[:-1] if following.startswith(_OPTIONAL_QUANTIFIERS) else token)
    return alternatives


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.MULTILINE)

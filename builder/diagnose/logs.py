"""Reading a log of any size, encoding and wrapping as pieces that rules can be matched against."""

import bisect
import codecs
import itertools
import re
from collections.abc import Iterator
from typing import BinaryIO

from builder.model.redaction import plain
from builder.system.files import encoding_of

PIECE_BYTES = 2**18
LONGEST_QUOTE = 300
_OVERLAP_LINES = 40
_MOST_REMEMBERED = 200_000
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_NO_DIGITS = str.maketrans("", "", "0123456789")


class Piece:
    """Some lines of a log, and the same as one lower-case run without white space."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.lower = "\n".join(lines).lower().translate(_PLAIN_QUOTES)
        squeezed = ["".join(line.split()) for line in self.lower.split("\n")]
        self.squeezed = "".join(squeezed)
        self._ends = list(itertools.accumulate(map(len, squeezed)))

    def quote(self, pattern: re.Pattern[str]) -> str | None:
        """The lines that hold the first match in the squeezed text."""
        if not (found := pattern.search(self.squeezed)):
            return None
        first, last = (bisect.bisect_right(self._ends, offset) for offset in (found.start(), found.end() - 1))
        start = found.start() - (self._ends[first - 1] if first else 0)
        return _shortened(" ".join(line.strip() for line in self.lines[first : last + 1]), start)

    def quote_line(self, pattern: re.Pattern[str]) -> str | None:
        found = pattern.search(self.lower)
        return _shortened(self.lines[self.lower.count("\n", 0, found.end() - 1)].strip(), 0) if found else None


def piece_of(text: str) -> Piece:
    return Piece([line for line in plain(text).split("\n") if line.strip()])


def pieces(log: BinaryIO) -> Iterator[Piece]:
    """The start and the end whole. Between them, lines that differ only in their numbers are read once."""
    texts = _texts(log)
    seen: set[str] = set()
    overlap: list[str] = []
    window = list(itertools.islice(texts, 3))
    for number in itertools.count():
        if not window:
            return
        lines = [line for line in plain(window.pop(0)).split("\n") if line.strip()]
        if number and len(window) == 2:
            shapes = {line.translate(_NO_DIGITS): line for line in lines}
            lines = [line for shape, line in shapes.items() if shape not in seen]
            seen = seen | shapes.keys() if len(seen) < _MOST_REMEMBERED else set(shapes)
        window += itertools.islice(texts, 1)
        if lines:
            yield Piece(overlap + lines)
            overlap = [line[-2000:] for line in lines[-_OVERLAP_LINES:]]


def _texts(log: BinaryIO) -> Iterator[str]:
    data = log.read(PIECE_BYTES)
    decoder = codecs.getincrementaldecoder(encoding_of(data))(errors="replace")
    while data:
        yield decoder.decode(data)
        data = log.read(PIECE_BYTES)


def _shortened(text: str, start: int) -> str:
    if len(text) <= LONGEST_QUOTE:
        return text
    begin = max(0, start - LONGEST_QUOTE // 3)
    return ("…" if begin else "") + text[begin : begin + LONGEST_QUOTE] + "…"

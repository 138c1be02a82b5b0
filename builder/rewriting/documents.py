"""A script or a notebook as the text of one Python module, and turning such a text back into the file's content."""

import json
import re
from dataclasses import dataclass
from typing import Protocol

import libcst as cst

from builder.model.trial import Location
from builder.system.files import parse_quietly

_CELL_MARKER = "# <envbuild cell {}>\n"
_CELL_MARKERS = re.compile(r"^# <envbuild cell (\d+)>\n", re.MULTILINE)
_HIDDEN = re.compile(r'"<envbuild (\d+)>"(?:; )?|# <envbuild (\d+)>')
_CELL_MAGIC = re.compile(r"\s*%%(\w+)")
_WITH_A_BODY_OF_PYTHON = ("time", "timeit", "capture", "prun", "writefile")
_BEFORE_PYTHON = re.compile(r"^([ \t]*)(%(?:time|timeit|prun) +)(?=\w)", re.MULTILINE)
_NOT_PYTHON = re.compile(r"^([ \t]*)((?:[\w, ]+= *)?[!%](?:\\\r?\n|[^\r\n])*|[\w.]+\?+)", re.MULTILINE)
_LINE = re.compile(r"[^\r\n]+")
_SOURCE_KEY = re.compile(r'"source"\s*:\s*')
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


class Document(Protocol):
    text: str

    def content_with(self, text: str) -> bytes:
        """Returns what the file would hold if its code were this text."""

    def location_of(self, line: int, text: str) -> Location:
        """Returns the place in the file of a line of this text."""

    def line_of(self, location: Location, text: str) -> int:
        """Returns the line of this text that is at a place in the file."""


class Script:
    """A Python file as a Document."""

    def __init__(self, name: str, content: bytes) -> None:
        """`name` is the file's path as the user is shown it."""
        self._name = name
        self._encoding = cst.parse_module(content).encoding
        self.text = content.decode(self._encoding)

    def content_with(self, text: str) -> bytes:
        return text.encode(self._encoding)

    def location_of(self, line: int, text: str) -> Location:
        return Location(self._name, line)

    def line_of(self, location: Location, text: str) -> int:
        return location.line


@dataclass(frozen=True)
class _Cell:
    source: str
    start: int
    end: int
    """The cell's source lies between these positions in the JSON."""


class NotebookDocument:
    """A notebook as a Document: its code cells in order, each after a marker, with placeholders for IPython syntax."""

    def __init__(self, name: str, content: bytes) -> None:
        self._name = name
        self._encoding = json.detect_encoding(content)
        self._json = content.decode(self._encoding, errors="surrogateescape")
        self._cells = _code_cells(self._json)
        self._hidden: list[str] = []
        self.text = ""
        for number, cell in self._cells.items():
            self.text += _CELL_MARKER.format(number) + self._as_python(cell.source) + "\n"

    def content_with(self, text: str) -> bytes:
        _, *parts = _CELL_MARKERS.split(text)
        changed = self._json
        for number, code in reversed(list(zip(parts[0::2], parts[1::2], strict=True))):
            cell = self._cells[int(number)]
            source = _HIDDEN.sub(self._reveal, code.removesuffix("\n"))
            if source != cell.source:
                written = _written_like(source, self._json[cell.start : cell.end])
                changed = changed[: cell.start] + written + changed[cell.end :]
        return changed.encode(self._encoding, errors="surrogateescape")

    def location_of(self, line: int, text: str) -> Location:
        location = Location(self._name, line)
        for cell, marker_line in _marker_lines(text).items():
            if marker_line < line:
                location = Location(self._name, line - marker_line, cell)
        return location

    def line_of(self, location: Location, text: str) -> int:
        return _marker_lines(text).get(location.cell or 0, 0) + location.line

    def _as_python(self, source: str) -> str:
        """Returns the cell, line for line, as text that parses. If nothing else helps, all of it is hidden."""
        if _parses(source):
            return source
        magic = _CELL_MAGIC.match(source)
        if not magic or magic[1] in _WITH_A_BODY_OF_PYTHON:
            code = _BEFORE_PYTHON.sub(lambda found: f'{found[1]}"{self._hide(found[2])}"; ', source)
            code = _NOT_PYTHON.sub(self._hide_statement, code)
            if _parses(code):
                return code
        return _LINE.sub(self._hide_line, source)

    def _hide_statement(self, found: re.Match[str]) -> str:
        """Returns a placeholder for a magic or a shell command. It is a statement, since it may be all of a block."""
        first_line, *_ = found[2].splitlines()
        further_lines = _LINE.sub(self._hide_line, found[2].removeprefix(first_line))
        return f'{found[1]}"{self._hide(first_line)}"{further_lines}'

    def _hide_line(self, found: re.Match[str]) -> str:
        return f"# {self._hide(found[0])}"

    def _hide(self, text: str) -> str:
        """Stores the text, and returns the placeholder from which `_reveal` restores it."""
        self._hidden.append(text)
        return f"<envbuild {len(self._hidden) - 1}>"

    def _reveal(self, marker: re.Match[str]) -> str:
        return self._hidden[int(marker[1] or marker[2])]


def _parses(code: str) -> bool:
    try:
        parse_quietly(code)
    except (SyntaxError, ValueError, RecursionError):
        return False
    return True


def _marker_lines(text: str) -> dict[int, int]:
    """Returns the line of each cell's marker, by the cell's number."""
    return {int(marker[1]): text.count("\n", 0, marker.start()) + 1 for marker in _CELL_MARKERS.finditer(text)}


def _code_cells(text: str) -> dict[int, _Cell]:
    """Returns the code cells by their numbers. A key named "source" may also stand in a cell's metadata or output."""
    decoder = json.JSONDecoder()
    keys = _SOURCE_KEY.finditer(text)
    cells = {}
    for number, cell in enumerate(json.loads(text)["cells"], 1):
        if "source" not in cell:
            continue
        for key in keys:
            value, end = decoder.raw_decode(text, key.end())
            if value == cell["source"]:
                if cell["cell_type"] == "code":
                    cells[number] = _Cell("".join(value), key.end(), end)
                break
    return cells


def _written_like(source: str, old: str) -> str:
    """Returns the source as JSON in the layout of the old value. A line that has not changed keeps its escapes."""
    if not old.startswith("["):
        return json.dumps(source, ensure_ascii=old.isascii())
    old_lines = list(_JSON_STRING.finditer(old))
    spellings = {json.loads(line[0]): line[0] for line in old_lines}
    lines = []
    for line in re.findall(r"[^\n]*\n|[^\n]+", source):
        lines.append(spellings.get(line) or json.dumps(line, ensure_ascii=old.isascii()))
    opening = old[: old_lines[0].start()]
    closing = old[old_lines[-1].end() :]
    separator = "," + (opening.removeprefix("[") or " ")
    return opening + separator.join(lines) + closing

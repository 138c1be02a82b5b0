"""A file of the user's as the text of one Python module, and the way back from such a text to the file."""

from typing import Protocol

import libcst as cst

from builder.model.trial import Location


class Document(Protocol):
    text: str

    def content_with(self, text: str) -> bytes:
        """Returns what the file would hold if its code were this text."""

    def location_of(self, line: int, text: str) -> Location:
        """Returns the place in the file of a line of this text."""

    def line_of(self, location: Location, text: str) -> int:
        """Returns the line of this text that is at a place in the file."""


class Script:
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

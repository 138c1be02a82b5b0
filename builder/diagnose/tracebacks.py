"""Putting the tracebacks of a log together, line by line."""

import re
from collections import deque
from dataclasses import dataclass, field

from builder.diagnose.error import Error, is_importing
from builder.diagnose.traceback_syntax import Part, PartKind, frame_of, parts_of, unusual_exception
from builder.model.trial import Frame

_MOST_TRACEBACKS = 12
_MOST_FRAMES = 400
_MOST_MESSAGE_LINES = 25
_LONGEST_MESSAGE_LINE = 4000
_SAME_DIGITS = str.maketrans("123456789", "000000000")
_NEIGHBOURING_SOURCE = re.compile(r"[\s│]*\d+(\s|$)")
_ONLY_A_WARNING = re.compile(r"WARN|Warning|\bINFO\b|^Cause:")
_OTHER_OUTPUT = re.compile(
    r"\d{4}-\d\d-\d\d[ T]\d\d:|[IWEF]\d{4} \d\d:"
    r"|(WARNING|INFO|ERROR)\b|Process finished|Epoch \d|-{20}|(\(\S+\) )?(\S*[$#]|>>>) "
)
_CALLED_NAME = re.compile(r"(\w+)\(")
_QUOTES_FRAMES = ("in user code:", "in converted code:")
_QUOTES_THE_GRAPH = "defined at (most recent call last):"


@dataclass
class Traceback:
    frames: list[Frame] = field(default_factory=list)
    type: str = ""
    """The name of the exception's class. It is empty if the log was cut off before that."""
    message: list[str] | None = None
    """The lines of the message, or None until the line with the exception has been read."""
    link: PartKind | None = None
    """How the log connects this traceback to the one before: CAUSED, HANDLING or IGNORED."""

    def error(self) -> Error:
        message = "\n".join(self.message or [])
        return Error(
            type=self.type,
            message=message,
            frames=tuple(self.frames),
            in_import=is_importing(self.frames),
            callees=tuple(name for frame in self.frames[:-3:-1] for name in _CALLED_NAME.findall(frame.source or "")),
        )


class TracebackReader:
    def __init__(self) -> None:
        self.tracebacks: deque[Traceback] = deque(maxlen=_MOST_TRACEBACKS)
        """The last tracebacks so far. An exception with no frames counts as one."""
        self._open: Traceback | None = None
        self._link: PartKind | None = None
        self._prefix = ""
        self._awaits_source = False
        self._graph_indent: int | None = None
        """The indent of the frames, while a message lists those in which a graph's node was defined."""

    def read(self, line: str) -> None:
        line = self._without_prefix(line).rstrip(" │")
        parts = self._parts_of(line)
        if not parts:
            self._take_line(line)
            return
        self._take_start_of_line(line[: parts[0].match.start()], parts[0])
        ends = [part.match.start() for part in parts[1:]] + [len(line)]
        for part, end in zip(parts, ends, strict=True):
            self._take_part(part, line[part.match.end() : end].strip())

    def _without_prefix(self, line: str) -> str:
        """Removes what a logger puts before each line. Its numbers, such as the time, may differ."""
        length = len(self._prefix)
        if length and line[:length].translate(_SAME_DIGITS) == self._prefix:
            return line[length:].removeprefix(" ")
        return line

    def _parts_of(self, line: str) -> list[Part]:
        in_frames = self._in_frames()
        if in_frames and (unusual := unusual_exception(line)) and not parts_of(line):
            return [unusual]
        parts: list[Part] = []
        for part in parts_of(line):
            if part.kind is PartKind.RAISED and not self._is_raised(part, parts, in_frames=in_frames):
                continue
            if part.kind is PartKind.ARROW and not (in_frames or parts):
                continue
            parts.append(part)
        return parts

    def _is_raised(self, part: Part, earlier: list[Part], *, in_frames: bool) -> bool:
        """Tells whether an exception's name stands for a raised exception here.

        Such names also turn up in quoted code, in warnings and in other exceptions' messages.
        """
        if earlier:
            return earlier[-1].kind is not PartKind.RAISED
        before = part.match.string[: part.match.start()]
        if before.endswith(('"', "'", "(", ", ")) and in_frames:
            return False
        return in_frames or not _ONLY_A_WARNING.search(before)

    def _in_frames(self) -> bool:
        """Tells whether a traceback is open and has not reached its exception yet."""
        return self._open is not None and self._open.message is None

    def _take_start_of_line(self, text: str, first: Part) -> None:
        """Handles the text before a line's first part, which is a logger's prefix or the end of the line before."""
        if not text.strip():
            return
        if first.kind is PartKind.START or (first.kind is PartKind.FRAME and not self._open):
            self._prefix = text.rstrip().translate(_SAME_DIGITS)
        elif self._in_frames():
            self._take_line(text)

    def _take_part(self, part: Part, rest: str) -> None:
        match part.kind:
            case PartKind.START:
                self._start(part.match["type"] or "")
            case PartKind.FRAME:
                self._take_frame(part, rest)
            case PartKind.ARROW:
                self._change_last_frame(line=int(part.match["line"]), source=rest.strip("│ "))
            case PartKind.RAISED:
                self._take_exception(part.match["type"], rest)
            case _:
                self._link = part.kind
                self._open = None

    def _start(self, announced_type: str) -> Traceback:
        self._graph_indent = None
        self._awaits_source = False
        if self._open and self._open.message == [] and self._open.type == "ImportError":
            self._open.message = None  # TensorFlow's ImportError has another traceback for its message.
            return self._open
        self._open = Traceback(type=announced_type, link=self._link)
        self._link = None
        self.tracebacks.append(self._open)
        return self._open

    def _take_frame(self, part: Part, rest: str) -> None:
        traceback = self._open or self._start("")
        if traceback.message:
            if self._graph_indent is not None or traceback.message[-1].endswith(_QUOTES_THE_GRAPH):
                self._graph_indent = part.match.start()
                self._add_to_message(rest)
                return
            if traceback.message[-1].endswith(_QUOTES_FRAMES):
                traceback.message = None
        if traceback.message is not None:
            traceback = self._start("")

        frame = frame_of(part)
        self._awaits_source = "__autograph_generated" not in frame.file
        if not self._awaits_source:  # The message quotes the code that this file was made from.
            return
        if len(traceback.frames) >= _MOST_FRAMES:
            del traceback.frames[_MOST_FRAMES // 2]
        traceback.frames.append(frame)
        rest = rest.lstrip("* ")
        if rest and not rest.startswith("("):  # IPython has the function's parameters here.
            self._take_line(rest)

    def _take_exception(self, type_name: str, rest: str) -> None:
        if self._open is None or self._open.message is not None:
            self._open = None
            self._open = self._start("")
        self._open.type = type_name
        self._open.message = []
        self._add_to_message(rest)

    def _take_line(self, line: str) -> None:
        """Handles text that holds no part: a frame's source, more of a message, or output that ends the traceback."""
        if self._open is None:
            return
        if self._open.message is None:
            if self._awaits_source and not _NEIGHBOURING_SOURCE.match(line):
                self._change_last_frame(source=line.strip())
            self._awaits_source = False
            return
        indent = len(line) - len(line.lstrip())
        is_source_in_the_graph = self._graph_indent is not None and indent > self._graph_indent > 0
        if _OTHER_OUTPUT.match(line.lstrip()):
            self._open = None
        elif not is_source_in_the_graph:
            self._add_to_message(line.strip())

    def _add_to_message(self, text: str) -> None:
        message = self._open.message if self._open else None
        if message is None or not text:
            return
        if len(message) < _MOST_MESSAGE_LINES:
            message.append(text[:_LONGEST_MESSAGE_LINE])
        elif self._graph_indent is not None:  # What went wrong comes after the frames.
            del message[_MOST_MESSAGE_LINES // 4]
            message.append(text[:_LONGEST_MESSAGE_LINE])

    def _change_last_frame(self, *, source: str, line: int | None = None) -> None:
        self._awaits_source = False
        if self._open and self._open.frames and self._open.message is None:
            last = self._open.frames[-1]
            self._open.frames[-1] = last._replace(source=source[:_LONGEST_MESSAGE_LINE], line=line or last.line)

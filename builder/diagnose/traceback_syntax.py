"""Finding the parts of a traceback in one line of a log, in each of the formats that people paste.

A part may stand anywhere in its line, since logs come with prefixes and lose their line breaks.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cache

from builder.diagnose.error import owner_of
from builder.model.trial import MODULE_LEVEL, Frame


class PartKind(Enum):
    START = "start"
    """The heading of a traceback. In IPython it names the type of the exception."""
    FRAME = "frame"
    ARROW = "arrow"
    """The mark with which IPython and Rich point at the line that was running, among its neighbours."""
    RAISED = "raised"
    """The type of the exception, which the message follows."""
    CAUSED = "caused"
    """The next traceback is of an exception that was raised from the last one."""
    HANDLING = "handling"
    """The next traceback is of an exception that was raised while the last one was handled."""
    IGNORED = "ignored"
    """The next traceback is of an exception that Python ignored."""


@dataclass(frozen=True)
class Part:
    kind: PartKind
    match: re.Match[str]


_TYPE = r"(?<![\w.])(?:\w{1,40}\.){0,8}(?P<type>_?[A-Z]\w{0,60}(?:Error|Exception)|Exception|KeyboardInterrupt)"
_PATH = r"(?:(?<!\w)[A-Za-z]:[\\/][^:\"<>|*?]{1,300}?|(?<![^\s\[])[^\s:\"\[(]{1,300}?)\.py"
_FUNCTION = r"(?P<function><[^>]{1,30}>|[\w.<>]+)"

# Each format has a word that a line must hold, so that most lines need no regular expression.
_FORMATS = (
    (PartKind.START, "Traceback", rf"(?:{_TYPE}\s*)?Traceback \(most recent call last\):?"),
    (PartKind.CAUSED, "direct cause", r"The above exception was the direct cause of the following exception:?"),
    (PartKind.HANDLING, "During handling", r"During handling of the above exception, another exception occurred:?"),
    (PartKind.IGNORED, "Exception ignored", r"Exception ignored (?:in|on)"),
    # Python's own, and AutoGraph's since TensorFlow 2.7.
    (
        PartKind.FRAME,
        "File ",
        rf"File [\"“](?P<file>[^\"”]{{1,400}})[\"”], line (?P<line>\d{{1,9}})(?:,? in {_FUNCTION})?",
    ),
    # IPython 8 and Spyder.
    (PartKind.FRAME, "File ", rf"File (?P<file>[^\"]{{1,300}}?(?:\.pyx?|>)):(?P<line>\d{{1,9}})(?:,? in {_FUNCTION})?"),
    (
        PartKind.FRAME,
        " In",
        rf"(?P<file>(?:Cell|Input) In ?\[\d*\]),(?: line (?P<line>\d{{1,9}}),?)?(?: in {_FUNCTION})?",
    ),
    # IPython 7 and Colab, whose paths become links when they are copied.
    (PartKind.FRAME, "<ipython", rf"(?P<file><ipython-input-[\w-]+>)(?:\]\(\S+\))? in {_FUNCTION}"),
    (PartKind.FRAME, " in ", rf"(?P<file>{_PATH})(?:\]\(\S+\))? in {_FUNCTION}(?:(?<=>)|(?=\())"),
    # Rich, pytest, and AutoGraph before TensorFlow 2.7.
    (PartKind.FRAME, ".py:", rf"(?P<file>{_PATH}):(?P<line>\d{{1,9}}):? in {_FUNCTION}"),
    (PartKind.FRAME, ".py:", rf"(?P<file>{_PATH}):(?P<line>\d{{1,9}}) {_FUNCTION}(?= *$| +\*|  )"),
    (PartKind.FRAME, "<ipython", rf"(?P<file><ipython-input-[\w-]+>):(?P<line>\d{{1,9}}) {_FUNCTION}"),
    (PartKind.ARROW, "-> ", r"(?<!\S)-{1,5}> +(?P<line>\d{1,9}) "),
    (PartKind.ARROW, "❱", r"❱ +(?P<line>\d{1,9}) "),
    (PartKind.RAISED, "Error", rf"(?<!except )(?<!raise ){_TYPE}(?: \(see above for traceback\))?(?: ?:|$)"),
    (PartKind.RAISED, "Exception", rf"(?<!except )(?<!raise ){_TYPE}:"),
    (PartKind.RAISED, "cv2.error", r"cv2\.(?P<type>error):"),
    (PartKind.RAISED, "Interrupt", r"(?<!except )(?<!raise )(?P<type>KeyboardInterrupt):?"),
)
_ANY_TYPE = re.compile(r"(?:\w+\.)*(?P<type>[A-Z][a-z]+[A-Z]\w+|(?<=\.)error)(?::|$)")


def parts_of(line: str) -> list[Part]:
    """Returns the parts in the order in which they stand. Of two that overlap, the one that starts first counts."""
    parts: list[Part] = []
    for part in sorted(_all_matches(line), key=lambda part: part.match.start()):
        if not parts or part.match.start() >= parts[-1].match.end():
            parts.append(part)
    return parts


def unusual_exception(line: str) -> Part | None:
    """Parses a line after some frames as an exception whose name does not show that it is one, such as BadZipFile."""
    found = _ANY_TYPE.match(line)
    return Part(PartKind.RAISED, found) if found else None


def frame_of(part: Part) -> Frame:
    fields = part.match.groupdict()
    function = fields.get("function") or MODULE_LEVEL
    if function.startswith("<cell line"):
        function = MODULE_LEVEL
    line = int(fields["line"]) if fields.get("line") else None
    return Frame(file=fields["file"], line=line, function=function, owner=owner_of(fields["file"]))


def _all_matches(line: str) -> Iterator[Part]:
    for kind, word, pattern in _FORMATS:
        if word in line:
            for found in _compiled(pattern).finditer(line):
                yield Part(kind, found)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)

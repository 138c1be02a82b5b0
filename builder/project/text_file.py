"""Editing a file of the user's, and leaving the bytes that were not edited as they are."""

import codecs
import difflib
import re
from collections import Counter
from pathlib import Path

from builder.system import host, url_variables
from builder.system.files import encoding_of, read_bytes, write_atomically

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
"""Python's plain "utf-16" would write this machine's byte order, and not the file's."""

_LINE_END = re.compile(r"\r\n?|\n")
_KEEP_OTHER_BYTES = "surrogateescape"
"""With this way of handling errors, text in any code page is written back byte for byte."""


class TextFile:
    """A file that is written back with its own encoding, line ends and permissions. It need not exist yet."""

    def __init__(self, path: Path) -> None:
        self.path = path
        data = read_bytes(path) if path.exists() else b""
        self._mark = next((mark for mark in _BYTE_ORDER_MARKS if data.startswith(mark)), b"")
        self._encoding = _BYTE_ORDER_MARKS[self._mark] if self._mark else encoding_of(data)
        text = data.removeprefix(self._mark).decode(self._encoding, errors=_KEEP_OTHER_BYTES)
        self._line_ends = _LINE_END.findall(text)
        self._before = _LINE_END.sub("\n", text)
        self.text = self._before

    @property
    def diff(self) -> str:
        """The change to `text`, as a unified diff that is safe to show."""
        name = host.relative(self.path).as_posix()
        before = self._before.splitlines()
        after = self.text.splitlines()
        lines = difflib.unified_diff(before, after, f"a/{name}", f"b/{name}", lineterm="")
        return url_variables.without_secrets("".join(f"{line}\n" for line in lines))

    def write(self) -> None:
        data = self._with_line_ends().encode(self._encoding, errors=_KEEP_OTHER_BYTES)
        target = self.path.resolve()
        mode = target.stat().st_mode if target.exists() else None
        write_atomically(target, self._mark + data)
        if mode is not None:
            target.chmod(mode)

    def _with_line_ends(self) -> str:
        """Returns `text`, with each line ended as it was. A changed line ends as the one that it replaces."""
        usual = Counter(self._line_ends).most_common(1)[0][0] if self._line_ends else "\n"
        if len(set(self._line_ends)) <= 1:
            return self.text.replace("\n", usual)
        before = self._before.split("\n")[:-1]
        *after, unended = self.text.split("\n")
        ends = []
        for _, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(a=before, b=after).get_opcodes():
            count = new_end - new_start
            ends += (self._line_ends[old_start:old_end] + [usual] * count)[:count]
        return "".join(line + end for line, end in zip(after, ends, strict=True)) + unended

"""A patch as a unified diff that `git apply` takes."""

import difflib
import io
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

_NO_LINE_END = b"\n\\ No newline at end of file\n"


@dataclass(frozen=True)
class Diff:
    data: bytes
    """It holds each file's own bytes, whatever its encoding and its line ends are."""
    folder: Path
    """It is applied here: in the working folder, unless a file lies outside that."""

    @property
    def text(self) -> str:
        """The diff as the user is shown it."""
        return self.data.decode(errors="replace").replace("\r\n", "\n")


def unified_diff(contents: Mapping[Path, bytes]) -> Diff:
    """Compares the files with these contents.

    It has no `diff --git` lines. With those, git would read the paths from the top of the repository, and would
    silently skip the files if it is run in a folder below that.
    """
    folder = Path.cwd().resolve()
    if not all(path.is_relative_to(folder) for path in contents):
        folder = Path(os.path.commonpath([path.parent for path in contents]))
    lines = []
    for path, content in contents.items():
        name = path.relative_to(folder).as_posix().encode(errors="surrogateescape")
        if b" " in name:
            name += b"\t"  # It tells where the name ends.
        before = io.BytesIO(path.read_bytes()).readlines()
        after = io.BytesIO(content).readlines()
        for line in difflib.diff_bytes(difflib.unified_diff, before, after, b"a/" + name, b"b/" + name):
            lines.append(line if line.endswith(b"\n") else line + _NO_LINE_END)
    return Diff(b"".join(lines), folder)

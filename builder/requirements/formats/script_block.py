"""The requirements in a script's own comments, as PEP 723 defines them."""

import re
from pathlib import Path

from builder.requirements.formats.pyproject import read_project_table
from builder.requirements.formats.text import RequirementsReader
from builder.requirements.needs import Needs
from builder.system.files import parse_toml, read_text

_START = re.compile(r"^# /// script\s*\n", re.MULTILINE)
_END = re.compile(r"^(?:(?P<closing># ///[ \t]*$)|(?!#(?: |$)))", re.MULTILINE)
"""The line that closes a block, or the first that cannot be part of one."""
_COMMENT_SIGN = re.compile(r"^# ?", re.MULTILINE)


def read_script_block(script: Path) -> Needs | None:
    if script.suffix != ".py":
        return None
    block = _block_in(read_text(script))
    if block is None:
        return None
    table = parse_toml(_COMMENT_SIGN.sub("", block), script)
    needs = Needs(f"the script block in {script.name}")
    RequirementsReader(needs).read_package(read_project_table(table, script))
    return needs


def _block_in(text: str) -> str | None:
    position = 0
    while (start := _START.search(text, position)) and (end := _END.search(text, start.end())):
        if end["closing"]:
            return text[start.end() : end.start()]
        position = end.end()
    return None

"""The requirements in a script's own comments, as PEP 723 defines them."""

import re
from pathlib import Path

from builder.project.formats.pyproject import read_project_table
from builder.project.formats.requirements import Reader
from builder.project.needs import Needs
from builder.system.files import parse_toml, read_text

_BLOCK = re.compile(r"^# /// script\s*\n((?:#(?: .*)?\n)*?)# ///\s*$", re.MULTILINE)
_COMMENT_SIGN = re.compile(r"^# ?", re.MULTILINE)


def read_script_block(script: Path) -> Needs | None:
    if script.suffix != ".py":
        return None
    block = _BLOCK.search(read_text(script))
    if not block:
        return None
    table = parse_toml(_COMMENT_SIGN.sub("", block[1]), script)
    needs = Needs(f"the script block in {script.name}")
    Reader(needs).read_package(read_project_table(table, script))
    return needs

"""A Jupyter notebook as a script, line for line."""

import json
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from builder.errors import InputError
from builder.files import read_text

MAX_NOTEBOOK_BYTES = 200 * 2**20
_PREAMBLE = "display = print; get_ipython = __import__('unittest.mock').mock.MagicMock"
_PYTHON_CELL_MAGICS = ("time", "timeit", "capture", "prun")
_MAGIC = re.compile(r"(\s*)(?:(\w+) *= *)?([%!])([A-Za-z./{$].*)")
_INSTALL = re.compile(r"(?:\S*python\S* -m |\{sys\.executable\} -m |uv )?pip3? +(?:-q +)?install +([^|&;]*)")
_OPTIONS_WITH_VALUE = (
    "-r",
    "--requirement",
    "-c",
    "--constraint",
    "-i",
    "--index-url",
    "--extra-index-url",
    "-e",
    "-f",
)


@dataclass
class Notebook:
    lines: list[str] = field(default_factory=lambda: [_PREAMBLE])
    places: list[tuple[int, int]] = field(default_factory=lambda: [(1, 1)])
    """The cell and the line in it, for each line of the script. Cells count from 1, text cells included."""
    requirements: list[tuple[int, str]] = field(default_factory=list)
    """What it installs with pip, by cell."""
    skipped: list[int] = field(default_factory=list)
    """The cells with shell commands, which a trial does not run."""

    @property
    def script(self) -> str:
        return "\n".join(self.lines) + "\n"


def read_notebook(path: Path) -> Notebook:
    notebook = Notebook()
    try:
        cells = json.loads(read_text(path, MAX_NOTEBOOK_BYTES))["cells"]
        sources = [(n, "".join(cell["source"])) for n, cell in enumerate(cells, 1) if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        message = f"{path} is not a notebook of format 4: {error}."
        raise InputError(message, "Open it in Jupyter and save it again.") from None
    for number, source in sources:
        _add_cell(notebook, number, source.replace("\r\n", "\n"))
    return notebook


def _add_cell(notebook: Notebook, cell: int, source: str) -> None:
    magic = re.match(r"\s*%%(\w+)", source)
    if magic and magic[1] not in _PYTHON_CELL_MAGICS:
        notebook.requirements += [(cell, line) for found in _INSTALL.findall(source) for line in _installed(found)]
        notebook.skipped.append(cell)
        return
    statement, continued = "", False
    for number, line in enumerate(source.split("\n"), 1):
        if continued or line.lstrip().startswith("%%"):
            line, continued = "", line.endswith("\\")
        elif not _is_open(statement):
            statement = ""
            if found := _MAGIC.fullmatch(line):
                whole = " ".join(source.split("\n", number - 1)[-1].replace("\\\n", " ").split("\n")[:1])
                line, continued = _translated(notebook, cell, _MAGIC.fullmatch(whole) or found), line.endswith("\\")
            elif re.fullmatch(r"\s*(\?+[\w.]+|[\w.]+\?+)\s*", line):
                line = ""
        statement += line + "\n"
        notebook.lines.append(line)
        notebook.places.append((cell, number))


def _is_open(statement: str) -> bool:
    """Inside brackets or a long string, a line that starts with % or ! is Python."""
    bare = re.sub(r'(?s)""".*?"""|\'\'\'.*?\'\'\'|"(?:\\.|[^"\\\n])+"|\'(?:\\.|[^\'\\\n])+\'|#[^\n]*', "", statement)
    opened = sum(map(bare.count, "([{")) > sum(map(bare.count, ")]}"))
    return opened or '"""' in bare or "'''" in bare or bare.endswith("\\\n")


def _translated(notebook: Notebook, cell: int, magic: re.Match[str]) -> str:
    indent, target, sign, command = magic.groups()
    name, _, rest = command.partition(" ")
    if install := _INSTALL.match(command):
        notebook.requirements += [(cell, line) for line in _installed(install[1])]
    elif sign == "%" and name == "time":
        return f"{indent}{target + ' = ' if target else ''}{rest.strip()}"
    elif sign == "%" and name == "cd":
        return f"{indent}__import__('os').chdir({rest.strip().strip(chr(34) + chr(39))!r})"
    elif sign == "%" and name in ("env", "set_env") and (setting := re.fullmatch(r"(\w+)[ =]+(.*)", rest.strip())):
        return f"{indent}__import__('os').environ[{setting[1]!r}] = {setting[2]!r}"
    elif sign == "!" or name in ("run", "conda"):
        notebook.skipped.append(cell)
    return f"{indent}{target} = []" if target else f"{indent}pass"


def _installed(arguments: str) -> list[str]:
    try:
        words = shlex.split(arguments.split("\n")[0], comments=True)
    except ValueError:
        words = arguments.split()
    lines = []
    while words and not re.match(r"\d?>", word := words.pop(0)):
        if word in _OPTIONS_WITH_VALUE and words:
            lines.append(f"{word} {words.pop(0)}")
        elif not word.startswith("-"):
            lines.append(word)
    return lines

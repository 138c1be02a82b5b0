"""A Jupyter notebook as Python, line for line. probe/scripts/run_cells.py runs what this module makes."""

import ast
import difflib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from builder.model.errors import InputError
from builder.project.shell_lines import pip_requirements, scripts_run_by, without_pip
from builder.project.source_file import parse_quietly
from builder.system.files import read_text

MAX_NOTEBOOK_BYTES = 200 * 2**20
_CELL_MAGIC = re.compile(r"\s*%%(\w+)(.*)\n?")
_PYTHON_CELL_MAGICS = ("time", "timeit", "capture", "prun")
_SHELL_CELL_MAGICS = ("bash", "sh", "shell", "script", "system", "sx")
# Jupyter takes these without a % in a cell of one line.
_BARE_MAGIC = re.compile(r"\s*(pip|conda|cd|ls|pwd|mkdir|cp|mv|rm|cat)(?:[ \t]+[^\s=(,].*)?\s*")
_CALL_OF_IPYTHON = re.compile(r"get_ipython\(\)\.(?:system|getoutput|run_line_magic|run_cell_magic)\(.*\)")


@dataclass
class Notebook:
    lines: list[str] = field(default_factory=list)
    places: list[tuple[int, int]] = field(default_factory=list)
    """The cell and the line in it, for each line of the script. Cells count from 1, text cells included."""
    requirements: list[tuple[int, str]] = field(default_factory=list)
    """What it installs with pip, by cell."""
    commands: dict[str, str] = field(default_factory=dict)
    """Its shell commands, each with what runs in its place: the same without the calls of pip."""
    written: dict[str, str] = field(default_factory=dict)
    """The files that it writes with %%writefile."""
    scripts: list[str] = field(default_factory=list)
    """The Python files that it runs."""

    @property
    def script(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)

    @property
    def plan(self) -> str:
        """What the runner needs besides the script, as JSON."""
        return json.dumps({"cells": [cell for cell, _ in self.places], "commands": self.commands})


def read_notebook(path: Path) -> Notebook:
    notebook = Notebook()
    try:
        cells = json.loads(read_text(path, MAX_NOTEBOOK_BYTES))["cells"]
        sources = [(n, "".join(cell["source"])) for n, cell in enumerate(cells, 1) if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        message = f"{path} is not a notebook of format 4: {error}."
        raise InputError(message, "Open it in Jupyter and save it again.") from None
    for number, source in sources:
        source = source.replace("\r\n", "\n").replace("\r", "\n")
        if _is_bare_magic(source, notebook):
            source = f"%{source.strip()}"
        lines = _as_python(source).removesuffix("\n").split("\n")
        notebook.lines += lines
        notebook.places += [(number, line) for line in _origins(lines, source.removesuffix("\n").split("\n"))]
        for line in lines:
            _note_call(notebook, number, line)
    return notebook


def _is_bare_magic(source: str, earlier: Notebook) -> bool:
    """A variable of the same name, which an earlier cell has bound, hides the magic."""
    magic = _BARE_MAGIC.fullmatch(source)
    if not magic:
        return False
    binding = rf"\b(as|for|def|class|import) {magic[1]}\b|^[\w, \t]*\b{magic[1]}\b[\w, ]*=[^=]"
    return not re.search(binding, earlier.script, re.MULTILINE)


def _as_python(source: str) -> str:
    magic = _CELL_MAGIC.match(source)
    if magic and magic[1] in _PYTHON_CELL_MAGICS:  # Their bodies are kept in place, so that errors have a line.
        body = _as_python("\n" * magic[0].count("\n") + source[magic.end() :])
        if magic[1] == "capture" and (variable := re.search(r"\s([A-Za-z_]\w*)\s*$", magic[2])):
            return f"{variable[1]} = get_ipython().captured\n" + body.removeprefix("\n")
        return body
    if _statements(source) is not None:
        return source
    from IPython.core.inputtransformer2 import TransformerManager  # It takes half a second to import.

    try:
        return str(TransformerManager().transform_cell(source))  # type: ignore[no-untyped-call]
    except (SyntaxError, RuntimeError):  # The trial reports it, as Jupyter would.
        return source


def _statements(source: str) -> list[ast.stmt] | None:
    """Returns None for text that is not Python."""
    try:
        return parse_quietly(source).body
    except (SyntaxError, ValueError, RecursionError):
        return None


def _origins(made: list[str], written: list[str]) -> list[int]:
    """Returns the cell's line behind each line of Python. IPython drops leading blanks and joins continued lines."""
    if len(made) == len(written):
        return list(range(1, len(made) + 1))
    blank = 0
    while blank < len(written) - 1 and not written[blank].strip() and made[0].strip():
        blank += 1
    matcher = difflib.SequenceMatcher(None, [*map(str.strip, made)], [*map(str.strip, written[blank:])], autojunk=False)
    origins = []
    for _, made_from, made_to, written_from, _ in matcher.get_opcodes():
        first = blank + written_from + 1
        origins += [min(first + offset, len(written)) for offset in range(made_to - made_from)]
    return origins


def _note_call(notebook: Notebook, cell: int, line: str) -> None:
    """Records what a magic or a shell line installs, writes and runs."""
    found = _CALL_OF_IPYTHON.search(line)
    if not found or line.lstrip().startswith("#"):
        return
    match _statements(found[0]):
        case [ast.Expr(ast.Call(ast.Attribute(_, method), arguments))]:
            texts = [str(argument.value) for argument in arguments if isinstance(argument, ast.Constant)]
        case _:
            return
    match method, texts:
        case "system" | "getoutput", [command]:
            _note_command(notebook, cell, command)
        case "run_line_magic", ["pip" | "uv" as program, rest]:
            _note_command(notebook, cell, f"{program} {rest}")
        case "run_line_magic", ["run", rest]:
            notebook.scripts += scripts_run_by(f"python {rest}")
        case "run_cell_magic", [name, _, body] if name in _SHELL_CELL_MAGICS:
            _note_command(notebook, cell, body)
        case "run_cell_magic", ["writefile" | "file", options, body] if options.split():
            name = options.split()[-1].strip("\"'")
            appends = options.split()[0] in ("-a", "--append")
            notebook.written[name] = notebook.written.get(name, "") + body if appends else body


def _note_command(notebook: Notebook, cell: int, command: str) -> None:
    notebook.requirements += [(cell, line) for line in pip_requirements(command)]
    notebook.commands[command] = without_pip(command)
    notebook.scripts += scripts_run_by(command)

"""The identity that the first release gave a program, by which that release's trial logs are found.

It differs from today's for a notebook, and for a script that imports the project's code from another folder. It is
worked out from the files that are read today. So if the first release read fewer of them, or ran the notebook's
commands in another way, the result matches no log, and the search rightly starts afresh.
"""

import re
from dataclasses import replace
from pathlib import Path

from builder.model.fingerprint import fingerprint
from builder.project.layout import Layout
from builder.project.notebook import code_cells
from builder.project.program import Program
from builder.system import host
from builder.system.files import read_bytes

_NOTEBOOK_PREAMBLE = "display = print; get_ipython = __import__('unittest.mock').mock.MagicMock"
_LINE_WITHOUT_EFFECT = re.compile(
    r"(\s*)(%(matplotlib|load_ext|reload_ext|autoreload|config|tensorboard|tensorflow_version)\b.*|[%!]pip3? [^|&;]*)"
)
"""The first release ran no magics and no shell lines. Whether these ones run makes no difference to a trial."""


def first_release_identity(program: Program, layout: Layout, metadata: Path) -> str:
    """`metadata` is the store's folder of that name, in which the first release kept notebooks as Python."""
    sources = [read_bytes(file) for file in program.code.files]
    import_path = []
    for package in layout.listed_packages:
        src = package.folder / "src"
        import_path.append(src if src.is_dir() else package.folder)

    if program.notebook and program.script:
        text = _notebook_as_python(program.script)
        sources[0] = text.encode(errors="backslashreplace")
        script = metadata / "notebooks" / fingerprint(text) / "notebook.py"
        _runner, _script, *arguments = program.arguments
        import_path.insert(0, program.script.parent)
        program = replace(program, arguments=(host.inside(script), *arguments))

    variables = dict(program.variables)
    if import_path:
        variables["PYTHONPATH"] = ":".join(host.inside(folder) for folder in import_path)
    return program.identity_with(variables, sources)


def _notebook_as_python(path: Path) -> str:
    lines = [_NOTEBOOK_PREAMBLE]
    for source in code_cells(path).values():
        for line in source.replace("\r\n", "\n").split("\n"):
            without_effect = _LINE_WITHOUT_EFFECT.fullmatch(line)
            lines.append(f"{without_effect[1]}pass" if without_effect else line)
    return "".join(f"{line}\n" for line in lines)

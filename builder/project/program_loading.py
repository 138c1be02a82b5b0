"""Making a Program of the script, notebook, module, shell launcher or console script that the user names."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from builder import resources
from builder.model.errors import InputError
from builder.model.variables import combined
from builder.project.code.imports import Code, Entries, local_files, read_code
from builder.project.launcher import Launcher, is_launcher, read_launcher, write_runner
from builder.project.layout import Layout, editable, write_console_scripts
from builder.project.notebook import Notebook, read_notebook
from builder.project.program import Program
from builder.project.run_folders import argument_inside, further_paths, project_folders
from builder.redaction.variables import set_passed_variables
from builder.system import host
from builder.system.files import read_bytes, read_text, write_once

_MOST_SUGGESTIONS = 5
_MODULE_NAME = re.compile(r"\w+(\.\w+)*")
_PYTHON_SUFFIXES = (".py", ".pyw", ".ipynb")
_LOOKS_LIKE_PYTHON = re.compile(r"\A#!.*python|\A(\s*#.*\n|\s*\"\"\"[^\"]*\"\"\")*\s*(import|from [\w.]+ import) ")
_MODULE_FILE = re.compile(r"(\./)?(\w+/)*[\w-]+\.py")


@dataclass(frozen=True)
class Invocation:
    """What the user asks to run."""

    target: str
    """The path of a file, or the name of a module or a console script."""
    arguments: Sequence[str] = ()
    is_module: bool = False
    variables: Mapping[str, str] = field(default_factory=dict)
    mounts: Sequence[Path] = ()
    patched: Mapping[Path, Path] = field(default_factory=dict)
    """The files that stand in for the user's, as in a Program."""


@dataclass(frozen=True, kw_only=True)
class _Launch:
    """All that differs between the kinds of program."""

    script: Path
    words: tuple[str, ...]
    """The words between `python` and the user's arguments."""
    directory: Path
    code: Code
    notebook: Notebook | None = None
    launcher: Launcher | None = None
    console_script: str | None = None
    read_only: tuple[Path, ...] = ()
    default_variables: Mapping[str, str] = field(default_factory=dict)


def load_program(invocation: Invocation, layout: Layout, generated: Path) -> Program:
    """Builds the Program by reading its code, and runs none of it.

    `generated` is where envbuild may write files that the run reads.
    """
    set_passed_variables(invocation.variables)
    launch = _launch(invocation, layout, generated)
    code = launch.code
    own_code = editable(layout.packages_for(code), code.extra_import_folders, generated)
    variables = combined(launch.default_variables, invocation.variables)

    argument_values = [word.rpartition("=")[2] for word in invocation.arguments]
    named = [*code.strings, *argument_values, *variables.values()]
    launched = [script.parent for script in launch.launcher.scripts] if launch.launcher else []
    given = [launch.script.parent, *launched, *own_code.folders, *invocation.mounts]
    folders = project_folders(launch.directory, given, named)
    mounts_as_typed = [mount.absolute() for mount in invocation.mounts]
    return Program(
        arguments=(*launch.words, *map(argument_inside, invocation.arguments)),
        script=launch.script,
        directory=launch.directory,
        folders=folders,
        further_paths=(*further_paths(launch.directory, [*named, *code.joined_paths]), *mounts_as_typed),
        mounts=tuple(mount.resolve() for mount in invocation.mounts),
        read_only=(*launch.read_only, *own_code.support),
        patched=invocation.patched,
        variables=variables,
        code=code,
        own_code=own_code,
        notebook=launch.notebook,
        launcher=launch.launcher,
        console_script=launch.console_script,
    )


def find_script(target: str) -> Path:
    """Returns the full path of a script or a notebook. If the file itself is a link, it stays one."""
    path = Path(os.path.expanduser(target))
    if os.path.isdir(path):
        raise InputError(f"{target} is a folder.", "Name the script or notebook in it that trains.")
    if not os.path.isfile(path):
        raise InputError(f"There is no file {target}.", _suggestions_in(path.parent))
    if path.suffix != ".ipynb" and _holds_utf_16_text(path):
        raise InputError(f"{target} is saved as UTF-16, which Python does not run.", "Save it as UTF-8.")
    if not (path.suffix.lower() in _PYTHON_SUFFIXES or is_launcher(path) or _LOOKS_LIKE_PYTHON.search(read_text(path))):
        raise InputError(
            f"{target} is not a Python script, a notebook or a shell script.",
            "Name the script that trains, and give that its own arguments after --.",
        )
    return path.absolute().parent.resolve() / path.name


def _suggestions_in(folder: Path) -> str:
    scripts = sorted(str(file) for file in folder.glob("*") if file.suffix in (".py", ".ipynb", ".sh"))
    if not scripts:
        return "Check the path."
    return f"That folder has {', '.join(scripts[:_MOST_SUGGESTIONS])}."


def _holds_utf_16_text(path: Path) -> bool:
    is_utf_8 = json.detect_encoding(read_bytes(path)).startswith("utf-8")
    return not is_utf_8 and read_text(path) != ""


def _launch(invocation: Invocation, layout: Layout, generated: Path) -> _Launch:
    if invocation.is_module:
        return _launch_module(invocation.target, layout, invocation.patched)
    if not os.path.isfile(invocation.target) and invocation.target in layout.console_scripts:
        return _launch_console_script(invocation, layout, generated)
    script = find_script(invocation.target)
    if is_launcher(script):
        return _launch_launcher(script, invocation, layout, generated)
    if script.suffix.lower() == ".ipynb":
        return _launch_notebook(script, layout, generated, invocation.patched)
    return _launch_script(script, layout, invocation.patched)


def _launch_script(script: Path, layout: Layout, patched: Mapping[Path, Path]) -> _Launch:
    code = read_code(Entries(script, patched=patched), [script.parent], layout.code_folders)
    return _Launch(script=script, words=(_as_typed(script),), directory=Path.cwd(), code=code)


def _as_typed(script: Path) -> str:
    path = host.relative(script)
    return host.inside(path) if path.is_absolute() else path.as_posix()


def _launch_console_script(invocation: Invocation, layout: Layout, generated: Path) -> _Launch:
    name = invocation.target
    folder = write_console_scripts(layout, generated)
    module = layout.console_scripts[name].module
    files = local_files(module, Path(), layout.code_folders)
    if not files:
        raise InputError(
            f"The console script {name} needs {module}, which the project lacks.", "Correct its entry point."
        )
    code = read_code(Entries(folder / name, patched=invocation.patched), [folder], layout.code_folders)
    words = (host.inside(folder / name),)
    return _Launch(
        script=files[-1], words=words, directory=Path.cwd(), code=code, console_script=name, read_only=(folder,)
    )


def _launch_launcher(path: Path, invocation: Invocation, layout: Layout, generated: Path) -> _Launch:
    launcher = read_launcher(path, invocation.arguments)
    runner = write_runner(generated)
    commands = write_console_scripts(layout, generated)
    called = [commands / word for word in dict.fromkeys(launcher.words) if word in layout.console_scripts]
    places = [*launcher.folders, *layout.code_folders]
    entries = [*launcher.scripts, *called]
    for module in launcher.modules:
        entries += local_files(f"{module}.__main__", path, places) or [] if _MODULE_NAME.fullmatch(module) else []
    if not entries:
        raise InputError(
            f"{host.shown(path)} names no Python script or module of this project.",
            "Run envbuild in the folder that it is meant for, or name the Python script that trains.",
        )
    code = read_code(Entries(entries[-1], entries[:-1], patched=invocation.patched), launcher.search_path, places)
    code.strings.update(launcher.words)
    return _Launch(
        script=path,
        words=(host.inside(runner / "run_launcher.py"), _as_typed(path)),
        directory=Path.cwd(),
        code=code,
        launcher=launcher,
        read_only=(runner, commands) if called else (runner,),
        default_variables={"PATH": host.inside(commands)} if called else {},
    )


def _launch_module(module: str, layout: Layout, patched: Mapping[Path, Path]) -> _Launch:
    directory = Path.cwd()
    places = [directory, *layout.code_folders]
    script = _file_run_as_module(module, places)
    packages_above = local_files(module, script, places) or []
    code = read_code(Entries(script, packages_above, patched=patched), [directory], layout.code_folders)
    if not local_files(module, script, [directory]):
        # `python -m` would not find it here, so the folder that has it must be made importable.
        for folder in layout.code_folders:
            if local_files(module, script, [folder]):
                code.extra_import_folders.append(folder)
                break
    return _Launch(script=script, words=("-m", module), directory=directory, code=code)


def _file_run_as_module(module: str, search_path: Sequence[Path]) -> Path:
    """Returns the module's own file, or a package's __main__.py."""
    if _MODULE_NAME.fullmatch(module):
        files = local_files(f"{module}.__main__", Path(), search_path)
        if files and files[-1].name != "__init__.py":
            return files[-1]
    raise InputError(f"There is no module {module} to run in this folder.", "Run envbuild where `python -m` works.")


def _launch_notebook(path: Path, layout: Layout, generated: Path, patched: Mapping[Path, Path]) -> _Launch:
    notebook = read_notebook(patched.get(path.resolve(), path))
    folder = _write_notebook(notebook, generated)
    search_path = [folder / "written", path.parent]
    scripts_run = []
    for name in notebook.scripts:
        scripts_run += [base / name for base in search_path if os.path.isfile(base / name)]
    entries = Entries(folder / "notebook.py", scripts_run, main_is_notebook=True, patched=patched)
    return _Launch(
        script=path,
        words=(host.inside(folder / "runner" / "run_cells.py"), host.inside(entries.main)),
        directory=path.parent,
        code=read_code(entries, search_path, layout.code_folders),
        notebook=notebook,
        read_only=(folder,),
        default_variables={"MPLBACKEND": "Agg"},
    )


def _write_notebook(notebook: Notebook, generated: Path) -> Path:
    """Writes the notebook as Python, and its runner, and returns their folder.

    The modules that the notebook writes are put in `written`, only so that their imports can be read.
    """
    files = {
        "notebook.py": notebook.script,
        "plan.json": notebook.plan,
        "runner/run_cells.py": (resources.PROBE / "scripts" / "run_cells.py").read_text(encoding="utf-8"),
    }
    for name, text in notebook.written.items():
        if _MODULE_FILE.fullmatch(name):
            files[f"written/{name}"] = text
    return write_once(generated, files)

"""What a trial runs: the user's script, notebook or module with its folders, or one of envbuild's own scripts."""

import hashlib
import os
import posixpath
import re
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from builder.model.errors import InputError
from builder.model.fingerprint import fingerprint
from builder.model.trial import Location
from builder.project.code import Code, local_files, read_code
from builder.project.editable import Editable, editable
from builder.project.layout import Layout
from builder.project.notebook import Notebook, read_notebook
from builder.project.source_file import Mention
from builder.system import host, resources
from builder.system.files import encoding_of, read_bytes, read_text, write_once

_SYSTEM_FOLDERS = {"bin", "boot", "dev", "etc", "lib", "lib64", "opt", "proc", "run", "sbin", "sys", "usr", "var"}
_SHARED_PARENTS = ("/", "/home", "/tmp", "/mnt", "/media", "/Users")


@dataclass(frozen=True, kw_only=True)
class Program:
    arguments: tuple[str, ...]
    """For `python`."""
    built_in: str | None = None
    script: Path | None = None
    directory: Path | None = None
    folders: tuple[Path, ...] = ()
    read_only: tuple[Path, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    secrets: tuple[str, ...] = ()
    """The values of the variables that the user passed."""
    code: Code = field(default_factory=Code)
    own_code: Editable = field(default_factory=Editable)
    notebook: Notebook | None = None

    @property
    def all_variables(self) -> dict[str, str]:
        variables = {**self.variables, **self.own_code.variables}
        if "PYTHONPATH" in self.variables and self.own_code.variables:
            variables["PYTHONPATH"] += f":{self.variables['PYTHONPATH']}"
        return variables

    @property
    def identity(self) -> str:
        """Changes with the code, the arguments, the variables, and the files and folders that they name."""
        digests = [hashlib.sha256(read_bytes(file)).hexdigest() for file in self.code.files]
        variables = self.all_variables if self.code.borrowed_folders else dict(self.variables)
        return fingerprint([self.arguments, self.built_in, self.folders, variables, digests, self._data])

    @property
    def _data(self) -> dict[str, tuple[int, int]]:
        states = {}
        for name in {*self.code.strings, *self.arguments[1:]}:
            with suppress(OSError, ValueError):
                path = ((self.directory or Path()) / name).resolve()
                if any(folder in path.parents for folder in self.folders):
                    states[name] = (path.stat().st_size, path.stat().st_mtime_ns)
        return states

    @property
    def exec_words(self) -> str:
        """The end of the `envbuild exec` line that does the real training."""
        if self.notebook and self.script:
            return f"-- {shlex.join([host.relative(self.script).as_posix(), *self.arguments[2:]])}"
        return f"-- python {shlex.join(self.arguments)}"

    def locate(self, file: str, line: int) -> Location | None:
        if not (self.directory and self.script) or file.startswith("<") or "-packages/" in file:
            return None
        path = posixpath.normpath(posixpath.join(host.inside(self.directory), file))
        if self.notebook and path == self.arguments[1]:
            cell, line = self.notebook.places[min(line, len(self.notebook.places)) - 1]
            return Location(host.shown(self.script), line, cell)
        for folder in self.folders:
            if path.startswith(f"{host.inside(folder)}/") and "/lib/python3" not in path:
                own = folder / path[len(host.inside(folder)) + 1 :]
                # Compiled extensions name their sources by relative paths too.
                return Location(host.shown(own), line) if own.is_file() else None
        return None

    def place_of(self, mention: Mention) -> str:
        return str(self.locate(host.inside(mention.file), mention.line) or f"{mention.file}:{mention.line}")


def built_in(script: str, *arguments: str) -> Program:
    return Program(built_in=script, arguments=arguments)


SHORT_FITS = built_in("benchmark.py", "10", "dense", "convolutional", "recurrent")


def load_program(
    target: str,
    arguments: Sequence[str],
    *,
    is_module: bool = False,
    variables: Mapping[str, str] = {},
    mounts: Sequence[Path] = (),
    layout: Layout,
    generated: Path,
) -> Program:
    """`generated` is where envbuild may write files that the run reads."""
    directory, secrets = Path.cwd(), tuple(variables.values())
    script = _module_file(target, [directory, *layout.code_folders]) if is_module else find_script(target)
    notebook = read_notebook(script) if script.suffix.lower() == ".ipynb" else None
    entries, search_path, read_only = [script], [script.parent], []
    start = [Path(os.path.relpath(script)).as_posix()]
    if is_module:
        start, search_path = ["-m", target], [directory]
        entries += local_files(target, script, [directory, *layout.code_folders]) or []
    elif notebook:
        directory = script.parent
        folder = _write_notebook(notebook, generated)
        start = [host.inside(folder / "runner" / "run_cells.py"), host.inside(folder / "notebook.py")]
        search_path, read_only = [folder / "written", directory], [folder]
        run_by_it = [base / name for name in notebook.scripts for base in search_path]
        entries = [folder / "notebook.py", *filter(os.path.isfile, run_by_it)]
        variables = {"MPLBACKEND": "Agg", **variables}
    code = read_code(entries, search_path, layout.code_folders)
    if is_module and not local_files(target, script, [directory]):
        code.borrowed_folders += [folder for folder in layout.code_folders if local_files(target, script, [folder])][:1]
    own_code = editable(layout.packages_for(code), code.borrowed_folders, generated)
    named = [*code.strings, *(word.rpartition("=")[2] for word in arguments), *variables.values()]
    return Program(
        arguments=(*start, *map(argument_inside, arguments)),
        script=script,
        directory=directory,
        folders=project_folders(directory, [script.parent, *own_code.folders, *mounts], named),
        read_only=(*read_only, *own_code.support),
        variables=variables,
        secrets=secrets,
        code=code,
        own_code=own_code,
        notebook=notebook,
    )


def _write_notebook(notebook: Notebook, generated: Path) -> Path:
    """The modules that the notebook writes are put in `written`, only so that their imports can be read."""
    files = {
        "notebook.py": notebook.script,
        "plan.json": notebook.plan,
        "runner/run_cells.py": (resources.PROBE / "scripts" / "run_cells.py").read_text(encoding="utf-8"),
    }
    for name, text in notebook.written.items():
        if re.fullmatch(r"(\./)?(\w+/)*[\w-]+\.py", name):
            files[f"written/{name}"] = text
    return write_once(generated, files)


def find_script(target: str) -> Path:
    path = Path(target)
    if os.path.isdir(path):
        raise InputError(f"{target} is a folder.", "Name the script or notebook in it that trains.")
    if not os.path.isfile(path):
        near = sorted(str(file) for file in path.parent.glob("*") if file.suffix in (".py", ".ipynb"))[:5]
        raise InputError(
            f"There is no file {target}.", f"That folder has {', '.join(near)}." if near else "Check the path."
        )
    if path.suffix != ".ipynb" and not encoding_of(read_bytes(path)).startswith("utf-8") and read_text(path):
        raise InputError(f"{target} is saved as UTF-16, which Python does not run.", "Save it as UTF-8.")
    return path.absolute().parent.resolve() / path.name


def project_folders(directory: Path, given: Iterable[Path], named: Iterable[str]) -> tuple[Path, ...]:
    """The folders that a run needs, none inside another: the project first, then data that it names or links to."""
    if directory == Path(directory.anchor):
        raise InputError(
            "The working folder is the root of the file system.", "Run envbuild from your project's folder."
        )
    links = [entry.path for entry in os.scandir(directory) if entry.is_symlink()]
    data = filter(None, (_data_folder(directory, text) for text in (*named, *links)))
    folders = dict.fromkeys([directory, *(folder.resolve() for folder in given), *sorted(data)])
    outermost = (next(f for f in (*folder.parents[::-1], folder) if f in folders) for folder in folders)
    return tuple(dict.fromkeys(outermost))


def argument_inside(word: str) -> str:
    """A path typed on Windows, as the container sees it."""
    option, equals, value = word.rpartition("=")
    if sys.platform != "win32" or not os.path.exists(value):
        return word
    return option + equals + (host.inside(Path(value)) if Path(value).is_absolute() else Path(value).as_posix())


def _data_folder(directory: Path, text: str) -> Path | None:
    if not re.match(r"/[^/]|\.\.[/\\]|~/|[A-Za-z]:[/\\]", text):
        return None
    with suppress(OSError, ValueError, RuntimeError):
        path = (directory / Path(re.split(r"[*{%]", text)[0]).expanduser()).resolve()
        folder = path if path.is_dir() else path.parent
        is_system = len(folder.parts) > 1 and folder.parts[1] in _SYSTEM_FOLDERS
        if folder.is_dir() and not is_system and str(folder) not in _SHARED_PARENTS and folder != Path.home():
            return folder
    return None


def _module_file(module: str, search_path: Sequence[Path]) -> Path:
    files = local_files(f"{module}.__main__", Path(), search_path) if re.fullmatch(r"\w+(\.\w+)*", module) else None
    if not files or files[-1].name == "__init__.py":
        raise InputError(f"There is no module {module} to run in this folder.", "Run envbuild where `python -m` works.")
    return files[-1]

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

from builder import host
from builder.errors import InputError
from builder.files import encoding_of, fingerprint, read_bytes, read_text, write_atomically
from builder.project.code import Code, Mention, local_files, read_code
from builder.project.notebook import Notebook, read_notebook
from builder.trial.model import Location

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
    code: Code = field(default_factory=Code)
    notebook: Notebook | None = None

    @property
    def identity(self) -> str:
        """Changes with the code, the arguments, the variables, and the files and folders that they name."""
        digests = [hashlib.sha256(read_bytes(file)).hexdigest() for file in self.code.files]
        return fingerprint([self.arguments, self.built_in, self.folders, dict(self.variables), digests, self._data])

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
        if self.notebook:
            return "--with jupyterlab --port 8888 -- jupyter lab"
        return f"-- python {shlex.join(self.arguments)}"

    def locate(self, file: str, line: int) -> Location | None:
        if not (self.directory and self.script) or file.startswith("<") or "-packages/" in file:
            return None
        path = posixpath.normpath(posixpath.join(host.inside(self.directory), file))
        if self.notebook and path == self.arguments[0]:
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
    code_folders: Sequence[Path] = (),
    generated: Path,
) -> Program:
    """`generated` is where a notebook's script may be written."""
    directory = Path.cwd()
    script = _module_file(target, [directory, *code_folders]) if is_module else find_script(target)
    notebook = read_notebook(script) if script.suffix.lower() == ".ipynb" else None
    entry, on_path = script, list(code_folders)
    start: tuple[str, ...] = ("-m", target) if is_module else (Path(os.path.relpath(script)).as_posix(),)
    if notebook:
        entry = generated / fingerprint(notebook.script) / "notebook.py"
        write_atomically(entry, notebook.script)
        directory, start, on_path = script.parent, (host.inside(entry),), [script.parent, *on_path]
        variables = {"MPLBACKEND": "Agg", **variables}
    if on_path:
        variables = {**variables, "PYTHONPATH": ":".join(map(host.inside, on_path))}
    code = read_code(entry, [directory if is_module else script.parent, *code_folders, directory])
    named = [*code.strings, *(word.rpartition("=")[2] for word in arguments), *variables.values()]
    return Program(
        arguments=(*start, *map(argument_inside, arguments)),
        script=script,
        directory=directory,
        folders=project_folders(directory, [script.parent, *code_folders, *mounts], named),
        read_only=(entry.parent,) if notebook else (),
        variables=variables,
        code=code,
        notebook=notebook,
    )


def find_script(target: str) -> Path:
    path = Path(target)
    if path.is_dir():
        raise InputError(f"{target} is a folder.", "Name the script or notebook in it that trains.")
    if not path.is_file():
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
    if sys.platform != "win32" or not Path(value).exists():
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

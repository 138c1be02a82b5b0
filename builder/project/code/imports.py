"""Following a script's imports through the project: which files run, and what they need from outside."""

import os
import sys
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from builder.catalog.packages import package_of
from builder.model.framework import framework_among
from builder.project.code.source_file import Certainty, Mention, SourceFile, read_source_file, sure_to_run
from builder.project.code.training_calls import TrainingCalls, training_calls

MAX_MODULES = 2000
_NAMES_THAT_SHOW_A_VERSION = 3
"""Fewer old names, on lines that may never run, are often what a port has left behind."""
_GONE_FROM_THE_STANDARD_LIBRARY = {"distutils", "imp", "cgi", "imghdr", "pipes", "asyncore", "tomllib"}
_STANDARD_LIBRARY = sys.stdlib_module_names | _GONE_FROM_THE_STANDARD_LIBRARY | {"__main__"}


@dataclass
class Code:
    """What a program's files say, taken together."""

    files: list[Path] = field(default_factory=list)
    imports: dict[str, Mention] = field(default_factory=dict)
    """The modules from outside the project that the code will or may import. Optional ones are not among them."""
    extra_import_folders: list[Path] = field(default_factory=list)
    """The project's folders that hold imported modules, and that Python would not search by itself."""
    strings: set[str] = field(default_factory=set)
    joined_paths: set[str] = field(default_factory=set)
    windows_paths: list[Mention] = field(default_factory=list)
    """The Windows paths on lines that are sure to run."""
    tensorflow_1: Mention | None = None
    """A use of what only TensorFlow 1 has, if the code needs that version."""
    training: TrainingCalls = field(default_factory=TrainingCalls)


@dataclass(frozen=True)
class Entries:
    """The files at which a program's code starts."""

    main: Path
    """The file that is sure to run."""
    others: Sequence[Path] = ()
    """The files that may run."""
    main_is_notebook: bool = False
    patched: Mapping[Path, Path] = field(default_factory=dict)
    """The files that are read in place of the user's, as in a Program."""

    @property
    def files(self) -> list[Path]:
        return [self.main, *self.others]


def read_code(entries: Entries, search_path: Sequence[Path], project_folders: Sequence[Path]) -> Code:
    """Reads the entry files and the project's modules that they import.

    Python itself looks in `search_path`. A module that is not there is looked for in `project_folders`.
    """
    graph = _ImportGraph(entries, search_path, project_folders)
    training = training_calls({file: source.outline for file, source in graph.sources.items()})
    code = Code(files=list(graph.sources), extra_import_folders=graph.extra_import_folders, training=training)
    sure_of_version_1: list[Mention] = []
    likely_of_version_1: list[Mention] = []
    for file, file_certainty in graph.certainties().items():
        source = graph.sources[file]
        code.strings |= source.strings
        code.joined_paths |= source.joined_paths
        for mention in source.imports:
            if mention in graph.from_outside:
                certainty = min(file_certainty, graph.certainty_of(mention))
                _add_import(code, replace(mention, certainty=certainty))
        if file_certainty is Certainty.CERTAIN:
            running = source.functions_sure_to_run()
            sure_of_version_1 += sure_to_run(source.tensorflow_1, running)
            code.windows_paths += sure_to_run(source.windows_paths, running)
        likely_of_version_1 += [each for each in source.tensorflow_1 if file_certainty and graph.certainty_of(each)]
    if sure_of_version_1 or len({each.text for each in likely_of_version_1}) >= _NAMES_THAT_SHOW_A_VERSION:
        code.tensorflow_1 = [*sure_of_version_1, *likely_of_version_1][0]
    return code


def _add_import(code: Code, mention: Mention) -> None:
    """Records an import, unless it is optional or the module has a surer mention already."""
    if mention.certainty is Certainty.OPTIONAL:
        return
    known = code.imports.get(mention.text)
    if known is None or mention.certainty > known.certainty:
        code.imports[mention.text] = mention


class _ImportGraph:
    """The files of the project that an import could reach, and the imports between them."""

    def __init__(self, entries: Entries, search_path: Sequence[Path], project_folders: Sequence[Path]) -> None:
        self.sources: dict[Path, SourceFile] = {}
        self.from_outside: set[Mention] = set()
        self.extra_import_folders: list[Path] = []
        self._entries = entries
        self._search_path = search_path
        self._project_folders = project_folders
        self._added_folders: list[Path] = []
        self._imported_files: dict[Mention, list[Path]] = {}
        self._used_names: set[str] = set()
        pending = deque(entries.files)
        while pending and len(self.sources) < MAX_MODULES:
            file = pending.popleft()
            if file not in self.sources:
                pending += self._read(file)

    def certainties(self) -> dict[Path, Certainty]:
        """Returns how sure each file is to run: as sure as the surest chain of imports that leads to it."""
        found = dict.fromkeys(self.sources, Certainty.OPTIONAL)
        pending = [(entry, Certainty.POSSIBLE) for entry in self._entries.others]
        pending.append((self._entries.main, Certainty.CERTAIN))
        while pending:
            file, certainty = pending.pop()
            if file in found and certainty > found[file]:
                found[file] = certainty
                for mention in self.sources[file].imports:
                    onward = min(certainty, self.certainty_of(mention))
                    pending += [(imported, onward) for imported in self._imported_files[mention]]
        return found

    def certainty_of(self, mention: Mention) -> Certainty:
        """Returns how sure a line is to run once its file does. A function that nothing names never runs."""
        if mention.function is None:
            return mention.certainty
        if mention.function not in self._used_names:
            return Certainty.OPTIONAL
        return min(mention.certainty, Certainty.POSSIBLE)

    def _read(self, file: Path) -> list[Path]:
        """Reads a file, and returns the project's files that it imports."""
        is_notebook = self._entries.main_is_notebook and file == self._entries.main
        patched = self._entries.patched.get(file.resolve())
        source = read_source_file(file, is_main=file in self._entries.files, is_notebook=is_notebook, patched=patched)
        self.sources[file] = source
        self._used_names |= source.used_names | source.strings
        for added in source.added_to_path:
            self._add_to_path(added, file)
        imported = []
        for mention in source.imports:
            self._imported_files[mention] = self._follow(mention)
            imported += self._imported_files[mention]
        return imported

    def _add_to_path(self, added: str, file: Path) -> None:
        """Records a folder that the code adds to sys.path. It may be relative to the file or to a project folder."""
        for base in (file.parent, *self._project_folders):
            folder = Path(os.path.normpath(base / added.strip("/")))
            if os.path.isdir(folder):
                self._added_folders.append(folder)

    def _follow(self, an_import: Mention) -> list[Path]:
        """Returns the project's files that the import runs, and records one that needs a package from outside."""
        module = an_import.text
        files = local_files(module, an_import.file, self._search_path)
        if files is not None:
            return files
        if module.startswith(".") or _top_level(module) in _STANDARD_LIBRARY:
            return []
        files = self._borrow(module, an_import.file)
        if files is None:
            self.from_outside.add(an_import)
        return files or []

    def _borrow(self, module: str, importer: Path) -> list[Path] | None:
        """Looks for a module in the project's folders that Python would not search by itself."""
        top = _top_level(module)
        for folder in (*self._project_folders, *self._added_folders):
            # Collections of examples name their folders and files after the libraries that they show.
            if _is_well_known(top) and not (folder / top / "__init__.py").is_file():
                continue
            files = local_files(module, importer, [folder])
            if files is not None:
                if folder not in self.extra_import_folders:
                    self.extra_import_folders.append(folder)
                return files
        return None


def local_files(module: str, importer: Path, search_path: Sequence[Path]) -> list[Path] | None:
    """Returns the project's files that importing `module` runs, or None if it is not the project's."""
    name = module.lstrip(".")
    levels_up = len(module) - len(name)
    roots = importer.parents[levels_up - 1 : levels_up] if levels_up else search_path
    for root in roots:
        if files := _files_along(name, root):
            return files
    # A folder with no __init__.py loses to an installed package of its name, so it counts only if it holds code.
    top = _top_level(name)
    if not _is_well_known(top) and any(_holds_code(root / top) for root in search_path):
        return []
    return None


def _files_along(module: str, root: Path) -> list[Path]:
    """Returns the files of `a`, `a.b` and `a.b.c`, as far as they exist, for the module `a.b.c`."""
    files = []
    place = root
    for part in module.split("."):
        place /= part
        for file in (place / "__init__.py", place.with_name(f"{place.name}.py")):
            if os.path.isfile(file):
                files.append(file)
    return files


def _holds_code(folder: Path) -> bool:
    return any(folder.glob("*.py"))


def _top_level(module: str) -> str:
    return module.partition(".")[0]


def _is_well_known(module: str) -> bool:
    return framework_among([module]) is not None or package_of(module) is not None

"""Following a script's imports through the project: which files run, and what they need from outside."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from builder.catalog.packages import package_of
from builder.project.source_file import Certainty, Mention, SourceFile, read_source_file

MAX_MODULES = 2000
_GONE_FROM_THE_STANDARD_LIBRARY = {"distutils", "imp", "cgi", "imghdr", "pipes", "asyncore", "tomllib"}
_STANDARD_LIBRARY = sys.stdlib_module_names | _GONE_FROM_THE_STANDARD_LIBRARY | {"__main__"}


@dataclass
class Code:
    files: list[Path] = field(default_factory=list)
    imports: dict[str, Mention] = field(default_factory=dict)
    """The modules from outside the project that the code will or may import. Optional ones are not among them."""
    borrowed_folders: list[Path] = field(default_factory=list)
    """The project's folders that hold imported modules, and that Python would not search by itself."""
    strings: set[str] = field(default_factory=set)
    windows_paths: list[Mention] = field(default_factory=list)
    """Those on lines that are sure to run."""
    tensorflow_1: list[Mention] = field(default_factory=list)
    """Those on lines that are sure to run."""


def read_code(entries: Sequence[Path], search_path: Sequence[Path], other_folders: Sequence[Path] = ()) -> Code:
    """Follows local modules from the first entry, which is sure to run, and from the others, which may.

    Python itself looks in `search_path`. A module that is not there is looked for in `other_folders`.
    """
    walk = _Walk(entries, search_path, other_folders)
    code = Code(files=list(walk.sources), borrowed_folders=walk.borrowed_folders)
    for file, certainty in walk.certainties().items():
        source = walk.sources[file]
        code.strings |= source.strings
        for mention in source.imports:
            if mention in walk.from_outside:
                _add_import(code, replace(mention, certainty=min(certainty, walk.certainty_of(mention))))
        if certainty is Certainty.CERTAIN:
            running = source.functions_sure_to_run()
            code.tensorflow_1 += _sure_to_run(source.tensorflow_1, running)
            code.windows_paths += _sure_to_run(source.windows_paths, running)
    return code


def _add_import(code: Code, mention: Mention) -> None:
    known = code.imports.get(mention.text)
    if mention.certainty > (known.certainty if known else Certainty.OPTIONAL):
        code.imports[mention.text] = mention


def _sure_to_run(mentions: list[Mention], running: set[str | None]) -> list[Mention]:
    return [mention for mention in mentions if mention.certainty is Certainty.CERTAIN and mention.function in running]


class _Walk:
    """Reads every file that an import could reach."""

    def __init__(self, entries: Sequence[Path], search_path: Sequence[Path], other_folders: Sequence[Path]) -> None:
        self.sources: dict[Path, SourceFile] = {}
        self.from_outside: set[Mention] = set()
        self.borrowed_folders: list[Path] = []
        self._entries = entries
        self._search_path = search_path
        self._project_folders = other_folders
        self._other_folders = list(other_folders)
        self._local: dict[Mention, list[Path]] = {}
        self._used_names: set[str] = set()
        queue = list(entries)
        for file in queue:
            if file not in self.sources and len(self.sources) < MAX_MODULES:
                queue += self._read(file)

    def certainties(self) -> dict[Path, Certainty]:
        """Returns how sure each file is to run: as sure as the surest chain of imports that leads to it."""
        found = dict.fromkeys(self.sources, Certainty.OPTIONAL)
        pending = [(entry, Certainty.POSSIBLE) for entry in self._entries[1:]]
        pending.append((self._entries[0], Certainty.CERTAIN))
        while pending:
            file, certainty = pending.pop()
            if file in found and certainty > found[file]:
                found[file] = certainty
                for mention in self.sources[file].imports:
                    onward = min(certainty, self.certainty_of(mention))
                    pending += [(imported, onward) for imported in self._local.get(mention, ())]
        return found

    def certainty_of(self, an_import: Mention) -> Certainty:
        """Returns how sure an import is to run once its file does. A function that nothing names never runs."""
        if an_import.function is None:
            return an_import.certainty
        if an_import.function not in self._used_names:
            return Certainty.OPTIONAL
        return min(an_import.certainty, Certainty.POSSIBLE)

    def _read(self, file: Path) -> list[Path]:
        """Returns the project's files that this one imports."""
        source = read_source_file(file, is_main=file in self._entries)
        self.sources[file] = source
        self._used_names |= source.used_names | source.strings
        for added in source.added_to_path:
            bases = (file.parent, *self._project_folders)
            folders = (Path(os.path.normpath(base / added.strip("/"))) for base in bases)
            self._other_folders += [folder for folder in folders if os.path.isdir(folder)]
        imported = []
        for mention in source.imports:
            top = mention.text.split(".")[0]
            files = local_files(mention.text, file, self._search_path)
            if files is None and top and top not in _STANDARD_LIBRARY:
                files = self._borrow(mention.text, file)
                if files is None:
                    self.from_outside.add(mention)
            self._local[mention] = files or []
            imported += files or []
        return imported

    def _borrow(self, module: str, importer: Path) -> list[Path] | None:
        top = module.split(".")[0]
        for folder in self._other_folders:
            # Collections of examples name their folders and files after the libraries that they show.
            if _is_well_known(top) and not (folder / top / "__init__.py").is_file():
                continue
            files = local_files(module, importer, [folder])
            if files is not None:
                if folder not in self.borrowed_folders:
                    self.borrowed_folders.append(folder)
                return files
        return None


def local_files(module: str, importer: Path, search_path: Sequence[Path]) -> list[Path] | None:
    """Returns the project's files that importing `module` runs, or None if it is not the project's."""
    level = len(module) - len(module.lstrip("."))
    parts = module[level:].split(".")
    for root in importer.parents[level - 1 : level] if level else search_path:
        places = [root.joinpath(*parts[: n + 1]) for n in range(len(parts))]
        candidates = (file for place in places for file in (place / "__init__.py", place.with_name(f"{place.name}.py")))
        if found := [file for file in candidates if os.path.isfile(file)]:
            return found
    # A folder with no __init__.py loses to an installed package of its name, so it counts only if it holds code.
    if not _is_well_known(parts[0]) and any(any((root / parts[0]).glob("*.py")) for root in search_path):
        return []
    return None


def _is_well_known(module: str) -> bool:
    return module == "tensorflow" or package_of(module) is not None

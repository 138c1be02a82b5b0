"""What a name in the user's code stands for, going by imports, aliases and the project's own modules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path

import libcst as cst
from libcst import metadata

from builder.catalog.keras import in_keras
from builder.project.code.imports import local_files
from builder.rewriting.trees import Import, Tree, imported_module, tree_of


@dataclass(frozen=True)
class _OwnDefinition:
    file: Path
    node: cst.CSTNode


_Meaning = str | _OwnDefinition
"""A full dotted name, such as numpy.float, or a definition in the project."""


class Meanings:
    """Resolves the names in a project's files.

    A name can have several meanings: it may be imported in two branches, or come from one of two star imports.
    """

    def __init__(self, texts: Mapping[Path, str], search_path: Sequence[Path]) -> None:
        """`texts` has the code of each of the project's files, by its real path."""
        self._texts = texts
        self._search_path = search_path
        self._following: set[tuple[Path, str]] = set()
        """The names that are being looked up now. Modules may import each other in a circle."""

    def tree(self, file: Path) -> Tree:
        return tree_of(self._texts[file])

    def of(self, file: Path, node: cst.CSTNode) -> list[str]:
        """Returns the full names from outside the project that an expression stands for."""
        return self._from_outside(file, self._of_node(file, node))

    def of_name(self, file: Path, name: str, at: cst.CSTNode) -> list[str]:
        """Returns the full names from outside the project that a plain name would stand for at this node."""
        return self._from_outside(file, self._of_name(file, name, self.tree(file).scopes.get(at)))

    def matches(self, file: Path, node: cst.CSTNode, patterns: Sequence[str]) -> bool:
        """Tells whether an expression stands for a name that fits one of these shell patterns."""
        if not patterns or "*" in patterns:
            return bool(patterns)
        names = [in_keras(name) for name in self.of(file, node)]
        return any(fnmatchcase(name, pattern) for name, pattern in product(names, patterns))

    def derives_from(self, file: Path, definition: cst.ClassDef, patterns: Sequence[str]) -> bool:
        waiting = [_OwnDefinition(file, definition)]
        seen = set(waiting)
        while waiting:
            own = waiting.pop()
            for base in own.node.bases if isinstance(own.node, cst.ClassDef) else ():
                if self.matches(own.file, base.value, patterns):
                    return True
                for meaning in self._of_node(own.file, base.value):
                    if isinstance(meaning, _OwnDefinition) and meaning not in seen:
                        seen.add(meaning)
                        waiting.append(meaning)
        return False

    def is_own_module(self, file: Path, dotted: str) -> bool:
        """Tells whether a name that this file imports lies in the project."""
        return dotted.startswith(".") or local_files(dotted, file, self._search_path) is not None

    def project_defines(self, function: str) -> bool:
        return any(f"def {function}(" in text for text in self._texts.values())

    def _from_outside(self, file: Path, meanings: Sequence[_Meaning]) -> list[str]:
        if any(isinstance(meaning, _OwnDefinition) for meaning in meanings):
            return []
        return [name for name in meanings if isinstance(name, str) and not self.is_own_module(file, name)]

    def _of_node(self, file: Path, node: cst.CSTNode) -> list[_Meaning]:
        if isinstance(node, cst.Name):
            return self._of_name(file, node.value, self.tree(file).scopes.get(node))
        meanings = []
        if isinstance(node, cst.Attribute):
            for owner in self._of_node(file, node.value):
                if isinstance(owner, str):
                    meanings += self._member(file, owner, node.attr.value)
        return meanings

    def _of_name(self, file: Path, name: str, scope: metadata.Scope | None) -> list[_Meaning]:
        if scope is None or (file, name) in self._following:
            return []
        self._following.add((file, name))
        meanings = []
        for assignment in scope[name]:
            if isinstance(assignment, metadata.Assignment):
                meanings += self._of_binding(file, name, assignment.node)
        if not scope[name]:
            meanings = self._from_star_imports(file, name)
        self._following.remove((file, name))
        return list(dict.fromkeys(meanings))

    def _of_binding(self, file: Path, name: str, binding: cst.CSTNode) -> list[_Meaning]:
        if isinstance(binding, Import):
            return self._of_import(file, name, binding)
        parents = self.tree(file).parents
        if isinstance(parents[binding], cst.AssignTarget):
            assignment = cst.ensure_type(parents[parents[binding]], cst.Assign)
            if aliased := self._of_node(file, assignment.value):
                return aliased
        return [_OwnDefinition(file, binding)]

    def _of_import(self, file: Path, name: str, statement: Import) -> list[_Meaning]:
        for alias in () if isinstance(statement.names, cst.ImportStar) else statement.names:
            imported = alias.evaluated_name
            if (alias.evaluated_alias or imported.partition(".")[0]) != name:
                continue
            if isinstance(statement, cst.ImportFrom):
                return self._member(file, imported_module(statement), imported)
            return [imported if alias.asname else name]
        return []

    def _from_star_imports(self, file: Path, name: str) -> list[_Meaning]:
        meanings = []
        for statement in self.tree(file).nodes(cst.ImportFrom):
            if isinstance(statement.names, cst.ImportStar):
                meanings += self._member(file, imported_module(statement), name)
        return meanings

    def _member(self, importer: Path, module: str, name: str) -> list[_Meaning]:
        """Returns the meanings of `module.name`. In one of the project's own modules, it is followed to its source."""
        dotted = module + name if module.endswith(".") else f"{module}.{name}"
        own_file = self._file_of(importer, module)
        if own_file is None or self._file_of(importer, dotted):
            return [dotted]
        tree = self.tree(own_file)
        return self._of_name(own_file, name, tree.scopes[tree.module])

    def _file_of(self, importer: Path, module: str) -> Path | None:
        files = local_files(module, importer, self._search_path)
        if not files:
            return None
        file = files[-1]
        name = file.parent.name if file.name == "__init__.py" else file.stem
        is_the_module = module.endswith(".") or name == module.rpartition(".")[2]
        return file.resolve() if is_the_module and file.resolve() in self._texts else None

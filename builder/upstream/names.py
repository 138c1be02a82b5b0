"""Finding what a dotted name stands for in a release, through re-exports, star imports and base classes.

Python can make names in ways that no parser follows. So a caller first checks that this agrees with the release in
which the error was seen, and then trusts only the differences between releases.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from builder.model.upstream import Excerpt
from builder.upstream.release_file import Function, ReleaseFile, statements_in, strings_in
from builder.upstream.sources import Sources

_EDITS_ITS_OWN_NAMES = re.compile(r"sys\.modules\[__name__\] =|globals\(\)[.\[]")


@dataclass(frozen=True)
class Module:
    name: str
    path: str

    @property
    def excerpt(self) -> Excerpt:
        return Excerpt(self.path)


@dataclass(frozen=True)
class Binding:
    """The statement that gives a name its value."""

    name: str
    file: ReleaseFile
    statement: ast.stmt

    @property
    def excerpt(self) -> Excerpt:
        return self.file.heading_of(self.statement)


Definition = Module | Binding


def find(sources: Sources, dotted: str) -> Definition | None:
    """Returns the module or the statement that provides the name. That may be an import."""
    return _Finder(sources).find(dotted)


def find_original(sources: Sources, dotted: str) -> Definition | None:
    """Returns where the name was defined. Unlike `find`, it follows imports and aliases."""
    finder = _Finder(sources)
    found = finder.find(dotted)
    return finder.original(found) if found else None


def find_methods(sources: Sources, dotted_class: str, name: str) -> list[Binding]:
    """Returns the methods of that name which a class and its bases define, the nearest first."""
    finder = _Finder(sources)
    methods = []
    for owner in finder.with_bases(finder.find(dotted_class)):
        for statement in statements_in(owner.statement):
            if isinstance(statement, Function) and statement.name == name:
                methods.append(Binding(name, owner.file, statement))
    return methods


class _Finder:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._following: set[Binding] = set()
        """The imports that are being followed now. A package often imports its own submodule by its full name."""

    def find(self, dotted: str) -> Definition | None:
        if module := self._module(dotted):
            return module
        parent_name, _, name = dotted.rpartition(".")
        parent = self.find(parent_name) if parent_name else None
        return self._member(self.original(parent), name) if parent else None

    def original(self, definition: Definition) -> Definition:
        """Follows an import or an alias as far as it can be followed."""
        if isinstance(definition, Module) or definition in self._following:
            return definition
        self._following.add(definition)
        target = self._target_of(definition)
        original = self.original(target) if target else definition
        self._following.remove(definition)
        return original

    def with_bases(self, definition: Definition | None) -> Iterator[Binding]:
        """Yields a class, and then those of its bases that this release defines."""
        classes: list[Binding] = []
        waiting = [definition]
        while waiting:
            found = waiting.pop(0)
            found = self.original(found) if found else None
            if isinstance(found, Binding) and isinstance(found.statement, ast.ClassDef) and found not in classes:
                classes.append(found)
                yield found
                waiting += [self._value_of(base, found.file) for base in found.statement.bases]

    def _module(self, dotted: str) -> Module | None:
        paths = self._sources.locations(dotted)
        return Module(dotted, paths[0]) if paths else None

    def _member(self, parent: Definition, name: str) -> Definition | None:
        if isinstance(parent, Module):
            return self._module(f"{parent.name}.{name}") or self._in_module(parent.name, name)
        if not isinstance(parent.statement, ast.ClassDef):
            return parent  # It cannot be looked into, so any member is taken to exist.
        for owner in self.with_bases(parent):
            if member := _in_class(owner, name):
                return member
        return None

    def _in_module(self, module: str, name: str) -> Binding | None:
        for file in self._files_that_may_have(module, name):
            if found := self._in_file(file, name, visited=set()) or _made_at_run_time(name, file):
                return found
        return None

    def _in_file(self, file: ReleaseFile, name: str, visited: set[str]) -> Binding | None:
        """Returns the statement that binds the name in this file, or in one that the file imports with a star.

        `visited` holds the files that star imports have led to, since those may go in a circle.
        """
        visited.add(file.path)
        if bound := _binding_among(file.statements, name, file):
            return bound
        for module in _star_imports(file):
            for other in self._files_that_may_have(module, name):
                found = None if other.path in visited else self._in_file(other, name, visited)
                if found and _exports(other, found):
                    return found
        return None

    def _files_that_may_have(self, module: str, name: str) -> Iterator[ReleaseFile]:
        """Yields the module's files whose text has the name or a star import. That spares parsing most files."""
        if not self._sources.provides(module):
            return
        for path in self._sources.locations(module):
            file = self._sources.file(path) if path.endswith(".py") else None
            if file and (name in file.text or "import *" in file.text):
                yield file

    def _target_of(self, binding: Binding) -> Definition | None:
        statement = binding.statement
        if isinstance(statement, ast.Assign):
            return self._value_of(statement.value, binding.file)
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            return None
        for alias in statement.names:
            if _name_bound_by(alias) != binding.name:
                continue
            if isinstance(statement, ast.ImportFrom):
                dotted = f"{_imported_module(statement, binding.file)}.{alias.name}"
            else:
                dotted = alias.name if alias.asname else binding.name
            return self.find(dotted) if self._sources.provides(dotted) else None
        return None

    def _value_of(self, expression: ast.expr, file: ReleaseFile) -> Definition | None:
        """Returns what a name such as `base.Layer` stands for in this file."""
        if isinstance(expression, ast.Name):
            return self._in_file(file, expression.id, visited=set())
        if isinstance(expression, ast.Attribute) and (parent := self._value_of(expression.value, file)):
            return self._member(self.original(parent), expression.attr)
        return None


def _in_class(owner: Binding, name: str) -> Binding | None:
    """Returns the statement that binds a member: in the body of the class, or else an assignment to `self`."""
    if name not in owner.file.text:
        return None
    if bound := _binding_among(statements_in(owner.statement), name, owner.file):
        return bound
    for node in ast.walk(owner.statement):
        if isinstance(node, ast.Assign) and any(_is_own_attribute(target, name) for target in node.targets):
            return Binding(name, owner.file, node)
    return None


def _is_own_attribute(target: ast.expr, name: str) -> bool:
    if not (isinstance(target, ast.Attribute) and target.attr == name):
        return False
    return isinstance(target.value, ast.Name) and target.value.id == "self"


def _binding_among(statements: Iterable[ast.stmt], name: str, file: ReleaseFile) -> Binding | None:
    for statement in statements:
        if name in _names_bound_by(statement):
            return Binding(name, file, statement)
    return None


def _names_bound_by(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.ClassDef | Function):
        yield statement.name
    elif isinstance(statement, ast.Import | ast.ImportFrom):
        yield from map(_name_bound_by, statement.names)
    elif isinstance(statement, ast.Assign | ast.AnnAssign):
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                yield node.id


def _name_bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _made_at_run_time(name: str, file: ReleaseFile) -> Binding | None:
    """Returns the string that lists the name, in a module that makes its names at run time.

    Pillow does that for its deprecated names.
    """
    if not _is_quoted(name, file):
        return None
    if not (_binding_among(file.statements, "__getattr__", file) or _EDITS_ITS_OWN_NAMES.search(file.text)):
        return None
    in_sets: list[ast.expr] = []  # A set has no values to give. NumPy keeps the names that it warns of in one.
    for node in ast.walk(file.tree):
        if isinstance(node, ast.Set):
            in_sets += node.elts
        elif isinstance(node, ast.Constant) and node.value == name and node not in in_sets:
            return Binding(name, file, ast.copy_location(ast.Expr(node), node))
    return None


def _exports(file: ReleaseFile, binding: Binding) -> bool:
    """Tells whether a star import of the file brings a name that the file has."""
    listing = _binding_among(file.statements, "__all__", file)
    if not listing or "dir()" in ast.unparse(listing.statement):
        return not binding.name.startswith("_")
    is_a_builtin = isinstance(binding.statement, ast.ImportFrom) and binding.statement.module == "builtins"
    if is_a_builtin:  # A file has many reasons to quote a name such as "object".
        return binding.name in strings_in(listing.statement)
    takes_in_other_lists = binding.file != file and file.text.count("__all__") > 1
    return takes_in_other_lists or _is_quoted(binding.name, file)


def _is_quoted(name: str, file: ReleaseFile) -> bool:
    return f'"{name}"' in file.text or f"'{name}'" in file.text


def _star_imports(file: ReleaseFile) -> Iterator[str]:
    for statement in file.statements:
        if isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*":
            yield _imported_module(statement, file)


def _imported_module(statement: ast.ImportFrom, file: ReleaseFile) -> str:
    if not statement.level:
        return statement.module or ""
    parts = file.package.split(".")
    parts = parts[: len(parts) - (statement.level - 1)]
    if statement.module:
        parts.append(statement.module)
    return ".".join(parts)

"""The things in a release's source that go with a failure. Each can be looked for in any other release."""

import ast
import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from builder.model.upstream import Excerpt, Sought
from builder.upstream import names
from builder.upstream.names import Binding
from builder.upstream.ranges import Unreadable
from builder.upstream.release_file import Function, ReleaseFile, strings_in
from builder.upstream.sources import Sources


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """What one release's source says about a symptom."""

    fails: bool
    subject: str
    """The name or the function that this is about."""
    excerpt: Excerpt | None = None
    keyword: str | None = None


class Symptom(Protocol):
    @property
    def sought(self) -> Sought: ...

    def look_in(self, sources: Sources) -> Sighting:
        """Returns what this release's source says about the symptom, or raises Unreadable if it cannot tell."""


@dataclass(frozen=True)
class LacksName:
    """The release lacks a module, or an attribute of a module or of a public class."""

    dotted: str
    refusal: Symptom | None = None
    """The message that says that the name is gone. A module may list a name only to raise that, as NumPy does."""
    sought = Sought.NAME

    def look_in(self, sources: Sources) -> Sighting:
        found = names.find(sources, self.dotted)
        if found and self.refusal and self.refusal.look_in(sources).fails:
            found = None
        return Sighting(fails=not found, subject=self.dotted, excerpt=found.excerpt if found else None)


@dataclass(frozen=True)
class LacksKeyword:
    """A public function, class or method of the release does not take a keyword argument."""

    dotted: str
    keyword: str
    sought = Sought.KEYWORD

    def look_in(self, sources: Sources) -> Sighting:
        functions = self._functions_called(sources)
        for function in functions:
            if _takes(function.statement, self.keyword):
                return Sighting(fails=False, subject=self.dotted, excerpt=function.excerpt, keyword=self.keyword)
            if not _passes_keywords_on(function.statement):
                break
        excerpt = functions[0].excerpt if functions else None
        return Sighting(fails=True, subject=self.dotted, excerpt=excerpt, keyword=self.keyword)

    def _functions_called(self, sources: Sources) -> list[Binding]:
        """Returns the function that gets the arguments, and then those of its base classes."""
        found = names.find_original(sources, self.dotted)
        if not isinstance(found, Binding):
            return []
        if isinstance(found.statement, ast.ClassDef):
            return names.find_methods(sources, self.dotted, "__init__")
        owner, _, name = self.dotted.rpartition(".")
        return names.find_methods(sources, owner, name) or [found]


@dataclass(frozen=True)
class LacksMethod:
    """No class of the release has a method. It is for a class that is not public, or that is the user's own."""

    name: str
    around: str
    """A path in the package."""
    keyword: str | None = None
    """An argument that the method must also take."""

    @property
    def sought(self) -> Sought:
        return Sought.KEYWORD if self.keyword else Sought.NAME

    def look_in(self, sources: Sources) -> Sighting:
        if not sources.is_small(self.around):
            raise Unreadable("The package is too large to search.")
        excerpt = self._heading_in(sources)
        return Sighting(fails=not excerpt, subject=self.name, excerpt=excerpt, keyword=self.keyword)

    def _heading_in(self, sources: Sources) -> Excerpt | None:
        for file in sources.search(re.compile(rf"def {self.name}\("), around=self.around):
            if self.keyword and self.keyword not in file.text:
                continue
            for qualified, function in file.functions.items():
                is_the_method = qualified.endswith(f".{self.name}")
                if is_the_method and (not self.keyword or self.keyword in _parameters(function)):
                    return file.heading_of(function)
        return None


@dataclass(frozen=True)
class UsesName:
    """A file of the release asks another package for a name or an argument which that one lacks."""

    path: str
    dotted: str
    sought = Sought.USE

    def look_in(self, sources: Sources) -> Sighting:
        _, _, name = self.dotted.rpartition(".")
        for file in sources.namesakes(self.path):
            for node in ast.walk(file.tree):
                if name in _names_asked_by(node):
                    line = getattr(node, "lineno", 1)
                    return Sighting(fails=True, subject=self.dotted, excerpt=file.excerpt(line, line))
        return Sighting(fails=False, subject=self.dotted)


@dataclass(frozen=True)
class ChangedFunctions:
    """The functions on the traceback. A release that has the same code for all of them is taken to fail alike."""

    code: dict[tuple[str, str], str]
    """The code of each function in the failing release, by its file and its qualified name, the innermost first."""
    sought = Sought.FUNCTION

    def look_in(self, sources: Sources) -> Sighting:
        """Returns a sighting of the innermost function that differs, or else of the innermost of all."""
        sightings = []
        for (path, name), code in self.code.items():
            file, function = _function_like(sources, path, name)
            sightings.append(Sighting(fails=code_of(function) == code, subject=name, excerpt=file.excerpt_of(function)))
            if not sightings[-1].fails:
                return sightings[-1]
        return sightings[0]

    def as_in(self, sources: Sources) -> "ChangedFunctions":
        """Returns the same functions with the code that they have in another release."""
        code = {}
        for path, name in self.code:
            _, function = _function_like(sources, path, name)
            code[path, name] = code_of(function)
        return ChangedFunctions(code)

    def only(self, name: str) -> "ChangedFunctions":
        return ChangedFunctions({place: code for place, code in self.code.items() if place[1] == name})


def code_of(function: Function) -> str:
    """Returns a function's code without its layout, comments, docstring or decorators."""
    bare = copy.copy(function)
    bare.decorator_list = []
    bare.returns = None
    if ast.get_docstring(function) is not None:
        bare.body = function.body[1:]
    return ast.dump(bare)


def _function_like(sources: Sources, path: str, name: str) -> tuple[ReleaseFile, Function]:
    for file in sources.namesakes(path):
        if function := file.functions.get(name):
            return file, function
    raise Unreadable(f"{name} has moved, or is not in this release.")


def _names_asked_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Attribute(attr=name) | ast.keyword(arg=str(name)):
            return [name]
        case ast.alias(name=dotted) | ast.ImportFrom(module=str(dotted)):
            return dotted.split(".")
    return []


def _takes(function: ast.stmt, keyword: str) -> bool:
    """Tells whether a function takes the keyword. One with `**kwargs` takes those that it mentions in a string."""
    if not isinstance(function, Function):
        return False
    if keyword in _parameters(function):
        return True
    return _passes_keywords_on(function) and keyword in strings_in(function)


def _passes_keywords_on(function: ast.stmt) -> bool:
    return isinstance(function, Function) and function.args.kwarg is not None


def _parameters(function: Function) -> Iterator[str]:
    for parameter in (*function.args.args, *function.args.kwonlyargs):
        yield parameter.arg

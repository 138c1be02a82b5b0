"""Reading one Python file without running it: what it imports and names, and how sure each line is to run."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path

from builder.system.files import read_text

_WINDOWS_PATH = re.compile(r"[A-Za-z]:(\\|/(?!/))[^\n]*")
_ONLY_IN_TENSORFLOW_1 = {"contrib", "Session", "InteractiveSession", "placeholder", "get_variable", "variable_scope"}
_IMPORT_LINE = re.compile(r"^[ \t]*(?:from +([\w.]+) +import|import +([\w.]+))")
_ALLOWS_FOR_ABSENCE = re.compile(r"Import|ModuleNotFound|Attribute|\b(Base)?Exception")
_TESTS_THE_SURROUNDINGS = re.compile(
    r"TYPE_CHECKING|platform|os\.name|version|hasattr|exists|find_spec|available|colab"
)


class Certainty(IntEnum):
    OPTIONAL = 0
    """The code does without it, or it never runs."""
    POSSIBLE = 1
    CERTAIN = 2


@dataclass(frozen=True)
class Mention:
    text: str
    file: Path
    line: int
    certainty: Certainty = Certainty.CERTAIN
    """How sure the line is to run once its function, or its file, does."""
    function: str | None = None
    """The plain top-level function that holds it."""


@dataclass
class SourceFile:
    imports: list[Mention] = field(default_factory=list)
    calls: list[Mention] = field(default_factory=list)
    """The calls of functions by their bare names."""
    tensorflow_1: list[Mention] = field(default_factory=list)
    windows_paths: list[Mention] = field(default_factory=list)
    strings: set[str] = field(default_factory=set)
    used_names: set[str] = field(default_factory=set)
    added_to_path: list[str] = field(default_factory=list)
    """The folder names in its calls of sys.path.append and sys.path.insert."""

    def functions_sure_to_run(self) -> set[str | None]:
        """Returns the functions that running this file is sure to call, and None for the file's own top level."""
        sure: set[str | None] = {None}
        while True:
            called = {call.text for call in self.calls if call.certainty is Certainty.CERTAIN and call.function in sure}
            if called <= sure:
                return sure
            sure |= called


def parse_quietly(text: str) -> ast.Module:
    """Parses the user's code without printing Python's warnings about it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)


def read_source_file(file: Path, *, is_main: bool) -> SourceFile:
    text = read_text(file)
    try:
        tree = parse_quietly(text)
    except (SyntaxError, ValueError, RecursionError):  # The trial reports it, in the environment's own Python.
        return _imports_by_pattern(text, file)
    source = SourceFile()
    tensorflow_names = _names_of_tensorflow(tree)
    for node, place in _walk(tree, file, is_main=is_main):
        _record(node, place, source, tensorflow_names)
    return source


def _imports_by_pattern(text: str, file: Path) -> SourceFile:
    source = SourceFile()
    for number, line in enumerate(text.split("\n"), 1):
        if found := _IMPORT_LINE.match(line):
            source.imports.append(Mention(found[1] or found[2], file, number, Certainty.POSSIBLE))
    return source


def _record(node: ast.AST, place: Mention, source: SourceFile, tensorflow_names: set[str]) -> None:
    def mention(text: str) -> Mention:
        return replace(place, text=text, line=getattr(node, "lineno", 1))

    for module in _imported_modules(node):
        source.imports.append(mention(module))
        if module.startswith("tensorflow.contrib"):
            source.tensorflow_1.append(mention("tf.contrib"))
    match node:
        case ast.Name(name) | ast.alias(name, str()):
            source.used_names.add(name)
        case ast.Attribute(owner, attribute):
            source.used_names.add(attribute)
            if attribute in _ONLY_IN_TENSORFLOW_1 and isinstance(owner, ast.Name) and owner.id in tensorflow_names:
                source.tensorflow_1.append(mention(f"tf.{attribute}"))
        case ast.Call(ast.Name(name)):
            source.calls.append(mention(name))
        case ast.Call(ast.Attribute(ast.Attribute(_, "path"), "append" | "insert"), [*_, folder]):
            source.added_to_path.append("/".join(_strings_in(folder)))
        case ast.Constant(str() as text) if len(text) < 1000:
            source.strings.add(text)
            if _WINDOWS_PATH.fullmatch(text):
                source.windows_paths.append(mention(text))


def _strings_in(tree: ast.AST) -> list[str]:
    """Returns the strings in an expression, from left to right."""
    if isinstance(tree, ast.Constant) and isinstance(tree.value, str):
        return [tree.value]
    return [text for child in ast.iter_child_nodes(tree) for text in _strings_in(child)]


def _names_of_tensorflow(tree: ast.AST) -> set[str]:
    """Returns the names that stand for the `tensorflow` module itself, and for nothing else in the file."""
    tensorflow, others = set(), set()
    for node in ast.walk(tree):
        match node:
            case ast.alias("tensorflow", name):
                tensorflow.add(name or "tensorflow")
            case ast.alias(_, str() as name) | ast.Name(name, ast.Store()):
                others.add(name)
    return tensorflow - others


def _walk(tree: ast.Module, file: Path, *, is_main: bool) -> Iterator[tuple[ast.AST, Mention]]:
    """Yields each node with a mention that tells its certainty and its function."""
    top = Mention("", file, 1)
    pending: list[tuple[ast.AST, Mention]] = []
    for statement in reversed(tree.body):
        if isinstance(statement, ast.FunctionDef) and not statement.decorator_list:
            pending += _body_of(statement, top)[::-1]
            pending.append((statement.args, replace(top, certainty=Certainty.POSSIBLE)))
        else:
            pending.append((statement, top))
    while pending:
        node, place = pending.pop()
        yield node, place
        limit = _limit_inside(node, is_main=is_main, in_function=place.function is not None)
        if limit < place.certainty:
            place = replace(place, certainty=limit)
        pending += [(child, place) for child in ast.iter_child_nodes(node)][::-1]


def _body_of(function: ast.FunctionDef, top: Mention) -> list[tuple[ast.AST, Mention]]:
    """Returns a function's statements with their places. From one that may return early on, none is sure to run."""
    place = replace(top, function=function.name)
    body: list[tuple[ast.AST, Mention]] = []
    for statement in function.body:
        returns = any(isinstance(node, ast.Return) for node in ast.walk(statement))
        if returns and statement is not function.body[-1]:
            place = replace(place, certainty=Certainty.POSSIBLE)
        body.append((statement, place))
    return body


def _limit_inside(node: ast.AST, *, is_main: bool, in_function: bool) -> Certainty:
    """Returns how sure the code inside a node is to run, and to matter, once the node is reached."""
    match node:
        case ast.Try(_, handlers) if any(map(_allows_for_absence, handlers)):
            insists = all(re.search(r"\braise\b|exit\(", ast.unparse(handler)) for handler in handlers)
            return Certainty.POSSIBLE if insists and not in_function else Certainty.OPTIONAL
        case ast.With(items) if "suppress(" in ast.unparse(items[0]):
            return Certainty.OPTIONAL
        case ast.If(test) | ast.IfExp(test):
            condition = ast.unparse(test)
            if "__main__" in condition:
                return Certainty.CERTAIN if is_main else Certainty.OPTIONAL
            if _TESTS_THE_SURROUNDINGS.search(condition) or "COLAB" in condition:
                return Certainty.OPTIONAL
            return Certainty.POSSIBLE
        case ast.keyword("default" | "help"):  # An argument on the command line replaces it.
            return Certainty.OPTIONAL
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda() | ast.ExceptHandler() | ast.Match():
            return Certainty.POSSIBLE
    return Certainty.CERTAIN


def _allows_for_absence(handler: ast.ExceptHandler) -> bool:
    return handler.type is None or bool(_ALLOWS_FOR_ABSENCE.search(ast.unparse(handler.type)))


def _imported_modules(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        parent = "." * node.level + (f"{node.module}." if node.module else "")
        return [parent + alias.name.replace("*", "__init__") for alias in node.names]
    return []

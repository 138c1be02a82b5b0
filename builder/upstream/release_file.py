"""One Python file of a release."""

import ast
import re
import string
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from builder.model.upstream import Excerpt
from builder.upstream.ranges import Unreadable

Function = ast.FunctionDef | ast.AsyncFunctionDef

_AROUND_LITERALS = (' f"', " f'", ' r"', " r'", "\\n")
_WITHOUT_SPACES_AND_PUNCTUATION = str.maketrans("", "", string.whitespace + string.punctuation)
_NAME_IN_WARNINGS = "a file of a release"
# Old code has escapes that Python now warns of. `catch_warnings` would not do, since threads parse side by side.
warnings.filterwarnings("ignore", module=_NAME_IN_WARNINGS)


@dataclass(frozen=True)
class ReleaseFile:
    path: str
    text: str = field(repr=False)

    @cached_property
    def tree(self) -> ast.Module:
        try:
            return ast.parse(self.text, _NAME_IN_WARNINGS)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise Unreadable(f"{self.path} cannot be parsed.") from None

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """The statements that run when the file is imported."""
        return list(statements_in(self.tree))

    @cached_property
    def functions(self) -> dict[str, Function]:
        """Every function and method by its qualified name, the outer ones first."""
        return dict(_functions_in(self.tree, prefix=""))

    @cached_property
    def letters(self) -> str:
        return letters_of(self.text)

    @cached_property
    def lines(self) -> list[str]:
        return re.split(r"\r\n|\r|\n", self.text)

    @property
    def package(self) -> str:
        """The dotted name of the folder that holds it, from which its relative imports start."""
        folder, _, _ = self.path.rpartition("/")
        return folder.replace("/", ".")

    def excerpt(self, first: int, last: int) -> Excerpt:
        """Returns these lines. They are numbered from 1, and the last is included."""
        return Excerpt(self.path, first, tuple(self.lines[first - 1 : last]))

    def excerpt_of(self, statement: ast.stmt) -> Excerpt:
        return self.excerpt(statement.lineno, statement.end_lineno or statement.lineno)

    def heading_of(self, statement: ast.stmt) -> Excerpt:
        """Returns a class or a function without its body, and any other statement whole."""
        if isinstance(statement, ast.ClassDef | Function):
            return self.excerpt(statement.lineno, max(statement.body[0].lineno - 1, statement.lineno))
        return self.excerpt_of(statement)

    def function_at(self, line: int) -> str | None:
        """Returns the qualified name of the innermost function that holds this line."""
        innermost = None
        for name, function in self.functions.items():
            if function.lineno <= line <= (function.end_lineno or 0):
                innermost = name
        return innermost


def statements_in(scope: ast.AST) -> Iterator[ast.stmt]:
    """Yields the statements that run in this scope, including those under an `if`, a `try` or a loop."""
    for child in ast.iter_child_nodes(scope):
        if isinstance(child, ast.stmt):
            yield child
        if not isinstance(child, ast.ClassDef | Function | ast.expr):
            yield from statements_in(child)


def strings_in(node: ast.AST) -> Iterator[str]:
    for child in ast.walk(node):
        if isinstance(child, ast.Constant) and isinstance(child.value, str):
            yield child.value


def letters_of(text: str) -> str:
    """Returns the text without what changes when a string is wrapped anew: spaces, punctuation, quotes and prefixes."""
    for piece in _AROUND_LITERALS:
        text = text.replace(piece, "")
    return text.translate(_WITHOUT_SPACES_AND_PUNCTUATION)


def _functions_in(scope: ast.AST, prefix: str) -> Iterator[tuple[str, Function]]:
    for statement in statements_in(scope):
        if isinstance(statement, Function):
            yield prefix + statement.name, statement
        if isinstance(statement, ast.ClassDef | Function):
            yield from _functions_in(statement, f"{prefix}{statement.name}.")

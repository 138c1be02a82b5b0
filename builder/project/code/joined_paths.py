"""Reading the paths that code puts together from parts, such as `Path.home() / "data"`, without running it."""

import ast
import os
import posixpath
from contextlib import suppress
from pathlib import Path

from builder.project.code.syntax_trees import children_of

UNKNOWN = "*"
"""The placeholder for a part of a path that is known only when the code runs."""
_LONGEST_PATH = 1000
_JOINING_FUNCTIONS = {"join", "joinpath", "Path", "PurePath", "PosixPath"}
_SAME_PATH_FUNCTIONS = {
    "str",
    "fspath",
    "expanduser",
    "abspath",
    "realpath",
    "normpath",
    "resolve",
    "absolute",
    "as_posix",
}
"""The functions and methods that return a path to the same place."""


def joined_paths(tree: ast.Module, file: Path) -> set[str]:
    """Returns the paths that a file's code joins from parts, with UNKNOWN for each part that cannot be read."""
    collector = _PathCollector(file)
    with suppress(RecursionError):
        collector.visit(tree)
    return collector.paths


class _PathCollector:
    def __init__(self, file: Path) -> None:
        self.paths: set[str] = set()
        self._values = {"__file__": file.as_posix()}

    def visit(self, node: ast.AST) -> None:
        """Records the outermost expression that joins parts, and none of the shorter paths inside it."""
        if _joins(node):
            path = self._value(node)
            if not path.startswith(UNKNOWN):
                self.paths.add(path)
                return
        for child in children_of(node):
            self.visit(child)
        if isinstance(node, ast.Assign):
            for target in node.targets:
                self._assign(target, node.value)
        elif isinstance(node, ast.AnnAssign) and node.value:
            self._assign(node.target, node.value)

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name):
            self._values[target.id] = self._value(value)[:_LONGEST_PATH]

    def _value(self, node: ast.AST) -> str:
        match node:
            case ast.Constant(str() as text):
                return text
            case ast.Name(name):
                return self._values.get(name, UNKNOWN)
            case ast.Attribute(_, "pardir"):
                return ".."
            case ast.Attribute(_, "sep"):
                return "/"
            case ast.Attribute(owner, "parent"):
                return _parent(self._value(owner))
            case ast.Subscript(ast.Attribute(owner, "parents"), ast.Constant(int() as level)):
                path = self._value(owner)
                for _ in range(min(level, path.count("/")) + 1):
                    path = _parent(path)
                return path
            case ast.Subscript(ast.Attribute(_, "environ"), ast.Constant("HOME")):
                return "~"
            case ast.BinOp(left, ast.Div(), right):
                return posixpath.join(self._value(left), self._value(right))
            case ast.BinOp(left, ast.Add(), right):
                return self._value(left) + self._value(right)
            case ast.JoinedStr(parts):
                return "".join(self._value(part) for part in parts)
            case ast.FormattedValue(value):
                return self._value(value)
            case ast.Call():
                return self._call_result(node)
        return UNKNOWN

    def _call_result(self, call: ast.Call) -> str:
        name = _function_name(call)
        parts = [self._value(argument) for argument in call.args]
        is_method = name == "joinpath" or (name in _SAME_PATH_FUNCTIONS and not parts)
        if is_method and isinstance(call.func, ast.Attribute):
            parts.insert(0, self._value(call.func.value))
        if name == "home" or (name in ("get", "getenv") and parts[:1] == ["HOME"]):
            return "~"
        if name in ("cwd", "getcwd"):
            return os.curdir
        if parts and name in _JOINING_FUNCTIONS:
            return posixpath.join(*parts)
        if parts and name in _SAME_PATH_FUNCTIONS:
            return parts[0]
        if parts and name == "dirname":
            return _parent(parts[0])
        return UNKNOWN


def _joins(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        name = _function_name(node)
        return name == "joinpath" or (name in _JOINING_FUNCTIONS and len(node.args) > 1)
    return isinstance(node, (ast.BinOp, ast.JoinedStr))


def _function_name(call: ast.Call) -> str:
    match call.func:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
    return ""


def _parent(path: str) -> str:
    if UNKNOWN in path:
        return UNKNOWN
    if path == "~":
        return "~/.."
    return posixpath.normpath(posixpath.join(path, ".."))

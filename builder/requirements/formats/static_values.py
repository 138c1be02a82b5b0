"""Working out the values in a setup.py without running it.

It follows strings, lists and dictionaries through assignments and the file's own functions. Any other value is
`Computed`, which keeps the strings that went into it, since they name the files that the code would read.
"""

import ast
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from builder.system.files import parse_quietly, read_text

MOST_STEPS = 200_000
MOST_ITEMS = 20_000
MOST_CALL_DEPTH = 8
MOST_STRINGS = 100
MOST_PARTS_OF_A_PATH = 3
LONGEST_PART_OF_A_PATH = 200
UNKNOWN_KEYWORDS = "**"
"""The key that stands among a call's keywords where `**` passed some that could not be worked out."""

_RESULT = "return"
"""A function's result is kept among its names under this key, which no variable can have."""
_TRUE_ELSEWHERE = re.compile(r"darwin|\bwin|'nt'|aarch|\barm")
_TRUE_HERE = re.compile(r"linux|__main__|version_info\S* (>|== 3)|exists\(|is_?file\(")
_NEGATION = re.compile(r"!=|\bnot\b")

Names = dict[str, Any]
"""The values of variables, or of a call's keywords. They are of whatever type the user's code gives them."""


@dataclass(frozen=True)
class Computed:
    """A value that is known only when the code runs."""

    strings: tuple[str, ...] = ()

    def file(self, folder: Path, *suffixes: str) -> Path | None:
        """Returns the first file with such a suffix that the strings name, alone or after their folders."""
        for end, text in enumerate(self.strings, 1):
            if not text.endswith(suffixes):
                continue
            for start in range(max(end - MOST_PARTS_OF_A_PATH, 0), end):
                parts = [part.lstrip("/") for part in self.strings[start:end] if len(part) < LONGEST_PART_OF_A_PATH]
                file = folder.joinpath(*parts)
                if file.is_file():
                    return file
        return None


class Interpreter:
    """An evaluator of a file's statements. It has fixed limits, so that no file can keep it busy."""

    def __init__(self, folder: Path) -> None:
        self.setup_arguments: Names | None = None
        """The keyword arguments of the call to `setup`, once it has been reached."""
        self._folder = folder
        self._steps = 0
        self._depth = 0

    def run_file(self, path: Path, names: Names) -> None:
        """Evaluates a file's statements into `names`. Raises SyntaxError or ValueError if they cannot be followed."""
        self._run(parse_quietly(read_text(path)).body, names)

    def _run(self, statements: list[ast.stmt], names: Names) -> None:
        for statement in statements:
            if _RESULT in names:
                return
            self._run_one(statement, names)

    def _run_one(self, statement: ast.stmt, names: Names) -> None:
        match statement:
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, self._value(value, names), names)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self._value(value, names), names)
            case ast.AugAssign(target, operator, value):
                self._assign(target, self._value(ast.BinOp(target, operator, value), names), names)
            case ast.Expr(value):
                self._value(value, names)
            case ast.Return(ast.expr() as value):
                names[_RESULT] = self._value(value, names)
            case ast.FunctionDef(name):
                names[name] = statement
            case ast.If(test, body, otherwise):
                self._run(body if _holds_on_linux(test) else otherwise, names)
            case ast.With(items, body):
                for item in items:
                    self._assign(item.optional_vars, self._value(item.context_expr, names), names)
                self._run(body, names)
            case ast.For(target, source, body):
                self._run_loop(target, self._value(source, names), body, names)
            case ast.Try([ast.Import() | ast.ImportFrom()], [handler, *_]):
                self._run(handler.body, names)  # In a new environment, the import fails.
            case ast.Try(body, _, otherwise):
                self._run(body + otherwise, names)

    def _run_loop(self, target: ast.expr, source: Any, body: list[ast.stmt], names: Names) -> None:
        """Approximates a loop: each list that it appends to gains the whole source.

        Most loops filter a file's lines.
        """
        self._assign(target, _computed(source), names)
        for node in ast.walk(ast.Module(body, [])):
            match node:
                case ast.Call(ast.Attribute(ast.Name(name), "append" | "extend")) | ast.AugAssign(ast.Name(name)):
                    if isinstance(names.get(name), list):
                        names[name].append(_computed(source))

    def _assign(self, target: ast.expr | None, value: Any, names: Names) -> None:
        match target:
            case ast.Name(name):
                names[name] = value
            case ast.Tuple(targets):
                fits = isinstance(value, list) and len(value) == len(targets)
                for number, part in enumerate(targets):
                    self._assign(part, value[number] if fits else _computed(value), names)
            case ast.Subscript(ast.Name(name), ast.Constant(key)) if isinstance(names.get(name), dict):
                names[name][key] = value

    def _value(self, node: ast.AST, names: Names) -> Any:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise ValueError("it is too long to follow")
        match node:
            case ast.Constant(constant):
                return constant
            case ast.Name(name):
                return names.get(name, Computed())
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return self._list(items, names)
            case ast.Dict(keys, values):
                return self._dict(keys, values, names)
            case ast.Subscript(owner, ast.Constant(key)):
                table = self._value(owner, names)
                return table.get(key, Computed()) if isinstance(table, dict) else _computed(table)
            case ast.IfExp(test, chosen, otherwise):
                return self._value(chosen if _holds_on_linux(test) else otherwise, names)
            case ast.BinOp(left, ast.Add(), right):
                return _sum(self._value(left, names), self._value(right, names))
            case ast.BinOp(ast.Constant(str() as template), ast.Mod(), right):
                return _filled(template.replace("%s", "{}"), _as_list(self._value(right, names)))
            case ast.JoinedStr(parts):
                values = self._list(parts, names)
                template = "{}" * len(values)
                return _filled(template, values)
            case ast.FormattedValue(inner):
                return self._value(inner, names)
            case ast.Call():
                return self._call(node, names)
        return _computed(*(self._value(child, names) for child in ast.iter_child_nodes(node)))

    def _list(self, items: list[ast.expr], names: Names) -> list[Any]:
        values: list[Any] = []
        for item in items:
            if isinstance(item, ast.Starred):
                values = _sum(values, self._value(item.value, names))
            else:
                values.append(self._value(item, names))
        return values

    def _dict(self, keys: list[ast.expr | None], values: list[ast.expr], names: Names) -> dict[Any, Any]:
        """Evaluates a dictionary, keeping only the entries whose keys are constants."""
        table = {}
        for key, value in zip(keys, values, strict=True):
            if isinstance(key, ast.Constant):
                table[key.value] = self._value(value, names)
        return table

    def _keywords(self, call: ast.Call, names: Names) -> Names:
        keywords: Names = {}
        for keyword in call.keywords:
            value = self._value(keyword.value, names)
            if keyword.arg:
                keywords[keyword.arg] = value
            elif isinstance(value, dict):
                keywords |= value
            else:
                keywords[UNKNOWN_KEYWORDS] = value
        return keywords

    def _call(self, call: ast.Call, names: Names) -> Any:
        arguments = self._list(call.args, names)
        keywords = self._keywords(call, names)
        match call.func, arguments:
            case ast.Name(name), _ if isinstance(names.get(name), ast.FunctionDef):
                return self._call_function(names[name], arguments, keywords, names)
            case ast.Name("setup") | ast.Attribute(_, "setup"), _:
                self.setup_arguments = keywords
            case ast.Name("dict"), []:
                return keywords
            case ast.Name("list" | "sorted" | "tuple" | "set"), [list() as items]:
                return items
            case ast.Name("exec"), [Computed() as code, *scope]:
                self._execute(code, scope[0] if scope else names)
            case ast.Attribute(owner, method), _:
                return _method_result(self._value(owner, names), method, arguments)
        return _computed(*arguments, *keywords.values())

    def _call_function(self, function: ast.FunctionDef, arguments: list[Any], keywords: Names, names: Names) -> Any:
        if self._depth >= MOST_CALL_DEPTH:
            return Computed()
        parameters = [parameter.arg for parameter in function.args.args]
        defaults = [self._value(default, names) for default in function.args.defaults]
        local_names = dict(names)
        local_names.update(
            zip(reversed(parameters), reversed(defaults), strict=False)
        )  # The last parameters have them.
        local_names.update(zip(parameters, arguments, strict=False))
        local_names.update(keywords)
        if function.args.vararg:
            local_names[function.args.vararg.arg] = arguments[len(parameters) :]
        self._depth += 1
        self._run(function.body, local_names)
        self._depth -= 1
        return local_names.get(_RESULT, _computed(*arguments))

    def _execute(self, code: Computed, scope: Any) -> None:
        """Follows an `exec` of a file's content, which is how projects read their version.py."""
        file = code.file(self._folder, ".py")
        if file and isinstance(scope, dict) and self._depth < MOST_CALL_DEPTH:
            self._depth += 1
            self.run_file(file, scope)
            self._depth -= 1


def _method_result(owner: Any, method: str, arguments: list[Any]) -> Any:
    match owner, method, arguments:
        case (list(), "append", [item]) | (list(), "insert", [_, item]):
            owner.append(item)
        case list(), "extend", [items]:
            owner[:] = _sum(owner, items)
        case dict(), "update", [dict() as more]:
            owner.update(more)
        case str(), "strip", []:
            return owner.strip()
        case str(), "split", []:
            return owner.split()
        case (str(), "splitlines", []) | (str(), "split", ["\n"]):
            return owner.splitlines()
        case str(), "format", [_, *_]:
            return _filled(owner, arguments)
    return _computed(owner, *arguments)


def _holds_on_linux(test: ast.expr) -> bool:
    """Tells whether a condition holds on Linux, going by the usual tests of the platform and of Python's version.

    Any other condition counts as an option that is off.
    """
    text = ast.unparse(test).lower()
    negated = bool(_NEGATION.search(text))
    if _TRUE_ELSEWHERE.search(text):
        return negated
    if _TRUE_HERE.search(text):
        return not negated
    return "not in" in text or text.startswith("not ")


def _sum(left: Any, right: Any) -> Any:
    if isinstance(left, list) or isinstance(right, list):
        return (_as_list(left) + _as_list(right))[:MOST_ITEMS]
    return _filled("{}{}", [left, right])


def _filled(template: str, values: list[Any]) -> str | Computed:
    """Returns the template with the values in place of its `{}`, if they are all known strings."""
    pieces = template.split("{}")
    if len(pieces) != len(values) + 1 or not all(isinstance(value, str) for value in values):
        return _computed(*values, template)
    text = pieces[0]
    for value, piece in zip(values, pieces[1:], strict=True):
        text += value + piece
    return text[:MOST_ITEMS]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _computed(*values: Any) -> Computed:
    """Returns an unknown value that was made from these."""
    strings: list[str] = []
    for value in values:
        for item in _as_list(value):
            if isinstance(item, Computed):
                strings += item.strings
            elif isinstance(item, str):
                strings.append(item)
    return Computed(tuple(strings[:MOST_STRINGS]))

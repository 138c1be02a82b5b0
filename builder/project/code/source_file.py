"""Reading one Python file without running it: what it imports and names, and how sure each line is to run."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache, partial
from importlib.util import decode_source
from pathlib import Path

from builder.project.code.joined_paths import joined_paths
from builder.project.code.syntax_trees import children_of, nodes_in
from builder.project.code.training_calls import Outline, outline_of
from builder.system.files import parse_quietly, read_bytes, read_text

_WINDOWS_PATH = re.compile(r"[A-Za-z]:(\\|/(?!/))[^\n]*")
_ONLY_IN_TENSORFLOW_1 = re.compile(
    r"""contrib|examples|app|flags|gfile|layers|logging|python_io
    |(Interactive)?Session|ConfigProto|GPUOptions|GraphKeys|GraphDef|AUTO_REUSE
    |placeholder(_with_default)?|get_variable(_scope)?|variable_scope|(get|add_to)_collection|assign(_add|_sub)?
    |(global|local|trainable|all|initialize_all)_variables(_initializer)?|(get|reset)_default_graph
    |(random_(normal|uniform|shuffle|crop))|truncated_normal(_initializer)?|set_random_seed|to_(float|int32|int64)
    |enable_eager_execution|py_func|log|div
    |train\.(\w+Optimizer|Saver|Supervisor|MonitoredTrainingSession|get_or_create_global_step|exponential_decay)
    |summary\.(FileWriter|merge|merge_all)|nn\.(rnn_cell|dynamic_rnn|bidirectional_dynamic_rnn)""",
    re.VERBOSE,
)
_IMPORT_LINE = re.compile(r"^[ \t]*(?:from +([\w.]+) +import|import +([\w.]+))")
_LONGEST_STRING = 1000
_LARGEST_PARSED_WHOLE = 100_000
_GIVES_UP = re.compile(r"\braise\b|exit\(")
_ALLOWS_FOR_ABSENCE = re.compile(r"Import|ModuleNotFound|Attribute|\b(Base)?Exception")
_TESTS_THE_SURROUNDINGS = re.compile(
    r"TYPE_CHECKING|platform|os\.name|version|hasattr|exists|find_spec|available|colab|COLAB"
)
_RECORDED = {ast.Import, ast.ImportFrom, ast.alias, ast.Attribute, ast.Call, ast.Constant}
_MAY_NOT_RUN = {ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ExceptHandler, ast.Match}
_CHANGE_THE_CERTAINTY = {*_MAY_NOT_RUN, ast.Try, ast.With, ast.If, ast.IfExp, ast.keyword}
_SHORTEST_THINNED_LIST = 1000
_MOST_CODE = 1_000_000
"""The limit on the characters outside strings, comments and long lists of literals. Only generated code has more."""
# A string with an escape or a drive letter may be a Windows path, whose line is reported, so it stays.
_PLAIN_STRING = r"""(?:"(?!""|[A-Za-z]:/)[^"\\\n]*"|'(?!''|[A-Za-z]:/)[^'\\\n]*')"""
_LITERAL = rf"{_PLAIN_STRING}|[-+]?\.?[0-9][\w.]*|True\b|False\b|None\b"
_TOKEN = re.compile(rf"{_LITERAL}|\s+|.")
_SKIPPED = (
    r"#[^\n]*",
    r'"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*(?:"""|\\?\Z)',
    r"'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*(?:'''|\\?\Z)",
    r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?',
    r"'[^'\\\n]*(?:\\.[^'\\\n]*)*'?",
)
"""Comments and strings are matched whole, so that what they hold is never taken for code."""
# A run is a stretch of literals in a list. The regex engine stores each repetition, so a long run is matched in parts.
_RUN_OR_SKIPPED = re.compile("|".join([rf"(?P<run>,(?:{_LITERAL}|[\s,:()\[\]{{}}]){{1,50000}})", *_SKIPPED]), re.DOTALL)


class Certainty(IntEnum):
    """How sure a line is to run. The surer of two compares as the greater."""

    OPTIONAL = 0
    """The code does without it, or it never runs."""
    POSSIBLE = 1
    CERTAIN = 2


@dataclass(frozen=True)
class Mention:
    """A module, a name or a string, and the line of code that has it."""

    text: str
    file: Path
    line: int
    certainty: Certainty = Certainty.CERTAIN
    """How sure the line is to run once its function, or its file, does."""
    function: str | None = None
    """The undecorated top-level function that holds the line."""


@dataclass(frozen=True)
class _Context:
    """Where a node of the syntax tree stands. The fields mean what they do in a Mention."""

    certainty: Certainty = Certainty.CERTAIN
    function: str | None = None


@dataclass
class SourceFile:
    """What one file's code says."""

    imports: list[Mention] = field(default_factory=list)
    calls: list[Mention] = field(default_factory=list)
    """The calls of functions by their bare names."""
    tensorflow_1: list[Mention] = field(default_factory=list)
    windows_paths: list[Mention] = field(default_factory=list)
    strings: set[str] = field(default_factory=set)
    used_names: set[str] = field(default_factory=set)
    added_to_path: list[str] = field(default_factory=list)
    """The folder names in its calls of sys.path.append and sys.path.insert."""
    joined_paths: set[str] = field(default_factory=set)
    outline: Outline = field(default_factory=Outline)

    def functions_sure_to_run(self) -> set[str | None]:
        """Returns the functions that running this file is sure to call, and None for the file's own top level."""
        sure: set[str | None] = {None}
        while True:
            called = {call.text for call in sure_to_run(self.calls, sure)}
            if called <= sure:
                return sure
            sure |= called


def sure_to_run(mentions: list[Mention], functions: set[str | None]) -> list[Mention]:
    """Returns the mentions that are sure to run once these functions do."""
    return [mention for mention in mentions if mention.certainty is Certainty.CERTAIN and mention.function in functions]


def parse_without_data(source: str | bytes) -> tuple[ast.Module, frozenset[str]]:
    """Parses the user's code without its long lists of literals. It also returns the strings that those hold."""
    if len(source) <= _LARGEST_PARSED_WHOLE:
        return parse_quietly(source), frozenset()
    thinned, strings = _without_literal_data(source if isinstance(source, str) else decode_source(source))
    return parse_quietly(thinned), strings


def read_source_file(
    file: Path, *, is_main: bool, is_notebook: bool = False, patched: Path | None = None
) -> SourceFile:
    """Reads a file, or its patched copy.

    The script of a notebook is UTF-8 whatever its `# coding` line says, as it is in Jupyter.
    """
    content = read_text(file) if is_notebook else read_bytes(patched or file)
    try:
        tree, data_strings = parse_without_data(content)
    except (SyntaxError, ValueError, RecursionError):  # The trial reports any error, in the environment's own Python.
        return _imports_by_pattern(file)
    nodes = nodes_in(tree)
    source = SourceFile(outline=outline_of(tree, nodes, is_main=is_main), joined_paths=joined_paths(tree, file))
    source.strings.update(text for text in data_strings if len(text) < _LONGEST_STRING)
    tensorflow_names = _names_of_tensorflow(nodes)
    for node, context in _walk(tree, is_main=is_main):
        if type(node) is ast.Name:  # Half of all nodes are.
            source.used_names.add(node.id)
        elif type(node) in _RECORDED:
            _record(node, partial(_mention, file, node, context), source, tensorflow_names)
    return source


def _mention(file: Path, node: ast.AST, context: _Context, text: str) -> Mention:
    return Mention(text, file, getattr(node, "lineno", 1), context.certainty, context.function)


def _imports_by_pattern(file: Path) -> SourceFile:
    """Finds the imports line by line, for a file that does not parse."""
    source = SourceFile()
    for number, line in enumerate(read_text(file).split("\n"), 1):
        if found := _IMPORT_LINE.match(line):
            source.imports.append(Mention(found[1] or found[2], file, number, Certainty.POSSIBLE))
    return source


def _record(node: ast.AST, mention: Callable[[str], Mention], source: SourceFile, tensorflow_names: set[str]) -> None:
    """Adds what one node says to `source`. `mention` places a text at the node."""
    for module in _imported_modules(node):
        source.imports.append(mention(module))
        package, _, within = module.partition(".")
        if package == "tensorflow":
            _record_name_of_tensorflow(within.partition(".")[0], mention, source)
    match node:
        case ast.alias(name, str()):
            source.used_names.add(name)
        case ast.Attribute(owner, attribute):
            source.used_names.add(attribute)
            match owner:
                case ast.Name(name) if name in tensorflow_names:
                    _record_name_of_tensorflow(attribute, mention, source)
                case ast.Attribute(ast.Name(name), module) if name in tensorflow_names:
                    _record_name_of_tensorflow(f"{module}.{attribute}", mention, source)
        case ast.Call(ast.Name(name)):
            source.calls.append(mention(name))
        case ast.Call(ast.Attribute(ast.Attribute(_, "path"), "append" | "insert"), [*_, folder]):
            source.added_to_path.append("/".join(_strings_in(folder)))
        case ast.Constant(str() as text) if len(text) < _LONGEST_STRING:
            source.strings.add(text)
            if _WINDOWS_PATH.fullmatch(text):
                source.windows_paths.append(mention(text))


def _record_name_of_tensorflow(name: str, mention: Callable[[str], Mention], source: SourceFile) -> None:
    if _ONLY_IN_TENSORFLOW_1.fullmatch(name):
        source.tensorflow_1.append(mention(f"tf.{name}"))


def _strings_in(tree: ast.AST) -> list[str]:
    """Returns the strings in an expression, from left to right."""
    if isinstance(tree, ast.Constant) and isinstance(tree.value, str):
        return [tree.value]
    strings = []
    for child in ast.iter_child_nodes(tree):
        strings += _strings_in(child)
    return strings


def _names_of_tensorflow(nodes: list[ast.AST]) -> set[str]:
    """Returns the names that stand for the `tensorflow` module itself, and for nothing else in the file."""
    tensorflow = set()
    others = set()
    for node in nodes:
        match node:
            case ast.alias("tensorflow", name):
                tensorflow.add(name or "tensorflow")
            case ast.alias(_, str() as name) | ast.Name(name, ast.Store()):
                others.add(name)
    return tensorflow - others


def _walk(tree: ast.Module, *, is_main: bool) -> Iterator[tuple[ast.AST, _Context]]:
    """Yields each node with its context, in the order of the file."""
    pending = list(reversed(_outermost_nodes(tree)))
    while pending:
        node, context = pending.pop()
        yield node, context
        if type(node) in _CHANGE_THE_CERTAINTY:
            limit = _certainty_inside(node, is_main=is_main, in_function=context.function is not None)
            context = _Context(min(limit, context.certainty), context.function)
        for child in reversed(children_of(node)):
            pending.append((child, context))


def _outermost_nodes(tree: ast.Module) -> list[tuple[ast.AST, _Context]]:
    """Returns the file's statements, with each undecorated function replaced by its parameters and its body."""
    nodes: list[tuple[ast.AST, _Context]] = []
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef) and not statement.decorator_list:
            nodes.append((statement.args, _Context(Certainty.POSSIBLE)))
            nodes += _body_of(statement)
        else:
            nodes.append((statement, _Context()))
    return nodes


def _body_of(function: ast.FunctionDef) -> list[tuple[ast.AST, _Context]]:
    """Returns a function's statements. From the first that may return early on, none is sure to run."""
    certainty = Certainty.CERTAIN
    body: list[tuple[ast.AST, _Context]] = []
    for statement in function.body:
        if statement is not function.body[-1] and _may_return(statement):
            certainty = Certainty.POSSIBLE
        body.append((statement, _Context(certainty, function.name)))
    return body


def _may_return(node: ast.AST) -> bool:
    blocks = (child for child in children_of(node) if not isinstance(child, ast.expr))
    return isinstance(node, ast.Return) or any(map(_may_return, blocks))


def _certainty_inside(node: ast.AST, *, is_main: bool, in_function: bool) -> Certainty:
    """Returns how sure the code inside a node is to run, and to matter, once the node is reached."""
    match node:
        case ast.Try(_, handlers) if any(map(_allows_for_absence, handlers)):
            always_gives_up = all(_GIVES_UP.search(ast.unparse(handler)) for handler in handlers)
            return Certainty.POSSIBLE if always_gives_up and not in_function else Certainty.OPTIONAL
        case ast.With(items) if "suppress(" in ast.unparse(items[0]):
            return Certainty.OPTIONAL
        case ast.If(test) | ast.IfExp(test):
            condition = ast.unparse(test)
            if "__main__" in condition:
                return Certainty.CERTAIN if is_main else Certainty.OPTIONAL
            if _TESTS_THE_SURROUNDINGS.search(condition):
                return Certainty.OPTIONAL
            return Certainty.POSSIBLE
        case ast.keyword("default" | "help"):  # An argument on the command line replaces it.
            return Certainty.OPTIONAL
    return Certainty.POSSIBLE if type(node) in _MAY_NOT_RUN else Certainty.CERTAIN


def _allows_for_absence(handler: ast.ExceptHandler) -> bool:
    """Tells whether an `except` block would catch the error of a missing module or attribute."""
    return handler.type is None or bool(_ALLOWS_FOR_ABSENCE.search(ast.unparse(handler.type)))


def _imported_modules(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        parent = "." * node.level
        if node.module:
            parent += f"{node.module}."
        return [parent + alias.name.replace("*", "__init__") for alias in node.names]
    return []


@lru_cache(maxsize=1)
def _without_literal_data(source: str) -> tuple[str, frozenset[str]]:
    """Returns the source without most items of its long lists of literals, and the strings among those items.

    All other code stays on its line. It raises ValueError if that is still too much to parse.
    """
    strings: set[str] = set()
    code_size = len(source)

    def thinned(found: re.Match[str]) -> str:
        nonlocal code_size
        if found["run"] and len(found[0]) < _SHORTEST_THINNED_LIST:
            return found[0]
        code_size -= len(found[0])
        if not found["run"]:
            return found[0]
        tokens = _TOKEN.findall(found[0])
        strings.update(token[1:-1] for token in tokens if token[0] in "\"'")
        return _without_whole_items(tokens)

    thinned_source = _RUN_OR_SKIPPED.sub(thinned, source)
    if code_size > _MOST_CODE:
        raise ValueError("The file holds too much code to parse.")
    return thinned_source, frozenset(strings)


def _without_whole_items(tokens: list[str]) -> str:
    """Drops all that stands between two commas in the same brackets, except for the line ends."""
    kept: list[str] = []
    first_commas: list[int | None] = [None]
    for token in tokens:
        start = first_commas[-1]
        if token == "," and start is not None:
            kept[start] += "\n" * "".join(kept[start + 1 :]).count("\n")
            del kept[start + 1 :]
            continue
        if token == ",":
            first_commas[-1] = len(kept)
        elif token in "([{":
            first_commas.append(None)
        elif token in ")]}":
            first_commas = first_commas[:-1] or [None]
        kept.append(token)
    return "".join(kept)

"""Finding out from the source whether a program trains, and which `except` blocks stand around its training.

Functions are followed by their names alone, across all the program's files.
"""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

_KERAS_KEYWORDS = {"epochs", "steps_per_epoch", "validation_data", "validation_split", "initial_epoch"}
_NOT_ERRORS = {"KeyboardInterrupt", "SystemExit", "StopIteration", "OutOfRangeError"}
_RUN_WITH_THEIR_CLASS = {"__init__", "run"}

# These stand among the names of called functions. No function can be called so.
_TRAINS = "(trains)"
_MAY_FIT = "(a fit that may be another library's)"
_APPLIES_GRADIENTS = "(applies gradients)"

_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True, kw_only=True)
class Guard:
    """An `except` block around training. The probe reads each field by its name."""

    file: str
    """The end of the file's path."""
    line: int
    """The first line inside the block."""
    tries_again: bool
    """The script may train in another way after the error, so the error need not mean that it has failed."""


@dataclass(frozen=True)
class TrainingCalls:
    present: bool = False
    """The program has a call that trains, of a kind whose steps a trial counts."""
    guards: tuple[Guard, ...] = ()


@dataclass(frozen=True, kw_only=True)
class _Handler:
    line: int
    guarded_calls: set[str]
    own_calls: set[str]
    success_leaves: bool
    """The `try` ends in `break` or `return`, as a loop of attempts does."""


@dataclass
class Outline:
    """Who calls what in one file."""

    top_level_calls: set[str] = field(default_factory=set)
    calls_by_function: dict[str, set[str]] = field(default_factory=dict)
    handlers: list[_Handler] = field(default_factory=list)


def outline_of(tree: ast.Module, *, is_main: bool) -> Outline:
    statements = [statement for statement in tree.body if is_main or not _runs_only_in_main(statement)]
    outline = Outline(top_level_calls=_calls_in(statements))
    for node in ast.walk(tree):
        if isinstance(node, _Function):
            outline.calls_by_function.setdefault(node.name, set()).update(_calls_in(node.body))
        elif isinstance(node, ast.ClassDef):
            for method in node.body:
                if isinstance(method, _Function) and method.name in _RUN_WITH_THEIR_CLASS:
                    outline.calls_by_function.setdefault(node.name, set()).update(_calls_in(method.body))
        elif isinstance(node, ast.Try):
            outline.handlers += _handlers_of(node)
    outline.calls_by_function.pop("__init__", None)  # Every class has one, and it is followed by the class's name.
    return outline


def training_calls(outlines: Mapping[Path, Outline]) -> TrainingCalls:
    training_names = _names_that_train(outlines.values())
    guards = []
    for file, outline in outlines.items():
        for handler in outline.handlers:
            if handler.guarded_calls & training_names:
                tries_again = handler.success_leaves or bool(handler.own_calls & training_names)
                ending = "/".join(file.parts[-2:])
                guards.append(Guard(file=ending, line=handler.line, tries_again=tries_again))
    present = any(outline.top_level_calls & training_names for outline in outlines.values())
    return TrainingCalls(present, tuple(guards))


def _names_that_train(outlines: Iterable[Outline]) -> set[str]:
    """Returns the names of the functions that train, themselves or through others."""
    callers: dict[str, set[str]] = {}
    all_calls: set[str] = set()
    for outline in outlines:
        all_calls |= outline.top_level_calls
        for function, calls in outline.calls_by_function.items():
            all_calls |= calls
            for call in calls:
                callers.setdefault(call, set()).add(function)

    pending = [_TRAINS]
    if all_calls & {"compile", "load_model"}:
        pending.append(_MAY_FIT)
    if "GradientTape" in all_calls:  # Without one it is TensorFlow 1's style, whose steps are not counted.
        pending.append(_APPLIES_GRADIENTS)
    found: set[str] = set()
    while pending:
        name = pending.pop()
        if name not in found:
            found.add(name)
            pending += callers.get(name, ())
    return found


def _handlers_of(node: ast.Try) -> list[_Handler]:
    guarded_calls = _calls_in(node.body)
    last = (node.orelse or node.body)[-1]
    handlers = []
    for handler in node.handlers:
        if _catches_errors(handler):
            handlers.append(
                _Handler(
                    line=handler.body[0].lineno,
                    guarded_calls=guarded_calls,
                    own_calls=_calls_in(handler.body),
                    success_leaves=isinstance(last, ast.Break | ast.Return),
                )
            )
    return handlers


def _catches_errors(handler: ast.ExceptHandler) -> bool:
    if handler.type is None:
        return True
    kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return any(_last_name(kind) not in _NOT_ERRORS for kind in kinds)


def _calls_in(statements: Iterable[ast.stmt]) -> set[str]:
    """Returns the names of the functions that the statements call, or hand to something else to call."""
    names = set()
    for node in _nodes_that_run(statements):
        if not isinstance(node, ast.Call):
            continue
        if not _is_of_the_standard_library(node.func):
            names.add(_kind_of_training(node) or _last_name(node.func))
        for argument in [*node.args, *(keyword.value for keyword in node.keywords)]:
            if isinstance(argument, ast.Name):
                names.add(argument.id)
    return names


def _nodes_that_run(statements: Iterable[ast.stmt]) -> Iterator[ast.AST]:
    """Leaves out the functions that the statements only define."""
    pending: list[ast.AST] = list(statements)
    while pending:
        node = pending.pop()
        if not isinstance(node, _Function):
            yield node
            pending += ast.iter_child_nodes(node)


def _kind_of_training(call: ast.Call) -> str | None:
    method = call.func.attr if isinstance(call.func, ast.Attribute) else None
    keywords = {keyword.arg for keyword in call.keywords}
    if method in ("fit_generator", "train_on_batch") or (method == "fit" and keywords & _KERAS_KEYWORDS):
        return _TRAINS
    if method == "fit" and (len(call.args) > 1 or keywords or _is_called_on_a_model(call)):
        return _MAY_FIT  # A scaler or an encoder is fitted to one argument.
    return _APPLIES_GRADIENTS if method == "apply_gradients" else None


def _is_called_on_a_model(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Attribute) and "model" in _last_name(call.func.value).lower()


def _is_of_the_standard_library(callee: ast.expr) -> bool:
    """This keeps `subprocess.run` apart from the user's `run`, and `re.compile` from a model's."""
    match callee:
        case ast.Attribute(ast.Name(module), _):
            return module in sys.stdlib_module_names
    return False


def _last_name(node: ast.expr) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
        case ast.Call(callee):
            return _last_name(callee)
    return ""


def _runs_only_in_main(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test)

"""Who calls what in one Python file, and which calls stand inside a block that catches errors."""

import ast
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

# These stand among the names of called functions. No function can be called so.
TRAINS = "(trains)"
MAY_FIT = "(a fit that may be another library's)"
APPLIES_GRADIENTS = "(applies gradients)"

_KERAS_KEYWORDS = {"epochs", "steps_per_epoch", "validation_data", "validation_split", "initial_epoch"}
_NOT_ERRORS = {"KeyboardInterrupt", "SystemExit", "StopIteration", "OutOfRangeError"}
_RUN_WITH_THEIR_CLASS = {"__init__", "run"}

_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True, kw_only=True)
class Handler:
    """An `except` block, or a `with suppress(...)`."""

    line: int
    suppresses_until: int | None = None
    guarded_calls: set[str]
    calls_after_error: set[str]
    """The calls that are made only if there was an error."""
    is_one_attempt: bool
    """It stands in a loop that ends as soon as there is no error."""


@dataclass
class Outline:
    top_level_calls: set[str] = field(default_factory=set)
    calls_by_function: dict[str, set[str]] = field(default_factory=dict)
    handlers: list[Handler] = field(default_factory=list)

    def add_calls(self, function: str, calls: Iterable[str]) -> None:
        self.calls_by_function.setdefault(function, set()).update(calls)


@dataclass(frozen=True)
class _Place:
    """Where a statement stands."""

    functions: tuple[_Function, ...] = ()
    in_loop: bool = False
    following: Sequence[ast.stmt] = ()
    """The rest of its block."""


def outline_of(tree: ast.Module, *, is_main: bool) -> Outline:
    statements = [statement for statement in tree.body if is_main or not _runs_only_in_main(statement)]
    outline = Outline(top_level_calls=_calls_in(statements))
    for node in ast.walk(tree):
        _add_calls_of(node, outline)
    outline.calls_by_function.pop("__init__", None)  # Every class has one, and it is followed by the class's name.
    for statement, place in _blocks_in(tree, _Place()):
        outline.handlers += _handlers_of(statement, place)
    return outline


def _given_to(function: str) -> str:
    """Returns a name that stands for all that is handed to a function for it to call, as to a decorator."""
    return f"(given to {function})"


def _add_calls_of(node: ast.AST, outline: Outline) -> None:
    if isinstance(node, _Function):
        outline.add_calls(node.name, _calls_in(node.body))
        for decorator in node.decorator_list:
            outline.add_calls(_given_to(_last_name(decorator)), [node.name])
    elif isinstance(node, ast.ClassDef):
        for method in node.body:
            if isinstance(method, _Function) and method.name in _RUN_WITH_THEIR_CLASS:
                outline.add_calls(node.name, _calls_in(method.body))
    elif isinstance(node, ast.Call):
        for argument in _arguments_of(node):
            if isinstance(argument, ast.Name):
                outline.add_calls(_given_to(_last_name(node)), [argument.id])
            elif isinstance(argument, ast.Lambda):
                outline.add_calls(_given_to(_last_name(node)), _calls_in([argument.body]))


def _blocks_in(node: ast.AST, place: _Place) -> Iterator[tuple[ast.stmt, _Place]]:
    """Yields each `try` and each `with` below the node, at any depth, with its place."""
    if isinstance(node, _Function):
        place = _Place(functions=(*place.functions, node))
    elif isinstance(node, ast.For | ast.While):
        place = replace(place, in_loop=True)
    for name in ("body", "orelse", "finalbody", "handlers", "cases"):
        block = getattr(node, name, [])
        for number, child in enumerate(block):
            if isinstance(child, ast.Try | ast.With):
                yield child, replace(place, following=block[number + 1 :])
            yield from _blocks_in(child, place)


def _handlers_of(statement: ast.stmt, place: _Place) -> list[Handler]:
    match statement:
        case ast.Try(body, handlers, orelse):
            common = _handler_around(body, last=(orelse or body)[-1], place=place)
            found = []
            for handler in filter(_catches_errors, handlers):
                calls = common.calls_after_error | _calls_in(handler.body)
                found.append(replace(common, line=handler.body[0].lineno, calls_after_error=calls))
            return found
        case ast.With(items, body) if any(_last_name(item.context_expr) == "suppress" for item in items):
            return [replace(_handler_around(body, last=body[-1], place=place), suppresses_until=statement.end_lineno)]
    return []


def _handler_around(body: Sequence[ast.stmt], *, last: ast.stmt, place: _Place) -> Handler:
    """`last` is the last statement that runs if there is no error."""
    calls = _calls_in(body)
    callees = {_last_name(node) for node in _nodes_that_run(body) if isinstance(node, ast.Call)}
    for number, function in enumerate(place.functions):
        if callees & {parameter.arg for parameter in function.args.args}:
            # A decorator that takes options of its own is named by its outermost function.
            calls |= {_given_to(around.name) for around in place.functions[: number + 1]}
    success_leaves = isinstance(last, ast.Break | ast.Return)
    return Handler(
        line=body[0].lineno,
        guarded_calls=calls,
        calls_after_error=_calls_in(place.following) if success_leaves else set(),
        is_one_attempt=success_leaves and place.in_loop,
    )


def _catches_errors(handler: ast.ExceptHandler) -> bool:
    if handler.type is None:
        return True
    kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return any(_last_name(kind) not in _NOT_ERRORS for kind in kinds)


def _calls_in(code: Iterable[ast.AST]) -> set[str]:
    """Returns the names of the functions that the code calls, or hands to something else to call."""
    names = set()
    for node in _nodes_that_run(code):
        if not isinstance(node, ast.Call):
            continue
        if not _is_of_the_standard_library(node.func):
            names.add(_kind_of_training(node) or _last_name(node.func))
        for argument in _arguments_of(node):
            if isinstance(argument, ast.Name):
                names.add(argument.id)
    return names


def _arguments_of(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def _nodes_that_run(code: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Leaves out the functions that the code only defines."""
    pending: list[ast.AST] = list(code)
    while pending:
        node = pending.pop()
        if not isinstance(node, _Function):
            yield node
            pending += ast.iter_child_nodes(node)


def _kind_of_training(call: ast.Call) -> str | None:
    method = call.func.attr if isinstance(call.func, ast.Attribute) else None
    keywords = {keyword.arg for keyword in call.keywords}
    if method in ("fit_generator", "train_on_batch") or (method == "fit" and keywords & _KERAS_KEYWORDS):
        return TRAINS
    if method == "fit" and (len(call.args) > 1 or keywords or _is_called_on_a_model(call)):
        return MAY_FIT  # A scaler or an encoder is fitted to one argument.
    return APPLIES_GRADIENTS if method == "apply_gradients" else None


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

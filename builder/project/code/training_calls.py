"""Finding out from the source whether a program trains, and which `except` blocks stand around its training.

Functions are followed by their names alone, across all the program's files.
"""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from builder.project.code.syntax_trees import children_of

# Markers for the kinds of training call. They are kept among the names of called functions, and are no valid names.
TRAINS = "(trains)"
FITS_A_MODEL = "(a fit that is Keras's if the program compiles a model)"
FITS_SOMETHING = "(a fit that may well be another library's)"
APPLIES_GRADIENTS = "(applies gradients)"
_KEYWORDS_OF_KERAS = {"epochs", "steps_per_epoch", "validation_data", "validation_split", "initial_epoch"}
_KEYWORDS_OF_MANY = {"batch_size", "callbacks", "verbose"}
_NOT_ERRORS = {"KeyboardInterrupt", "SystemExit", "StopIteration", "OutOfRangeError"}
_DEFINE_CALLERS = {ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Call}
_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True, kw_only=True)
class Guard:
    """An `except` block or a `with suppress(...)` around training. The probe reads each field by its name."""

    file: str
    """The end of the file's path."""
    line: int
    """The first line inside the block."""
    suppresses_until: int | None = None
    """The last line of a `with suppress(...)` block. None for an `except` block."""
    tries_again: bool
    """Whether the script may train in another way after the error, which then need not mean that it has failed."""


@dataclass(frozen=True)
class TrainingCalls:
    """Where a program trains, as far as its source tells."""

    present: bool = False
    """Whether the program has a call that trains, of a kind whose steps a trial counts."""
    guards: tuple[Guard, ...] = ()
    functions: tuple[str, ...] = ()
    """The names of the program's functions that train, themselves or through others."""


@dataclass(frozen=True, kw_only=True)
class Handler:
    """An `except` block, or a `with suppress(...)`."""

    line: int
    suppresses_until: int | None = None
    guarded_calls: set[str]
    calls_after_error: set[str]
    """The calls that may be made only because there was an error."""
    is_one_attempt: bool
    """Whether the block stands in a retry loop, which ends as soon as there is no error."""


@dataclass
class Outline:
    """One file's call graph by name, and its error handlers."""

    top_level_calls: set[str] = field(default_factory=set)
    calls_by_function: dict[str, set[str]] = field(default_factory=dict)
    handlers: list[Handler] = field(default_factory=list)


@dataclass(frozen=True)
class _Place:
    """Where a statement stands."""

    functions: tuple[_Function, ...] = ()
    in_loop: bool = False
    following: Sequence[ast.stmt] = ()
    """The rest of its block."""


def training_calls(outlines: Mapping[Path, Outline]) -> TrainingCalls:
    sure_names = _names_that_train(outlines.values(), doubtful_fits=False)
    training_names = _names_that_train(outlines.values(), doubtful_fits=True)
    guards = []
    for file, outline in outlines.items():
        for handler in outline.handlers:
            if handler.guarded_calls & training_names:
                guard = Guard(
                    file="/".join(file.parts[-2:]),
                    line=handler.line,
                    suppresses_until=handler.suppresses_until,
                    tries_again=handler.is_one_attempt or bool(handler.calls_after_error & training_names),
                )
                guards.append(guard)
    present = any(outline.top_level_calls & sure_names for outline in outlines.values())
    return TrainingCalls(present, tuple(guards), functions=tuple(sorted(filter(str.isidentifier, training_names))))


def outline_of(tree: ast.Module, nodes: Sequence[ast.AST], *, is_main: bool) -> Outline:
    """`nodes` are all those of the tree."""
    reader = _CallReader(nodes)
    statements = [statement for statement in tree.body if is_main or not _runs_only_in_main(statement)]
    outline = Outline(top_level_calls=reader.calls_in(statements))
    for node in nodes:
        if type(node) in _DEFINE_CALLERS:
            for function, calls in reader.callers_in(node):
                outline.calls_by_function.setdefault(function, set()).update(calls)
    outline.calls_by_function.pop("__init__", None)  # Every class has one, and it is followed by the class's name.
    for statement, place in _blocks_in(tree, _Place()):
        outline.handlers += reader.handlers_of(statement, place)
    return outline


def _names_that_train(outlines: Iterable[Outline], *, doubtful_fits: bool) -> set[str]:
    """Returns the names of the functions that train, themselves or through others."""
    callers: dict[str, set[str]] = {}
    all_calls: set[str] = set()
    for outline in outlines:
        all_calls |= outline.top_level_calls
        for function, calls in outline.calls_by_function.items():
            all_calls |= calls
            for call in calls:
                callers.setdefault(call, set()).add(function)

    pending = [TRAINS]
    if "compile" in all_calls:
        pending.append(FITS_A_MODEL)
    if doubtful_fits and all_calls & {"compile", "load_model"}:
        pending += [FITS_A_MODEL, FITS_SOMETHING]
    if "GradientTape" in all_calls:  # Without one, the call only builds a graph, which need not be run.
        pending.append(APPLIES_GRADIENTS)
    found: set[str] = set()
    while pending:
        name = pending.pop()
        if name not in found:
            found.add(name)
            pending += callers.get(name, ())
    return found


class _CallReader:
    def __init__(self, nodes: Sequence[ast.AST]) -> None:
        self._variables: set[str] = set()
        self._compiled: set[str] = set()
        for node in nodes:
            match node:
                case ast.Name(name, ast.Store()) | ast.arg(name):
                    self._variables.add(name)
                case ast.Call(ast.Attribute(receiver, "compile")):
                    self._compiled.add(_last_name(receiver))

    def calls_in(self, code: Iterable[ast.AST]) -> set[str]:
        """Returns the names of the functions that the code calls, or hands to something else to call."""
        names = set()
        for call in _calls_that_run(code):
            if not _is_of_the_standard_library(call.func):
                names.add(self._kind_of_training(call) or _last_name(call))
            for argument in _arguments_of(call):
                if isinstance(argument, ast.Name) and argument.id not in self._variables:
                    names.add(argument.id)
        return names

    def callers_in(self, node: ast.AST) -> Iterator[tuple[str, set[str]]]:
        """Yields the callers that a node defines, each with the names that it calls.

        A caller is a function, a class, or the `_given_to` name of a function that is handed something to call.
        """
        if isinstance(node, _Function):
            yield node.name, self.calls_in(node.body)
            for decorator in node.decorator_list:
                yield _given_to(_last_name(decorator)), {node.name}
        elif isinstance(node, ast.ClassDef):
            is_worker = any(_last_name(base) in ("Thread", "Process") for base in node.bases)
            called_with_it = ("__init__", "run") if is_worker else ("__init__",)
            for method in node.body:
                if isinstance(method, _Function) and method.name in called_with_it:
                    yield node.name, self.calls_in(method.body)
        elif isinstance(node, ast.Call):
            for argument in _arguments_of(node):
                if isinstance(argument, ast.Name) and argument.id not in self._variables:
                    yield _given_to(_last_name(node)), {argument.id}
                elif isinstance(argument, ast.Lambda):
                    yield _given_to(_last_name(node)), self.calls_in([argument.body])

    def handlers_of(self, statement: ast.stmt, place: _Place) -> Iterator[Handler]:
        match statement:
            case ast.Try(body, handlers, orelse):
                for handler in filter(_catches_errors, handlers):
                    records_outcome = _records_outcome((orelse or body)[-1]) or any(map(_sets_a_flag, handler.body))
                    found = self._handler_around(body, place, records_outcome=records_outcome)
                    calls = found.calls_after_error | self.calls_in(handler.body)
                    yield replace(found, line=handler.body[0].lineno, calls_after_error=calls)
            case ast.With(items, body) if any(_last_name(item.context_expr) == "suppress" for item in items):
                found = self._handler_around(body, place, records_outcome=_records_outcome(body[-1]))
                yield replace(found, suppresses_until=statement.end_lineno)

    def _handler_around(self, body: Sequence[ast.stmt], place: _Place, *, records_outcome: bool) -> Handler:
        calls = self.calls_in(body)
        callees = {_last_name(call) for call in _calls_that_run(body)}
        for number, function in enumerate(place.functions):
            if callees & {parameter.arg for parameter in function.args.args}:
                # A decorator that takes options of its own is named by its outermost function.
                calls |= {_given_to(around.name) for around in place.functions[: number + 1]}
        return Handler(
            line=body[0].lineno,
            guarded_calls=calls,
            calls_after_error=self.calls_in(place.following) if records_outcome else set(),
            is_one_attempt=records_outcome and place.in_loop,
        )

    def _kind_of_training(self, call: ast.Call) -> str | None:
        if not isinstance(call.func, ast.Attribute):
            return None
        method = call.func.attr
        receiver = _last_name(call.func.value)
        if method in ("fit_generator", "train_on_batch"):
            return TRAINS
        if method == "apply_gradients" or (method in ("apply", "minimize") and "optimizer" in receiver.lower()):
            return APPLIES_GRADIENTS
        if method != "fit":
            return None
        keywords = {keyword.arg for keyword in call.keywords}
        if keywords & _KEYWORDS_OF_KERAS or receiver in self._compiled or receiver == "load_model":
            return TRAINS
        if keywords & _KEYWORDS_OF_MANY or "model" in receiver.lower():
            return FITS_A_MODEL
        return FITS_SOMETHING if len(call.args) > 1 else None  # A scaler or an encoder is fitted to one argument.


def _given_to(function: str) -> str:
    """Returns a name that stands for all that is handed to a function for it to call, as to a decorator."""
    return f"(given to {function})"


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


def _records_outcome(last: ast.stmt) -> bool:
    """Tells whether a block's last statement leaves or sets a flag. The code after the block may then be a fallback."""
    is_exit = isinstance(last, ast.Expr) and _last_name(last.value) == "exit"
    return is_exit or isinstance(last, ast.Break | ast.Return) or _sets_a_flag(last)


def _sets_a_flag(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name()], ast.Constant(bool())):
            return True
    return False


def _catches_errors(handler: ast.ExceptHandler) -> bool:
    if handler.type is None:
        return True
    kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return any(_last_name(kind) not in _NOT_ERRORS for kind in kinds)


def _calls_that_run(code: Iterable[ast.AST]) -> Iterator[ast.Call]:
    """Yields the calls in the code, except those in functions that it only defines."""
    pending = list(code)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Call):
            yield node
        if not isinstance(node, _Function):
            pending += children_of(node)


def _arguments_of(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def _is_of_the_standard_library(callee: ast.expr) -> bool:
    # This keeps `subprocess.run` apart from the user's `run`, and `re.compile` from a model's.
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

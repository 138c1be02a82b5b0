"""Rewriting calls: their arguments, their method, or the whole of them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import libcst as cst

from builder.catalog.rewrites import Rewrite
from builder.rewriting.draft import Draft, Values, bare_code, is_left_alone
from builder.rewriting.names import IsSelected
from builder.rewriting.trees import code_of

_Gap = cst.BaseParenthesizableWhitespace
_TIGHT_EQUALS = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))


def rewrite_calls(draft: Draft, rewrite: Rewrite, is_selected: IsSelected) -> None:
    for call in calls_of(draft, rewrite):
        if not is_selected(call):
            continue
        values = _values(rewrite, Arguments(call, rewrite.parameters))
        if rewrite.file_has and not _has_statement(draft, draft.code(rewrite.file_has, values, call)):
            continue
        draft.changes[call] = partial(_rewritten, draft, rewrite, call)
        with suppress(KeyError):  # The call lacks an argument that the template needs.
            before = draft.code(rewrite.statement_before or "", values, call)
            after = draft.code(rewrite.statement_after or "", values, call)
            _put_around(draft, call, before=before, after=after)
            if rewrite.layer_before:
                _put_layer_before(draft, call, draft.filled(rewrite.layer_before, values, call))


def calls_of(draft: Draft, rewrite: Rewrite) -> list[cst.Call]:
    """Returns the calls in the file that the rewrite is about."""
    calls = []
    for call in draft.tree.nodes(cst.Call):
        if _has_the_arguments(rewrite, call) and _has_the_callee(draft, rewrite, call):
            calls.append(call)
    if rewrite.inside:
        return [call for call in calls if _is_inside(draft, rewrite, call)]
    return calls


def _has_the_arguments(rewrite: Rewrite, call: cst.Call) -> bool:
    given = Arguments(call, rewrite.parameters).values()
    for name, pattern in rewrite.when.items():
        code = bare_code(given[name]) if name in given else rewrite.defaults.get(name)
        if code is None or not re.fullmatch(pattern, code, re.DOTALL):
            return False
    return True


def _has_the_callee(draft: Draft, rewrite: Rewrite, call: cst.Call) -> bool:
    """Tells whether the call is of one of the rewrite's methods, functions or classes."""
    callee = call.func
    if isinstance(callee, cst.Attribute) and callee.attr.value in rewrite.methods:
        # A function of a module, such as `numpy.save`, is no method.
        return not draft.meanings.of(draft.file, callee)
    return draft.meanings.matches(draft.file, callee, rewrite.calls)


def _is_inside(draft: Draft, rewrite: Rewrite, call: cst.Call) -> bool:
    for parent in draft.tree.above(call):
        if isinstance(parent, cst.ClassDef):
            return draft.meanings.derives_from(draft.file, parent, rewrite.inside)
    return False


def _rewritten(draft: Draft, rewrite: Rewrite, original: cst.Call, call: cst.Call) -> cst.BaseExpression:
    """Returns the call with the rewrite applied. A `becomes` template is skipped if the call lacks its arguments."""
    arguments = Arguments(call, rewrite.parameters)
    if rewrite.positional is not None:
        arguments.pass_by_name(after=rewrite.positional)
    for old, new in rewrite.rename.items():
        arguments.rename(old, new)
    values = _values(rewrite, arguments)
    for name, template in rewrite.set.items():
        if name in values and not is_left_alone(rewrite, values[name]):
            arguments.set(name, draft.filled(template, values, original))
    for name in rewrite.drop:
        arguments.drop(name)
    if rewrite.method:
        return arguments.call.with_deep_changes(arguments.call.func, attr=cst.Name(rewrite.method))
    if rewrite.becomes:
        with suppress(KeyError):
            return draft.filled(rewrite.becomes, _values(rewrite, arguments), original)
    return arguments.call


class Arguments:
    """Reads and edits the arguments of a call. `call` always holds the edits so far."""

    def __init__(self, call: cst.Call, parameters: Sequence[str]) -> None:
        """`parameters` names the first arguments, for a call that passes them by position."""
        self.call = call
        self._parameters = parameters

    def values(self) -> dict[str, cst.BaseExpression]:
        return {name: self.call.args[position].value for name, position in self._positions().items()}

    def code(self) -> str:
        return "".join(map(code_of, self.call.args)) if self.call.args else ""

    def pass_by_name(self, *, after: int) -> None:
        """Passes all but the first `after` positional arguments by name, unless one of them has no known name."""
        names = {position: name for name, position in self._positions().items()}
        unnamed = [number for number, each in enumerate(self.call.args) if not each.keyword and each.star != "**"]
        if all(position in names for position in unnamed[after:]):
            for position in reversed(unnamed[after:]):  # Each call on the way must be valid.
                self._change(position, keyword=cst.Name(names[position]), equal=_TIGHT_EQUALS)

    def rename(self, old: str, new: str) -> None:
        positions = self._positions()
        if old in positions and new not in positions and self.call.args[positions[old]].keyword:
            self._change(positions[old], keyword=cst.Name(new))

    def set(self, name: str, value: cst.BaseExpression) -> None:
        positions = self._positions()
        if name in positions:
            self._change(positions[name], value=value)
            return
        arguments = list(self.call.args)
        unnamed = [argument for argument in arguments if not argument.keyword and argument.star != "**"]
        arguments.insert(len(unnamed), cst.Arg(value, cst.Name(name), _TIGHT_EQUALS))
        self.call = self.call.with_changes(args=arguments)

    def drop(self, name: str) -> None:
        position = self._positions().get(name)
        if position is None:
            return
        arguments = list(self.call.args)
        dropped = arguments.pop(position)
        is_last = position == len(arguments)
        if position == 0:
            gap = _joined(self.call.whitespace_before_args, _gap_after(dropped), is_last=is_last)
            self.call = self.call.with_changes(whitespace_before_args=gap)
        else:
            before = arguments[position - 1]
            gap = _joined(_gap_after(before), _gap_after(dropped), is_last=is_last)
            arguments[position - 1] = _followed_by(before, gap, has_comma=isinstance(dropped.comma, cst.Comma))
        self.call = self.call.with_changes(args=arguments)

    def _positions(self) -> dict[str, int]:
        positions = {}
        follows_a_star = False
        for position, argument in enumerate(self.call.args):
            follows_a_star = follows_a_star or bool(argument.star)
            if argument.keyword:
                positions[argument.keyword.value] = position
            elif position < len(self._parameters) and not follows_a_star:
                positions[self._parameters[position]] = position
        return positions

    def _change(self, position: int, **fields: object) -> None:
        arguments = list(self.call.args)
        arguments[position] = arguments[position].with_changes(**fields)
        self.call = self.call.with_changes(args=arguments)


def _values(rewrite: Rewrite, arguments: Arguments) -> Values:
    """Returns what a template may mention."""
    values: dict[str, cst.BaseExpression | str] = {**rewrite.defaults, **arguments.values()}
    values["arguments"] = arguments.code()
    if isinstance(arguments.call.func, cst.Attribute):
        values["owner"] = arguments.call.func.value
    return values


def _has_statement(draft: Draft, code: str) -> bool:
    wanted = "".join(code.split())
    lines = draft.tree.nodes(cst.SimpleStatementLine)
    return any("".join(code_of(line.body[0]).split()) == wanted for line in lines)


def _put_around(draft: Draft, node: cst.CSTNode, *, before: str = "", after: str = "") -> None:
    """Adds a statement on either side of the node's own. The comments above that stay on top."""

    def surrounded(line: cst.SimpleStatementLine) -> cst.FlattenSentinel[cst.CSTNode]:
        lines: list[cst.CSTNode] = [line]
        if before:
            first = cst.parse_statement(before).with_changes(leading_lines=line.leading_lines)
            lines = [first, line.with_changes(leading_lines=())]
        if after:
            lines.append(cst.parse_statement(after))
        return cst.FlattenSentinel(lines)

    lines_above = [parent for parent in draft.tree.above(node) if isinstance(parent, cst.SimpleStatementLine)]
    if lines_above and (before or after):
        draft.changes[lines_above[0]] = surrounded


def _put_layer_before(draft: Draft, call: cst.Call, layer: cst.BaseExpression) -> None:
    """Inserts a layer before this one, if this one is in a Sequential model: first in a list, or given to `add`.

    A layer anywhere else already has an input.
    """
    element = draft.tree.parents[call]
    outer = draft.tree.parents[element]
    if isinstance(outer, cst.List) and element is outer.elements[0]:
        draft.changes[outer] = partial(_starting_with, layer)
    elif isinstance(outer, cst.Call) and isinstance(outer.func, cst.Attribute) and outer.func.attr.value == "add":
        _put_around(draft, outer, before=f"{code_of(outer.func)}({code_of(layer)})")


def _starting_with(layer: cst.BaseExpression, layers: cst.List) -> cst.List:
    gap = layers.lbracket.whitespace_after
    if isinstance(gap, cst.ParenthesizedWhitespace):
        gap = cst.ParenthesizedWhitespace(indent=gap.indent, last_line=gap.last_line)
    else:
        gap = cst.SimpleWhitespace(" ")
    return layers.with_changes(elements=[cst.Element(layer, cst.Comma(whitespace_after=gap)), *layers.elements])


def _gap_after(argument: cst.Arg) -> _Gap:
    if isinstance(argument.comma, cst.Comma) and not argument.comma.whitespace_after.empty:
        return argument.comma.whitespace_after
    return argument.whitespace_after_arg


def _followed_by(argument: cst.Arg, gap: _Gap, *, has_comma: bool) -> cst.Arg:
    comma = cst.Comma() if has_comma else cst.MaybeSentinel.DEFAULT
    return argument.with_changes(comma=comma, whitespace_after_arg=gap)


def _joined(before: _Gap, after: _Gap, *, is_last: bool) -> _Gap:
    """Returns the one gap that is left when the argument between these two goes."""
    if not isinstance(before, cst.ParenthesizedWhitespace):
        return after if is_last or isinstance(after, cst.ParenthesizedWhitespace) else before
    if not isinstance(after, cst.ParenthesizedWhitespace):
        return after if is_last and "#" not in code_of(before) else before
    lines = list(before.empty_lines)
    if after.first_line.comment:
        lines.append(cst.EmptyLine(whitespace=before.last_line, comment=after.first_line.comment))
    return before.with_changes(empty_lines=[*lines, *after.empty_lines], last_line=after.last_line)

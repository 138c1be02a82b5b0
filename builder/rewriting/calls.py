"""Rewriting calls: their arguments, their method, or the whole of them."""

import re
from contextlib import suppress
from functools import partial

import libcst as cst

from builder.catalog.rewrites import Rewrite
from builder.rewriting.arguments import Arguments
from builder.rewriting.draft import Draft, Values, bare_code, is_left_alone
from builder.rewriting.names import IsSelected
from builder.rewriting.trees import code_of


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
    """A function of a module, such as `numpy.save`, is no method."""
    callee = call.func
    if isinstance(callee, cst.Attribute) and callee.attr.value in rewrite.methods:
        return not draft.meanings.of(draft.file, callee)
    return draft.meanings.matches(draft.file, callee, rewrite.calls)


def _is_inside(draft: Draft, rewrite: Rewrite, call: cst.Call) -> bool:
    for parent in draft.tree.above(call):
        if isinstance(parent, cst.ClassDef):
            return draft.meanings.derives_from(draft.file, parent, rewrite.inside)
    return False


def _rewritten(draft: Draft, rewrite: Rewrite, original: cst.Call, call: cst.Call) -> cst.BaseExpression:
    """A call stays as it is if it lacks an argument that a template needs."""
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
    """A layer is in a Sequential model if it is first in a list, or is given to `add`. Any other has an input."""
    holder = draft.tree.parents[call]
    outer = draft.tree.parents[holder]
    if isinstance(outer, cst.List) and holder is outer.elements[0]:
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

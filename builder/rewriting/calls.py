"""Rewriting calls: their arguments, their method, or the whole of them."""

import re
from contextlib import suppress
from functools import partial

import libcst as cst

from builder.catalog.rewrites import Rewrite
from builder.rewriting.arguments import Arguments
from builder.rewriting.draft import Draft, Values, bare_code, is_left_alone
from builder.rewriting.names import IsSelected


def rewrite_calls(draft: Draft, rewrite: Rewrite, is_selected: IsSelected) -> None:
    for call in calls_of(draft, rewrite):
        if not is_selected(call):
            continue
        draft.changes[call] = partial(_rewritten, draft, rewrite, call)
        values = _values(rewrite, Arguments(call, rewrite.parameters))
        with suppress(KeyError):  # The call lacks an argument that the template needs.
            if rewrite.statement_before:
                _put_statement_before(draft, call, draft.filled(rewrite.statement_before, values, call))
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


def _put_statement_before(draft: Draft, node: cst.CSTNode, expression: cst.BaseExpression) -> None:
    """The comments above the node's statement stay on top."""

    def both(line: cst.SimpleStatementLine) -> cst.FlattenSentinel[cst.SimpleStatementLine]:
        new_line = cst.SimpleStatementLine([cst.Expr(expression)], leading_lines=line.leading_lines)
        return cst.FlattenSentinel([new_line, line.with_changes(leading_lines=())])

    for parent in draft.tree.above(node):
        if isinstance(parent, cst.SimpleStatementLine):
            draft.changes[parent] = both
            return


def _put_layer_before(draft: Draft, call: cst.Call, layer: cst.BaseExpression) -> None:
    """A layer is in a Sequential model if it is first in a list, or is given to `add`. Any other has an input."""
    holder = draft.tree.parents[call]
    outer = draft.tree.parents[holder]
    if isinstance(outer, cst.List) and holder is outer.elements[0]:
        draft.changes[outer] = partial(_starting_with, layer)
    elif isinstance(outer, cst.Call) and isinstance(outer.func, cst.Attribute) and outer.func.attr.value == "add":
        _put_statement_before(draft, outer, cst.Call(outer.func.deep_clone(), [cst.Arg(layer)]))


def _starting_with(layer: cst.BaseExpression, layers: cst.List) -> cst.List:
    gap = layers.lbracket.whitespace_after
    if isinstance(gap, cst.ParenthesizedWhitespace):
        gap = cst.ParenthesizedWhitespace(indent=gap.indent, last_line=gap.last_line)
    else:
        gap = cst.SimpleWhitespace(" ")
    return layers.with_changes(elements=[cst.Element(layer, cst.Comma(whitespace_after=gap)), *layers.elements])

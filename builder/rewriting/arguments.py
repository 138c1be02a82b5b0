"""The arguments of a call, found by name and changed so that the layout and the comments around them stay."""

from collections.abc import Sequence

import libcst as cst

from builder.rewriting.trees import code_of

_Gap = cst.BaseParenthesizableWhitespace
_TIGHT_EQUALS = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))


class Arguments:
    def __init__(self, call: cst.Call, parameters: Sequence[str]) -> None:
        """`parameters` names the first arguments, for a call that passes them by position."""
        self.call = call
        self._parameters = parameters

    def values(self) -> dict[str, cst.BaseExpression]:
        return {name: self.call.args[position].value for name, position in self._positions().items()}

    def code(self) -> str:
        return "".join(map(code_of, self.call.args)) if self.call.args else ""

    def pass_by_name(self, *, after: int) -> None:
        """Does nothing if one of those arguments has no known name."""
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

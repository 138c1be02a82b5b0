"""The syntax tree of one file, and making a new text of it with some nodes changed."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import libcst as cst
from libcst import metadata

Node = TypeVar("Node", bound=cst.CSTNode)

Changes = dict[cst.CSTNode, Callable[[Any], Any]]
"""For each node to change, a function that gets it, with its children already changed, and returns its replacement."""

Import = cst.Import | cst.ImportFrom
_NO_PART_OF_A_STATEMENT = (cst.Module, cst.BaseSuite, cst.BaseStatement, cst.Else, cst.ExceptHandler, cst.Finally)


class Tree:
    def __init__(self, text: str) -> None:
        self._wrapper = metadata.MetadataWrapper(cst.parse_module(text))
        self.module = self._wrapper.module
        self.parents = self._wrapper.resolve(metadata.ParentNodeProvider)

    @cached_property
    def scopes(self) -> Mapping[cst.CSTNode, metadata.Scope | None]:
        return self._wrapper.resolve(metadata.ScopeProvider)

    def nodes(self, kind: type[Node]) -> list[Node]:
        return [node for node in self.parents if isinstance(node, kind)]

    def above(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        """Yields the nodes that hold this one, the nearest first."""
        while node in self.parents:
            node = self.parents[node]
            yield node

    def lines_of(self, node: cst.CSTNode) -> range:
        span = self._wrapper.resolve(metadata.PositionProvider)[node]
        return range(span.start.line, span.end.line + 1)

    def is_in_statement_at(self, node: cst.CSTNode, line: int) -> bool:
        """Tells whether the node is part of a statement that spans this line. Of a block, only the heading counts.

        The whole statement is taken, since Pythons differ in which line of a long one they blame.
        """
        for parent in self.above(node):
            if isinstance(parent, _NO_PART_OF_A_STATEMENT):
                break
            node = parent
        return line in self.lines_of(node)

    def is_read(self, node: cst.Attribute) -> bool:
        """Tells whether an attribute is used for its value, and is neither assigned to nor a part of an import."""
        context = self._wrapper.resolve(metadata.ExpressionContextProvider).get(node)
        is_imported = any(isinstance(parent, Import) for parent in self.above(node))
        return context is metadata.ExpressionContext.LOAD and not is_imported

    def text_with(self, changes: Changes) -> str:
        return self.module.visit(_Changer(changes)).code


@lru_cache(maxsize=512)
def tree_of(text: str) -> Tree:
    """Returns the tree of a text. Trees are cached, since most files are the same from one patch to the next."""
    return Tree(text)


def code_of(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)


def imported_module(statement: cst.ImportFrom) -> str:
    """Returns the module after `from`, with the dots of a relative import."""
    return "." * len(statement.relative) + (code_of(statement.module) if statement.module else "")


class _Changer(cst.CSTTransformer):
    def __init__(self, changes: Changes) -> None:
        super().__init__()
        self._changes = changes

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        change = self._changes.get(original_node)
        return change(updated_node) if change else updated_node

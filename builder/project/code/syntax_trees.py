"""Going through a syntax tree. A project may have a million nodes, and `ast.walk` is slow."""

import ast

_NO_CODE = (ast.expr_context, ast.operator, ast.boolop, ast.unaryop)


def children_of(node: ast.AST) -> list[ast.AST]:
    """Returns the nodes right below a node, without operators and the marks of loading and storing."""
    kind = type(node)
    if kind is ast.Name or kind is ast.Constant:
        return []
    children = []
    for name in node._fields:
        value = getattr(node, name, None)
        if type(value) is list:
            children += [each for each in value if isinstance(each, ast.AST)]
        elif isinstance(value, ast.AST) and not isinstance(value, _NO_CODE):
            children.append(value)
    return children


def nodes_in(tree: ast.AST) -> list[ast.AST]:
    """Returns the tree's root and all the nodes below it."""
    nodes = [tree]
    for node in nodes:
        nodes += children_of(node)
    return nodes

"""Going through a syntax tree, some three times as fast as the functions of `ast` do."""

from __future__ import annotations

import ast


def children(node: ast.AST) -> list[ast.AST]:
    """As `ast.iter_child_nodes` has them, but without `Load`, `Store` and `Del`."""
    found: list[ast.AST] = []
    for field in node._fields:
        value = getattr(node, field, None)
        if type(value) is list:
            found += [item for item in value if isinstance(item, ast.AST)]
        elif field != "ctx" and isinstance(value, ast.AST):
            found.append(value)
    return found


def walk(node: ast.AST) -> list[ast.AST]:
    """Likewise for `ast.walk`."""
    found = [node]
    for each in found:
        if type(each) is not ast.Name and type(each) is not ast.Constant:
            found += children(each)
    return found

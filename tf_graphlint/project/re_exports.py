"""The names that a package imports only to offer them to others."""

from __future__ import annotations

import ast
from collections import defaultdict

from tf_graphlint.source import trees


def re_exports(tree: ast.Module) -> dict[str, set[str]]:
    """For each name that `from` takes, and that the file never reads: the names that it is bound to."""
    bound: defaultdict[str, set[str]] = defaultdict(set)
    read: set[str] = set()
    pending: list[ast.AST] = [tree]
    for node in pending:
        if type(node) is ast.ImportFrom:
            for alias in node.names:
                bound[alias.name].add(alias.asname or alias.name)
        elif type(node) is ast.Name:
            read.add(node.id)
        elif type(node) is not ast.Constant:
            pending += trees.children(node)
    return {name: aliases for name, aliases in bound.items() if name != "*" and read.isdisjoint(aliases)}

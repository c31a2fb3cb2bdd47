"""Which names of other modules a file uses, and which it only hands on."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Mapping, Set
from typing import NamedTuple

from tf_graphlint.source import trees


class NameUses(NamedTuple):
    re_exports: Mapping[str, set[str]] = {}
    """For each name that `from` takes, and that the file never reads: the names that it is bound to."""
    attributes: Set[str] = frozenset()
    """Those that it may read of any object, with each string, which `getattr` may get."""


def name_uses(tree: ast.Module) -> NameUses:
    bound: defaultdict[str, set[str]] = defaultdict(set)
    read: set[str] = set()
    attributes: set[str] = set()
    pending: list[ast.AST] = [tree]
    for node in pending:
        if type(node) is ast.ImportFrom:
            for alias in node.names:
                bound[alias.name].add(alias.asname or alias.name)
        elif type(node) is ast.Name:
            read.add(node.id)
        elif type(node) is ast.Constant:
            if isinstance(node.value, str):
                attributes.add(node.value)
        else:
            if type(node) is ast.Attribute:
                attributes.add(node.attr)
            pending += trees.children(node)
    handed_on = {name: aliases for name, aliases in bound.items() if name != "*" and read.isdisjoint(aliases)}
    return NameUses(handed_on, attributes)

"""The calls that a value is computed from, through operators and local names."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes.scopes.node_parts import attr_of, id_of
from tf_graphlint.fixes.scopes.surroundings import scope_of
from tf_graphlint.source import trees

_ByName = dict[str, dict[ast.Call, None]]


def calls_behind(value: Site, functions: frozenset[str]) -> list[Site]:
    """Of the functions with these last names. A name stands for all that is ever assigned to it."""
    scope = scope_of(value)
    known = _answers(scope)
    if functions not in known:
        known[functions] = _by_name(scope, functions)
    return [value.at(call) for call in dict.fromkeys(_calls_in(value.node, functions, known[functions]))]


@syntax.cache_on_node
def _answers(scope: ast.AST) -> dict[frozenset[str], _ByName]:
    return {}


def _by_name(scope: ast.AST, functions: frozenset[str]) -> _ByName:
    found: _ByName = {}
    assignments = (node for node in syntax.own_nodes(scope) if isinstance(node, ast.Assign | ast.AugAssign))
    for assignment in sorted(assignments, key=lambda node: (node.lineno, node.col_offset)):
        calls = dict.fromkeys(_calls_in(assignment.value, functions, found))
        for name in filter(None, map(id_of, syntax.targets_of(assignment))):
            found.setdefault(name, {}).update(calls)
    return found


def _calls_in(node: ast.AST, functions: frozenset[str], by_name: _ByName) -> Iterator[ast.Call]:
    if isinstance(node, ast.Name):
        yield from by_name.get(node.id, ())
    elif isinstance(node, ast.Call) and (id_of(node.func) or attr_of(node.func)) in functions:
        yield node
    elif isinstance(node, ast.BinOp | ast.UnaryOp):
        for part in trees.children(node):
            yield from _calls_in(part, functions, by_name)

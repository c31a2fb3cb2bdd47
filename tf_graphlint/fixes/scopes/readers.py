"""Values that go on to just one place, so that a fix may change them together with it."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.def_use import end_of, is_unconditional, later_reads
from tf_graphlint.fixes.scopes.node_parts import attr_of


def only_reader(value: Site) -> Site | None:
    """The value itself, or the one read of the name that it is assigned to which takes its values."""
    name = surroundings.assigned_name(value)
    if name is None or not surroundings.function_of(value):
        return value
    statement = surroundings.statement_of(value)
    reads = later_reads(name, statement, end_of(statement.node))
    takers = [read for read in reads if not _ignores_values(surroundings.parent_of(read))]
    if len(takers) != 1:
        return None
    taking = surroundings.statement_of(takers[0])
    is_sure = taking.node in surroundings.following(statement) and is_unconditional(takers[0], taking.node)
    return takers[0] if is_sure else None


def _ignores_values(use: ast.AST | None) -> bool:
    return attr_of(use) == "shape" or (
        isinstance(use, ast.Compare) and type(use.ops[0]) in (ast.Is, ast.IsNot)
    )

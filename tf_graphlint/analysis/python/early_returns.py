"""A `return` under a condition on a tensor, which AutoGraph can match only within the same block."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax

_LOOPS = (ast.For, ast.AsyncFor, ast.While)


def _may_leave(block: list[ast.stmt]) -> bool:
    return any(isinstance(each, ast.Return | ast.Raise) for each in syntax.own_statements(block))


@syntax.cache_on_node
def unmatched(function: syntax.FunctionNode) -> set[ast.If]:
    """The nested `if` statements with a branch that returns, and another that runs to the end of their block.

    AutoGraph moves the rest of a block into the branch that goes on, but not what follows the block.
    """
    found = set()
    pending = [] if isinstance(function, ast.Lambda) else list(function.body)
    for statement in pending:
        if isinstance(statement, (*_LOOPS, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            continue
        for block in (getattr(statement, field, []) for field in ("body", "orelse")):
            pending += block
            for position, part in enumerate(block):
                if isinstance(part, ast.If) and not _may_leave(block[position + 1 :]):
                    for returning, other in ((part.body, part.orelse), (part.orelse, part.body)):
                        if returning and isinstance(returning[-1], ast.Return) and not _may_leave(other):
                            found.add(part)
    return found

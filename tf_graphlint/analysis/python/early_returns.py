"""A `return` under a condition on a tensor, which AutoGraph can match only within the same block."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax

_OPAQUE = (ast.For, ast.AsyncFor, ast.While, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def first_in(block: list[ast.stmt]) -> ast.Return | None:
    return next((each for each in syntax.own_statements(block) if isinstance(each, ast.Return)), None)


def _may_leave(block: list[ast.stmt]) -> bool:
    return any(isinstance(each, ast.Return | ast.Raise) for each in syntax.own_statements(block))


def _surely_returns(block: list[ast.stmt]) -> bool:
    """As AutoGraph sees it, which looks into neither a loop nor a `try`."""
    return any(
        isinstance(each, ast.Return)
        or (isinstance(each, ast.With) and _surely_returns(each.body))
        or (isinstance(each, ast.If) and _surely_returns(each.body) and _surely_returns(each.orelse))
        for each in block
    )


def _is_unmatched(choice: ast.If, rest: list[ast.stmt], *, is_nested: bool) -> bool:
    """AutoGraph moves the rest of a block beside a branch that surely returns, and nothing beyond it."""
    for returning, other in ((choice.body, choice.orelse), (choice.orelse, choice.body)):
        if first_in(returning) and not _may_leave(other):
            return not _surely_returns(returning) or (is_nested and not _may_leave(rest))
    return False


@syntax.cache_on_node
def unmatched(function: syntax.FunctionNode) -> set[ast.If]:
    """The `if` statements that leave a result on one side only, whether or not their `return` runs.

    Those in loops are left to the loop, and a function that ends without a result to its last statement.
    """
    blocks = [] if isinstance(function, ast.Lambda) else [function.body]
    results = (
        each.value for b in blocks for each in syntax.own_statements(b) if isinstance(each, ast.Return)
    )
    if not all(result and ast.unparse(result) != "None" for result in results):
        return set()
    found = set()
    for block in blocks:
        for position, part in enumerate(block):
            rest = block[position + 1 :]
            if isinstance(part, ast.If) and _is_unmatched(part, rest, is_nested=block is not blocks[0]):
                found.add(part)
            if not isinstance(part, _OPAQUE):
                blocks += (getattr(part, field, []) for field in ("body", "orelse"))
    return found if blocks and _surely_returns(blocks[0]) else set()

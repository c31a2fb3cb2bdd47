"""What a Python loop has to be like for AutoGraph to run it in the graph."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes import surroundings as around

_TAKE_COUNTER = ("cast", "write", "read", "gather", "one_hot", "print", "range", "roll", "slice")


def runs_as_tensor_loop(loop: Site, counter: ast.expr | None) -> bool:
    """Whether the counter can be an int32 tensor, and the Python integers that the loop carries can too."""
    if counter is not None and not isinstance(counter, ast.Name):
        return False
    counts = around.mentions(loop, counter.id) if counter else []
    inside = syntax.names_assigned(loop.node) - {getattr(counter, "id", "")}
    return all(map(_takes_int32, filter(loop.holds, counts))) and not any(
        _starts_as_integer(loop, name) for name in inside
    )


def _is_integer(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) is int


def _takes_int32(use: Site) -> bool:
    match parent := around.parent_of(use):
        case ast.Subscript() | ast.Slice():
            return True
        case ast.Call():
            return getattr(parent.func, "attr", "") in _TAKE_COUNTER
        case ast.Compare():
            return all(part is use.node or _is_integer(part) for part in (parent.left, *parent.comparators))
        case ast.BinOp() if not isinstance(parent.op, ast.Div):
            return _takes_int32(use.at(parent))
        case ast.Tuple() | ast.List() | ast.UnaryOp():
            return _takes_int32(use.at(parent))
    return False


def _starts_as_integer(loop: Site, name: str) -> bool:
    """`total = 0` enters the loop as int32, and then cannot take floats. Counting is fine."""
    stores = [
        (loop.holds(store), around.parent_of(store)) for store in around.mentions(loop, name, ast.Store)
    ]
    starts = any(_is_integer(getattr(node, "value", node)) for is_inside, node in stores if not is_inside)
    return starts and not all(_is_integer(getattr(node, "value", node)) for _, node in stores)


def is_unconditional(statement: ast.AST, loop: ast.AST) -> bool:
    """Whether a statement runs exactly once on each pass."""
    body = getattr(loop, "body", [])
    leaves_early = any(
        isinstance(s, ast.Break | ast.Continue | ast.Return) for s in syntax.own_statements(body)
    )
    return statement in body and not leaves_early

"""What a Python loop has to be like for AutoGraph to run it in the graph."""

from __future__ import annotations

import ast
from itertools import takewhile
from typing import Any

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes.api import FixSite, seen
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import body_of, id_of, value_of
from tf_graphlint.knowledge.names import words

_TAKE_COUNTER = words("cast gather one_hot print range roll slice", "tf.") | words(
    "tensor_array.write tensor_array.read keras.ops.cast keras.backend.cast builtins.range"
)


def runs_as_tensor_loop(fix_site: FixSite[Any], loop: Site, counter: ast.expr | None) -> bool:
    """Whether the counter can be an int32 tensor, and the Python integers that the loop carries can too."""
    if counter is not None and not isinstance(counter, ast.Name):
        return False
    counts = surroundings.mentions(loop, counter.id) if counter else []
    inside = syntax.names_assigned(loop.node) - {id_of(counter)}
    return all(_takes_int32(fix_site, use) for use in counts if loop.holds(use)) and not any(
        _starts_as_integer(loop, name) for name in inside
    )


def is_integer(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) is int


def _takes_int32(fix_site: FixSite[Any], use: Site) -> bool:
    match parent := surroundings.parent_of(use):
        case ast.Subscript() | ast.Slice():
            return True
        case ast.Call():
            return any(call.callee in _TAKE_COUNTER for call in seen(fix_site, use.at(parent), Call))
        case ast.Compare():
            return all(part is use.node or is_integer(part) for part in (parent.left, *parent.comparators))
        case ast.BinOp() if not isinstance(parent.op, ast.Div):
            return _takes_int32(fix_site, use.at(parent))
        case ast.Tuple() | ast.List() | ast.UnaryOp():
            return _takes_int32(fix_site, use.at(parent))
    return False


def _starts_as_integer(loop: Site, name: str) -> bool:
    """`total = 0` enters the loop as int32, and then cannot take floats. Counting is fine."""
    stores = [
        (loop.holds(store), surroundings.parent_of(store))
        for store in surroundings.mentions(loop, name, ast.Store)
    ]
    starts = any(is_integer(value_of(node)) for is_inside, node in stores if not is_inside)
    return starts and not all(is_integer(value_of(node)) for _, node in stores)


def runs_on_each_pass(statement: ast.AST, loop: ast.AST) -> bool:
    """Whether a statement runs exactly once on each pass."""
    body = body_of(loop)
    leaves_early = any(
        isinstance(s, ast.Break | ast.Continue | ast.Return) for s in syntax.own_statements(body)
    )
    return statement in body and not leaves_early


def leaves_a_loop(test: Site) -> bool:
    """Whether an `if` leaves a loop or skips the rest of a pass, which is not safe to do on a tensor."""
    branch = surroundings.parent_of(test)
    enclosing = takewhile(lambda node: not isinstance(node, ast.FunctionDef), surroundings.ancestors_of(test))
    if not isinstance(branch, ast.If) or branch.test is not test.node:
        return False
    if not any(isinstance(node, ast.For | ast.While) for node in enclosing):
        return False
    return any(
        isinstance(node, ast.Return | ast.Break | ast.Continue) for node in syntax.own_statements([branch])
    )

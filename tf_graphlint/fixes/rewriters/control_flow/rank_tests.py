"""Conditions on a rank, which Python can decide while tracing."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis.facts import Call, Fact
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Array, Tensor, Unranked
from tf_graphlint.analysis.values.queries import shape_of
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, SiteFix, combined, fixes, replacing
from tf_graphlint.fixes.scopes.node_parts import literal_of
from tf_graphlint.fixes.scopes.surroundings import mentions, only_value, parent_of
from tf_graphlint.fixes.text.templates import code


def _ranked_operand(call: Call) -> Site | None:
    """The `x` of `tf.rank(x)`, unless it has no `shape` or has lost its rank."""
    operand = call.arguments.operand(0, "input") if call.callee == "tf.rank" else None
    if operand is None or not isinstance(operand.value, Tensor | Array):
        return None
    return None if isinstance(shape_of(operand.value), Unranked) else operand.site


@fixes("tensor-condition", exact_for="a tensor of any known rank")
def _static_rank(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`if tf.rank(x) == 2` becomes `if len(x.shape) == 2`, unless the rank is known to be lost.

    A graph would trace both branches, of which only one suits the tensor. The comparison may stand in an
    `and`, an `or` or a `not`, or have a name.
    """
    found = (_rank_in(fix_site, test) for test in _comparisons(fix_site.site))
    return combined(*filter(None, found))


def _comparisons(test: Site) -> Iterator[Site]:
    match test.node:
        case ast.Compare():
            yield test
        case ast.BoolOp(values=parts):
            yield from (each for part in parts for each in _comparisons(test.at(part)))
        case ast.UnaryOp(ast.Not(), part):
            yield from _comparisons(test.at(part))
        case ast.Name(name) if isinstance((value := only_value(test)).node, ast.Compare):
            # Every other reader gets a `bool` too, and only a condition is known to take it.
            if all(map(_is_condition, mentions(test, name))):
                yield value


def _is_condition(site: Site) -> bool:
    parent = parent_of(site)
    if isinstance(parent, ast.BoolOp) or (isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not)):
        return _is_condition(site.at(parent))
    return isinstance(parent, ast.If | ast.IfExp | ast.While) and parent.test is site.node


def _rank_in(fix_site: FixSite[Fact], comparison: Site) -> SiteFix | None:
    test = comparison.node
    assert isinstance(test, ast.Compare)
    sides = [side for side in (test.left, *test.comparators) if not isinstance(literal_of(side), int)]
    if len(sides) != 1:
        return None
    side = fix_site.site.at(sides[0])
    # Every other reader of a name gets the integer too, and only a comparison is known to take it.
    readers = mentions(side, side.text) if isinstance(side.node, ast.Name) else []
    if not all(isinstance(parent_of(reader), ast.Compare) for reader in readers):
        return None
    calls = api.seen(fix_site, only_value(side), Call)
    measured = list(map(_ranked_operand, calls))
    if not (measured and measured[0] and all(measured)):
        return None
    return replacing(calls[0].site, code("len({0:atom}.shape)", measured[0]), "read the static rank")

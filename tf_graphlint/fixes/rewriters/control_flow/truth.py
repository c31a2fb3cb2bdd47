"""The truth of a tensor as ops, where AutoGraph does not supply them."""

from __future__ import annotations

import ast
from typing import Any

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, Choice, Condition, Entered
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import UNKNOWN, Array, NoneDimValue, Tensor, Union, Unknown, Value
from tf_graphlint.analysis.values.lattice import value_if_valid
from tf_graphlint.analysis.values.objects import Mapping
from tf_graphlint.analysis.values.queries import dtype_of, leaves, pending_of, python_type, shape_of
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, SiteFix, replacing
from tf_graphlint.fixes.consumers.operators import SIGNS
from tf_graphlint.fixes.safety.effects import Effect, effect_of
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import condition_of, value_of
from tf_graphlint.fixes.text.templates import Code, Part, code


def _is_boolean(operand: Operand) -> bool:
    node = operand.site and operand.site.node
    return dtype_of(operand.value) == "bool" or isinstance(node, ast.Compare)


def is_one_value(fix_site: FixSite[Any], operand: Operand) -> bool:
    """An `if` on a whole tensor is meant element by element, and no `tf.cond` does that.

    A `tf.cond` raises for several elements, as the `if` did, so no guess here can give a wrong result.
    """
    shape = shape_of(operand.value)
    if isinstance(shape, tuple) or operand.site is None:
        return isinstance(shape, tuple) and all(dim in (1, None) for dim in shape)
    return not _may_be_whole_tensor(fix_site, operand.site, set())


def _may_be_whole_tensor(fix_site: FixSite[Any], site: Site, visited: set[Site]) -> bool:
    """Whether a tensor whose shape is not that of a scalar goes into it, unreduced and unindexed."""
    values: list[Value] = []
    parts: list[ast.expr] = []
    match site.node:
        case ast.Name(id=name) if surroundings.is_parameter(site, name):
            values = [entry.parameters.get(name, UNKNOWN) for entry in api.entries_of(fix_site)]
        case ast.Name(id=name):
            stores = (surroundings.parent_of(each) for each in surroundings.mentions(site, name, ast.Store))
            parts = [value for store in stores if (value := value_of(store))]
        case ast.Call():
            values = [fact.result for fact in fix_site.facts_at(site) if isinstance(fact, Call | Entered)]
            if not any(shape_of(value) is not None for value in values):
                values, parts = [], [*site.node.args]
        case ast.Compare() | ast.BinOp() | ast.BoolOp() | ast.UnaryOp():
            parts = [part for part in ast.iter_child_nodes(site.node) if isinstance(part, ast.expr)]
    fresh = {site.at(part) for part in parts} - visited
    visited |= fresh
    return any(isinstance(value, Tensor) and value.shape != () for value in values) or any(
        _may_be_whole_tensor(fix_site, part, visited) for part in fresh
    )


def truth_of(operand: Operand) -> Part:
    """A scalar of `tf.bool`, from a tensor with one element."""
    assert operand.site
    truth: Part = operand.site if _is_boolean(operand) else code("{tf}.cast({0}, {tf}.bool)", operand.site)
    has_axes = isinstance(operand.value, Tensor) and operand.value.rank
    return code("{tf}.reshape({0}, [])", truth) if has_axes else truth


def compared(side: Site) -> Part:
    """One side of a comparison, with the brackets that it needs to be a side of another."""
    node = side.node
    is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    is_loose = is_negation or isinstance(node, ast.Compare | ast.BoolOp | ast.IfExp)
    return code("({0})", side) if is_loose else side


def logical_ops(fix_site: FixSite[Any], site: Site) -> SiteFix | None:
    """Rewrites `and`, `or`, `not` or a chained comparison as ops. Other tests get an empty fix."""
    facts = [
        fact
        for fact in api.seen(fix_site, site, Condition)
        if fact.construct not in ("if", "while", "assert")
    ]
    if all(fact.context.converted is not False for fact in facts):
        return SiteFix()
    match site.node:
        case ast.UnaryOp():
            new: Code | None = code("{tf}.logical_not({0})", truth_of(facts[0].subject))
        case ast.BoolOp() as node:
            new = _connected(fix_site, site, node, [fact.subject for fact in facts])
        case ast.Compare() as node:
            new = _chain(fix_site, site, node)
        case ast.Call() if facts[0].construct == "bool":
            new = code("{0}", truth_of(facts[0].subject))
        case _:
            new = None
    return replacing(site, new, "use TensorFlow's logical ops") if new else None


def may_fail(fix_site: FixSite[Any], node: ast.expr) -> bool:
    """Whether it matters that an expression is evaluated: it may raise, or have an effect."""
    return effect_of(fix_site.site.at(node), fix_site.facts_at) is not Effect.NONE


def _connected(fix_site: FixSite[Any], site: Site, node: ast.BoolOp, subjects: list[Operand]) -> Code | None:
    parts, is_and = [site.at(value) for value in node.values], isinstance(node.op, ast.And)
    is_tested = condition_of(surroundings.parent_of(site)) is node
    is_last_boolean = is_tested or isinstance(node.values[-1], ast.Compare | ast.BoolOp | ast.UnaryOp)
    # `a or b` gives one of its operands, which is a truth value only if they are.
    if {subject.site for subject in subjects} != set(parts[:-1]) or not is_last_boolean:
        return None
    if not all(map(_is_boolean, subjects)) or any(isinstance(n, ast.NamedExpr) for n in ast.walk(node)):
        return None
    is_plain = isinstance(node.values[-1], ast.Compare | ast.BoolOp | ast.UnaryOp)
    new = code("{0}" if is_plain else "{tf}.cast({0}, {tf}.bool)", parts[-1])
    for position in reversed(range(len(parts) - 1)):
        # The first operand may be what keeps the second from failing, or from having its effect.
        if any(may_fail(fix_site, later) for later in node.values[position + 1 :]):
            branches = "lambda: {1}, lambda: False" if is_and else "lambda: True, lambda: {1}"
            new = code("{tf}.cond({0}, " + branches + ")", parts[position], new)
        else:
            new = code("{tf}.logical_" + ("and" if is_and else "or") + "({0}, {1})", parts[position], new)
    return new


def _chain(fix_site: FixSite[Any], site: Site, node: ast.Compare) -> Code | None:
    symbols = [SIGNS.get(type(op)) for op in node.ops]
    if (
        len(symbols) != 2
        or None in symbols
        or any(isinstance(n, ast.Call) for n in ast.walk(node.comparators[0]))
    ):
        return None
    first, second = f"{{0}} {symbols[0]} {{1}}", f"{{1}} {symbols[1]} {{2}}"
    template = f"{{tf}}.logical_and({first}, {second})"
    if may_fail(fix_site, node.comparators[1]):
        template = f"{{tf}}.cond({first}, lambda: {second}, lambda: False)"
    return code(template, *(compared(site.at(side)) for side in (node.left, *node.comparators)))


def _can_join(values: list[Value]) -> bool:
    """Whether `tf.cond` can give each of them as the same result."""
    rows = [list(leaves(value_if_valid(value))) for value in values]
    if len({len(row) for row in rows}) > 1:
        return False
    for column in zip(*rows, strict=True):
        if len(set(column)) == 1:
            continue
        numbers = ("bool", "int", "float")
        if not all(
            isinstance(v, Tensor | Array | NoneDimValue | Union | Mapping | Unknown)
            or python_type(v) in numbers
            for v in column
        ):
            return False
        if len({dtype_of(value) for value in column if not pending_of(value)} - {None}) > 1:
            return False
    return True


def branches_agree(fix_site: FixSite[Any], test: Site) -> bool:
    """Whether the branches of a condition give matching values, as they must once it is a tensor."""
    for choice in api.seen(fix_site, test, Choice):
        pairs = [[side for side in pair if side] for pair in choice.outcomes.values()]
        branch = surroundings.parent_of(test)
        if branch and any(isinstance(node, ast.Return) for node in syntax.own_nodes(branch)):
            pairs.append(choice.returns[choice.first_return :])
        if not all(_can_join(pair) for pair in pairs):
            return False
    return True

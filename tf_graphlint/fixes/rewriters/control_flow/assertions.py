"""`assert` and `raise` that depend on a tensor, as assertions of `tf.debugging`."""

from __future__ import annotations

import ast
from typing import Any

from tf_graphlint.analysis.facts import Call, Condition, Fact, UnderTensorCondition
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Tensor
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, SiteFix, combined, fixes, replacing
from tf_graphlint.fixes.rewriters.control_flow.truth import compared, logical_ops, truth_of
from tf_graphlint.fixes.rewriters.host_code.formatting import pieces_of
from tf_graphlint.fixes.rewriters.host_code.re2 import quoted
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import arguments_of
from tf_graphlint.fixes.text.templates import Code, Part, code, listed

_OPPOSITES = {ast.Lt: ">=", ast.LtE: ">", ast.Gt: "<=", ast.GtE: "<", ast.Eq: "!=", ast.NotEq: "=="}


def _data(site: Site, message: ast.expr | None, otherwise: str) -> Code | None:
    """What the assertion shows. It is evaluated on every call, so it holds nothing that could fail."""
    if message is None:
        return code("[{0}]", quoted(otherwise))
    if isinstance(message, ast.Constant | ast.Name):
        return code("[{0}]", site.at(message))
    pieces = pieces_of(site.at(message))
    if pieces is None:
        return None
    parts: list[Part] = []
    for piece in pieces:
        if isinstance(piece, str):
            parts += [quoted(piece.strip())] if piece.strip() else []
        elif (nodes := list(ast.walk(piece.value.node))) and any(isinstance(n, ast.Attribute) for n in nodes):
            is_op = piece.value.text.startswith("tf.") and ".numpy" not in piece.value.text
            is_static = not any(isinstance(node, ast.Call) for node in nodes)
            if not (is_op or is_static):
                return None
            parts.append(piece.value if is_op else code("str({0})", piece.value))
        else:
            parts.append(piece.value)
    return listed(parts)


def _assertion(fix_site: FixSite[Any], statement: Site, holds: Part, data: Code | None) -> SiteFix | None:
    if data is None or any(fact.context.caught for fact in fix_site.facts):
        return None
    caveats = ["XLA drops the assertion"] * api.is_compiled(fix_site)
    caveats += ["a failure raises `InvalidArgumentError`"]
    new = code("{tf}.debugging.Assert({0}, {1})", holds, data)
    return replacing(statement, new, "use `tf.debugging.Assert`", *caveats)


def _raised(site: Site, node: ast.Raise) -> Code | None:
    arguments = arguments_of(node.exc)
    if node.exc is None or len(arguments) > 1:
        return None
    return _data(site, next(iter(arguments), None), ast.unparse(site.at(node.exc).callee.node))


def _calls_in(fix_site: FixSite[Any], site: Site) -> list[Call]:
    return api.seen(
        fix_site, site.at(site.node.value) if isinstance(site.node, ast.Subscript) else site, Call
    )


def _negation(fix_site: FixSite[Any], test: Site) -> Part:
    if isinstance(test.node, ast.UnaryOp) and isinstance(test.node.op, ast.Not):
        conditions = [fact for fact in api.seen(fix_site, test, Condition) if fact.construct == "not"]
        if conditions and conditions[0].context.converted:
            return truth_of(conditions[0].subject)
    if isinstance(node := test.node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in _OPPOSITES:
        sides = test.at(node.left), test.at(node.comparators[0])
        # An order cannot be turned round where a side may be NaN.
        is_size = any(
            call.callee in ("tf.shape", "tf.size", "tf.rank") for call in _calls_in(fix_site, sides[0])
        )
        if isinstance(node.ops[0], ast.Eq | ast.NotEq) or (is_size and sides[1].text.isdecimal()):
            return code(f"{{0:atom}} {_OPPOSITES[type(node.ops[0])]} {{1}}", sides[0], compared(sides[1]))
    subject = next(fact.subject for fact in api.seen(fix_site, test, Condition) if fact.construct == "if")
    return code("{tf}.logical_not({0})", truth_of(subject))


def _guarded_raise(site: Site, node: ast.If) -> ast.Raise | None:
    """The `raise` of an `if` that holds nothing else, and is no `elif`."""
    match node:
        case ast.If(body=[ast.Raise() as raised], orelse=[]) if not site.at(node).text.startswith("elif"):
            return raised
    return None


@fixes("assert-on-tensor", "tensor-condition")
def _assert(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`assert`, and an `if` that only raises, become `tf.debugging.Assert`.

    Unsafe: a failure raises `InvalidArgumentError`, and XLA drops the check.
    """
    facts, node = api.seen(fix_site, fix_site.site, Condition), surroundings.parent_of(fix_site.site)
    subject = next((fact.subject for fact in facts if fact.construct in ("assert", "if")), None)
    if not isinstance(fix_site.fact, Condition) or subject is None or not isinstance(subject.value, Tensor):
        return None
    if isinstance(node, ast.Assert):
        fix = _assertion(
            fix_site,
            fix_site.site.at(node),
            truth_of(subject),
            _data(fix_site.site, node.msg, fix_site.site.text),
        )
    elif isinstance(node, ast.If) and (raised := _guarded_raise(fix_site.site, node)):
        fix = _assertion(
            fix_site,
            fix_site.site.at(node),
            _negation(fix_site, fix_site.site),
            _raised(fix_site.site, raised),
        )
    else:
        return None
    return combined(fix, logical_ops(fix_site, fix_site.site))


@fixes("raise-under-tensor-condition")
def _raise(fix_site: FixSite[UnderTensorCondition]) -> SiteFix | None:
    """Under AutoGraph, a `raise` that is all of its `if` becomes the same unsafe assertion."""
    test, node = fix_site.fact.condition.site, surroundings.parent_of(fix_site.site)
    if test is None or not isinstance(node, ast.If) or node.test is not test.node:
        return None
    raised = _guarded_raise(fix_site.site, node)
    if raised is None:
        return None
    return _assertion(
        fix_site, fix_site.site.at(node), _negation(fix_site, test), _raised(fix_site.site, raised)
    )

"""`assert` and `raise` that depend on a tensor, as assertions of `tf.debugging`."""

from __future__ import annotations

import ast
from typing import Any

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, Condition, Fact, UnderTensorCondition
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Tensor
from tf_graphlint.analysis.values.queries import dtype_of, shape_of
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, NoFix, SiteFix, combined, fixes, replacing
from tf_graphlint.fixes.rewriters.control_flow.truth import compared, logical_ops, truth_of
from tf_graphlint.fixes.rewriters.host_code.formatting import pieces_of
from tf_graphlint.fixes.rewriters.host_code.re2 import quoted
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import arguments_of
from tf_graphlint.fixes.text.templates import Code, Part, code, listed

_OPPOSITES = {ast.Lt: ">=", ast.LtE: ">", ast.Gt: "<=", ast.GtE: "<", ast.Eq: "!=", ast.NotEq: "=="}


def _data(test: Site, message: ast.expr | None, otherwise: str) -> Code | None:
    """What the assertion shows. Every call evaluates it, so what could fail is shown as it is written."""
    if message is None:
        return code("[{0}]", quoted(otherwise))
    if isinstance(message, ast.Constant | ast.Name):
        return code("[{0}]", test.at(message))
    pieces = pieces_of(test.at(message))
    if pieces is None:
        return None
    parts: list[Part] = []
    for piece in pieces:
        if isinstance(piece, str):
            parts += [quoted(piece.strip())] if piece.strip() else []
        elif not _cannot_fail(piece.value, test):
            parts.append(quoted(f"<{ast.unparse(piece.value.node)}>"))
        else:
            is_attribute = isinstance(piece.value.node, ast.Attribute)
            parts.append(code("str({0})", piece.value) if is_attribute else piece.value)
    return listed(parts)


def _cannot_fail(part: Site, test: Site) -> bool:
    """Whether it can be evaluated where the test passes too."""
    match part.node:
        case ast.Constant() | ast.Name():
            return True
        case ast.Attribute(value=ast.Name(id="self"), attr=name) if name in _set_by_constructor(part):
            return True
        case ast.Attribute(value=ast.Name(id=name), attr="shape" | "dtype"):
            return name in syntax.names_read(test.node)
        case ast.Call(func=ast.Attribute(value=ast.Name(id="tf"), attr=op), args=[argument], keywords=[]):
            if op in ("shape", "size", "rank") or op.startswith("reduce_"):
                return _cannot_fail(part.at(argument), test)
    is_plain = not any(isinstance(node, ast.BoolOp | ast.IfExp) for node in ast.walk(test.node))
    return (
        is_plain and ".numpy" not in part.text and ast.dump(part.node) in map(ast.dump, ast.walk(test.node))
    )


def _set_by_constructor(site: Site) -> set[str]:
    owner = next((node for node in surroundings.ancestors_of(site) if isinstance(node, ast.ClassDef)), None)
    methods = (node for node in (owner.body if owner else ()) if isinstance(node, ast.FunctionDef))
    body = (statement for method in methods if method.name == "__init__" for statement in method.body)
    targets = (target for statement in body for target in syntax.targets_of(statement))
    return {target.attr for target in targets if isinstance(target, ast.Attribute)}


def _assertion(fix_site: FixSite[Any], statement: Site, holds: Part, data: Code | None) -> SiteFix | None:
    if data is None:
        raise NoFix("an assertion of TensorFlow cannot show this message")
    if any(fact.context.caught for fact in fix_site.facts):
        raise NoFix("a handler would no longer catch the error")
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


def _of_assert(fix_site: FixSite[Fact], node: ast.Assert, subject: Operand) -> SiteFix | None:
    site, shape = fix_site.site, shape_of(subject.value)
    statement, data = site.at(node), _data(site, node.msg, site.text)
    if not (isinstance(shape, tuple) and set(shape) - {1} and dtype_of(subject.value) == "bool"):
        return _assertion(fix_site, statement, truth_of(subject), data)
    sides = (site.at(side) for side in ast.iter_child_nodes(site.node) if isinstance(side, ast.expr))
    calls = (call for side in sides for call in _calls_in(fix_site, surroundings.only_value(side)))
    if None in shape and any(call.callee == "tf.shape" for call in calls):
        raise NoFix("shapes of different ranks would be broadcast, and pass")
    several = SiteFix(caveats=("it holds if all items are true, where Python took only a single one",))
    return combined(_assertion(fix_site, statement, code("{tf}.reduce_all({0})", site), data), several)


@fixes("assert-on-tensor", "tensor-condition")
def _assert(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`assert`, and an `if` that only raises, become `tf.debugging.Assert`.

    Unsafe: a failure raises `InvalidArgumentError`, and XLA drops the check. A part of the message that
    could fail while the condition holds is shown as it is written, and not by its value. An `assert` of
    several booleans needs all of them. Shapes are compared only where their ranks are known.
    """
    facts, node = api.seen(fix_site, fix_site.site, Condition), surroundings.parent_of(fix_site.site)
    subject = next((fact.subject for fact in facts if fact.construct in ("assert", "if")), None)
    if not isinstance(fix_site.fact, Condition) or subject is None or not isinstance(subject.value, Tensor):
        return None
    if isinstance(node, ast.Assert):
        fix = _of_assert(fix_site, node, subject)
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
    return _assertion(fix_site, fix_site.site.at(node), _negation(fix_site, test), _raised(test, raised))

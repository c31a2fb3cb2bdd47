"""Tests of one condition on one path through a function agree."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.python import paths
from tf_graphlint.analysis.values.objects import Function

_OPPOSITES: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.IsNot: ast.Is, ast.NotEq: ast.Eq, ast.NotIn: ast.In}
_PURE = ("isinstance", "len")


def earlier_outcome(frame: Frame, test: ast.expr) -> bool | None:
    """What the path to here has already assumed of a condition."""
    if not frame.context.premises or frame.function is None:
        return None
    known = {
        _question(part)[0]: outcome == _question(part)[1]
        for premise in paths.own_conditions(frame)
        if isinstance(premise.site.node, ast.expr)
        for part, outcome in _implied(premise.site.node, bool(premise.outcome))
        if _is_stable(frame.function, part)
    }
    return _outcome(test, known) if known else None


def _implied(test: ast.expr, outcome: bool) -> Iterator[tuple[ast.expr, bool]]:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from _implied(test.operand, not outcome)
        return
    yield test, outcome
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == outcome:
        for part in test.values:
            yield from _implied(part, outcome)


def _outcome(test: ast.expr, known: dict[str, bool]) -> bool | None:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        inner = _outcome(test.operand, known)
        return None if inner is None else not inner
    question, is_positive = _question(test)
    if question in known:
        return known[question] == is_positive
    if not isinstance(test, ast.BoolOp):
        return None
    decisive, parts = isinstance(test.op, ast.Or), [_outcome(part, known) for part in test.values]
    return decisive if decisive in parts else None if None in parts else not decisive


@syntax.cache_on_node
def _question(test: ast.expr) -> tuple[str, bool]:
    """One text for `a != b` and `a == b`, and whether the test is the positive one."""
    if isinstance(test, ast.Compare) and len(test.ops) == 1 and type(test.ops[0]) in _OPPOSITES:
        return ast.dump(ast.Compare(test.left, [_OPPOSITES[type(test.ops[0])]()], test.comparators)), False
    return ast.dump(test), True


def _is_stable(function: Function, test: ast.expr) -> bool:
    """Whether nothing that the test reads can change from there on."""
    changes, owner = _last_changes(function.node), function.owner
    set_by_methods = syntax.attributes_set_later(owner.site.node) if owner else frozenset()
    return not any(
        (isinstance(part, ast.Call) and syntax.dotted(part.func) not in _PURE)
        or (isinstance(part, ast.Attribute) and part.attr in set_by_methods)
        or changes.get(syntax.dotted(part), 0) >= test.lineno
        for part in ast.walk(test)
    )


@syntax.cache_on_node
def _last_changes(function: syntax.FunctionNode) -> dict[str | None, int]:
    """For each dotted name: the last line that assigns it, assigns into it or calls a method of it."""
    lines: dict[str | None, int] = {}
    for node in ast.walk(function):
        if isinstance(node, (ast.Name, ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
            changed = node.value if isinstance(node, ast.Subscript) else node
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            changed = node.func.value
        else:
            continue
        name = syntax.dotted(changed)
        if name and name != "self":
            lines[name] = max(lines.get(name, 0), node.lineno)
    return lines

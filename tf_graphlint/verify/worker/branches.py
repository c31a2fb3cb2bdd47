"""Divide a function into the pieces that run or do not run as a whole, and say what decides that."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Union

from .names import FUNCTIONS, names_in

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda]
_Guards = tuple[ast.expr, ...]
_CHOOSES = ("cond", "case", "switch_case", "smart_cond", "while_loop")
_REPORTS = re.compile(r"(.*\.)?(print|warn|warning|info|debug|error|assert\w*|Assert)")
_ASKS_FOR_TYPE = ("isinstance", "is_tensor", "hasattr", "callable", "type", "rank", "ndim")
_WITHOUT_CODE = (ast.Pass, ast.Global, ast.Nonlocal, ast.Break, ast.Continue, ast.Import, ast.ImportFrom)


class Side(NamedTuple):
    """Both sides of a `where` are computed, so one counts as reached only when it is chosen."""

    call: ast.Call
    chosen_if: bool


@dataclass(frozen=True, eq=False)
class Piece:
    node: ast.stmt | ast.expr
    guards: _Guards
    """The conditions on the way to it."""
    side: Side | None = None


def pieces_of(function: Function) -> list[Piece]:
    """Code that only raises or prints is left out, since it has no result to compare."""
    if isinstance(function, ast.Lambda):
        return list(_expression(function.body, (), function))
    return list(_block(function.body, (), function))


def callee_name(node: ast.AST) -> str:
    callee = node.func if isinstance(node, ast.Call) else None
    if isinstance(callee, ast.Attribute):
        return callee.attr
    return callee.id if isinstance(callee, ast.Name) else ""


def assigned_to(node: ast.AST, function: Function) -> list[ast.expr]:
    """The values that the function assigns to the names in a node, and to the names in those."""
    sources = _sources(function)
    names = _closure([node], sources, lambda part: names_in([part]).reads)
    return [value for name in sorted(names) for value in sources.get(name, [])]


def deciders(guards: Sequence[ast.expr], function: Function, sizes_vary: bool) -> tuple[set[str], set[str]]:
    """The names that the guards depend on, and those of them whose values count and not just their types."""
    sources = _sources(function)
    return (
        _closure(guards, sources, lambda node: names_in([node]).reads),
        _closure(guards, sources, lambda node: _values_read(node, sizes_vary)),
    )


def _sources(function: Function) -> dict[str, list[ast.expr]]:
    sources: dict[str, list[ast.expr]] = {}
    for node in ast.walk(function):
        if isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.NamedExpr, ast.For)):
            value = node.iter if isinstance(node, ast.For) else node.value
            for name in names_in(node.targets if isinstance(node, ast.Assign) else [node.target]).binds:
                sources.setdefault(name, []).extend([value] if value else [])
    return sources


def _closure(
    start: Sequence[ast.AST], sources: dict[str, list[ast.expr]], read: Callable[[ast.AST], Iterable[str]]
) -> set[str]:
    found: set[str] = set()
    pending = list(start)
    while pending:
        for name in set(read(pending.pop())) - found:
            found.add(name)
            pending += sources.get(name, [])
    return found


def state_changed_by(function: Function) -> set[str]:
    """The globals, attributes and variables that it sets, spelled as `deciders` spells them."""
    changed = set()
    for node in ast.walk(function):
        if isinstance(node, (ast.Global, ast.Nonlocal)):
            changed.update(node.names)
        elif isinstance(node, (ast.Attribute, ast.Subscript)) and isinstance(node.ctx, ast.Store):
            changed.add(ast.unparse(node.value if isinstance(node, ast.Subscript) else node))
        elif isinstance(node, ast.Attribute) and node.attr.startswith(("assign", "append")):
            changed.add(ast.unparse(node.value))
        elif isinstance(node, ast.Attribute) and node.attr == "iterations":
            changed.add(ast.unparse(node))
    return changed


def _values_read(node: ast.AST, sizes_vary: bool) -> Iterator[str]:
    fixed = ("dtype", "rank", "ndim", "ndims", *(() if sizes_vary else ("shape", "size")))
    if isinstance(node, ast.Attribute) and node.attr in fixed:
        return
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.Is, ast.IsNot)):
        return
    if isinstance(node, ast.Call):
        name = callee_name(node)
        if name in (*_ASKS_FOR_TYPE, *fixed):
            return
        if name == "len" and node.args and (not sizes_vary or "shape" in ast.unparse(node.args[0])):
            return
    if isinstance(node, (ast.ListComp, ast.GeneratorExp)) and not any(each.ifs for each in node.generators):
        read = set(_values_read(node.elt, sizes_vary))
        if not read & names_in([each.target for each in node.generators]).binds:
            yield from read
            return
    elif isinstance(node, (ast.Name, ast.Attribute)):
        yield ast.unparse(node)
    for child in ast.iter_child_nodes(node):
        yield from _values_read(child, sizes_vary)


def _block(body: Sequence[ast.stmt], guards: _Guards, function: Function) -> Iterator[Piece]:
    if body and isinstance(body[-1], ast.Raise):
        body = [
            statement for statement in body if any(isinstance(n, ast.Return) for n in ast.walk(statement))
        ]
    for statement in body:
        if isinstance(statement, (ast.If, ast.While, ast.For)):
            test = statement.iter if isinstance(statement, ast.For) else statement.test
            if not isinstance(test, ast.Constant):
                yield from _expression(test, guards, function)
            yield from _block(statement.body, (*guards, test), function)
            yield from _block(statement.orelse, (*guards, test), function)
            if any(isinstance(node, (ast.Return, ast.Continue, ast.Break)) for node in ast.walk(statement)):
                guards = (*guards, test)
        elif isinstance(statement, ast.With):
            yield from _block(statement.body, guards, function)
        elif isinstance(statement, ast.Try):
            handlers = [handler.body for handler in statement.handlers]
            for block in [statement.body, statement.orelse, statement.finalbody, *handlers]:
                yield from _block(block, guards, function)
        elif sys.version_info >= (3, 10) and isinstance(statement, ast.Match):
            for case in statement.cases:
                yield from _block(case.body, (*guards, statement.subject), function)
        elif _computes(statement):
            yield from _expression(statement, guards, function)


def _computes(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr):
        value = statement.value
        return not isinstance(value, ast.Constant) and not _REPORTS.fullmatch(callee_name(value))
    if isinstance(statement, ast.AnnAssign):
        return statement.value is not None
    return not isinstance(statement, (*_WITHOUT_CODE, *FUNCTIONS, ast.ClassDef, ast.Assert))


def _expression(node: ast.stmt | ast.expr, guards: _Guards, function: Function) -> Iterator[Piece]:
    yield Piece(node, guards)
    yield from _choices(node, guards, function)


def _choices(node: ast.AST, guards: _Guards, function: Function) -> Iterator[Piece]:
    if isinstance(node, ast.Lambda):
        return
    if isinstance(node, ast.IfExp):
        for arm in (node.body, node.orelse):
            yield from _expression(arm, (*guards, node.test), function)
        return
    if isinstance(node, ast.Call) and callee_name(node) == "where" and len(node.args) == 3:
        for arm, truth in zip(node.args[1:], (True, False)):
            yield Piece(arm, (*guards, node.args[0]), Side(node, truth))
    if isinstance(node, ast.Call) and callee_name(node) in _CHOOSES:
        given = [*node.args, *(keyword.value for keyword in node.keywords)]
        guards = (*guards, *given[: 3 if callee_name(node) == "while_loop" else 1])
        nested = {inner.name: inner for inner in ast.walk(function) if isinstance(inner, FUNCTIONS)}
        for part in (part for argument in given for part in _operands(argument)):
            if isinstance(part, ast.Lambda):
                yield from _expression(part.body, guards, part)
            elif isinstance(part, ast.Name) and nested.get(part.id, function) is not function:
                yield from _block(nested[part.id].body, guards, nested[part.id])
    for child in ast.iter_child_nodes(node):
        yield from _choices(child, guards, function)


def _operands(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, (ast.List, ast.Tuple, ast.Dict)):
        for item in node.values if isinstance(node, ast.Dict) else node.elts:
            yield from _operands(item)
    else:
        yield node

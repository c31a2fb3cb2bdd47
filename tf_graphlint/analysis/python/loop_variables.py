"""The variables that a loop on a tensor carries, before and after its one traced pass."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Frame, Names
from tf_graphlint.analysis.facts import Carried, LoopMismatch
from tf_graphlint.analysis.python import scopes
from tf_graphlint.analysis.values import structures
from tf_graphlint.analysis.values.immutable import UNKNOWN, Tensor, Value
from tf_graphlint.analysis.values.lattice import value_if_valid


def record_carried(
    frame: Frame, loop: ast.For | ast.AsyncFor | ast.While, before: Names
) -> list[LoopMismatch]:
    """Returns the mismatches of the names that the loop carries only if they are read after it."""
    site, statements = frame.site(loop), list(syntax.own_statements(loop.body))
    has_invariants = "set_loop_options" in site.text
    mismatches: dict[str, LoopMismatch] = {}
    for statement in statements:
        for name in (target.id for target in syntax.targets_of(statement) if isinstance(target, ast.Name)):
            if name not in before:
                continue
            old, new = value_if_valid(before[name]), value_if_valid(frame.scope.names.get(name, UNKNOWN))
            at = frame.at(frame.site(statement))
            is_update = _reads(statement, name) and _is_read_first([loop, *statements], name)
            if isinstance(old, Tensor) and isinstance(new, Tensor) and is_update and not has_invariants:
                frame.record(Carried(at, name, old, new, site))
            change = structures.clash(old, new) or _other_dtype(old, new, is_update=is_update)
            if not (change or has_invariants):
                change = _more_rows(frame, statement, name, old) if is_update else _other_shape(old, new)
            if change:
                mismatches[name] = LoopMismatch(at, name, *change, site)
    for name in [name for name in mismatches if _is_read_first([loop, *statements], name)]:
        frame.record(mismatches.pop(name))
    return list(mismatches.values())


def _reads(statement: ast.stmt, name: str) -> bool:
    if isinstance(statement, ast.AugAssign) and syntax.dotted(statement.target) == name:
        return True
    parts = [] if isinstance(statement, ast.For) else syntax.header(statement)
    return any(name in syntax.names_read(part) for part in parts)


def _is_read_first(statements: list[ast.stmt], name: str) -> bool:
    """Whether a pass may use what the pass before has left. One that assigns it under a condition may."""
    body = statements[0].body if isinstance(statements[0], (ast.For, ast.AsyncFor, ast.While)) else []
    for statement in statements:
        if _reads(statement, name):
            return True
        if statement in body and name in map(syntax.dotted, syntax.targets_of(statement)):
            return False
        if isinstance(statement, ast.With) and statement in body:
            body = [*body, *statement.body]
    return False


def _dense_pairs(old: Value, new: Value) -> list[tuple[Tensor, Tensor]]:
    return [
        (first, second)
        for first, second in structures.paired(old, new)
        if isinstance(first, Tensor) and isinstance(second, Tensor)
        if first.kind == second.kind == "dense" and not (first.pending or second.pending)
    ]


def _other_dtype(old: Value, new: Value, *, is_update: bool) -> tuple[str, str] | None:
    for first, second in _dense_pairs(old, new):
        # A number that meets another dtype fails at that operation already.
        if is_update and first.origin and first.origin.was_python:
            continue
        if first.dtype and second.dtype and first.dtype != second.dtype:
            return first.dtype, second.dtype
    return None


def _other_shape(old: Value, new: Value) -> tuple[str, str] | None:
    for first, second in _dense_pairs(old, new):
        if not (isinstance(first.shape, tuple) and isinstance(second.shape, tuple)):
            continue
        if first.rank != second.rank:
            return f"of rank {first.rank}", f"of rank {second.rank}"
        for axis, (size, later) in enumerate(zip(first.shape, second.shape, strict=True)):
            if isinstance(size, int) and isinstance(later, int) and size != later:
                return f"of size {size} on axis {axis}", f"of size {later}"
    return None


def _more_rows(frame: Frame, statement: ast.stmt, name: str, old: Value) -> tuple[str, str] | None:
    """A ragged constant has a static number of rows, which a loop has to keep."""
    function = frame.function and frame.function.node
    if not (isinstance(old, Tensor) and old.kind == "ragged" and isinstance(function, ast.FunctionDef)):
        return None
    earlier = [
        _op_in(frame, each)
        for each in syntax.own_statements(function.body)
        if each.lineno <= statement.lineno and name in map(syntax.dotted, syntax.targets_of(each))
    ]
    call = syntax.value_of(statement)
    if earlier != ["tf.ragged.constant", "tf.concat"] or not isinstance(call, ast.Call) or not call.args:
        return None
    axes = [*call.args[1:2], *(keyword.value for keyword in call.keywords if keyword.arg == "axis")]
    parts = list(map(syntax.dotted, syntax.flattened(call.args[0])))
    grows = list(map(ast.unparse, axes)) == ["0"] and name in parts and len(parts) > 1
    return ("a ragged tensor with a static number of rows", "longer") if grows else None


def _op_in(frame: Frame, statement: ast.stmt) -> str:
    call = syntax.value_of(statement)
    return scopes.library_name(frame.unit, frame.scope, call.func) if isinstance(call, ast.Call) else ""

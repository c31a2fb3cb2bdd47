"""Code that needs a shape or a key, behind a test of just that which AutoGraph makes a graph's own."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Frame, Invocation
from tf_graphlint.analysis.facts import Occurrence, UnderTensorCondition
from tf_graphlint.analysis.python import scopes
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import UNKNOWN, Const, DynamicDim, Slice, Tensor, Unranked, Value
from tf_graphlint.analysis.values.objects import Mapping
from tf_graphlint.analysis.values.partial_shapes import dim_at
from tf_graphlint.analysis.values.queries import integers, items_of, python_type, shape_of
from tf_graphlint.knowledge.premises import Basis
from tf_graphlint.source import trees


def _condition(frame: Frame) -> Operand | None:
    """The tensor condition, if no Python condition lies within it."""
    if frame.tensor_branch is None:
        return None
    condition, branch_start = frame.tensor_branch
    return condition if branch_start == frame.unit.timeline.python_branch_start else None


def _comparisons(frame: Frame, condition: Operand) -> Iterator[tuple[str, ast.Compare]]:
    """Those of the condition, or of the flag that it names, each with the op on its left."""
    tests = [condition.site.node] if condition.site else []
    if tests and isinstance(flag := tests[0], ast.Name) and frame.function:
        assignments = (node for node in syntax.own_nodes(frame.function.node) if isinstance(node, ast.Assign))
        tests = [node.value for node in assignments if syntax.dotted(node.targets[0]) == flag.id]
    for node in (node for test in tests for node in trees.walk(test) if isinstance(node, ast.Compare)):
        left = node.left.value if isinstance(node.left, ast.Subscript) else node.left
        if isinstance(left, ast.Call):
            yield scopes.library_name(frame.unit, frame.scope, left.func), node


def _tests_rank(frame: Frame, condition: Operand) -> bool:
    return any(op == "tf.rank" for op, _ in _comparisons(frame, condition))


def _tests_for_one(frame: Frame, condition: Operand) -> bool:
    return any(
        op == "tf.shape" and isinstance(size := test.comparators[0], ast.Constant) and size.value == 1
        for op, test in _comparisons(frame, condition)
    )


def note_subscript(frame: Frame, site: Site, container: Value, axes: list[Value]) -> None:
    condition = _condition(frame)
    if condition is None or condition.site is None:
        return
    at, flag = frame.at(site), condition.value
    if isinstance(container, Tensor) and container.kind == "dense" and container.rank is not None:
        used = sum(isinstance(axis, Slice) or python_type(axis) == "int" for axis in axes)
        if used > container.rank and _tests_rank(frame, condition):
            frame.record(UnderTensorCondition(at, "index", condition))
    elif len(axes) == 1 and isinstance(key := axes[0], Const) and isinstance(flag, Tensor):
        is_known = isinstance(container, Mapping) and container.rest is None
        if isinstance(container, Mapping) and is_known and key.value not in container.entries:
            if flag.static_value or not flag.symbolic:
                frame.record(UnderTensorCondition(at, "key", condition))
        elif container is UNKNOWN and type(key.value) is str and not flag.symbolic and flag.kind == "dense":
            context = at.context.assuming(Basis.MISSING_KEY, site, condition.site.quoted)
            frame.record(UnderTensorCondition(Occurrence(site, context, at.statement), "entry", condition))


def note_op(call: Invocation) -> None:
    """`tf.squeeze` of an axis, and `tf.transpose` by a permutation, take only some shapes."""
    frame, operand = call.frame, call.arguments.operand(0, "input", "a")
    condition = _condition(frame)
    if not (condition and condition.site and operand and _is_from_before(frame, operand, condition.site)):
        return
    shape, is_squeeze = shape_of(operand.value), call.name == "tf.squeeze"
    given = call.arguments.get(1, "axis", "perm")
    axes = integers(given) if is_squeeze else items_of(given)
    is_guard = _tests_rank(frame, condition) or (is_squeeze and _tests_for_one(frame, condition))
    if not (axes and is_guard) or isinstance(shape, Unranked):
        return
    rank = len(shape) if isinstance(shape, tuple) else None
    if is_squeeze:
        numbers = [axis for axis in axes if isinstance(axis, int)]
        sizes = [dim_at(shape, axis) for axis in numbers]
        lacks = rank is not None and not all(-rank <= axis < rank for axis in numbers)
        fails = lacks or any(isinstance(size, int) and size != 1 for size in sizes)
        works = all(size == 1 or (isinstance(size, DynamicDim) and not size.is_assumed) for size in sizes)
    else:
        fails, works = rank not in (None, len(axes)), rank == len(axes)
    if fails or (rank is None and not works):
        context = call.context if fails else call.context.assuming(Basis.OTHER_SHAPE, condition.site)
        frame.record(UnderTensorCondition(call.at._replace(context=context), "shape", condition))


def _is_from_before(frame: Frame, operand: Operand, condition: Site) -> bool:
    """What the branch itself makes has the shape that the branch needs."""
    name = operand.site.node if operand.site else None
    if not (isinstance(name, ast.Name) and frame.function and frame.statement):
        return False
    first, last = getattr(condition.node, "lineno", 0), frame.statement.lineno
    return not any(
        isinstance(node, ast.Name) and node.id == name.id and isinstance(node.ctx, ast.Store)
        for node in syntax.own_nodes(frame.function.node)
        if first < getattr(node, "lineno", 0) < last
    )

"""TFG203: a dimension that is `None` while tracing is used as a number."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.arguments import Operand
from tf_graphlint.analysis.facts import Call, Operation, Subscript
from tf_graphlint.analysis.structures import definite, integer, leaves
from tf_graphlint.analysis.values import Const, Open, OpenDim
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import numpy_functions, tf_demands

RULE = declare("TFG203", "none-dimension", "A dimension that is `None` while tracing is used as a number")


_NEED_NUMBERS = frozenset(f"builtins.{name}" for name in ("range", "int", "float", "min", "max", "round"))


def _open_in(operands: list[Operand]) -> Operand | None:
    found = (Operand(leaf, o.site) for o in operands for leaf in leaves(o.value) if isinstance(leaf, OpenDim))
    return next(found, None)


def _problem(dimension: Operand | None, use: str, consequence: str | None = None) -> Problem | None:
    if dimension is None or not isinstance(dim := dimension.value, OpenDim):
        return None
    owner = dim.read.callee
    owner = owner.at(getattr(owner.node, "value", owner.node))
    notes = (
        []
        if dimension.site and dimension.site.holds(dim.read)
        else [("the static shape is read here", dim.read)]
    )
    if dim.origin:
        notes.append(("the dimension is left open here", dim.origin))
    return Problem(
        f"dimension {dim.axis} of {owner.quoted} is `None` while tracing, but {use}",
        "read it from `tf.shape`, which has the size at run time",
        None if consequence else "TypeError",
        consequence or "tracing raises an error",
        culprit=Operand(dim),
        notes=tuple(notes),
        cause=dim.read,
    )


@checks(RULE, Operation)
def check_operation(operation: Operation) -> Problem | None:
    direct = [operand for operand in operation.operands if isinstance(definite(operand.value), OpenDim)]
    dimension = _open_in(direct)
    if operation.operator not in (ast.Eq, ast.NotEq):
        return (
            _problem(dimension, "is used as a number")
            if operation.operator not in (ast.In, ast.NotIn)
            else None
        )
    # Generic code compares a size that may be None on purpose, and then just takes the general path.
    dim = dimension and dimension.value
    is_decoded = isinstance(dim, OpenDim) and dim.origin is not None and "decode_" in dim.origin.callee.text
    compares_with_size = any((integer(operand.value) or 0) > 0 for operand in operation.operands)
    if is_decoded and compares_with_size:
        return _problem(dimension, "is compared with a number", "gives the same answer for every input")
    return None


@checks(RULE, Call)
def check_call(call: Call) -> Problem | None:
    callee = call.callee
    if callee == "tf.unstack":
        return _check_unstack(call)
    needs_all = (
        callee in _NEED_NUMBERS or callee in numpy_functions.FAIL_ON_NONE or callee.startswith("math.")
    )
    sizes = [operand for _, operand in call.arguments.among(tf_demands.SIZES.get(callee, {}))]
    use = f"{call.quoted} needs a number" if call.direct else "is used as a number"
    if problem := _problem(_open_in(call.operands if needs_all else sizes), use):
        return problem
    bounds = [
        operand for _, operand in call.arguments.among(tf_demands.SIZES_WHERE_NONE_IS_SILENT.get(callee, {}))
    ]
    return _problem(_open_in(bounds), "is used as a bound", "`None` counts as no bound at all")


def _check_unstack(call: Call) -> Problem | None:
    operand, axis = call.arguments.operand(0, "value"), integer(call.arguments.get(2, "axis") or Const(0))
    tensor = call.tensor(operand)
    if not (operand and tensor and isinstance(tensor.shape, tuple) and tensor.shape) or axis is None:
        return None
    dim = tensor.shape[axis % len(tensor.shape)]
    if call.arguments.get(1, "num") or not isinstance(dim, Open):
        return None
    return Problem(
        f"dimension {axis} of {operand.quoted} is `None` while tracing, but {call.quoted} needs its size",
        "pass `num`, or go through the tensor with `tf.map_fn`",
        "ValueError",
        culprit=Operand(tensor.but(origin=None)),
        notes=(("the dimension is left open here", dim.origin),) if dim.origin else (),
    )


@checks(RULE, Subscript)
def check_subscript(subscript: Subscript) -> Problem | None:
    bound = _open_in(subscript.bounds)
    dim, container = bound and bound.value, subscript.container.site
    # Slicing a tensor up to its own size changes nothing either way.
    if isinstance(dim, OpenDim) and container and not dim.read.text.startswith(f"{container.text}."):
        return _problem(bound, "bounds a slice", "`None` counts as no bound, so nothing is cut off")
    return None

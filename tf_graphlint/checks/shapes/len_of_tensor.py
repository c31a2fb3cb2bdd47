"""TFG201: `len()` is applied to a symbolic tensor where that fails."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call, Operation
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import StaticOrDynamicShape, Tensor, Value
from tf_graphlint.analysis.values.objects import Dataset, Instance, Sequence
from tf_graphlint.analysis.values.queries import dtype_of, python_type
from tf_graphlint.checks.operands import described, serves_as_int
from tf_graphlint.checks.problem import Problem, checks, checks_calls
from tf_graphlint.checks.registry import declare

RULE = declare("TFG201", "len-of-tensor", "`len()` is applied to a symbolic tensor where that fails")

_ADVICE = "use `tf.shape(x)[0]`, cast to the dtype of what it is combined with"


@checks_calls(RULE, "builtins.len")
def check(call: Call) -> Problem | None:
    operand = call.arguments.operand(0)
    if operand is None or isinstance(operand.value, StaticOrDynamicShape):
        return None
    if isinstance(operand.value, Instance):
        return _check_own_length(call, operand)
    if isinstance(operand.value, Dataset) and call.context.traced and call.context.converted is False:
        message = f"`len` is not defined for the dataset {operand.quoted} while tracing"
        return Problem(message, "use its `cardinality()`", "TypeError", needs_autograph=True)
    tensor = call.tensor(operand)
    message = f"`len` is not defined for {described(operand)}"
    if tensor and tensor.kind == "keras":
        consequence = "building the model raises `TypeError`"
        return Problem(message, "read its `.shape`", "TypeError", consequence, operand)
    if tensor and tensor.kind in ("dense", "variable") and call.context.converted is False:
        return Problem(message, _ADVICE, "TypeError", culprit=operand, needs_autograph=True)
    return None


def _check_own_length(call: Call, instance: Operand) -> Problem | None:
    length = call.tensor(Operand(call.result))
    if length is None or serves_as_int(call, length):
        return None
    message = f"`__len__` of {instance.quoted} returns a symbolic tensor, where Python needs an `int`"
    return Problem(message, "get the tensor from a method with another name", "TypeError")


@checks(RULE, Operation)
def check_arithmetic(operation: Operation) -> Problem | None:
    """AutoGraph's `len` of a dynamic dimension is an int32 tensor, which does not adapt as an `int` does."""
    left, right = operation.left, operation.right
    if right is None:
        return None
    return _misuse(operation, left.value, right.value) or _misuse(operation, right.value, left.value)


def _misuse(operation: Operation, length: Value, other: Value) -> Problem | None:
    called = length.from_len if isinstance(length, Tensor) else None
    if called is None:
        return None
    subject = f"{called.quoted} is an int32 tensor here, as the first dimension is `None`"
    notes = () if operation.site.holds(called) else (("it is used here", operation.site),)
    if isinstance(other, Sequence) and operation.operator is ast.Mult:
        return Problem(
            f"{subject}, and cannot repeat a {other.kind}",
            "build a tensor with `tf.fill` or `tf.tile`",
            consequence="multiplies the items instead of repeating them",
            site=called,
            notes=notes,
        )
    dtype = dtype_of(other) if isinstance(other, Tensor) or python_type(other) else None
    if dtype in (None, "int32"):
        return None
    message = f"{subject}, and cannot be combined with {dtype}"
    return Problem(message, _ADVICE, "TypeError", site=called, notes=notes)

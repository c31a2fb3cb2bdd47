"""TFG201: `len()` is applied to a symbolic tensor where that fails."""

from __future__ import annotations

from tf_graphlint.analysis.arguments import Operand
from tf_graphlint.analysis.facts import Call, Operation
from tf_graphlint.analysis.objects import Instance
from tf_graphlint.analysis.structures import dtype_of, python_type
from tf_graphlint.analysis.values import Fork, Tensor
from tf_graphlint.checks.problem import Problem, checks, described
from tf_graphlint.checks.registry import declare

RULE = declare("TFG201", "len-of-tensor", "`len()` is applied to a symbolic tensor where that fails")


_ADVICE = "use `tf.shape(x)[0]`, cast to the dtype of what it is combined with"


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    operand = call.arguments.operand(0) if call.callee == "builtins.len" else None
    if operand is None:
        return None
    if isinstance(operand.value, Instance):
        length = call.tensor(Operand(call.result))
        if length is None or (length.folds and call.platform.folds_indices):
            return None
        message = f"`__len__` of {operand.quoted} returns a symbolic tensor, where Python needs an `int`"
        return Problem(message, "get the tensor from a method with another name", "TypeError")
    tensor = call.tensor(operand)
    if tensor is None or isinstance(operand.value, Fork):
        return None
    if tensor.kind == "keras":
        message = f"`len` is not defined for {described(operand)}"
        return Problem(
            message, "read `.shape`", "TypeError", "building the model raises `TypeError`", operand
        )
    if tensor.kind == "dense" and call.context.converted is False:
        message = f"`len` is not defined for {described(operand)}"
        return Problem(message, _ADVICE, "TypeError", culprit=operand, needs_autograph=True)
    return None


@checks(RULE, Operation)
def check_arithmetic(operation: Operation) -> Problem | None:
    """AutoGraph's `len` of an open dimension is an int32 tensor, which does not adapt as an `int` does."""
    for length, other in (operation.operands, operation.operands[::-1]) if operation.right else ():
        called = getattr(length.value, "from_len", None)
        dtype = dtype_of(other.value) if isinstance(other.value, Tensor) or python_type(other.value) else None
        if called and dtype not in (None, "int32"):
            message = f"{called.quoted} is an int32 tensor here, and cannot be combined with {dtype}"
            notes = (("its first dimension is None, so AutoGraph gives a tensor", called),)
            return Problem(
                message, _ADVICE, "TypeError", site=called, notes=notes[: not operation.site.holds(called)]
            )
    return None

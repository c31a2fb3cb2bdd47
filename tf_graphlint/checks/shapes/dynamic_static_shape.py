"""TFG205: a symbolic tensor is given where a static shape is needed."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values import Tensor
from tf_graphlint.checks.problem import Problem, checks, described
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import tf_demands

RULE = declare("TFG205", "dynamic-static-shape", "A symbolic tensor is given where a static shape is needed")


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    parameters = (
        {"shape": 0} if call.callee == "tensor.set_shape" else tf_demands.STATIC_SHAPES.get(call.callee, {})
    )
    operands = [operand for _, operand in call.arguments.among(parameters)]
    count = call.arguments.operand(1, "num_or_size_splits") if call.callee == "tf.split" else None
    if count and getattr(call.tensor(count), "shape", None) == ():
        operands.append(count)
    tensor = call.first_tensor(operands)
    if tensor is None or not isinstance(tensor.value, Tensor) or not tensor.value.single:
        return None
    if tensor.value.folds and call.platform.folds_indices and not count:
        return None
    return Problem(
        f"{call.quoted} needs a size that is known while tracing, but gets {described(tensor)}",
        "take it from the static `.shape`, or give `None` for a size that varies",
        "TypeError",
        "tracing raises an error",
        culprit=tensor,
    )

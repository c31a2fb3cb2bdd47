"""TFG502: a `TensorArray` has to grow under XLA."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.structures import integer
from tf_graphlint.analysis.values import TRUE
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG502", "xla-growing-array", "A `TensorArray` has to grow under XLA")


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    if call.callee != "tf.TensorArray" or not call.context.compiled:
        return None
    if call.arguments.get(2, "dynamic_size") != TRUE or integer(call.arguments.get(1, "size")) not in (0, 1):
        return None
    return Problem(
        "a `TensorArray` with `dynamic_size=True` does not grow under XLA",
        "give it its final size",
        consequence="writes past its first size are lost, or raise an error",
    )

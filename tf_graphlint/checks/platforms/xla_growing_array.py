"""TFG502: a `TensorArray` has to grow under XLA."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.immutable import TRUE
from tf_graphlint.analysis.values.objects import Instance
from tf_graphlint.analysis.values.queries import integer
from tf_graphlint.checks.problem import Problem, checks_calls
from tf_graphlint.checks.registry import declare

RULE = declare("TFG502", "xla-growing-array", "A `TensorArray` has to grow under XLA")


@checks_calls(RULE, "tf.TensorArray")
def check(call: Call) -> Problem | None:
    if not (call.context.may_be_compiled and isinstance(call.result, Instance)):
        return None
    size = integer(call.arguments.get(1, "size"))
    if call.arguments.get(2, "dynamic_size") != TRUE or size is None:
        return None
    # Only an array that is meant to grow starts this small, so an unknown index is taken to exceed it.
    indices = call.result.written
    if not any(size <= 1 if index is None else index >= size for index in indices):
        return None
    return Problem(
        "a `TensorArray` with `dynamic_size=True` does not grow under XLA",
        "give it its final size",
        consequence="writes past its first size are lost, or raise an error",
        needs_xla=True,
    )

"""TFG101: a NumPy function is given a symbolic tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.checks.problem import Problem, checks, described
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import host_sources, numpy_functions

RULE = declare("TFG101", "numpy-call", "A NumPy function is given a symbolic tensor")


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    if (
        not call.callee.startswith(("np.", "array."))
        or not call.stands_in
        or host_sources.draw_named(call.callee)
    ):
        return None
    tensor = call.first_tensor(call.arguments)
    if tensor is None or (call.callee == "np.size" and len(call.operands) > 1):
        return None
    is_silent = call.callee in numpy_functions.ANSWER_FALSE
    is_size = call.callee in numpy_functions.TAKE_SIZES
    is_keras = getattr(tensor.value, "kind", "") == "keras"
    return Problem(
        f"{call.quoted} cannot read {described(tensor)}",
        "use a layer or `keras.ops`"
        if is_keras
        else "use a TensorFlow op, or move the call out of the traced function",
        raises=None if is_silent or is_keras else "TypeError" if is_size else "NotImplementedError",
        consequence="always gives `False`"
        if is_silent
        else "building the model raises an error"
        if is_keras
        else None,
        culprit=tensor,
        site=call.site.callee,
    )

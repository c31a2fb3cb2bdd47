"""TFG101: a NumPy function is given a symbolic tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.checks.operands import described, kind_of
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import numpy_functions, random_and_clocks

RULE = declare("TFG101", "numpy-call", "A NumPy function is given a symbolic tensor")


@checks_calls(RULE, "np.", "array.")
def check(call: Call) -> Problem | None:
    computes = call.gives_pending and not random_and_clocks.draw_named(call.callee)
    tensor = call.first_tensor(call.arguments) if computes else None
    # `np.shape` only reads the static shape, whose `None` is judged where it is used.
    if tensor is None or call.callee == "np.shape" or (call.callee == "np.size" and len(call.operands) > 1):
        return None
    advice, consequence = "use a TensorFlow op, or move the call out of the traced function", None
    raises: str | None = _error_of(call)
    if call.callee in numpy_functions.ANSWER_FALSE:
        raises, consequence = None, "always gives `False`"
    elif kind_of(tensor) == "keras":
        advice = "use a layer or `keras.ops`"
        raises, consequence = SOME_ERROR, "building the model raises an error"
    message = f"{call.quoted} cannot read {described(tensor)}"
    return Problem(message, advice, raises, consequence, culprit=tensor, site=call.site.callee)


def _error_of(call: Call) -> str:
    """NumPy converts its data to an array. It reads sizes, axes and sequences of arrays in other ways."""
    first = call.arguments.operand(0)
    if first is None or call.first_tensor([first]) is None:
        return SOME_ERROR
    if call.callee in numpy_functions.TAKE_SIZES:
        return "TypeError"
    row = numpy_functions.FUNCTIONS.get(call.callee)
    return "NotImplementedError" if row and row.dtype else SOME_ERROR

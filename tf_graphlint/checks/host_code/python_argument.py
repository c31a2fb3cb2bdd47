"""TFG113: an argument that TensorFlow needs as a Python value is a symbolic tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.checks.operands import described, serves_as_int
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import tf_argument_needs

RULE = declare(
    "TFG113", "python-argument", "An argument that TensorFlow needs as a Python value is a symbolic tensor"
)

_ADVICE = "pass a Python value, or use an op that takes a tensor there"


@checks_calls(RULE, tf_argument_needs.PYTHON_VALUES)
def check(call: Call) -> Problem | None:
    for name, operand in call.arguments.among(tf_argument_needs.PYTHON_VALUES[call.callee]):
        tensor = call.first_tensor([operand])
        is_constant = call.callee in ("tf.constant", "keras.backend.constant")
        if tensor and (is_constant or not serves_as_int(call, tensor.value)):
            return Problem(
                f"`{name}` of {call.quoted} has to be a Python value, but gets {described(tensor)}",
                "use `tf.convert_to_tensor`" if is_constant else _ADVICE,
                SOME_ERROR,
                culprit=tensor,
            )
    return None

"""TFG113: an argument that TensorFlow needs as a Python value is a symbolic tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.checks.problem import Problem, checks, described
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import tf_demands

RULE = declare(
    "TFG113", "python-argument", "An argument that TensorFlow needs as a Python value is a symbolic tensor"
)


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    for name, operand in call.arguments.among(tf_demands.PYTHON_VALUES.get(call.callee, {})):
        tensor = call.first_tensor([operand])
        if tensor and (call.callee == "tf.constant" or not getattr(tensor.value, "folds", False)):
            return Problem(
                f"`{name}` of {call.quoted} has to be a Python value, but is {described(tensor)}",
                "use `tf.convert_to_tensor`"
                if call.callee == "tf.constant"
                else "pass a Python value, or use an op that takes a tensor",
                "TypeError",
                "tracing raises an error",
                culprit=tensor,
            )
    return None

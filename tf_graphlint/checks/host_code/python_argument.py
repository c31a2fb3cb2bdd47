"""TFG113: an argument that TensorFlow needs as a Python value is a symbolic tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.checks.operands import described, keras_class_run_by, serves_as_int
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import keras_api, tf_argument_needs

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


@checks_calls(RULE, "layer.__call__", "layer.call")
def check_training(call: Call) -> Problem | None:
    flag = call.arguments.operand(1, "training")
    if call.keras != 3 or not flag or keras_class_run_by(call) not in keras_api.TEST_TRAINING_IN_PYTHON:
        return None
    tensor = call.first_tensor([flag])
    return tensor and Problem(
        f"on Keras 3, `training` of {call.quoted} has to be a Python value, but gets {described(tensor)}",
        "pass a Python bool, and combine it with `and` or `or`",
        "OperatorNotAllowedInGraphError",
        culprit=tensor,
        by_version=True,
    )

"""TFG503: a TensorFlow Addons function gets a tensor where it needs a Python value."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import addons

RULE = declare(
    "TFG503",
    "addons-python-argument",
    "A TensorFlow Addons function gets a tensor where it needs a Python value",
)


@checks_calls(RULE, addons.PYTHON_PARAMETERS)
def check(call: Call) -> Problem | None:
    for name, operand in call.arguments.among(addons.PYTHON_PARAMETERS[call.callee]):
        if tensor := call.first_tensor([operand]):
            return Problem(
                f"`{name}` of {call.quoted} has to be a Python value, but holds a symbolic tensor",
                "pass a Python value, or choose among fixed ones with `tf.switch_case`",
                SOME_ERROR,
                culprit=tensor,
            )
    return None

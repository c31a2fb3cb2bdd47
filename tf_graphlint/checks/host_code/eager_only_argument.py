"""TFG116: TensorFlow takes an argument in this form only eagerly."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call, VariableArgument
from tf_graphlint.analysis.values.immutable import NONE, Tensor
from tf_graphlint.analysis.values.queries import pending_of, python_type, shape_of
from tf_graphlint.checks.problem import Problem, checks, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import tf_argument_needs

RULE = declare("TFG116", "eager-only-argument", "TensorFlow takes an argument in this form only eagerly")


@checks_calls(RULE, "tf.cond")
def check_condition(call: Call) -> Problem | None:
    condition = call.arguments.operand(0, "pred")
    if not (call.context.traced and condition and python_type(condition.value) == "bool"):
        return None
    return Problem(
        f"{call.quoted} needs a tensor in a graph, but {condition.quoted} is a Python `bool`",
        "convert it to a tensor, or choose the branch in Python",
        "TypeError",
    )


@checks_calls(RULE, tf_argument_needs.SHAPE_VECTORS)
def check_shape(call: Call) -> Problem | None:
    for name, operand in call.arguments.among(tf_argument_needs.SHAPE_VECTORS[call.callee]):
        if call.context.traced and shape_of(operand.value) == () and not pending_of(operand.value):
            return Problem(
                f"`{name}` of {call.quoted} has to be a vector in a graph, but gets one number",
                "put the size in a list",
                "ValueError",
            )
    return None


@checks_calls(RULE, tf_argument_needs.DESCRIPTIONS)
def check_description(call: Call) -> Problem | None:
    [(name, position)] = tf_argument_needs.DESCRIPTIONS[call.callee].items()
    is_spread = call.arguments.more or call.arguments.more_keywords
    if not call.context.traced or is_spread or call.arguments.get(position, name) not in (None, NONE):
        return None
    return Problem(
        f"{call.quoted} can find out what the file holds only eagerly", f"pass `{name}`", "AssertionError"
    )


@checks(RULE, VariableArgument)
def check_variable(argument: VariableArgument) -> Problem | None:
    verb = "is" if isinstance(argument.variable, Tensor) else "holds"
    return Problem(
        f"{argument.site.quoted} {verb} a Keras 3 variable, which a `tf.function` tries to read as an array",
        "pass its `.value`, which is a `tf.Variable`",
        "NotImplementedError",
        by_version=True,
    )

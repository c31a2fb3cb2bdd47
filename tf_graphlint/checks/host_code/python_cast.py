"""TFG106: a symbolic tensor is used as a Python number or string."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call, Formatting, Operation
from tf_graphlint.analysis.structures import python_type
from tf_graphlint.checks.problem import Problem, checks, described
from tf_graphlint.checks.registry import declare

RULE = declare("TFG106", "python-cast", "A symbolic tensor is used as a Python number or string")


_CASTS = ("builtins.int", "builtins.float", "builtins.round")


@checks(RULE, Call)
def check_call(call: Call) -> Problem | None:
    is_cast = call.callee in _CASTS
    is_method = call.callee.startswith("str.") and call.method != "format"
    tensor = call.first_tensor(call.arguments) if (is_cast or is_method) and call.stands_in else None
    if tensor is None:
        return None
    if is_method:
        message = f"`str.{call.method}` needs a Python string, but gets {described(tensor)}"
        return Problem(message, "use the op of `tf.strings`", "TypeError", culprit=tensor)
    rounds = call.method == "round"
    if not rounds and call.context.converted is not False and getattr(tensor.value, "kind", "") != "keras":
        return None
    if rounds and call.platform.rounds_tensors:
        return None
    return Problem(
        f"{call.quoted} cannot make a Python number of {described(tensor)}",
        "use `tf.round`" if rounds else "use `tf.cast`",
        "AttributeError" if rounds else "TypeError",
        culprit=tensor,
        needs_autograph=not rounds,
        by_version=rounds,
    )


@checks(RULE, Formatting)
def check_format(formatting: Formatting) -> Problem | None:
    tensor = formatting.tensor(formatting.subject)
    if (
        tensor is None
        or formatting.construct != "number"
        or (tensor.folds and formatting.platform.folds_indices)
    ):
        return None
    message = f"a format for numbers is applied to {described(formatting.subject)}"
    advice = "pass the tensor itself to `tf.print`, or use `tf.strings.as_string`"
    return Problem(message, advice, "TypeError", culprit=formatting.subject)


@checks(RULE, Operation)
def check_operation(operation: Operation) -> Problem | None:
    right = operation.right
    if operation.operator not in (ast.In, ast.NotIn) or right is None or not operation.tensor(operation.left):
        return None
    if python_type(right.value) != "str":
        return None
    message = f"`in` searches a Python string for {described(operation.left)}"
    return Problem(message, "use `tf.strings.regex_full_match`", "TypeError", culprit=operation.left)

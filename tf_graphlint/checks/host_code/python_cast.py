"""TFG106: a symbolic tensor is used as a Python number or string."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call, Formatting, Operation
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Value
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import python_type, was_python_int
from tf_graphlint.checks.operands import described, kind_of, searched_by, serves_as_int
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks, checks_calls
from tf_graphlint.checks.registry import declare

RULE = declare("TFG106", "python-cast", "A symbolic tensor is used as a Python number or string")


@checks_calls(RULE, "builtins.int", "builtins.float")
def check_cast(call: Call) -> Problem | None:
    tensor = call.first_tensor(call.arguments) if call.gives_pending else None
    if tensor is None or (call.context.converted is not False and kind_of(tensor) != "keras"):
        return None
    raises = "TypeError" if kind_of(tensor) == "dense" else SOME_ERROR
    return Problem(_no_number(call, tensor), "use `tf.cast`", raises, culprit=tensor, needs_autograph=True)


@checks_calls(RULE, "builtins.round")
def check_round(call: Call) -> Problem | None:
    fails = call.gives_pending and not call.platform.rounds_tensors
    tensor = call.first_tensor(call.arguments) if fails else None
    if tensor is None:
        return None
    return Problem(_no_number(call, tensor), "use `tf.round`", SOME_ERROR, culprit=tensor, by_version=True)


@checks_calls(RULE, "builtins.divmod")
def check_divmod(call: Call) -> Problem | None:
    tensor = call.first_tensor(call.arguments)
    if tensor is None or kind_of(tensor) != "dense":
        return None
    message = f"`divmod` needs Python numbers, but gets {described(tensor)}"
    return Problem(message, "use `//` and `%`", "TypeError", culprit=tensor)


def _no_number(call: Call, tensor: Operand) -> str:
    return f"{call.quoted} cannot make a Python number of {described(tensor)}"


@checks_calls(RULE, "str.")
def check_string_method(call: Call) -> Problem | None:
    is_method = call.method != "format" and call.gives_pending
    # A method that strings lack would fail eagerly too, so the receiver is none when the code runs.
    tensor = call.first_tensor(call.arguments) if is_method and hasattr(str, call.method) else None
    if tensor is None:
        return None
    message = f"`str.{call.method}` needs a Python string, but gets {described(tensor)}"
    advice = "use `tf.strings.join`" if call.method == "join" else "use an op of `tf.strings`"
    return Problem(message, advice, "TypeError", culprit=tensor)


@checks(RULE, Formatting)
def check_format(formatting: Formatting) -> Problem | None:
    tensor = formatting.tensor(formatting.subject)
    if tensor is None or formatting.construct != "number" or serves_as_int(formatting, tensor):
        return None
    message = f"a format for numbers is applied to {described(formatting.subject)}"
    advice = "pass the tensor itself to `tf.print`, or use `tf.strings.as_string`"
    return Problem(message, advice, "TypeError", culprit=formatting.subject)


@checks(RULE, Operation)
def check_membership(operation: Operation) -> Problem | None:
    container = searched_by(operation)
    if container is None or not operation.tensor(operation.left) or python_type(container.value) != "str":
        return None
    message = f"`in` searches a Python string for {described(operation.left)}"
    return Problem(message, "use `tf.strings.regex_full_match`", "TypeError", culprit=operation.left)


@checks(RULE, Operation)
def check_repetition(operation: Operation) -> Problem | None:
    left, right = operation.left, operation.right
    if right is None or operation.operator is not ast.Mult or operation.platform.numpy_behaviour:
        return None
    for count, other in ((left, right), (right, left)):
        if was_python_int(count.value) and _holds_no_integers(other.value):
            message = f"{count.quoted} is a tensor in a graph, so it cannot repeat {other.quoted}"
            return Problem(message, "use `tf.fill` or `tf.tile`", "TypeError", culprit=count)
    return None


def _holds_no_integers(value: Value) -> bool:
    """A list of integers may be sizes that are scaled on purpose."""
    if isinstance(value, Sequence):
        return bool(value.items) and all(python_type(item) in ("float", "str") for item in value.items or ())
    return python_type(value) in ("str", "bytes")

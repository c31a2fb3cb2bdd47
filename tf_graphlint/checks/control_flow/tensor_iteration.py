"""TFG302: Python iterates over a symbolic tensor."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call, Iteration, Operation
from tf_graphlint.analysis.values.objects import Dataset
from tf_graphlint.analysis.values.queries import python_type
from tf_graphlint.checks.operands import described, kind_of, searched_by, serves_as_int
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks, checks_calls
from tf_graphlint.checks.registry import declare

RULE = declare("TFG302", "tensor-iteration", "Python iterates over a symbolic tensor")

_ADVICE = {
    "for": "use `tf.map_fn` or `tf.while_loop`, or decorate the function with `tf.function`",
    "comprehension": "use `tf.map_fn`, or `tf.unstack` where the length is static",
    "unpacking": "index it, or unpack `tf.unstack` of it",
    "sum": "use `tf.reduce_sum`",
    "min": "use `tf.reduce_min`",
    "max": "use `tf.reduce_max`",
    "any": "use `tf.reduce_any`",
    "all": "use `tf.reduce_all`",
}
_ENDLESS = "tracing never ends, or raises an error"
_GENERAL_ADVICE = "loop over `tf.range` and index it, or use `tf.unstack` where the length is static"


@checks(RULE, Iteration)
def check(iteration: Iteration) -> Problem | None:
    construct, subject = iteration.construct, iteration.subject
    if construct == "for" and iteration.context.converted is not False:
        return None
    name = {"comprehension": "a comprehension", "unpacking": "unpacking"}.get(construct, f"`{construct}`")
    if isinstance(subject.value, Dataset):
        return _check_dataset(iteration, name)
    tensor = iteration.tensor(subject)
    if tensor is None or tensor.kind not in ("dense", "variable", "ragged"):
        return None
    is_ragged = tensor.kind == "ragged"
    raises = "TypeError" if construct == "reversed" else "OperatorNotAllowedInGraphError"
    return Problem(
        f"{name} cannot iterate over {described(subject)}",
        _ADVICE.get(construct, _GENERAL_ADVICE),
        SOME_ERROR if is_ragged else raises,
        _ENDLESS if is_ragged else None,
        culprit=subject,
        needs_autograph=construct == "for",
    )


def _check_dataset(iteration: Iteration, name: str) -> Problem | None:
    construct, statement = iteration.construct, iteration.at.statement
    if construct not in ("for", "comprehension", "list", "tuple"):
        return None
    parts = ast.walk(statement) if statement and construct == "for" else ()
    if any(isinstance(part, ast.Break | ast.Return) for part in parts):
        return None
    return Problem(
        f"{name} cannot find the end of the dataset {iteration.subject.quoted} while tracing",
        "use `Dataset.reduce`, or a `for` loop that AutoGraph converts",
        consequence=_ENDLESS,
        needs_autograph=construct == "for",
    )


@checks_calls(RULE, "builtins.range")
def check_range(call: Call) -> Problem | None:
    if call.context.converted is not False:
        return None
    bound = call.first_tensor(call.arguments)
    if bound is None or kind_of(bound) in ("nest", "assumed_nest") or serves_as_int(call, bound.value):
        return None
    message = f"`range` needs a Python `int`, but gets {described(bound)}"
    return Problem(message, _ADVICE["for"], "TypeError", culprit=bound, needs_autograph=True)


@checks(RULE, Operation)
def check_membership(operation: Operation) -> Problem | None:
    container = searched_by(operation)
    tensor = operation.tensor(container)
    is_number = python_type(operation.left.value) in ("int", "float")
    if container is None or tensor is None or not (tensor.single or is_number):
        return None
    advice = (
        "use `tf.strings.regex_full_match`" if tensor.dtype == "string" else "use `tf.reduce_any(x == value)`"
    )
    return Problem(f"`in` cannot search {described(container)}", advice, "TypeError", culprit=container)

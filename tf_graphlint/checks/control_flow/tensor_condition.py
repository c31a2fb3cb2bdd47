"""TFG301: Python needs the truth of a symbolic tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call, Condition, Construct, Operation
from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import definite, leaves, python_type
from tf_graphlint.checks.operands import described, kind_of, searched_by
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks, checks_calls
from tf_graphlint.checks.registry import declare

RULE = declare("TFG301", "tensor-condition", "Python needs the truth of a symbolic tensor")

_CONVERTIBLE = ("if", "while", "and", "or", "not", "comparison chain")
_ADVICE = {
    "if": "use `tf.cond` or `tf.where`, or decorate the function with `tf.function`",
    "while": "use `tf.while_loop`, or decorate the function with `tf.function`",
    "comprehension": "select with `tf.boolean_mask`",
    "match": "choose with `tf.switch_case` or `tf.case`",
    "bool": "use `tf.cast(x, tf.bool)`",
    "sorted": "stack the tensors, and use `tf.sort` or `tf.argsort`",
    "filter": "select with `tf.boolean_mask`, or test `is not None`",
    "any": "use `tf.reduce_any`",
    "all": "use `tf.reduce_all`",
    "min": "stack the keys, and pick with `tf.argmin`",
    "max": "stack the keys, and pick with `tf.argmax`",
}


def _named(construct: Construct) -> str:
    return f"a {construct}" if construct in ("comprehension", "comparison chain") else f"`{construct}`"


@checks(RULE, Condition)
def check(condition: Condition) -> Problem | None:
    construct, subject = condition.construct, condition.subject
    tensor = condition.tensor(subject)
    if tensor is None or construct == "assert":
        return None
    is_keras = tensor.kind == "keras"
    is_convertible = construct in _CONVERTIBLE and not is_keras
    if construct == "comparison chain" and not condition.platform.converts_chains:
        is_convertible = False
    if is_convertible and condition.context.converted is not False:
        return _check_converted(condition, tensor) if condition.context.traced else None
    return Problem(
        f"{_named(construct)} needs the value of {described(subject)}",
        _ADVICE.get(construct, "use `tf.logical_and`, `tf.logical_or` and `tf.logical_not`"),
        "TypeError" if is_keras else "OperatorNotAllowedInGraphError",
        "building the model raises `TypeError`" if is_keras else None,
        culprit=subject,
        needs_autograph=is_convertible,
    )


def _check_converted(condition: Condition, tensor: Tensor) -> Problem | None:
    """`tf.cond` and `tf.while_loop` take one bool, where Python also takes a number or a string."""
    if tensor.pending or condition.construct == "comparison chain":
        return None
    name, subject = _named(condition.construct), condition.subject
    if tensor.dtype not in (None, "bool"):
        message = f"{name} needs a bool in a graph, but {subject.quoted} is a tensor of {tensor.dtype}"
        advice = 'compare it with `""`' if tensor.dtype == "string" else "compare it with zero"
        return Problem(message, advice, SOME_ERROR, culprit=subject)
    dims = tensor.shape if isinstance(tensor.shape, tuple) else ()
    if condition.construct != "not" and any(isinstance(dim, int) and dim > 1 for dim in dims):
        message = f"{name} needs a single bool, but {subject.quoted} is a tensor of several"
        advice = "reduce it with `tf.reduce_all` or `tf.reduce_any`, or go element by element with `tf.where`"
        return Problem(message, advice, SOME_ERROR, "raises an error", subject)
    return None


@checks_calls(RULE, "builtins.min", "builtins.max", "list.index")
def check_extreme(call: Call) -> Problem | None:
    is_extreme = call.callee != "list.index"
    if is_extreme and "key" in call.arguments.keywords:
        return None
    compared = [leaf for operand in call.arguments.positional for leaf in leaves(operand.value, depth=1)]
    tensor = call.first_tensor(call.arguments.positional)
    if tensor is None or kind_of(tensor) in ("nest", "assumed_nest") or (is_extreme and len(compared) < 2):
        return None
    advice = f"use `tf.{call.method}imum`" if is_extreme else "use `tf.argmax` of a comparison"
    message = f"`{call.method}` compares in Python, and needs the value of {described(tensor)}"
    return Problem(message, advice, "OperatorNotAllowedInGraphError", culprit=tensor)


@checks(RULE, Operation)
def check_membership(operation: Operation) -> Problem | None:
    item, container = operation.left, searched_by(operation)
    if container is None or not operation.tensor(item):
        return None
    if not _lists_python_values(definite(container.value)):
        return None
    message = f"`in` compares in Python, and needs the value of {described(item)}"
    advice = "use `tf.reduce_any(tf.equal(x, values))`"
    return Problem(message, advice, "OperatorNotAllowedInGraphError", culprit=item)


def _lists_python_values(value: Value) -> bool:
    """Among tensors, `in` may find the very object before it compares any."""
    is_list = isinstance(value, Sequence) and value.kind != "set" and value.items != []
    return is_list and all(map(python_type, leaves(value)))

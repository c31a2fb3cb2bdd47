"""TFG301: Python needs the truth of a symbolic tensor."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call, Condition, Operation
from tf_graphlint.analysis.objects import Sequence
from tf_graphlint.analysis.structures import definite, leaves, python_type
from tf_graphlint.checks.problem import Problem, checks, described
from tf_graphlint.checks.registry import declare

RULE = declare("TFG301", "tensor-condition", "Python needs the truth of a symbolic tensor")


_CONVERTIBLE = ("if", "while", "and", "or", "not", "comparison chain")
_ADVICE = {
    "if": "use `tf.cond` or `tf.where`, or decorate the function with `tf.function`",
    "while": "use `tf.while_loop`, or decorate the function with `tf.function`",
    "comprehension": "select with `tf.boolean_mask`",
    "bool": "use `tf.cast(x, tf.bool)`",
    "any": "use `tf.reduce_any`",
    "all": "use `tf.reduce_all`",
}


@checks(RULE, Condition)
def check(condition: Condition) -> Problem | None:
    construct, subject = condition.construct, condition.subject
    tensor = condition.tensor(subject)
    if tensor is None or construct == "assert":
        return None
    name = f"a {construct}" if construct in ("comprehension", "comparison chain") else f"`{construct}`"
    is_convertible = construct in _CONVERTIBLE and tensor.kind != "keras"
    if is_convertible and condition.context.converted is not False:
        is_vector = (
            tensor.rank and all(dim == 1 for dim in tensor.shape or ())
            if isinstance(tensor.shape, tuple)
            else False
        )
        if construct not in ("if", "while") or not condition.context.traced or not is_vector:
            return None
        message = f"{name} needs a scalar in a graph, but {subject.quoted} has rank {tensor.rank}"
        return Problem(
            message, "reduce it with `tf.reduce_all` or `tf.squeeze`", "ValueError", culprit=subject
        )
    return Problem(
        f"{name} needs the truth of {described(subject)}",
        _ADVICE.get(construct, "use `tf.logical_and`, `tf.logical_or` and `tf.logical_not`"),
        "OperatorNotAllowedInGraphError",
        "building the model raises `TypeError`" if tensor.kind == "keras" else None,
        culprit=subject,
        needs_autograph=is_convertible,
    )


@checks(RULE, Call)
def check_extreme(call: Call) -> Problem | None:
    is_extreme = call.callee in ("builtins.min", "builtins.max") and "key" not in call.arguments.keywords
    if not (is_extreme or call.callee == "list.index"):
        return None
    compared = [leaf for operand in call.arguments.positional for leaf in leaves(operand.value, depth=1)]
    tensor = call.first_tensor(call.arguments.positional)
    if tensor is None or not getattr(tensor.value, "single", False) or len(compared) < 1 + is_extreme:
        return None
    advice = f"use `tf.{call.method}imum`" if is_extreme else "use `tf.argmax` of a comparison"
    message = f"`{call.method}` compares in Python, and needs the value of {described(tensor)}"
    return Problem(message, advice, "OperatorNotAllowedInGraphError", culprit=tensor)


@checks(RULE, Operation)
def check_membership(operation: Operation) -> Problem | None:
    container = operation.right and definite(operation.right.value)
    if (
        operation.operator not in (ast.In, ast.NotIn)
        or not isinstance(container, Sequence)
        or container.kind == "set"
    ):
        return None
    if (
        not operation.tensor(operation.left)
        or not all(map(python_type, leaves(container)))
        or container.items == []
    ):
        return None
    message = f"`in` compares in Python, and needs the value of {described(operation.left)}"
    return Problem(
        message,
        "use `tf.reduce_any(tf.equal(x, values))`",
        "OperatorNotAllowedInGraphError",
        culprit=operation.left,
    )

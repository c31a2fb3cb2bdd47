"""TFG304: an item of a symbolic tensor is assigned, or a symbolic tensor is put into an array."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Subscript
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.context import Feature
from tf_graphlint.analysis.values.immutable import Array, Tensor
from tf_graphlint.checks.operands import as_subject, described
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare(
    "TFG304",
    "item-assignment",
    "An item of a symbolic tensor is assigned, or a symbolic tensor is put into an array",
)

_ADVICE = "build a new tensor with `tf.where` or `tf.tensor_scatter_nd_update`"


def _is_rewritten(subscript: Subscript) -> bool:
    """With `Feature.LISTS`, AutoGraph turns a plain assignment at one index into a scatter."""
    node = subscript.site.node
    return (
        subscript.context.converts(Feature.LISTS)
        and isinstance(subscript.at.statement, ast.Assign)
        and isinstance(node, ast.Subscript)
        and not isinstance(node.slice, (ast.Slice, ast.Tuple))
    )


def _is_guessed_parameter(tensor: Tensor, container: Operand) -> bool:
    function = tensor.origin.site.node if tensor.origin and tensor.origin.is_guess else None
    if container.site is None or not isinstance(function, ast.FunctionDef):
        return False
    name = container.site.text
    return name in syntax.parameter_names(function) and name not in syntax.names_assigned(function)


@checks(RULE, Subscript)
def check_tensor(subscript: Subscript) -> Problem | None:
    container = subscript.container
    tensor = subscript.tensor(container)
    if subscript.stored is None or tensor is None or tensor.kind not in ("dense", "variable"):
        return None
    # An eager tensor takes no item either, so a parameter that is assigned into is some other container.
    if _is_guessed_parameter(tensor, container) or _is_rewritten(subscript):
        return None
    advice = "call `assign` on the slice" if tensor.kind == "variable" else _ADVICE
    message = f"{as_subject(container)} does not support item assignment"
    return Problem(message, advice, "TypeError", culprit=container)


@checks(RULE, Subscript)
def check_array(subscript: Subscript) -> Problem | None:
    array = subscript.container.value
    stored = subscript.first_tensor([subscript.stored]) if subscript.stored else None
    if stored is None or not isinstance(array, Array):
        return None
    if array.made_at and "object" in array.made_at.text:
        return None
    message = f"the NumPy array {subscript.container.quoted} cannot hold {described(stored)}"
    return Problem(
        message, "collect the tensors and `tf.stack` them, or " + _ADVICE, SOME_ERROR, culprit=stored
    )

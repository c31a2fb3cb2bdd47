"""TFG304: an item of a symbolic tensor is assigned, or a symbolic tensor is put into an array."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Subscript
from tf_graphlint.analysis.values import Array
from tf_graphlint.checks.problem import Problem, checks, described
from tf_graphlint.checks.registry import declare

RULE = declare(
    "TFG304",
    "item-assignment",
    "An item of a symbolic tensor is assigned, or a symbolic tensor is put into an array",
)


@checks(RULE, Subscript)
def check(subscript: Subscript) -> Problem | None:
    if subscript.stored is None:
        return None
    container, advice = (
        subscript.container,
        "build a new tensor with `tf.where` or `tf.tensor_scatter_nd_update`",
    )
    tensor = subscript.tensor(container)
    if tensor and tensor.kind == "dense":
        return Problem(
            f"{described(container)}, cannot be changed in place", advice, "TypeError", culprit=container
        )
    stored = subscript.first_tensor([subscript.stored])
    if isinstance(container.value, Array) and stored:
        message = f"the NumPy array {container.quoted} cannot hold {described(stored)}"
        return Problem(message, advice, "ValueError", "tracing raises an error", stored)
    return None

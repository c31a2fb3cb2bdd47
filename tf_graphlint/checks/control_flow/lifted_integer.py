"""TFG312: a Python `int` that AutoGraph has made an int32 tensor is combined with another dtype."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Operation
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Tensor
from tf_graphlint.analysis.values.queries import dtype_of, pending_of, python_type, was_python_int
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import dtypes

RULE = declare("TFG312", "lifted-integer", "A Python `int` that has become int32 meets another dtype")

_OTHERS = {*dtypes.FLOATS, *dtypes.INTEGERS} - {"int32"}
_STRICT = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def sides_of(operation: Operation) -> tuple[Operand, Operand] | None:
    """The integer and the other number."""
    left, right = operation.left, operation.right
    for whole, other in ((left, right), (right, left)) if right else ():
        is_number = isinstance(other.value, Tensor) or python_type(other.value) == "float"
        is_other = is_number and dtype_of(other.value) in _OTHERS and not pending_of(other.value)
        if was_python_int(whole.value) and is_other:
            return whole, other
    return None


@checks(RULE, Operation)
def check(operation: Operation) -> Problem | None:
    sides = sides_of(operation) if operation.operator in _STRICT else None
    if sides is None or operation.platform.numpy_behaviour:
        return None
    whole, other = sides
    return Problem(
        f"{whole.quoted} is a Python `int` eagerly and int32 in a graph, so it cannot meet {other.quoted}",
        "start it in that dtype, or cast it",
        "TypeError",
        culprit=whole,
    )

"""TFG408: the result of `TensorArray.write` is thrown away."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call
from tf_graphlint.checks.problem import Problem, checks_calls
from tf_graphlint.checks.registry import declare

RULE = declare("TFG408", "discarded-write", "The result of `TensorArray.write` is thrown away")


@checks_calls(RULE, "tensor_array.write", "tensor_array.unstack", "tensor_array.scatter")
def check(call: Call) -> Problem | None:
    statement = call.at.statement
    if not (call.context.traced and isinstance(statement, ast.Expr) and statement.value is call.site.node):
        return None
    return Problem(
        f"the array that {call.quoted} returns is thrown away",
        "assign the result back to the array",
        consequence="in a graph, the write is lost",
    )

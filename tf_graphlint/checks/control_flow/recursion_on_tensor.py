"""TFG309: only a condition on a symbolic tensor would end a recursion."""

from __future__ import annotations

from tf_graphlint.analysis.facts import UnderTensorCondition
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG309", "recursion-on-tensor", "Only a condition on a symbolic tensor would end a recursion")


@checks(RULE, UnderTensorCondition)
def check(fact: UnderTensorCondition) -> Problem | None:
    if fact.what != "recursion" or fact.condition.site is None:
        return None
    return Problem(
        f"the recursion never ends while tracing, since {fact.condition.quoted} is a symbolic tensor",
        "write it as a loop",
        "RecursionError",
        "tracing recurses until Python raises an error",
        culprit=Operand(fact.condition.value),
        notes=(("both branches of this condition are traced", fact.condition.site),),
    )

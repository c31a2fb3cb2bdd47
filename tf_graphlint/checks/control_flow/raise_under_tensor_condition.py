"""TFG305: `raise` depends on a condition on a symbolic tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import UnderTensorCondition
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare(
    "TFG305", "raise-under-tensor-condition", "`raise` depends on a condition on a symbolic tensor"
)


@checks(RULE, UnderTensorCondition)
def check(fact: UnderTensorCondition) -> Problem | None:
    if fact.what != "raise" or fact.condition.site is None:
        return None
    return Problem(
        f"`raise` runs while tracing, whatever {fact.condition.quoted} turns out to be",
        "use `tf.debugging.Assert`, which checks the condition when the graph runs",
        SOME_ERROR,
        "always raises, since both branches are traced",
        culprit=Operand(fact.condition.value),
        notes=(("AutoGraph turns this condition into `tf.cond`", fact.condition.site),),
    )

"""TFG303: `assert` is given a symbolic tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Condition
from tf_graphlint.analysis.values.context import Feature
from tf_graphlint.checks.operands import described
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG303", "assert-on-tensor", "`assert` is given a symbolic tensor")


@checks(RULE, Condition)
def check(condition: Condition) -> Problem | None:
    if condition.construct != "assert" or condition.context.converts(Feature.ASSERT_STATEMENTS):
        return None
    return Problem(
        f"`assert` needs the value of {described(condition.subject)}",
        "use `tf.debugging.assert_equal` or another assertion of `tf.debugging`",
        "OperatorNotAllowedInGraphError",
        culprit=condition.subject,
    )

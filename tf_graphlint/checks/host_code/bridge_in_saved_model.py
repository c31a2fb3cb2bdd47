"""TFG115: a saved model holds a Python bridge."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Bridge
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG115", "bridge-in-saved-model", "A saved model holds a Python bridge")


@checks(RULE, Bridge)
def check(bridge: Bridge) -> Problem | None:
    if not bridge.context.exported:
        return None
    return Problem(
        f"a saved model cannot hold the callback of `{bridge.api}`",
        "use TensorFlow ops, or do this step outside the model",
        consequence="the model loads in another process, and fails when it is called",
        site=bridge.site.callee,
    )

"""TFG119: a graph calls back into Python."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Bridge
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG119", "python-bridge", "A graph runs a step in Python, through a bridge", default=False)


@checks(RULE, Bridge)
def check(bridge: Bridge) -> Problem | None:
    # A bridge without `Tout` is one that a fix wrote, where no op would do.
    if not bridge.context.traced or bridge.declared is None:
        return None
    return Problem(
        f"`{bridge.api}` runs this step in Python",
        "use TensorFlow ops, and call the function directly",
        consequence="holds Python's lock, and cannot be compiled or exported",
        site=bridge.site.callee,
    )

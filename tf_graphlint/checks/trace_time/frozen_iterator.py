"""TFG403: a Python iterator advances once, while tracing."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Draw
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG403", "frozen-iterator", "A Python iterator advances once, while tracing")


@checks(RULE, Draw)
def check(draw: Draw) -> Problem | None:
    if draw.source != "iterator":
        return None
    return Problem(
        f"{draw.site.quoted} advances a Python iterator once, while tracing, and not on each call",
        "pass the item in as an argument, or use the iterator of a `tf.data.Dataset`",
        consequence="every call of the graph gets the same item",
    )

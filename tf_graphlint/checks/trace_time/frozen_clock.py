"""TFG402: a Python clock is read once, while tracing."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call, Draw, Escape, Fact, Operation
from tf_graphlint.analysis.values.queries import pending_of
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG402", "frozen-clock", "A Python clock is read once, while tracing")


def _reaches_graph(use: Fact) -> bool:
    """What goes only into Python's logs or a name may be meant to time or label the tracing itself."""
    if isinstance(use, Operation):
        return not pending_of(use.result)
    if isinstance(use, Call):
        is_data = "name" not in use.arguments.keywords
        return is_data and use.callee.startswith(("tf.", "tensor.", "builtins.print"))
    return isinstance(use, Escape)


@checks(RULE, Draw)
def check(draw: Draw) -> Problem | None:
    if draw.source != "clock" or not any(map(_reaches_graph, draw.uses)):
        return None
    return Problem(
        f"{draw.site.callee.quoted} is read once, while tracing, and not on each call",
        "use `tf.timestamp()`, or read the clock outside the traced function",
        consequence="every call of the graph gets the time at which it was traced",
    )

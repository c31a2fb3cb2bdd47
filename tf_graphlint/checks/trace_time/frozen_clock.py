"""TFG402: a Python clock is read once, while tracing."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call, Draw, Escape, Operation
from tf_graphlint.analysis.structures import standin_of
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG402", "frozen-clock", "A Python clock is read once, while tracing")


@checks(RULE, Draw)
def check(draw: Draw) -> Problem | None:
    if draw.source != "clock":
        return None
    # What goes only into Python's logs or a name may be meant to time or label the tracing itself.
    reaches_graph = any(
        isinstance(use, Escape)
        or (isinstance(use, Operation) and not standin_of(use.result))
        or (
            isinstance(use, Call)
            and use.callee.startswith(("tf.", "tensor.", "builtins.print"))
            and "name" not in use.arguments.keywords
        )
        for use in draw.uses
    )
    if not reaches_graph:
        return None
    return Problem(
        f"{draw.site.callee.quoted} is read once, while tracing, and not on each call",
        "use `tf.timestamp()`, or read the clock outside the traced function",
        consequence="every call of the graph gets the time at which it was traced",
    )

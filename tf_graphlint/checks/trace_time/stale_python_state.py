"""TFG406: Python state changes after a graph has baked it in."""

from __future__ import annotations

from tf_graphlint.analysis.facts import StaleState
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG406", "stale-python-state", "Python state changes after a graph has baked it in")


@checks(RULE, StaleState)
def check(stale: StaleState) -> Problem:
    advice = "keep it in a `tf.Variable` and change it with `assign`, or pass it as a tensor"
    if stale.is_contents:
        advice = "read it outside the traced function, and pass the result as a tensor"
    return Problem(
        f"{stale.site.quoted} is read once, while tracing, but is changed afterwards",
        advice,
        consequence="the graph keeps the value that it was traced with",
        notes=(("it is changed here", stale.written),),
    )

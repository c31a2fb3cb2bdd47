"""TFG409: Variables are made on every call of a traced function."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Creation
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG409", "variable-creation", "Variables are made on every call of a traced function")


@checks(RULE, Creation)
def check(creation: Creation) -> Problem | None:
    trace = creation.context.trace
    # A dataset traces its function only once, and keeps what that made.
    if trace is None or trace.kind == "dataset":
        return None
    return Problem(
        f"{creation.site.callee.quoted} makes {creation.what} on every call of a traced function",
        "make it once, outside the function or in `__init__` or `build`",
        "ValueError",
    )

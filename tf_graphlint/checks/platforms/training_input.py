"""TFG510: Keras 2 saves a branch for training, without the argument that only training passes."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import AbsentInput
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG510", "training-input", "Keras 2 saves a branch for training, which lacks its argument")


@checks(RULE, AbsentInput)
def check(fact: AbsentInput) -> Problem | None:
    # Code that has run fails here only on a path that its own calls did not take.
    is_conditional = any(premise.outcome is not None for premise in fact.context.premises)
    site = fact.value.site
    if is_conditional or not (site and isinstance(site.node, ast.Name)):
        return None
    return Problem(
        f"`{syntax.dotted(site.node)}` is `None` when Keras 2 saves this layer for `training=True`",
        "also test that it is not `None`, or use `model.export`, which traces inference alone",
        "TypeError" if isinstance(fact.site.node, ast.Subscript) else "AttributeError",
    )

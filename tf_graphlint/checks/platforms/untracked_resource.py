"""TFG507: a saved model uses a variable or a table that it does not hold."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Untracked
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG507", "untracked-resource", "A saved model uses a variable or a table that it cannot save")


@checks(RULE, Untracked)
def check(fact: Untracked) -> Problem:
    notes = (("it is made here", fact.made),)
    if fact.key is not None:
        return Problem(
            f"this {fact.kind} is kept under the key `{fact.key}`, and a saved model takes only string keys",
            "use strings as the keys, or a list",
            "ValueError",
            "saving raises `ValueError`",
            notes=notes,
        )
    return Problem(
        f"the saved object does not track this {fact.kind}",
        "make it once, and assign it to an attribute of the object that is saved",
        "AssertionError",
        "saving raises `AssertionError`",
        notes=notes,
        cause=fact.made,
    )

"""TFG310: `is True` or `is False` tests a flag that AutoGraph has made a tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import FlagIdentity
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG310", "flag-identity", "`is True` or `is False` tests a flag that has become a tensor")


@checks(RULE, FlagIdentity)
def check(test: FlagIdentity) -> Problem:
    return Problem(
        f"{test.flag.quoted} is a Python bool eagerly and a tensor in a graph, so `is` never matches it",
        "test the flag itself, or `not` of it",
        consequence=f"{test.site.quoted} is always {test.is_negated}",
        culprit=test.flag,
    )

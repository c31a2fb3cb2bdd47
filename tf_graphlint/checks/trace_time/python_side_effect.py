"""TFG404: Python state is changed once, while tracing."""

from __future__ import annotations

import os

from tf_graphlint.analysis.facts import Mutation
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG404", "python-side-effect", "Python state is changed once, while tracing")


@checks(RULE, Mutation)
def check(mutation: Mutation) -> Problem | None:
    name = os.path.basename(mutation.site.source.path)
    # Tests count traces this way on purpose.
    if name.startswith("test_") or name.endswith("_test.py"):
        return None
    return Problem(
        f"{mutation.target.quoted} is changed once, while tracing, and not on each call",
        "keep the state in a `tf.Variable`, or return the value and record it outside",
        consequence="later calls run only the graph, and skip this",
    )

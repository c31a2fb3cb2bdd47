"""TFG505: an optimizer is applied inside a branch, a loop or a nested function of a replica."""

from __future__ import annotations

from tf_graphlint.analysis.facts import MergeCall
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare(
    "TFG505", "nested-merge-call", "Replicas have to synchronise inside a branch, a loop or a `tf.function`"
)


@checks(RULE, MergeCall)
def check(merge: MergeCall) -> Problem | None:
    return Problem(
        f"under `MirroredStrategy`, {merge.site.callee.quoted} cannot run in a nested graph",
        "move it out of the branch, the loop or the `tf.function`, or put those around `strategy.run`",
        "RuntimeError",
        site=merge.site.callee,
        notes=(("AutoGraph makes a nested graph of this", merge.condition),) if merge.condition else (),
    )

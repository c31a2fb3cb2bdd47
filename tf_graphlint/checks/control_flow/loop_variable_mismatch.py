"""TFG313: a pass of a tensor loop leaves another kind of value in a variable than it found."""

from __future__ import annotations

from tf_graphlint.analysis.facts import LoopMismatch
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare(
    "TFG313",
    "loop-variable-mismatch",
    "A tensor loop leaves another kind of value in a variable than it found",
)


@checks(RULE, LoopMismatch)
def check(mismatch: LoopMismatch) -> Problem:
    return Problem(
        f"`{mismatch.name}` is {mismatch.before} before a tensor loop, and {mismatch.after} after a pass",
        "start it with the dtype, shape and structure that the loop gives it, or use a `tf.TensorArray`",
        SOME_ERROR,
        notes=(("this loop is traced as one `tf.while_loop`", mismatch.loop),),
    )

"""TFG306: the branches of a tensor condition give values that do not match."""

from __future__ import annotations

from tf_graphlint.analysis.core.make_tensors import set_silenced
from tf_graphlint.analysis.facts import Branches
from tf_graphlint.analysis.values import structures
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import NONE, Tensor, Value
from tf_graphlint.analysis.values.queries import dtype_of, leaves, pending_of, python_type
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare(
    "TFG306", "branch-mismatch", "The branches of a tensor condition give values that do not match"
)

_RESULTS = {"return": "the function's result", "if": "the expression", "cond": "the result"}


@checks(RULE, Branches)
def check(branches: Branches) -> Problem | None:
    sides, subject = (branches.then, branches.otherwise), _RESULTS.get(branches.name, f"`{branches.name}`")
    where = f"of the tensor condition {branches.site.quoted}"
    # A condition that is a tensor only once it is fixed has a finding of its own.
    culprit = Operand(set_silenced(branches.condition, True))
    is_missing = None in sides or NONE in sides
    if branches.name == "nested return":
        message = f"only one branch {where} has a `return`, and AutoGraph cannot match it with a later one"
        advice = "return from the other branch too, or assign the result and return it once, at the end"
        return Problem(message, advice, "ValueError", culprit=culprit)
    if is_missing and branches.name == "return":
        message = f"the function returns nothing after one branch {where}"
        advice = "return a tensor on every path, or drop `return` and put the rest under `else`"
        return Problem(message, advice, "ValueError", culprit=culprit)
    if is_missing and branches.name == "cond" and not {*map(_dtype, sides)} - {None, "bool"}:
        # What looks like `None` may be an op, such as `tf.print`, which `tf.cond` turns into a bool.
        return None
    if is_missing and any(_is_value(leaf) for side in sides if side for leaf in leaves(side)):
        is_nest = not any(map(_is_value, sides))
        state = "is set in only one branch" if None in sides else "is `None` after one branch"
        advice = "give it a tensor of the same dtype in both branches"
        return Problem(
            f"{subject} {state} {where}", advice, SOME_ERROR if is_nest else "ValueError", culprit=culprit
        )
    if branches.then is None or branches.otherwise is None:
        return None
    # A conditional expression hands its branches to `tf.cond`, which is more lenient than AutoGraph.
    is_strict = branches.name not in ("if", "cond")
    clash = structures.clash(branches.then, branches.otherwise)
    if clash and (is_strict or len(leaves(branches.then)) != len(leaves(branches.otherwise))):
        message = f"{subject} is {clash[0]} in one branch of a tensor condition and {clash[1]} in the other"
        return Problem(message, "give both the same structure", SOME_ERROR, culprit=culprit)
    pairs = structures.paired(branches.then, branches.otherwise)
    if is_strict and not is_missing and any(NONE in pair for pair in pairs):
        message = f"{subject} holds `None` after a branch {where}"
        return Problem(message, "give a tensor in its place", "ValueError", culprit=culprit)
    for first, second in (map(_dtype, pair) for pair in pairs):
        if first and second and first != second:
            message = f"{subject} is {first} in one branch {where} and {second} in the other"
            advice = "give both the same dtype; a Python `0` becomes int32, and `0.0` float32"
            return Problem(message, advice, "TypeError", culprit=culprit)
    return None


def _is_value(side: Value | None) -> bool:
    return isinstance(side, Tensor) or (side is not None and side != NONE and python_type(side) is not None)


def _dtype(side: Value | None) -> str | None:
    return dtype_of(side) if side and _is_value(side) and not pending_of(side) else None

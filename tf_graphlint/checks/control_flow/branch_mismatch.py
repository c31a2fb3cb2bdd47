"""TFG306: the branches of a tensor condition leave a variable in different states."""

from __future__ import annotations

from tf_graphlint.analysis.arguments import Operand
from tf_graphlint.analysis.facts import Branches
from tf_graphlint.analysis.structures import python_type
from tf_graphlint.analysis.values import NONE, Tensor
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare(
    "TFG306", "branch-mismatch", "The branches of a tensor condition leave a variable in different states"
)


@checks(RULE, Branches)
def check(branches: Branches) -> Problem | None:
    sides, culprit = (branches.then, branches.otherwise), Operand(branches.condition)
    tensors = [side for side in sides if isinstance(side, Tensor)]
    is_value = any(
        isinstance(side, Tensor) or (side and side != NONE and python_type(side)) for side in sides
    )
    if is_value and (None in sides or NONE in sides):
        state = "is set in only one branch" if None in sides else "is `None` after one branch"
        message = f"`{branches.name}` {state} of the tensor condition {branches.site.quoted}"
        advice = "give it a tensor of the same dtype before the `if`, or in both branches"
        return Problem(message, advice, "ValueError", culprit=culprit)
    found = {tensor.dtype for tensor in tensors if not tensor.standin}
    if len(found) == 2 and None not in found:
        first, second = sorted(map(str, found))
        message = (
            f"`{branches.name}` is {first} in one branch of a tensor condition and {second} in the other"
        )
        return Problem(message, "cast one of them", "TypeError", culprit=culprit)
    return None

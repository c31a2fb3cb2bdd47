"""TFG311: a tensor decides when a loop ends, in a way that AutoGraph refuses."""

from __future__ import annotations

from tf_graphlint.analysis.core.make_tensors import set_silenced
from tf_graphlint.analysis.facts import LoopExit
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG311", "loop-exit-on-tensor", "A tensor ends a loop in a way that AutoGraph refuses")


@checks(RULE, LoopExit)
def check(fact: LoopExit) -> Problem:
    condition = fact.condition.quoted
    # A condition that is a tensor only once it is fixed has a finding of its own.
    culprit = Operand(set_silenced(fact.condition.value, True))
    if fact.way == "return":
        message = f"`return` cannot leave a loop under the tensor condition {condition}"
        advice = "assign the result and `break` out of a loop on a tensor, then return after it"
        return Problem(message, advice, SOME_ERROR, culprit=culprit)
    if fact.way == "unreached return":
        message = f"a loop on the tensor {condition} cannot hold a `return`, even one that is not reached"
        return Problem(message, "test the Python condition outside the loop", "ValueError")
    if fact.way == "break":
        message = f"`break` cannot leave a Python loop under the tensor condition {condition}"
        advice = "make it a loop on a tensor, as with `tf.range` or `while tf.constant(True)`"
    else:
        message = f"{condition} is a Python `bool` on the first pass, and a tensor on the next"
        advice = "start the loop's variables as tensors, with `tf.constant`"
    return Problem(message, advice, "NotImplementedError", culprit=culprit)

"""TFG407: a tensor that a trace left behind is used outside it."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call, Fact, Operation
from tf_graphlint.analysis.structures import definite, leaves
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import tf_ops

RULE = declare("TFG407", "leaked-tensor", "A tensor that a trace left behind is used outside it")


@checks(RULE, Call, Operation)
def check(fact: Fact) -> Problem | None:
    if fact.context.traced:
        return None
    if isinstance(fact, Call):
        reads = fact.callee in ("tensor.numpy", "builtins.float", "builtins.int") or fact.callee.startswith(
            "np."
        )
        if not (reads or (fact.callee and tf_ops.op_named(fact.callee))):
            return None
    for operand in fact.operands:
        if stored := next(
            filter(None, (getattr(definite(leaf), "leaked", None) for leaf in leaves(operand.value))), None
        ):
            return Problem(
                f"{operand.quoted} is a symbolic tensor that a trace left behind, and has no value",
                "return it from the traced function, or assign it to a `tf.Variable`",
                "TypeError",
                "raises an error, as the tensor is out of scope",
                notes=(("the traced code stores it here", stored),),
                cause=stored,
            )
    return None

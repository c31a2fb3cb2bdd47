"""TFG315: code relies on a tensor condition to skip it, but both branches are traced."""

from __future__ import annotations

from tf_graphlint.analysis.core.make_tensors import set_silenced
from tf_graphlint.analysis.facts import UnderTensorCondition
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG315", "both-branches-traced", "Code relies on a tensor condition to skip it while tracing")

_PYTHON_TEST = "test a Python value, such as `x.shape.rank` or the flag itself"
_WORDS = {
    "append": ("adds to a Python list", "give a tensor in both branches, and append it after the `if`"),
    "index": ("has more indices than the tensor has axes, and is traced", _PYTHON_TEST),
    "key": ("asks for a key that is missing, and is traced", _PYTHON_TEST),
    "entry": ("is looked up while tracing", _PYTHON_TEST),
    "shape": ("takes only some shapes, and is traced", _PYTHON_TEST),
}


@checks(RULE, UnderTensorCondition)
def check(fact: UnderTensorCondition) -> Problem | None:
    if fact.what not in _WORDS or fact.condition.site is None:
        return None
    does, advice = _WORDS[fact.what]
    return Problem(
        f"{fact.site.quoted} {does} whatever {fact.condition.quoted} turns out to be",
        advice,
        SOME_ERROR,
        "the branch is always taken for the list, or raises an error" if fact.what == "append" else None,
        # A condition that is a tensor only once it is fixed has a finding of its own.
        culprit=Operand(set_silenced(fact.condition.value, True)),
        notes=(("AutoGraph turns this condition into `tf.cond`", fact.condition.site),),
    )

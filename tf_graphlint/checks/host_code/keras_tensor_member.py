"""TFG117: a tensor, a variable or a shape of Keras 3 is asked for what only TensorFlow's have."""

from __future__ import annotations

from tf_graphlint.analysis.facts import MissingMember
from tf_graphlint.analysis.values.immutable import DType
from tf_graphlint.checks.operands import kind_of
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge.tf_ops import TensorKind

RULE = declare(
    "TFG117", "keras-tensor-member", "A Keras 3 tensor or its shape is asked for a member that it lacks"
)

_OWNERS: dict[TensorKind | None, str] = {
    "keras": "a tensor of Keras 3",
    "variable": "a variable of Keras 3",
    "dense": "only the value of a Keras 3 variable",
    None: "a tuple in Keras 3",
}
_ADVICE = {
    "get_shape": "use `.shape`, which is a tuple",
    "set_shape": "use a `Reshape` layer, or set the shape inside a layer",
    "as_list": "use `list`",
    "rank": "use `len`",
    "ndims": "use `len`",
}


@checks(RULE, MissingMember)
def check(member: MissingMember) -> Problem | None:
    kind, is_dtype = kind_of(member.owner), isinstance(member.owner.value, DType)
    owner = "a string in Keras 3" if is_dtype else _OWNERS[kind]
    wrapper = "tf.as_dtype" if is_dtype else "tf.TensorShape"
    is_argument = kind == "dense"
    otherwise = "pass the variable's `.value`" if is_argument else f"wrap it in `{wrapper}`"
    return Problem(
        f"{member.owner.quoted} is {owner}, and has no `{member.name}`",
        _ADVICE.get(member.name, otherwise),
        "AttributeError",
        None if member.context.traced else "building the model raises `AttributeError`",
        culprit=member.owner if kind else None,
        by_version=True,
    )

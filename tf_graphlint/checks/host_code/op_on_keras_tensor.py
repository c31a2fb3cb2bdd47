"""TFG112: a TensorFlow op is given a Keras 3 tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.immutable import Tensor
from tf_graphlint.checks.operands import described, kind_of
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import tf_ops

RULE = declare("TFG112", "op-on-keras-tensor", "A TensorFlow op is given a Keras 3 tensor")

_MODELLED = ("tf.shape", "tf.split", "tf.unstack")


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    if not call.callee.startswith("tf.") or not (call.callee in _MODELLED or tf_ops.op_named(call.callee)):
        return None
    tensor = call.first_tensor(call.arguments)
    if (
        tensor is None
        or not isinstance(tensor.value, Tensor)
        or kind_of(tensor) != "keras"
        or tensor.value.keras != 3
    ):
        return None
    return Problem(
        f"{call.quoted} cannot take {described(tensor)}",
        "use `keras.ops`, or wrap the op in a layer",
        "ValueError",
        "building the model raises `ValueError`",
        culprit=tensor,
        site=call.site.callee,
        by_version=True,
    )

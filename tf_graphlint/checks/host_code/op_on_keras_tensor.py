"""TFG112: a TensorFlow op is given a Keras 3 tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.immutable import NONE, Tensor
from tf_graphlint.analysis.values.queries import tensor_kind
from tf_graphlint.checks.operands import described, kind_of
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import tf_ops

RULE = declare("TFG112", "op-on-keras-tensor", "A TensorFlow op is given a Keras 3 tensor")

_MODELLED = ("tf.shape", "tf.split", "tf.unstack")
_TAKE_LOSSES = ("layer.add_loss", "model.add_loss")
_DIVIDE = ("tf.divide", "tf.math.divide")


def _is_left_to_divisor(call: Call) -> bool:
    """Without a name, `tf.divide` converts its first operand and then applies Python's `/`."""
    if call.callee not in _DIVIDE or call.arguments.get(2, "name") not in (None, NONE):
        return False
    return tensor_kind(call.arguments.get(0, "x") or NONE) != "keras"


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    is_op = call.callee.startswith("tf.") and (call.callee in _MODELLED or tf_ops.op_named(call.callee))
    trace = call.context.trace
    # A tensor that a graph captures has a rule of its own, since `keras.ops` is no cure for that.
    if (trace and trace.captures_keras_tensors) or not (is_op or call.callee in _TAKE_LOSSES):
        return None
    if _is_left_to_divisor(call):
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
        "use `keras.ops`, or wrap the op in a layer" if is_op else "add the loss in the `call` of a layer",
        "ValueError" if is_op else SOME_ERROR,
        f"building the model raises {'`ValueError`' if is_op else 'an error'}",
        culprit=tensor,
        site=call.site.callee,
        by_version=True,
    )

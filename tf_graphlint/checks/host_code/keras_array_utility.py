"""TFG105: a Keras utility made for arrays is given a symbolic tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.checks.problem import Problem, checks, described
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import keras_api

RULE = declare("TFG105", "keras-array-utility", "A Keras utility made for arrays is given a symbolic tensor")


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    if call.callee not in keras_api.ARRAY_UTILITIES or not call.stands_in:
        return None
    tensor = call.first_tensor(call.arguments)
    if tensor is None:
        return None
    pads = call.method == "pad_sequences"
    return Problem(
        f"`{call.method}` is made for arrays, and cannot read {described(tensor)}",
        "pad with `tf.pad`" if pads else "use TensorFlow ops or a preprocessing layer",
        "TypeError",
        "fails, since it takes `len()` of the tensor" if pads else "tracing raises an error",
        culprit=tensor,
        site=call.site.callee,
        by_version=call.method == "to_categorical",
    )

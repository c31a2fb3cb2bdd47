"""TFG105: a Keras utility made for arrays is given a symbolic tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.checks.operands import described
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import keras_api

RULE = declare("TFG105", "keras-array-utility", "A Keras utility made for arrays is given a symbolic tensor")

_ADVICE = {
    "pad_sequences": "slice the tensor, and pad it with `tf.pad`",
    "to_categorical": "use `tf.one_hot`",
    "img_to_array": "use `tf.cast`",
    "load_img": "use `tf.io.read_file` and `tf.io.decode_image`",
}


@checks_calls(RULE, keras_api.ARRAY_UTILITIES)
def check(call: Call) -> Problem | None:
    if not call.gives_pending:
        return None
    tensor = call.first_tensor(call.arguments)
    if tensor is None:
        return None
    pads = call.method == "pad_sequences"
    return Problem(
        f"`{call.method}` is made for arrays, and cannot read {described(tensor)}",
        _ADVICE.get(call.method, "use TensorFlow ops or a preprocessing layer"),
        SOME_ERROR,
        "takes `len()` of the tensor, which raises an error" if pads else None,
        culprit=tensor,
        site=call.site.callee,
        by_version=call.method == "to_categorical",
    )

"""TFG102: the value of a symbolic tensor is fetched."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.checks.problem import Problem, checks, described
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import tensor_methods, tf_demands

RULE = declare("TFG102", "eager-method", "The value of a symbolic tensor is fetched")


_ADVICE = "keep it a tensor and use TensorFlow ops, or run this part in `tf.py_function`"


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    is_method = call.callee.startswith("tensor.") and call.method in tensor_methods.FETCHING
    if not (is_method or call.callee in tf_demands.FETCHES) or not call.stands_in:
        return None
    tensor = call.first_tensor(call.operands[:1])
    if tensor is None:
        return None
    kind = getattr(tensor.value, "kind", "")
    raises = "NotImplementedError" if kind == "variable" else "AttributeError"
    if call.callee in ("tensor.eval", "tensor.to_list") or kind == "ragged":
        raises = "ValueError"
    elif call.callee in ("tf.make_tensor_proto", "keras.ops.convert_to_numpy"):
        raises = "TypeError" if call.callee.startswith("tf.") else "NotImplementedError"
    name = f"`.{call.method}()`" if is_method else call.quoted
    return Problem(f"{name} cannot fetch the value of {described(tensor)}", _ADVICE, raises, culprit=tensor)

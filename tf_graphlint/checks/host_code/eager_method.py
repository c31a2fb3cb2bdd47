"""TFG102: the value of a symbolic tensor is fetched."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.checks.operands import described, kind_of
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import tensor_methods, tf_argument_needs
from tf_graphlint.knowledge.tf_ops import TensorKind

RULE = declare("TFG102", "eager-method", "The value of a symbolic tensor is fetched")

_ADVICE = "keep it a tensor and use TensorFlow ops, or run this part in `tf.py_function`"
_ERRORS = {
    "tensor.eval": SOME_ERROR,
    "tensor.to_list": "ValueError",
    "tf.make_tensor_proto": "TypeError",
    "tf.make_ndarray": "AttributeError",
    "keras.ops.convert_to_numpy": "NotImplementedError",
}
_ERRORS_OF_NUMPY: dict[TensorKind | None, str] = {"variable": "NotImplementedError", "ragged": "ValueError"}


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    is_method = call.callee.startswith("tensor.") and call.method in tensor_methods.FETCHING
    fetches = (is_method or call.callee in tf_argument_needs.FETCHES) and call.gives_pending
    tensor = call.first_tensor(call.operands[:1]) if fetches else None
    if tensor is None:
        return None
    raises = _ERRORS.get(call.callee) or _ERRORS_OF_NUMPY.get(kind_of(tensor), "AttributeError")
    name = f"`.{call.method}()`" if is_method else call.quoted
    return Problem(f"{name} cannot fetch the value of {described(tensor)}", _ADVICE, raises, culprit=tensor)


@checks(RULE, Call)
def check_dataset(call: Call) -> Problem | None:
    if call.callee != "dataset.as_numpy_iterator" or not call.context.traced:
        return None
    return Problem(
        "`.as_numpy_iterator()` cannot fetch the elements of a dataset while tracing",
        "loop over the dataset itself, or use `Dataset.reduce`",
        "RuntimeError",
    )

"""TFG102: the value of a symbolic tensor is fetched."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.checks.operands import described, kind_of
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks_calls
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


@checks_calls(RULE, {f"tensor.{name}" for name in tensor_methods.FETCHING}, tf_argument_needs.FETCHES)
def check(call: Call) -> Problem | None:
    tensor = call.first_tensor(call.operands[:1]) if call.gives_pending else None
    if tensor is None:
        return None
    raises = _ERRORS.get(call.callee) or _ERRORS_OF_NUMPY.get(kind_of(tensor), "AttributeError")
    name = f"`.{call.method}()`" if call.callee.startswith("tensor.") else call.quoted
    return Problem(f"{name} cannot fetch the value of {described(tensor)}", _ADVICE, raises, culprit=tensor)


@checks_calls(RULE, "dataset.as_numpy_iterator")
def check_dataset(call: Call) -> Problem | None:
    if not call.context.traced:
        return None
    return Problem(
        "`.as_numpy_iterator()` cannot fetch the elements of a dataset while tracing",
        "loop over the dataset itself, or use `Dataset.reduce`",
        "RuntimeError",
    )

"""TFG103: a tensor is asked for a method of arrays or strings."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Attribute, Call
from tf_graphlint.analysis.values.immutable import Tensor
from tf_graphlint.checks.operands import as_subject, kind_of
from tf_graphlint.checks.problem import Problem, checks, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import datasets, tensor_methods

RULE = declare("TFG103", "array-method", "A tensor is asked for a method of arrays or strings")

_MISSING = tensor_methods.OF_ARRAYS | tensor_methods.OF_STRINGS | tensor_methods.OF_PYTORCH
_MISSING_EAGERLY = tensor_methods.OF_STRINGS | {"astype", "item"}


def _advice(name: str) -> str:
    if equivalent := tensor_methods.EQUIVALENTS.get(name):
        return f"use `{equivalent}`"
    return "use an op of `tf.strings`" if name in tensor_methods.OF_STRINGS else "use a TensorFlow op"


@checks_calls(RULE, "tensor.")
def check_method(call: Call) -> Problem | None:
    receiver = call.receiver
    if call.method not in _MISSING or receiver is None:
        return None
    if kind_of(receiver) == "keras" and call.keras != 2 and call.method in tensor_methods.OF_KERAS3_TENSORS:
        return None
    # An element of a dataset may be a dataset itself.
    if kind_of(receiver) == "nest" and call.method in datasets.CHAINING_METHODS:
        return None
    if call.gives_pending:
        message = f"{as_subject(receiver)} has no method `{call.method}`"
        return Problem(message, _advice(call.method), "AttributeError", culprit=receiver)
    is_passed = kind_of(receiver) == "dense" and isinstance(receiver.value, Tensor) and receiver.value.origin
    if is_passed and call.context.bridge == "tf.py_function" and call.method in _MISSING_EAGERLY:
        return Problem(
            f"{receiver.quoted} is an eager tensor, which has no method `{call.method}`",
            "call `.numpy()` first, or use `tf.numpy_function`",
            consequence="the callback raises an error when the graph runs",
            culprit=receiver,
        )
    return None


@checks(RULE, Attribute)
def check_property(attribute: Attribute) -> Problem | None:
    tensor = attribute.tensor(attribute.receiver)
    if tensor is None or tensor.kind not in ("dense", "variable") or attribute.name not in _MISSING:
        return None
    if attribute.platform.numpy_behaviour or attribute.platform.has_patched_tensors:
        return None
    message = f"{as_subject(attribute.receiver)} has no attribute `{attribute.name}`"
    return Problem(message, _advice(attribute.name), "AttributeError", culprit=attribute.receiver)

"""What several checks ask about an operand, and how their messages name it."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call, Fact, Operation
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import External, Tensor, Value
from tf_graphlint.analysis.values.objects import Instance
from tf_graphlint.analysis.values.partial_shapes import dynamic_dims
from tf_graphlint.analysis.values.queries import definite, lineage_of, tensor_kind
from tf_graphlint.knowledge.tf_ops import TensorKind

_KINDS: dict[TensorKind | None, str] = {
    "keras": "a Keras tensor",
    "variable": "a variable in a graph",
    "ragged": "a ragged tensor",
}


def kind_of(operand: Operand) -> TensorKind | None:
    return tensor_kind(definite(operand.value))


def described(operand: Operand) -> str:
    """Such as "`x`, a symbolic tensor"."""
    kind = _KINDS.get(kind_of(operand), "a symbolic tensor")
    return f"{operand.quoted}, {kind}" if operand.site else kind


def as_subject(operand: Operand) -> str:
    """The same before a verb, where the apposition needs its closing comma."""
    return f"{described(operand)}," if operand.site else described(operand)


def serves_as_int(fact: Fact, value: Value) -> bool:
    """Whether TensorFlow may know the tensor's value while tracing, and then hands it to Python."""
    if not (isinstance(value, Tensor) and value.static_value and fact.platform.takes_static_value_as_int):
        return False
    return all(dim.is_assumed for dim in dynamic_dims(value.shape_values).values())


def receiver_of(call: Call) -> Instance | None:
    """The object whose method is called."""
    receiver = call.receiver.value if call.receiver else None
    return receiver if isinstance(receiver, Instance) else None


def keras_class_run_by(call: Call) -> str | None:
    """The layer of Keras whose own `call` this runs, directly or through `super()`."""
    layer = receiver_of(call)
    if layer and call.callee == "layer.call":
        return next((kin.name for kin in lineage_of(layer.type) if isinstance(kin, External)), None)
    return layer.library_class if layer and call.callee == "layer.__call__" else None


def searched_by(operation: Operation) -> Operand | None:
    """The container of an `in` or a `not in`."""
    return operation.right if operation.operator in (ast.In, ast.NotIn) else None

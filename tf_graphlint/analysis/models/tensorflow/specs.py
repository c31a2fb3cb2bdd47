"""Descriptions of tensors: specs, shapes, and the features of `tf.train.Example`."""

from __future__ import annotations

from tf_graphlint.analysis.core.dispatch import FUNCTIONS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import as_eager
from tf_graphlint.analysis.shapes.algebra import declared_shape
from tf_graphlint.analysis.values.immutable import (
    NONE,
    UNKNOWN,
    Const,
    DynamicDim,
    Origin,
    Shape,
    Spec,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.queries import definite, dtype_named, map_leaves, shape_of
from tf_graphlint.knowledge.tf_ops import TensorKind

_KINDS: dict[str, TensorKind] = {
    "tf.TensorSpec": "dense",
    "tf.SparseTensorSpec": "sparse",
    "tf.RaggedTensorSpec": "ragged",
    "tf.io.FixedLenFeature": "dense",
}


@FUNCTIONS.on(*_KINDS)
def _spec(call: Invocation) -> Value:
    shape = declared_shape(call.arguments.get(0, "shape") or NONE, call.site)
    dtype = dtype_named(call.arguments.get(1, "dtype") or Const("float32"))
    return Spec(Tensor(True, dtype, shape if _KINDS[call.name] != "ragged" else None, _KINDS[call.name]))


@FUNCTIONS.on("tf.io.VarLenFeature")
def _variable_length_feature(call: Invocation) -> Value:
    return Spec(Tensor(True, dtype_named(call.arguments.first), (DynamicDim(call.site),), "sparse"))


@FUNCTIONS.on("tf.io.RaggedFeature", "tf.io.FixedLenSequenceFeature", "tf.io.SparseFeature")
def _other_feature(call: Invocation) -> Value:
    return Spec(Tensor(kind="nest"))


@FUNCTIONS.on("tf.type_spec_from_value", "tf.TensorSpec.from_tensor")
def _spec_from_value(call: Invocation) -> Value:
    value = definite(call.arguments.first)
    return Spec(Tensor(True, value.dtype, value.shape, value.kind)) if isinstance(value, Tensor) else UNKNOWN


@FUNCTIONS.on("tf.TensorShape")
def _tensor_shape(call: Invocation) -> Value:
    dims = declared_shape(call.arguments.first, call.site)
    return Shape(dims, call.site) if dims is not None else UNKNOWN


@FUNCTIONS.on("tf.io.parse_single_example", "tf.io.parse_example")
def _parse_example(call: Invocation) -> Value:
    batch = shape_of(call.arguments.first) if call.name == "tf.io.parse_example" else ()
    origin = Origin("this parsed example", call.site)

    def parsed(feature: Value) -> Value:
        if not isinstance(feature, Spec):
            return Tensor(kind="nest", origin=origin)
        dims = feature.tensor.shape
        shape = (*batch, *dims) if isinstance(batch, tuple) and isinstance(dims, tuple) else None
        return feature.tensor.but(shape=shape, origin=origin)

    result = map_leaves(definite(call.arguments.get(1, "features") or UNKNOWN), parsed)
    return result if call.context.traced else as_eager(result)

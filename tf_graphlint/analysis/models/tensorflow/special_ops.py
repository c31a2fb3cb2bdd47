"""The TensorFlow functions whose results the table of ops cannot describe."""

from __future__ import annotations

from tf_graphlint.analysis.core.dispatch import FUNCTIONS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import pending_tensor
from tf_graphlint.analysis.models.tensorflow.ops import result, result_dtype
from tf_graphlint.analysis.python import type_tests
from tf_graphlint.analysis.shapes import tf_rules
from tf_graphlint.analysis.values.immutable import (
    BOOL,
    FALSE,
    INT,
    NONE,
    TRUE,
    UNKNOWN,
    Array,
    Const,
    DynamicDim,
    Origin,
    Union,
    Value,
)
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import (
    definite,
    dtype_named,
    dtype_of,
    has_static_value,
    integer,
    items_of,
    shape_of,
    symbolic,
    tensor_kind,
    tuple_of,
)
from tf_graphlint.knowledge import tf_argument_needs


@FUNCTIONS.on("tf.shape", "keras.backend.shape")
def _shape(call: Invocation) -> Value:
    dims = shape_of(call.arguments.first)
    dtype = result_dtype("out_type@1=int32", call.arguments)
    tensor = result(call, dtype, (len(dims) if isinstance(dims, tuple) else None,))
    tensor.shape_values = dims if isinstance(dims, tuple) else None
    tensor.static_value = dims is None or isinstance(dims, tuple)
    tensor.origin = Origin("`tf.shape`, which gives a tensor", call.site, is_shape=True)
    return tensor


@FUNCTIONS.on("keras.ops.shape")
def _keras_shape(call: Invocation) -> Value:
    dims = shape_of(call.arguments.first)
    size = result(call, "int32", ())
    int_or_tensor = Union(frozenset({INT, size})) if size.symbolic else INT
    if tensor_kind(definite(call.arguments.first)) == "keras" or not isinstance(dims, tuple):
        return Sequence("tuple", None, int_or_tensor)
    return tuple_of(*(Const(dim) if isinstance(dim, int) else size if dim else int_or_tensor for dim in dims))


@FUNCTIONS.on("keras.backend.int_shape")
def _int_shape(call: Invocation) -> Value:
    return call.frame.attribute(definite(call.arguments.first), "shape", call.site)


@FUNCTIONS.on("tf.compat.dimension_value", "tf.dimension_value")
def _dimension_value(call: Invocation) -> Value:
    return call.arguments.first


@FUNCTIONS.on("tf.unstack")
def _unstack(call: Invocation) -> Value:
    value, axis = definite(call.arguments.first), integer(call.arguments.get(2, "axis") or Const(0))
    dims, count = shape_of(value), integer(call.arguments.get(1, "num"))
    shape = None
    if isinstance(dims, tuple) and dims and axis is not None:
        axis %= len(dims)
        shape, size = (*dims[:axis], *dims[axis + 1 :]), dims[axis]
        count = size if isinstance(size, int) else count
    part = result(call, dtype_of(value), shape).but(static_value=has_static_value(value))
    return Sequence("list", [part] * count if count and count <= 16 else None, part)


@FUNCTIONS.on("tf.split")
def _split(call: Invocation) -> Value:
    value, pieces = call.arguments.first, call.arguments.get(1, "num_or_size_splits")
    count = integer(pieces) or len(items_of(pieces) or ())
    part = result(call, dtype_of(value), tf_rules.result_shape("same_rank", call.arguments, call.site))
    return Sequence("list", [part] * count if 0 < count <= 16 else None, part)


@FUNCTIONS.on("tf.unique")
def _unique(call: Invocation) -> Value:
    distinct = result(call, dtype_of(call.arguments.first), (DynamicDim(call.site),))
    return Sequence("tuple", [distinct, result(call, None, (None,))], fields=("y", "idx"))


@FUNCTIONS.on("tf.math.top_k", "tf.nn.top_k")
def _top_k(call: Invocation) -> Value:
    parts: list[Value] = [result(call, dtype_of(call.arguments.first), None), result(call, None, None)]
    return Sequence("tuple", parts, fields=("values", "indices"))


@FUNCTIONS.on("tf.audio.decode_wav")
def _decode_wav(call: Invocation) -> Value:
    wanted = [
        call.arguments.constant(n, name, -1) for n, name in ((2, "desired_samples"), (1, "desired_channels"))
    ]
    dims = tuple(
        None if size is UNKNOWN else DynamicDim(call.site) if size == -1 else size for size in wanted
    )
    parts: list[Value] = [result(call, "float32", dims), result(call, "int32", ())]
    return Sequence("tuple", parts, fields=("audio", "sample_rate"))


@FUNCTIONS.on("tf.strings.split", "tf.strings.bytes_split", "tf.strings.unicode_split")
def _split_strings(call: Invocation) -> Value:
    dims = shape_of(call.arguments.first)
    if dims == ():
        return result(call, "string", (DynamicDim(call.site),))
    return result(call, "string", None, "ragged" if isinstance(dims, tuple) else "nest")


@FUNCTIONS.on("tf.ragged.constant")
def _ragged_constant(call: Invocation) -> Value:
    rows = call.arguments.first
    is_nested = isinstance(rows, Sequence) and all(
        isinstance(row, Sequence) for row in rows.items or [rows.element or UNKNOWN]
    )
    is_ragged = is_nested and call.arguments.constant(2, "ragged_rank", 1) != 0
    dtype = dtype_named(call.arguments.get(1, "dtype")) or dtype_of(rows)
    return result(call, dtype, None, "ragged" if is_ragged else "nest")


@FUNCTIONS.on("tf.is_tensor")
def _is_tensor(call: Invocation) -> Value:
    return type_tests.answer_to_isinstance(call.arguments.first, type_tests.ANY_TENSOR)


@FUNCTIONS.on("tf.executing_eagerly")
def _executing_eagerly(call: Invocation) -> Value:
    return FALSE if call.context.traced else TRUE


@FUNCTIONS.on("tf.inside_function")
def _inside_function(call: Invocation) -> Value:
    return Const(call.context.traced)


@FUNCTIONS.on("tf.config.functions_run_eagerly", "tf.config.experimental_functions_run_eagerly")
def _functions_run_eagerly(call: Invocation) -> Value:
    return FALSE if call.context.traced else BOOL


@FUNCTIONS.on(*tf_argument_needs.FETCHES)
def _fetch(call: Invocation) -> Value:
    value = definite(call.arguments.first)
    reads_variable = call.name.startswith("keras.backend.") and tensor_kind(value) == "variable"
    if symbolic(value, call.context) and not reads_variable:
        return pending_tensor(call.at, "array", [value], dtype_of(value), shape_of(value))
    return Array(dtype_of(value)) if call.name != "tf.make_tensor_proto" else UNKNOWN


@FUNCTIONS.on("tf.GradientTape().gradient")
def _gradient(call: Invocation) -> Value:
    sources = definite(call.arguments.get(1, "sources") or UNKNOWN)
    gradient = Union(frozenset({NONE, result(call, None, None, "nest")}))
    return Sequence("list", None, gradient) if isinstance(sources, Sequence) else gradient

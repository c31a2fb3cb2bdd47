"""TensorFlow ops: those of the table, and the few whose results it cannot describe."""

from __future__ import annotations

import re
from functools import cache

from tf_graphlint.analysis import promotion, shape_rules, syntax
from tf_graphlint.analysis.arguments import Arguments
from tf_graphlint.analysis.facts import Creation
from tf_graphlint.analysis.frame import ATTRIBUTES, FUNCTIONS, METHODS, Frame, Invocation
from tf_graphlint.analysis.objects import Instance, Sequence
from tf_graphlint.analysis.python import type_tests
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.structures import (
    definite,
    dtype_named,
    dtype_of,
    integer,
    items_of,
    leaves,
    shape_of,
    symbolic,
    tuple_of,
)
from tf_graphlint.analysis.tensors import computed, stand_in
from tf_graphlint.analysis.values import (
    BOOL,
    FALSE,
    INT,
    NONE,
    TRUE,
    UNKNOWN,
    Array,
    Const,
    External,
    Method,
    Open,
    Origin,
    StaticShape,
    Tensor,
    Union,
    Value,
)
from tf_graphlint.knowledge import dtypes, tf_demands
from tf_graphlint.knowledge.names import last_part
from tf_graphlint.knowledge.tf_ops import Op

_from_argument = cache(re.compile(r"(\w+)@(\d)(?:=(\w+))?").fullmatch)


def given_dtype(rule: str, arguments: Arguments) -> tuple[str | None, str | None]:
    """For a rule such as `dtype@1=same`: the dtype that the argument names, else the rule to use."""
    match = _from_argument(rule)
    if match is None:
        return None, rule
    value = arguments.get(int(match[2]), match[1])
    return (None, match[3]) if value in (None, NONE) else (dtype_named(value), None)


def _dtype(rule: str | None, arguments: Arguments) -> str | None:
    dtype, rule = given_dtype(rule, arguments) if rule else (None, None)
    if rule in ("same", "real", "where"):
        values = [definite(operand.value) for operand in arguments]
        values = values[1:3] if rule == "where" else values[: max(len(arguments.positional), 1)]
        first = values[0] if values else Tensor(dtype="int64")
        # A Python number adopts the dtype of the tensor beside it.
        typed = (
            first
            if not isinstance(first, Const)
            else next((v for v in values if not isinstance(v, Const)), first)
        )
        return dtypes.real(dtype_of(typed)) if rule == "real" else dtype_of(typed)
    if rule == "sparse":
        return dtype_of(arguments.get(1, "values") or UNKNOWN)
    if rule == "resized":
        method = arguments.constant(2, "method", "bilinear")
        return None if method is UNKNOWN else dtype_of(arguments.first) if method == "nearest" else "float32"
    return dtype or rule


def result(call: Invocation, dtype: str | None, shape: StaticShape, kind: str = "dense") -> Tensor:
    return computed(call.at, [operand.value for operand in call.arguments], dtype, shape, kind)


def apply(call: Invocation, op: Op) -> Value:
    arguments = call.arguments
    first = definite(arguments.first)
    kind = op.kind
    if isinstance(first, Tensor) and first.kind in ("ragged", "sparse") and kind == "dense":
        keeps_kind = op.shape == "same" and call.name != "tf.sparse.to_dense"
        kind = first.kind if keeps_kind else "dense" if call.name.startswith("tf.sparse.") else "nest"
    tensor = result(
        call, _dtype(op.dtype, arguments), shape_rules.result_shape(op.shape, arguments, call.site), kind
    )
    if tensor.symbolic:
        tensor.batch = shape_rules.result_batch(op.shape, arguments) if kind == "dense" else None
        if tensor.shape == () and op.shape in ("same", "broadcast", "reduce"):
            tensor.inferable = shape_rules.is_inferable([operand.value for operand in arguments])
        is_static = op.shape == "scalar" and not _has_open_dim(first)
        tensor.folds = op.folds and (is_static or not any(shape_rules.is_runtime(o.value) for o in arguments))
        if tensor.dtype is None and isinstance(first, Tensor) and op.dtype == "same":
            tensor.floating = first.floating or last_part(call.name) in dtypes.OPS_ON_FLOATS
            tensor.like = promotion.like_of(first, next(iter(arguments)))
        tensor.holds = first.holds if isinstance(first, Tensor) and op.folds and op.shape == "same" else None
    elif call.context.loop:
        tensor.varies = (
            call.context.loop
            if _grows(call, op)
            else getattr(first, "varies", None)
            if op.shape == "same"
            else None
        )
    trace = call.context.trace
    if trace and call.name in tf_demands.STATEFUL_RANDOM_OPS:
        seed = arguments.operand(tf_demands.PYTHON_VALUES.get(call.name, {}).get("seed"), "seed")
        if seed and seed.site and seed.value not in (NONE, UNKNOWN):
            trace.seeds[call.site] = seed.site.text
    return tensor


def _has_open_dim(value: Value) -> bool:
    shape = shape_of(value)
    return shape is not None and (not isinstance(shape, tuple) or any(isinstance(dim, Open) for dim in shape))


def _grows(call: Invocation, op: Op) -> bool:
    """Whether an eager loop gives the result another shape on each pass."""
    if op.shape in ("given", "range"):
        sizes = [leaf for operand in call.arguments.positional[:1] for leaf in leaves(operand.value)]
        is_one_bound = op.shape == "given" or len(call.arguments.positional) == 1
        return is_one_bound and any(
            getattr(size, "varies", None) is call.context.loop
            for size in sizes
            if not isinstance(size, Tensor)
        )
    parts = call.arguments.positional[0].site if call.arguments.positional else None
    assigned = {syntax.dotted(target) for target in syntax.targets_of(call.frame.statement)} - {None}
    joined = {syntax.dotted(part) for part in getattr(parts and parts.node, "elts", ())}
    return (
        op.shape == "concat"
        and bool(assigned & joined)
        and getattr(call.frame.statement, "value", None) is call.site.node
    )


@FUNCTIONS.on("tf.shape", "keras.backend.shape")
def _shape(call: Invocation) -> Value:
    dims = shape_of(call.arguments.first)
    dtype = _dtype("out_type@1=int32", call.arguments)
    tensor = result(call, dtype, (len(dims) if isinstance(dims, tuple) else None,))
    tensor.holds = dims if isinstance(dims, tuple) else None
    tensor.folds = dims is None or isinstance(dims, tuple)
    tensor.origin = Origin("`tf.shape`, which gives a tensor", call.site)
    return tensor


@FUNCTIONS.on("keras.ops.shape")
def _keras_shape(call: Invocation) -> Value:
    dims = shape_of(call.arguments.first)
    size = result(call, "int32", ())
    if getattr(definite(call.arguments.first), "kind", None) == "keras" or not isinstance(dims, tuple):
        return Sequence("tuple", None, Union(frozenset({INT, size})) if size.symbolic else INT)
    unsure = Union(frozenset({INT, size})) if size.symbolic else INT
    return tuple_of(*(Const(dim) if isinstance(dim, int) else size if dim else unsure for dim in dims))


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
    part = result(call, dtype_of(value), shape).but(folds=getattr(value, "folds", False))
    return Sequence("list", [part] * count if count and count <= 16 else None, part)


@FUNCTIONS.on("tf.split")
def _split(call: Invocation) -> Value:
    value, pieces = call.arguments.first, call.arguments.get(1, "num_or_size_splits")
    count = integer(pieces) or len(items_of(pieces) or ())
    part = result(call, dtype_of(value), shape_rules.result_shape("same_rank", call.arguments, call.site))
    return Sequence("list", [part] * count if 0 < count <= 16 else None, part)


@FUNCTIONS.on("tf.unique")
def _unique(call: Invocation) -> Value:
    distinct = result(call, dtype_of(call.arguments.first), (Open(call.site),))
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
    dims = tuple(None if size is UNKNOWN else Open(call.site) if size == -1 else size for size in wanted)
    parts: list[Value] = [result(call, "float32", dims), result(call, "int32", ())]
    return Sequence("tuple", parts, fields=("audio", "sample_rate"))


@FUNCTIONS.on("tf.strings.split", "tf.strings.bytes_split", "tf.strings.unicode_split")
def _split_strings(call: Invocation) -> Value:
    dims = shape_of(call.arguments.first)
    if dims == ():
        return result(call, "string", (Open(call.site),))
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


@FUNCTIONS.on("tf.Variable", "keras.Variable", "keras.backend.variable")
def variable(call: Invocation) -> Value:
    call.frame.record_if_every_call(Creation(call.at, "a variable"))
    initial = call.arguments.get(0, "initial_value", "value") or UNKNOWN
    dtype = _dtype("dtype@9=same", Arguments([*call.arguments.positional[:1]], call.arguments.keywords))
    declared = call.arguments.get(None, "shape")
    shape = shape_of(initial) if declared in (None, NONE) else shape_rules.declared_shape(declared, call.site)
    return Tensor(
        False,
        dtype if call.name == "tf.Variable" else None,
        shape,
        "variable",
        origin=Origin("this variable", call.site),
    )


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


@FUNCTIONS.on(*tf_demands.FETCHES)
def _fetch(call: Invocation) -> Value:
    value = definite(call.arguments.first)
    reads_variable = call.name.startswith("keras.backend.") and getattr(value, "kind", None) == "variable"
    if symbolic(value, call.context) and not reads_variable:
        return stand_in(call.at, "array", [value], dtype_of(value), shape_of(value))
    return Array(dtype_of(value)) if call.name != "tf.make_tensor_proto" else UNKNOWN


@FUNCTIONS.on("tf.TensorArray")
def _tensor_array(call: Invocation) -> Value:
    return Instance(External(call.name), call.site, "tensor_array", made_with=call.arguments)


@METHODS.on("tensor_array")
def _tensor_array_method(call: Invocation, array: Instance, name: str) -> Value:
    if name == "write":
        array.state.setdefault("written", set()).add(integer(call.arguments.get(0, "index")))
    if name in ("write", "unstack", "scatter", "split", "identity"):
        return array
    dtype = dtype_named(array.made_with.get(0, "dtype") if array.made_with else None)
    return result(call, "int32", ()) if name == "size" else result(call, dtype, None)


@FUNCTIONS.on(
    "tf.lookup.StaticHashTable",
    "tf.lookup.StaticVocabularyTable",
    "tf.lookup.experimental.MutableHashTable",
    "tf.random.Generator.from_seed",
    "tf.random.Generator.from_non_deterministic_state",
    "tf.random.get_global_generator",
)
def _resource(call: Invocation) -> Value:
    return Instance(External(call.name), call.site, "table" if ".lookup." in call.name else "op_generator")


@METHODS.on("table", "op_generator")
def _resource_method(call: Invocation, resource: Instance, name: str) -> Value:
    if name in ("lookup", "__getitem__"):
        return result(
            call, None, None, "nest" if getattr(call.arguments.first, "kind", "") != "dense" else "dense"
        )
    return (
        result(call, None, None)
        if name in ("normal", "uniform", "truncated_normal", "make_seeds")
        else UNKNOWN
    )


@ATTRIBUTES.on("tensor_array")
def _tensor_array_attribute(frame: Frame, array: Instance, name: str, site: Site) -> Value:
    return (
        UNKNOWN
        if name in ("dtype", "element_shape", "dynamic_size", "flow", "handle")
        else Method(array, name)
    )


@FUNCTIONS.on("tf.GradientTape().gradient")
def _gradient(call: Invocation) -> Value:
    sources = definite(call.arguments.get(1, "sources") or UNKNOWN)
    gradient = Union(frozenset({NONE, result(call, None, None, "nest")}))
    return Sequence("list", None, gradient) if isinstance(sources, Sequence) else gradient

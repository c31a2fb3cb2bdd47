"""What the layers that come with Keras compute, and which of the user's functions they call."""

from __future__ import annotations

from functools import partial

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import computed
from tf_graphlint.analysis.models.tensorflow.tracing import as_keras_calls
from tf_graphlint.analysis.shapes import tf_rules
from tf_graphlint.analysis.shapes.algebra import assumed_batch, broadcast, summed
from tf_graphlint.analysis.shapes.nn_rules import scaled_inside
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import (
    BOOL,
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Const,
    Dims,
    DynamicDim,
    StaticShape,
    Tensor,
    Unranked,
    Value,
)
from tf_graphlint.analysis.values.objects import Instance, Mapping, Sequence, function_in, is_own_code
from tf_graphlint.analysis.values.partial_shapes import at_any_rank, batch_of, dim_at
from tf_graphlint.analysis.values.queries import (
    concrete,
    definite,
    dynamic_batch,
    first_leaf,
    integer,
    items_of,
    shape_of,
)
from tf_graphlint.knowledge import dtypes, keras_api


def some_result(call: Invocation, arguments: Arguments, context: Context, single: bool = False) -> Tensor:
    at = call.at._replace(context=context)
    shape = batch_of(assumed_batch(shape_of(first_leaf(arguments.first))))
    return computed(at, [arguments.first], None, shape, "dense" if single else "nest")


def _gives_one_tensor(options: Arguments, arguments: Arguments) -> bool:
    extras = (options.get(None, "return_state"), arguments.get(None, "return_attention_scores"))
    return all(extra in (None, FALSE) for extra in extras)


def _of_steps(result: Tensor, inputs: Value, options: Arguments, name: str) -> Tensor:
    """What a recurrent or an attention layer makes of a batch of sequences."""
    dims = shape_of(inputs)
    keeps_steps = name.endswith("Attention") or options.get(None, "return_sequences") == TRUE
    is_plain = not options.keywords.keys() & {"stateful", "time_major", "output_shape"}
    if not (result.symbolic and is_plain):
        return result
    if keeps_steps and isinstance(dims, tuple) and len(dims) == 3:
        return result.but(shape=(*dims[:2], None))
    return result.but(shape=batch_of(dynamic_batch(inputs)))


def _lambda_arguments(options: Arguments, arguments: Arguments) -> Arguments:
    """A `Lambda` passes its `arguments`, and `mask` and `training` to a function that takes them."""
    given, extra = Arguments.of(definite(arguments.first)), definite(options.get(3, "arguments") or NONE)
    if isinstance(extra, Mapping):
        given.keywords = {str(name): Operand(value) for name, value in extra.entries.items()}
    given.more_keywords = extra.rest is not None if isinstance(extra, Mapping) else extra != NONE
    function = function_in(options.get(0, "function"))
    for name in syntax.parameter_names(function.node)[1:] if function else ():
        if name in ("mask", "training"):
            given.keywords[name] = Operand(arguments.get(None, name) or (UNKNOWN if name == "mask" else BOOL))
    return given


def _is_applied(keyword: str, context: Context) -> bool:
    """The regularizer of a weight runs only when the losses are read, as Keras's own loops do."""
    if keyword == "activity_regularizer" or keyword.endswith("_constraint"):
        return True
    is_keras_loop = context.trace is not None and context.trace.kind == "keras"
    links = context.chain.from_start() if context.chain else ()
    return is_keras_loop or any(
        ".losses" in link.site.source.text.replace("keras.losses", "") for link in links
    )


def builtin_layer(call: Invocation, layer: Instance, arguments: Arguments, context: Context) -> Value:
    name, options, first = layer.library_class, layer.made_with or Arguments(), definite(arguments.first)
    unconverted = as_keras_calls(context, layer.keras, converted_in_keras2=False)
    unconverted = unconverted.onward("Keras calls the layer's function", layer.site.callee)
    if name == "keras.layers.Lambda":
        given = _lambda_arguments(options, arguments)
        result = call.call(options.get(0, "function"), given, unconverted, assume=True)
        return result if result is not UNKNOWN else some_result(call, arguments, context)
    single = some_result(call, arguments, context, single=True)
    if context.trace and context.trace.kind == "construction" and isinstance(first, Tensor):
        is_float = first.floating or first.dtype in dtypes.FLOATS
        single = single.but(
            floating=name in keras_api.GIVE_FLOATS or (is_float and name in keras_api.KEEP_BATCH)
        )
    if name in ("keras.layers.RNN", "keras.layers.TimeDistributed"):
        states = [Sequence("list", None, single)] if name.endswith("RNN") else []
        step = some_result(call, arguments, context)
        step = step.but(shape=batch_of(dynamic_batch(first))) if states and step.symbolic else step
        call.call(
            options.get(0, "cell", "layer"),
            Arguments.of(step, *states),
            context,
        )
    for keyword, positions in keras_api.FUNCTION_OPTIONS.items():
        if function_in(function := options.get(positions.get(name), keyword)):
            call.call(function, Arguments.of(single), unconverted)
    for keyword, operand in options.keywords.items():
        is_weight_option = keyword.endswith(("_regularizer", "_constraint"))
        if is_weight_option and is_own_code(operand.value) and _is_applied(keyword, context):
            is_batched = (
                keyword == "activity_regularizer" and name in keras_api.KEEP_BATCH and single.symbolic
            )
            given_to = single.but(shape=batch_of(dynamic_batch(first)) if is_batched else None)
            call.call(operand.value, Arguments.of(given_to), unconverted)
    if name in keras_api.MERGING:
        parts = items_of(first) or []
        merged = broadcast([shape_of(part) for part in parts]) if context.traced else None
        return single.but(shape=None if isinstance(merged, Unranked) else merged)
    if name in keras_api.KEEP_STEPS and _gives_one_tensor(options, arguments):
        return _of_steps(single, first, options, name)
    if name == "keras.layers.Concatenate":
        joined = Arguments.of(first, options.get(0, "axis") or Const(-1))
        shape = tf_rules.result_shape("concat", joined, call.site)
    elif name not in keras_api.KEEP_BATCH:
        return some_result(call, arguments, context)
    elif isinstance(first, Tensor) and not isinstance(first.shape, Unranked):
        shape = at_any_rank(first.shape, partial(_output_shape, name, options))
    else:
        shape = None
    return single.but(shape=shape if single.symbolic else concrete(shape))


def _inner_axes(name: str, options: Arguments, dims: Dims) -> Dims | None:
    """Those after the batch, for the layers that set them anew. Code branches on how many they are."""
    if name == "keras.layers.Reshape" and (sizes := items_of(options.get(0, "target_shape"))) is not None:
        return tuple(size if size and size > 0 else None for size in map(integer, sizes))
    if name == "keras.layers.Permute" and (order := items_of(options.get(0, "dims"))) is not None:
        return tuple(dim_at(dims, axis) if axis else None for axis in map(integer, order))
    if name == "keras.layers.RepeatVector":
        return (integer(options.get(0, "n")), dims[-1])
    if "Global" in name and isinstance(keeps := options.constant(1, "keepdims", False), bool):
        return (None,) * (len(dims) - 1 if keeps else 1)
    return None


def _output_shape(name: str, options: Arguments, dims: Dims) -> StaticShape:
    if not dims:
        return None
    if name in keras_api.KEEP_SHAPE:
        return dims
    if name == "keras.layers.Dense":
        return (*dims[:-1], integer(options.get(0, "units")))
    if name == "keras.layers.Flatten":
        return (dims[0], summed([*dims[1:], None]))
    if name == "keras.layers.Embedding":
        return (*dims, integer(options.get(1, "output_dim")))
    if name.endswith(("1D", "2D", "3D", "Transpose")) and "Global" not in name:
        return scaled_inside(dims)
    if (inner := _inner_axes(name, options, dims)) is not None:
        return (dims[0], *inner)
    return batch_of(dims[0]) if isinstance(dims[0], DynamicDim) else None

"""What the layers that come with Keras compute, and which of the user's functions they call."""

from __future__ import annotations

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import computed
from tf_graphlint.analysis.models.tensorflow.tracing import as_keras_calls
from tf_graphlint.analysis.shapes.algebra import broadcast
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import (
    BOOL,
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Dim,
    Tensor,
    Unranked,
    Value,
)
from tf_graphlint.analysis.values.objects import Instance, Mapping, Sequence, function_in
from tf_graphlint.analysis.values.partial_shapes import batch_of
from tf_graphlint.analysis.values.queries import (
    concrete,
    definite,
    dynamic_batch,
    integer,
    items_of,
    shape_of,
)
from tf_graphlint.knowledge import dtypes, keras_api


def some_result(call: Invocation, arguments: Arguments, context: Context, single: bool = False) -> Tensor:
    at = call.at._replace(context=context)
    return computed(at, [arguments.first], None, None, "dense" if single else "nest")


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
        call.call(
            options.get(0, "cell", "layer"),
            Arguments.of(some_result(call, arguments, context), *states),
            context,
        )
    activation = options.get(0 if name == "keras.layers.Activation" else None, "activation")
    if function_in(activation):
        call.call(activation, Arguments.of(single), unconverted)
    for keyword, operand in options.keywords.items():
        if keyword.endswith(("_regularizer", "_constraint")) and function_in(operand.value):
            call.call(operand.value, Arguments.of(single), unconverted)
    if name in keras_api.MERGING:
        parts = items_of(first) or []
        merged = broadcast([shape_of(part) for part in parts]) if context.traced else None
        return single.but(shape=None if isinstance(merged, Unranked) else merged)
    if name in keras_api.KEEP_STEPS and _gives_one_tensor(options, arguments):
        return _of_steps(single, first, options, name)
    if name not in keras_api.KEEP_BATCH:
        return some_result(call, arguments, context)
    dims = first.shape if isinstance(first, Tensor) and first.single else None
    if not isinstance(dims, tuple) or not dims:
        return single.but(shape=batch_of(dynamic_batch(first)))
    shape: tuple[Dim, ...] | Unranked | None = dims if name in keras_api.KEEP_SHAPE else None
    if name == "keras.layers.Dense":
        shape = (*dims[:-1], integer(options.get(0, "units")))
    elif name == "keras.layers.Flatten":
        shape = (dims[0], None)
    elif name == "keras.layers.Embedding":
        shape = (*dims, integer(options.get(1, "output_dim")))
    elif name.endswith(("1D", "2D", "3D", "Transpose")) and "Global" not in name:
        shape = (dims[0], *[None] * (len(dims) - 1))
    return single.but(shape=shape if context.traced else concrete(shape))

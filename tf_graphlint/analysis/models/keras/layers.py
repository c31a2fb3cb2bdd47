"""Building a layer, and what it computes from tensors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import as_eager
from tf_graphlint.analysis.core.unit_parts import SPENT
from tf_graphlint.analysis.facts import Creation
from tf_graphlint.analysis.models.keras.builtin_layers import builtin_layer, some_result
from tf_graphlint.analysis.models.tensorflow import function_calls
from tf_graphlint.analysis.models.tensorflow.tracing import as_keras_calls
from tf_graphlint.analysis.python import classes, mutation
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.clock import tick
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import (
    BOOL,
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Bound,
    DynamicDim,
    Method,
    Origin,
    Shape,
    Tensor,
    Union,
    Value,
)
from tf_graphlint.analysis.values.objects import Class, Instance, function_in
from tf_graphlint.analysis.values.partial_shapes import batch_of, dynamic_dims
from tf_graphlint.analysis.values.queries import (
    concrete,
    copied,
    dynamic_batch,
    first_leaf,
    map_leaves,
    shape_of,
    tensor_kind,
)
from tf_graphlint.knowledge import dtypes, keras_api


def own_method(instance: Instance, name: str) -> Value | None:
    member = classes.lookup(instance.type, name)
    return member and Bound(member, instance)


def nest_leaves(value: Value) -> list[Value]:
    """As Keras flattens an argument: through dictionaries too."""
    found: list[Value] = []

    def note(leaf: Value) -> Value:
        found.append(leaf)
        return leaf

    map_leaves(value, note)
    return found


def is_symbolic_input(inputs: Value) -> bool:
    return "keras" in map(tensor_kind, nest_leaves(inputs))


def mask_method(layer: Instance) -> Value | None:
    return own_method(layer, "compute_mask") if layer.names.get("supports_masking", TRUE) == TRUE else None


def forward(call: Invocation, layer: Instance, arguments: Arguments, context: Context) -> Value:
    """What a layer computes from tensors."""
    trace = context.trace
    if trace and trace.kind == "keras" and layer.keras_state.is_dynamic:
        # Keras 2 runs a model eagerly if any layer in it is dynamic, however deep that lies.
        return UNKNOWN
    arguments = _in_compute_dtype(layer, arguments)
    is_new = trace is not None and layer.created_at > trace.run_start
    if is_new and has_variables(layer) and not mutation.outlives_trace(call.frame, layer):
        made_at = call.at._replace(site=layer.site, context=context)
        call.frame.record_if_every_call(Creation(made_at, "a layer's variables"))
    if method := own_method(layer, "call"):
        return _run_call(call, layer, method, arguments, context)
    if layer.keras_state.stack is not None:
        value = arguments.first
        for inner in layer.keras_state.stack:
            value = call.call(inner, Arguments.of(value), context)
        return value if value is not UNKNOWN else some_result(call, arguments, context)
    if layer.keras_state.graph is not None:
        resized = _resizing(layer, arguments.first, context) if context.traced else as_eager
        own = [(inner, inputs) for inner, inputs in layer.keras_state.graph if runs_own_code(inner)]
        if not call.unit.budget.exhausted:
            for inner, inputs in own:
                call.call(Method(inner, "forward"), inputs.mapped(resized), context)
        elif own and context.traced:
            call.unit.budget.note_cut(
                call.site.callee, context, f"the model's layers were not followed: {SPENT}"
            )
        return map_leaves(
            layer.keras_state.output or UNKNOWN,
            lambda leaf: some_result(call, arguments, context, tensor_kind(leaf) == "keras"),
        )
    return builtin_layer(call, layer, arguments, context)


def _in_compute_dtype(layer: Instance, arguments: Arguments) -> Arguments:
    """Any code may set the policy that a layer casts floats by. Keras 2 casts only the first argument."""

    def cast(leaf: Value) -> Value:
        if type(leaf) is Tensor and leaf.dtype in dtypes.FLOATS and not leaf.pending:
            return leaf.but(dtype=None, floating=True)
        return leaf

    def nest(value: Value) -> Value:
        return (
            map_leaves(value, cast) if any(cast(leaf) is not leaf for leaf in nest_leaves(value)) else value
        )

    casts = arguments.mapped(nest)
    if layer.keras == 2 and arguments.positional:
        return arguments.without_first().after(casts.positional[0])
    return casts


def _resizing(model: Instance, inputs: Value, context: Context) -> Callable[[Value], Value]:
    """How the inputs of a functional model's layers change when it is traced on `inputs`."""
    # An export traces a model on its own `Input`.
    if context.exported and _signature(inputs) == _signature(model.keras_state.input or UNKNOWN):
        return copied
    axes = _open_axes(inputs)
    if axes and axes == _open_axes(model.keras_state.input or UNKNOWN):
        return copied
    return partial(_in_batches_of, dynamic_batch(first_leaf(inputs)))


def _signature(inputs: Value) -> list[object]:
    return [(list(dynamic_dims(shape)), concrete(shape)) for shape in map(shape_of, nest_leaves(inputs))]


def _open_axes(inputs: Value) -> list[list[int]]:
    """For each input, the axes that are known to be `None`. Empty unless more than batches are open."""
    shapes = [dynamic_dims(shape_of(leaf)) for leaf in nest_leaves(inputs)]
    axes = [[axis for axis, dim in shape.items() if not dim.is_assumed] for shape in shapes]
    return axes if any(any(each) for each in axes) else []


def _in_batches_of(batch: DynamicDim | None, inputs: Value) -> Value:
    """What a layer of a functional model got when that was built, as it gets it when the model runs."""

    def resized(leaf: Value) -> Value:
        if not isinstance(leaf, Tensor):
            return leaf
        return leaf.but(shape=batch_of(batch) if dynamic_batch(leaf) else None)

    return map_leaves(inputs, resized)


def has_variables(layer: Instance) -> bool:
    name = layer.library_class
    if name in keras_api.RANDOM_LAYERS_IN_KERAS3 and layer.keras == 3 and layer.made_with:
        return layer.made_with.constant(0, "rate", 1) not in (0, UNKNOWN)
    return name in keras_api.LAYERS_WITH_WEIGHTS or name in keras_api.RANDOM_LAYERS


def runs_own_code(layer: Instance) -> bool:
    options = [operand.value for operand in layer.made_with or ()]
    return (
        isinstance(layer.type, Class)
        or layer.role == "model"
        or any(function_in(o) or isinstance(o, Instance) for o in options)
    )


def with_training(arguments: Arguments, position: int, context: Context) -> Arguments:
    if arguments.operand(position, "training") and not context.saves_layers:
        return arguments
    training = Operand(FALSE if context.exported and not context.saves_layers else BOOL)
    if position < len(arguments.positional):
        given = arguments.positional
        return replace(arguments, positional=[*given[:position], training, *given[position + 1 :]])
    return replace(arguments, keywords=arguments.keywords | {"training": training})


def _run_call(
    call: Invocation, layer: Instance, method: Value, arguments: Arguments, context: Context
) -> Value:
    build(call, layer, arguments.first)
    function = function_in(method)
    parameters = syntax.parameter_names(function.node)[1:] if function and context.traced else ()
    if "training" in parameters:
        arguments = with_training(arguments, parameters.index("training"), context)
    elif context.saves_layers and function and function.node.args.kwarg:
        arguments = replace(arguments, keywords=arguments.keywords | {"training": Operand(BOOL)})
    if (
        "mask" in parameters
        and call.unit.keras.makes_masks
        and not arguments.operand(parameters.index("mask"), "mask")
    ):
        origin = Origin("the mask that Keras hands on from an earlier layer", call.site)
        shape = batch_of(dynamic_batch(arguments.first))
        mask = Union(frozenset({NONE, Tensor(dtype="bool", shape=shape, origin=origin)}))
        arguments = replace(arguments, keywords=arguments.keywords | {"mask": Operand(mask)})
    if isinstance(layer.type, Class):
        context = context.onward(f"Keras calls `{layer.type.name}.call`", call.site.callee)
    received = arguments.mapped(copied) if context.saves_layers else None
    result = call.call(method, received or arguments, as_keras_calls(context, layer.keras), assume=True)
    if received:
        function_calls.note_modified(call.passing(arguments), received, context.trace, by_keras=True)
    is_masked_here = context.trace and (layer.keras == 2 or context.trace.kind != "construction")
    if is_masked_here and (compute_mask := mask_method(layer)):
        unconverted = as_keras_calls(context, layer.keras, converted_in_keras2=False)
        call.call(compute_mask, Arguments.of(arguments.first, UNKNOWN), unconverted.but(differentiated=False))
    return (
        some_result(call, arguments, context).but(kind="assumed_nest")
        if result is UNKNOWN and context.traced
        else result
    )


def shapes_of(call: Invocation, inputs: Value, *, as_tuples: bool, are_declared: bool = False) -> Value:
    """Only the shapes that an `Input` declares are sure to be the first that a layer sees."""

    def shape(leaf: Value) -> Value:
        if not (isinstance(leaf, Tensor) and leaf.single):
            return UNKNOWN
        return Shape(leaf.shape if are_declared else concrete(leaf.shape), call.site, is_tuple=as_tuples)

    return map_leaves(inputs, shape)


def build(call: Invocation, layer: Instance, inputs: Value, context: Context | None = None) -> None:
    if not layer.keras_state.is_built and (method := own_method(layer, "build")):
        layer.keras_state.is_built = True
        unit = call.unit
        # However the first call is reached, the attributes that `build` sets are there from then on.
        branch_start, unit.timeline.branch_start, start = unit.timeline.branch_start, 0, tick()
        # Code that has built the layer by hand may have passed a `TensorShape`.
        is_first, trace = not layer.keras_state.built_by, call.context.trace
        are_declared = is_first and (trace.kind == "construction" if trace else is_symbolic_input(inputs))
        shapes = shapes_of(call, inputs, as_tuples=layer.keras == 3 and is_first, are_declared=are_declared)
        call.call(method, Arguments.of(shapes), context or call.context.eager())
        unit.timeline.branch_start = branch_start
        unit.timeline.note_load(start)

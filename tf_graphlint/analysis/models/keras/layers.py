"""Calling Keras layers and models: eagerly, inside a graph, or on Keras tensors to build a model."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.dispatch import METHODS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import as_eager, as_tensor
from tf_graphlint.analysis.core.unit_parts import SPENT
from tf_graphlint.analysis.facts import Creation
from tf_graphlint.analysis.models.keras import construction
from tf_graphlint.analysis.models.keras.builtin_layers import builtin_layer, some_result
from tf_graphlint.analysis.models.tensorflow import function_calls, graph_cache, tracing
from tf_graphlint.analysis.models.tensorflow.tracing import as_keras_calls
from tf_graphlint.analysis.python import classes, mutation
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.captures import captures_of
from tf_graphlint.analysis.values.clock import tick
from tf_graphlint.analysis.values.context import Context, Mirroring
from tf_graphlint.analysis.values.immutable import (
    BOOL,
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Array,
    Bound,
    Const,
    DynamicDim,
    Method,
    Origin,
    Shape,
    Tensor,
    Union,
    Value,
)
from tf_graphlint.analysis.values.objects import Class, Instance, Sequence, function_in, is_own_code
from tf_graphlint.analysis.values.partial_shapes import batch_of, dynamic_dims
from tf_graphlint.analysis.values.queries import (
    concrete,
    copied,
    definite,
    dynamic_batch,
    first_leaf,
    items_of,
    map_leaves,
    shape_of,
    tensor_kind,
)
from tf_graphlint.knowledge import dtypes, keras_api
from tf_graphlint.knowledge.premises import Basis


def own_method(instance: Instance, name: str) -> Value | None:
    member = classes.lookup(instance.type, name)
    return member and Bound(member, instance)


def _is_dynamic(call: Invocation, base: str) -> bool:
    """A constructor that no caller is seen for keeps its default."""
    position = 3 if base == "keras.layers.Layer" else None
    given, constructor = call.arguments.operand(position, "dynamic"), call.frame.function
    if given and given.value is UNKNOWN and given.site and constructor:
        return constructor.defaults.get(given.site.text) == TRUE
    return given is not None and given.value == TRUE


def initialise(call: Invocation, instance: Instance) -> Value:
    given = instance.made_with = call.arguments
    instance.keras_state.is_mirrored = call.context.mirroring is Mirroring.SCOPE
    base = classes.keras_base(instance.type) if isinstance(instance.type, Class) else instance.type
    name = base.name if base else ""
    if _is_dynamic(call, name):
        call.unit.keras.runs_eagerly = instance.keras_state.is_dynamic = True
    if name == "keras.layers.Masking" or given.constant(None, "mask_zero", False) is True:
        call.unit.keras.makes_masks = True
    if name == "keras.Sequential":
        layers = given.get(0, "layers")
        instance.keras_state.stack = []
        for layer in [] if layers is None else _layers_in(layers):
            add(call, instance, layer)
    elif name == "keras.layers.Lambda" and not call.context.traced:
        call.unit.keras.lambdas.append(instance)
    elif name == "keras.layers.Pipeline":
        instance.keras_state.stack = items_of(given.get(0, "layers")) or [UNKNOWN]
    elif name == "keras.Model" and given.operand(1, "outputs"):
        instance.keras_state.input = given.get(0, "inputs")
        instance.keras_state.output = given.get(1, "outputs")
        instance.keras_state.graph, call.unit.keras.layer_calls = call.unit.keras.layer_calls, []
        instance.keras_state.loose_layers = tuple(call.unit.keras.applied)
    return NONE


def _layers_in(given: Value) -> list[Value]:
    """One stands for all those that a comprehension makes."""
    if (items := items_of(given)) is not None:
        return items
    return [(given.element if isinstance(given, Sequence) else None) or UNKNOWN]


def _input_keywords(layer: Value, options: Arguments) -> dict[str, Operand] | None:
    """Those of the `Input` that a first layer stands for."""
    is_dense = isinstance(layer, Instance) and layer.library_class == "keras.layers.Dense"
    if is_dense and (width := options.get(None, "input_dim")):
        return options.keywords | {"input_shape": Operand(Sequence("tuple", [width]))}
    return options.keywords if options.keywords.keys() & {"input_shape", "batch_input_shape"} else None


def add(call: Invocation, model: Instance, layer: Value) -> Value:
    """A `Sequential` builds each layer as it is added, once it knows the shape of its input."""
    if model.keras_state.stack is None:
        model.keras_state.stack = []
    stack, output = model.keras_state.stack, model.keras_state.output
    if isinstance(layer, Tensor):
        model.keras_state.input = model.keras_state.output = layer
        return NONE
    options = layer.made_with if isinstance(layer, Instance) else None
    if not stack and options and (keywords := _input_keywords(layer, options)):
        inner = call.passing(Arguments(keywords=keywords))
        inner.keras = model.keras
        output = model.keras_state.input = construction.keras_input(inner)
    stack.append(layer)
    if output and not (isinstance(layer, Instance) and layer.library_class == "keras.layers.InputLayer"):
        session = call.unit.keras
        earlier = list(session.layer_calls), list(session.applied)
        output = call.call(layer, Arguments.of(output))
        session.layer_calls, session.applied = earlier
    if output:
        model.keras_state.output = output
    return NONE


def _nest_leaves(value: Value) -> list[Value]:
    """As Keras flattens an argument: through dictionaries too."""
    found: list[Value] = []

    def note(leaf: Value) -> Value:
        found.append(leaf)
        return leaf

    map_leaves(value, note)
    return found


def _is_symbolic(inputs: Value) -> bool:
    return "keras" in map(tensor_kind, _nest_leaves(inputs))


def _owners(call: Invocation) -> list[Instance]:
    """The layers whose methods are running. Code that was not followed may have called them before."""
    receivers = (next(iter(running.parameters.values()), None) for running in call.unit.calls.stack)
    return [each for each in receivers if isinstance(each, Instance) and each.role]


def _is_built_while_tracing(call: Invocation, layer: Instance) -> bool:
    """Only where no call can have been missed: a program's own `tf.function` calls the layer itself."""
    state, context = layer.keras_state, call.context
    if layer.keras != 3 or state.first_input or state.built_by or context.assumption or not context.trace:
        return False
    return (
        context.trace.kind in ("function", "dataset")
        and isinstance(call.site.node, ast.Call)
        and (call.direct and not _owners(call))
    )


def apply(call: Invocation, layer: Instance) -> Value:
    if not call.unit.platform.keras_on_tensorflow:
        return UNKNOWN
    first = call.arguments.first
    if _is_built_while_tracing(call, layer):
        text = "Keras 3 builds the layer inside the graph"
        build(call, layer, first, call.context.eager().in_graph_mode(text, call.site, call.unit.platform))
    if not layer.keras_state.first_input:
        owners = _owners(call)
        if (
            call.direct
            and _has_variables(layer)
            and not any(each.role in ("layer", "model") and own_method(each, "call") for each in owners)
        ):
            graph_cache.note_first_use(call, layer, "a layer's variables")
        # The `build` of a model has run it once, on other inputs.
        is_built = any(each.role == "model" and each.keras_state.first_input is UNKNOWN for each in owners)
        layer.keras_state.first_input = UNKNOWN if is_built else first
    if call.context.trace and _is_symbolic(first):
        construction.note_model_in_trace(call)
        return _construct(call, layer)
    if not call.context.traced:
        given = [leaf for operand in call.arguments for leaf in _nest_leaves(operand.value)]
        is_symbolic = any(tensor_kind(leaf) == "keras" for leaf in given)
        may_be_symbolic = any(map(construction.is_from_unknown_layer, given))
        if is_symbolic or may_be_symbolic or not isinstance(definite(first), (Tensor, Array)):
            call.unit.keras.applied.append(layer)
        if is_symbolic or (may_be_symbolic and not runs_own_code(layer)):
            return _construct(call, layer)
    origin = Origin("an input of this layer", call.site)

    def convert(leaf: Value) -> Value:
        is_data = isinstance(leaf, Array) or (
            isinstance(leaf, Tensor) and call.context.traced and not leaf.symbolic
        )
        if not is_data:
            return leaf
        return as_tensor(leaf, origin) if call.context.traced else as_eager(as_tensor(leaf, origin))

    arguments = call.arguments
    if arguments.positional:
        arguments = arguments.without_first().after(Operand(map_leaves(first, convert)))
    return forward(call, layer, arguments, call.context)


def _with_inner_layers(layer: Instance) -> list[Instance]:
    """Keras 3 asks each layer of a `Sequential` or a functional model for its output in turn."""
    state = layer.keras_state
    inner = [*(state.stack or ()), *(each for each, _ in state.graph or ())]
    return [layer, *(each for each in inner if isinstance(each, Instance))]


def _states_its_output(layer: Instance) -> bool:
    return bool(
        own_method(layer, "compute_output_shape")
        or (layer.keras != 2 and own_method(layer, "compute_output_spec"))
        or (
            layer.library_class.endswith("Lambda")
            and layer.made_with
            and layer.made_with.get(1, "output_shape")
        )
    )


def _may_give_several(layer: Instance) -> bool:
    """For a layer whose `call` does not run while the model is built."""
    function = function_in(own_method(layer, "call"))
    if function is None or isinstance(function.node, ast.Lambda):
        return isinstance(layer.type, Class)
    returns = (each for each in syntax.own_statements(function.node.body) if isinstance(each, ast.Return))
    return any(
        isinstance(each.value, ast.Tuple | ast.List | ast.Dict | ast.ListComp | ast.DictComp)
        or (each.value is not None and syntax.base_name(each.value) == "super")
        for each in returns
    )


def _unused_function(layer: Instance) -> Value | None:
    """An activation or the like. The layers of Keras 3 know their output's shape without calling it."""
    if layer.keras == 2 or not layer.library_class or layer.library_class.endswith("Lambda"):
        return None
    return next((value for value, _ in layer.made_with or () if function_in(value)), None)


def _ask_about_output(call: Invocation, layer: Instance) -> None:
    """Keras 3 runs these outside any graph, on the Keras tensors and their shapes."""
    inputs = call.arguments.first
    if method := own_method(layer, "compute_output_shape"):
        build(call, layer, inputs)
        if not own_method(layer, "compute_output_spec"):
            call.call(method, Arguments.of(_shapes_of(call, inputs, as_tuples=True)))
    if method := _mask_method(layer):
        call.call(method, Arguments.of(inputs, NONE))


def _mask_method(layer: Instance) -> Value | None:
    return own_method(layer, "compute_mask") if layer.names.get("supports_masking", TRUE) == TRUE else None


def _with_inferred_value(made: Value, source: Value) -> Value:
    """A tensor of Keras 2 carries constant sizes from one layer to the next."""
    if not (isinstance(made, Tensor) and isinstance(source, Tensor)) or 3 in (made.keras, source.keras):
        return made
    return made.but(static_from_shapes=True) if source.static_value or source.static_from_shapes else made


def _construct(call: Invocation, layer: Instance) -> Value:
    origin = Origin("a Keras tensor, which the layer gets as a symbolic tensor", call.site)

    def in_graph(leaf: Value) -> Value:
        is_keras = tensor_kind(leaf) == "keras" or construction.is_from_unknown_layer(leaf)
        return _with_inferred_value(as_tensor(leaf, origin), leaf) if is_keras else leaf

    arguments = call.arguments.mapped(lambda value: map_leaves(value, in_graph))
    call.unit.keras.layer_calls.append((layer, arguments))
    is_told_shape, parts = _states_its_output(layer), _with_inner_layers(layer)
    if layer.keras_state.is_dynamic or (is_told_shape and layer.keras != 2):
        result: Value = Tensor(kind="assumed_nest")
    elif layer.keras != 2 and any(map(_states_its_output, parts)):
        result = UNKNOWN
    else:
        context = tracing.begin(call, "construction", "Keras traces the layer to build a functional model")
        if function := next(filter(None, map(_unused_function, parts)), None):
            context = context.assuming(Basis.KERAS_HOOK, layer.site.callee, tracing.name_of(function))
        # Keras flattens a layer's inputs, and hands it lists and dictionaries of its own.
        result = tracing.run(call, Method(layer, "forward"), arguments.mapped(copied), context)
    if layer.keras == 3:
        _ask_about_output(call, layer)
    if layer.library_class in keras_api.GIVE_ONE_TENSOR and isinstance(result, Tensor) and not result.single:
        result = result.but(kind="dense", shape=batch_of(dynamic_batch(first_leaf(arguments.first))))

    def outside(leaf: Value) -> Value:
        if not isinstance(leaf, Tensor):
            return leaf
        made = Origin("a layer that is applied to a Keras tensor", call.site)
        if not (leaf.single or (is_told_shape and not _may_give_several(layer))):
            return UNKNOWN
        output = Tensor(True, leaf.dtype, leaf.shape, "keras", keras=layer.keras, origin=made)
        captures = captures_of((value for value, _ in call.arguments), call.site)
        return _with_inferred_value(output.but(floating=leaf.floating, captures=captures), leaf)

    return map_leaves(result, outside)


def forward(call: Invocation, layer: Instance, arguments: Arguments, context: Context) -> Value:
    """What a layer computes from tensors."""
    trace = context.trace
    if trace and trace.kind == "keras" and layer.keras_state.is_dynamic:
        # Keras 2 runs a model eagerly if any layer in it is dynamic, however deep that lies.
        return UNKNOWN
    arguments = _in_compute_dtype(layer, arguments)
    is_new = trace is not None and layer.created_at > trace.run_start
    if is_new and _has_variables(layer) and not mutation.outlives_trace(call.frame, layer):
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
            map_leaves(value, cast) if any(cast(leaf) is not leaf for leaf in _nest_leaves(value)) else value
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
    return [(list(dynamic_dims(shape)), concrete(shape)) for shape in map(shape_of, _nest_leaves(inputs))]


def _open_axes(inputs: Value) -> list[list[int]]:
    """For each input, the axes that are known to be `None`. Empty unless more than batches are open."""
    shapes = [dynamic_dims(shape_of(leaf)) for leaf in _nest_leaves(inputs)]
    axes = [[axis for axis, dim in shape.items() if not dim.is_assumed] for shape in shapes]
    return axes if any(any(each) for each in axes) else []


def _in_batches_of(batch: DynamicDim | None, inputs: Value) -> Value:
    """What a layer of a functional model got when that was built, as it gets it when the model runs."""

    def resized(leaf: Value) -> Value:
        if not isinstance(leaf, Tensor):
            return leaf
        return leaf.but(shape=batch_of(batch) if dynamic_batch(leaf) else None)

    return map_leaves(inputs, resized)


def _has_variables(layer: Instance) -> bool:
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
    if is_masked_here and (compute_mask := _mask_method(layer)):
        unconverted = as_keras_calls(context, layer.keras, converted_in_keras2=False)
        call.call(compute_mask, Arguments.of(arguments.first, UNKNOWN), unconverted.but(differentiated=False))
    return (
        some_result(call, arguments, context).but(kind="assumed_nest")
        if result is UNKNOWN and context.traced
        else result
    )


def _shapes_of(call: Invocation, inputs: Value, *, as_tuples: bool, are_declared: bool = False) -> Value:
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
        are_declared = is_first and (trace.kind == "construction" if trace else _is_symbolic(inputs))
        shapes = _shapes_of(call, inputs, as_tuples=layer.keras == 3 and is_first, are_declared=are_declared)
        call.call(method, Arguments.of(shapes), context or call.context.eager())
        unit.timeline.branch_start = branch_start
        unit.timeline.note_load(start)


def _note_weight_functions(call: Invocation, layer: Instance) -> None:
    registered, given = call.unit.registered, call.arguments
    if given.get(None, "trainable") not in (None, TRUE):
        return
    for keyword, functions in (
        ("regularizer", registered.weight_regularizers),
        ("constraint", registered.weight_constraints),
    ):
        function = given.get(None, keyword) or NONE
        if is_own_code(function):
            functions.append((layer, function))


@METHODS.on("layer")
def layer_method(call: Invocation, layer: Instance, name: str) -> Value:
    if name == "__init__":
        return initialise(call, layer)
    if name == "__call__":
        return apply(call, layer)
    if name == "forward":
        return forward(call, layer, call.arguments, call.context)
    if name == "build":
        layer.keras_state.first_input = layer.keras_state.first_input or UNKNOWN
    if name == "call":
        return some_result(call, call.arguments, call.context)
    if name in ("add_weight", "add_variable"):
        call.frame.record_if_every_call(Creation(call.at, "a variable"))
        _note_weight_functions(call, layer)
        is_scalar = items_of(call.arguments.get(None, "shape")) == []
        weight = construction.variable(call.site, scalar=is_scalar).but(keras=layer.keras)
        layer.keras_state.weights[call.site] = weight
        return weight
    if name == "get_weights":
        return Sequence("list", None, UNKNOWN if call.context.traced else Array())
    return Const(None) if name == "set_weights" else UNKNOWN

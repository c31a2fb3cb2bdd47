"""What Keras traces when a model is compiled, trained, evaluated or asked to predict."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import partial

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.dispatch import FUNCTIONS, METHODS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import (
    as_eager,
    as_tensor,
    as_tensors,
    computed,
    pending_tensor,
    with_concrete_shapes,
)
from tf_graphlint.analysis.models.keras import assembly, construction, exporting, layer_methods, xla
from tf_graphlint.analysis.models.keras.layers import own_method
from tf_graphlint.analysis.models.tensorflow import graph_cache, tracing
from tf_graphlint.analysis.models.tensorflow.tracing import as_keras_calls
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.context import Context, Mirroring
from tf_graphlint.analysis.values.immutable import (
    INT,
    NONE,
    TRUE,
    UNKNOWN,
    Array,
    Const,
    Dim,
    DynamicDim,
    Method,
    Origin,
    Tensor,
    Union,
    Value,
)
from tf_graphlint.analysis.values.objects import Dataset, Instance, Mapping, Sequence, function_in
from tf_graphlint.analysis.values.partial_shapes import batch_of
from tf_graphlint.analysis.values.queries import (
    definite,
    dynamic_batch,
    first_leaf,
    integer,
    items_of,
    leaves,
    map_leaves,
    tuple_of,
)
from tf_graphlint.knowledge import keras_api

_WEIGHTINGS = ("sample_weight", "class_weight")
_CALLBACK_HOOKS = (
    "on_epoch_begin",
    "on_epoch_end",
    "on_train_batch_begin",
    "on_train_batch_end",
    "on_batch_end",
)


@METHODS.on("model")
def _model_method(call: Invocation, model: Instance, name: str) -> Value:
    if name == "add":
        return assembly.add(call, model, call.arguments.first)
    if name == "compile":
        _compile(call, model)
        return NONE
    if name in keras_api.LOOPS:
        if call.context.traced:
            result = pending_tensor(call.at, "array", [call.arguments.first], "float32", silenced=True)
            statement = call.frame.statement
            outputs = len(syntax.targets_of(statement)) if syntax.value_of(statement) is call.site.node else 1
            return Sequence("list", [result] * outputs) if outputs > 1 else result
        _run_loop(call, model, name)
        if name == "fit":
            _validate(call, model)
        return UNKNOWN
    if name == "get_layer":
        return _layer_named(model, call.arguments.get(0, "name"))
    if name in ("compute_loss", "compiled_loss"):
        return computed(call.at, [], None, ())
    if name in exporting.METHODS:
        exporting.model_method(call, model, name)
    return layer_methods.layer_method(call, model, name)


def _runs_eagerly(call: Invocation, model: Instance) -> bool:
    options = model.keras_state.compiled_with or Arguments()
    asked = TRUE in (options.get(None, "run_eagerly"), model.names.get("run_eagerly"))
    is_dynamic = any(layer.keras_state.is_dynamic for layer in _layers_of(model))
    eager = (
        asked
        or is_dynamic
        or call.unit.platform.functions_run_eagerly
        or not call.unit.platform.keras_on_tensorflow
    )
    call.unit.keras.runs_eagerly |= eager
    return eager


def _layers_of(model: Instance) -> list[Instance]:
    held = [
        model,
        *(model.keras_state.stack or ()),
        *(layer for layer, _ in model.keras_state.graph or ()),
        *model.names.values(),
    ]
    return [layer for layer in held if isinstance(layer, Instance)]


def _layer_named(model: Instance, name: Value | None) -> Value:
    for layer in _layers_of(model)[1:]:
        if isinstance(name, Const) and layer.made_with and layer.made_with.get(None, "name") == name:
            return layer
    return UNKNOWN


def _compile(call: Invocation, model: Instance) -> None:
    model.keras_state.compiled_with, model.keras_state.objectives_ran = call.arguments, False
    model.keras_state.xla = xla.choice(call, model)
    call.unit.keras.traces = True
    if isinstance(optimizer := call.arguments.get(0, "optimizer"), Instance):
        model.keras_state.optimizer = optimizer
    # Deferred, since `run_eagerly` may still be set on the model.
    call.unit.keras.compiled.append(partial(_run_objectives_once, call, model))


def _run_objectives_once(call: Invocation, model: Instance) -> None:
    if not model.keras_state.objectives_ran:
        context = _context(call, model, "Keras traces the losses and metrics of a compiled model")
        _run_objectives(call, model, context, with_loss=not model.keras_state.loss_is_read)


def _context(call: Invocation, model: Instance, text: str) -> Context:
    if _runs_eagerly(call, model):
        return call.context.but(loop=None)
    context = xla.applied(call, model, tracing.begin(call, "keras", text))
    return context.but(mirroring=Mirroring.REPLICA) if model.keras_state.is_mirrored else context


def _callables(value: Value | None) -> list[Value]:
    found = [
        leaf
        for part in (value.entries.values() if isinstance(value, Mapping) else [value or NONE])
        for leaf in leaves(part)
    ]
    return [leaf for leaf in found if function_in(leaf) or isinstance(leaf, Instance)]


def _takes_dictionaries(objective: Value) -> bool:
    """Keras passes the outputs one by one, so a loss that looks them up by name is for a custom loop."""
    if isinstance(objective, Instance):
        objective = own_method(objective, "__call__") or own_method(objective, "call") or UNKNOWN
    function = function_in(objective)
    if function is None:
        return False
    required = set(syntax.parameter_names(function.node)) - function.defaults.keys()
    for node in ast.walk(function.node):
        match node:
            case (
                ast.Subscript(ast.Name(name), ast.Constant(str()))
                | ast.Compare(ast.Constant(str()), [ast.In() | ast.NotIn()], [ast.Name(name)])
                | ast.Call(ast.Attribute(ast.Name(name), "items" | "keys" | "get"))
            ) if name in required and name != "self":
                return True
    return False


def _run_objectives(
    call: Invocation, model: Instance, context: Context, batch: DynamicDim | None = None, *, with_loss: bool
) -> None:
    options = model.keras_state.compiled_with
    model.keras_state.objectives_ran = True
    if options is None:
        return
    tensors = [
        Tensor(
            shape=batch_of(batch),
            origin=Origin(f"the {what} that Keras passes as a symbolic tensor", call.site),
        )
        for what in ("labels", "predictions")
    ]
    is_weighted = context.traced and not call.arguments.keywords.keys().isdisjoint(_WEIGHTINGS)
    weights = Tensor(origin=Origin("the weights that Keras passes", call.site)) if is_weighted else None
    uncast = Arguments.of(*(tensors if context.traced else map(as_eager, tensors)))
    tensors[1] = tensors[1].but(floating=True)
    arguments = Arguments.of(*(tensors if context.traced else map(as_eager, tensors)))
    for position, keyword in ((1, "loss"), (None, "metrics"), (None, "weighted_metrics")):
        for function in _callables(options.get(position, keyword)):
            if keyword == "loss" and (not with_loss or _takes_dictionaries(function)):
                continue
            is_keras_object = isinstance(function, Instance) and function.role is not None
            inner = context if is_keras_object else as_keras_calls(context, model.keras)
            if function_in(function):
                inner = inner.onward(f"Keras calls {tracing.name_of(function)}", call.site.callee)
            # Keras casts the predictions for a function, and not for the `update_state` of a metric.
            given = uncast if isinstance(function, Instance) and function.role == "metric" else arguments
            if is_keras_object and keyword != "metrics" and weights:
                given = replace(given, keywords={"sample_weight": Operand(weights)})
            tracing.run(call, function, given, inner.but(differentiated=keyword == "loss" and context.traced))


def _batch_size(call: Invocation, model: Instance, method: str, length: Dim) -> Dim:
    """The size is dynamic if the last batch is short. Keras 3 finds that out only when it gets there."""
    position = {"fit": 2, "evaluate": 2, "predict": 1}.get(method)
    size = integer(call.arguments.get(position, "batch_size") or Const(32))
    if (
        position is None
        or not size
        or not isinstance(length, int)
        or call.arguments.get(None, "validation_split")
    ):
        return None
    return None if length % size == 0 or (length < size and model.keras != 2) else DynamicDim(call.site)


def _data(call: Invocation, model: Instance, method: str) -> Value:
    """One batch, as the step function gets it."""
    features = definite(call.arguments.get(0, "x") or UNKNOWN)
    origin = Origin("a batch that Keras passes as a symbolic tensor", call.site)
    if isinstance(features, Dataset):
        # Keras 3 traces with the sizes of the first batch, and makes them dynamic only if others follow.
        return features.element if model.keras == 2 else with_concrete_shapes(features.element)

    def batch(leaf: Value) -> Value:
        tensor = as_tensor(leaf if isinstance(leaf, (Tensor, Array)) else UNKNOWN, origin)
        if isinstance(tensor, Tensor) and isinstance(tensor.shape, tuple) and tensor.shape:
            size = _batch_size(call, model, method, tensor.shape[0])
            tensor = tensor.but(shape=(size, *tensor.shape[1:]))
        # Keras casts arrays of floats to `floatx`.
        if isinstance(tensor, Tensor) and tensor.dtype in ("float32", "float64"):
            is_changed = call.unit.platform.sets_floats
            return tensor.but(dtype=None if is_changed else "float32", floating=is_changed)
        return tensor

    labels = call.arguments.operand(1, "y") if keras_api.LOOPS[method] != "predict" else None
    if call.arguments.get(None, *_WEIGHTINGS):
        return Tensor(kind="nest", origin=origin)
    inputs = map_leaves(features, batch)
    if labels:
        return tuple_of(inputs, map_leaves(labels.value, batch))
    # Keras wraps a tuple of inputs, so that it is not read as inputs, labels and weights.
    return tuple_of(inputs) if isinstance(inputs, Sequence) and inputs.kind == "tuple" else inputs


def _in_open_batches(call: Invocation, method: str, context: Context, data: Value) -> Value:
    """Data whose sizes are not shown says no more than no caller does: its last batch may be short."""
    statement = call.frame.statement
    features = definite(call.arguments.get(0, "x") or UNKNOWN)
    is_static = method.endswith("_on_batch") or (isinstance(features, Dataset) and features.has_full_batches)
    if is_static or not (context.trace and statement):
        return data
    batch = DynamicDim(call.frame.site(statement))

    def opened(leaf: Value) -> Value:
        if not (isinstance(leaf, Tensor) and leaf.shape is None and context.trace):
            return leaf
        context.trace.batch = batch
        return leaf.but(shape=batch_of(batch))

    return map_leaves(data, opened)


def _run_loop(call: Invocation, model: Instance, method: str) -> None:
    loop, unit = keras_api.LOOPS[method], call.unit
    unit.keras.traces = True
    contract, data = keras_api.STEPS[loop], _data(call, model, method)
    context = _context(call, model, f"`{method}` traces the model").but(differentiated=loop == "fit")
    data = _in_open_batches(call, method, context, data) if context.traced else as_eager(data)
    if step := own_method(model, contract.method):
        inner = context.onward(f"Keras calls `{contract.method}`", call.site.callee)
        tracing.run(
            call,
            step,
            Arguments.of(data),
            as_keras_calls(
                inner.but(differentiated=False), model.keras, converted_in_keras2=unit.platform.converts_steps
            ),
        )
    else:
        parts = items_of(data) if isinstance(data, Sequence) and data.kind == "tuple" else None
        outputs = tracing.run(call, model, Arguments.of(parts[0] if parts else data), context)
        if loop != "predict" and context.traced:
            _run_step_hooks(call, model, parts or [data], outputs, context)
    if loop != "predict":
        is_called_by_hand = step is not None and model.keras_state.loss_is_read
        _run_objectives(
            call, model, context, dynamic_batch(first_leaf(data)), with_loss=not is_called_by_hand
        )
    if loop == "fit" and (optimizer := model.keras_state.optimizer) and optimizer.role == "optimizer":
        tracing.run(call, Method(optimizer, "apply"), Arguments(), context)
    if context.trace:
        baked = model.keras_state.baked
        signature = (loop, id(model.keras_state.compiled_with))
        graph_cache.note_run(call, baked, signature, context.trace)
        if loop == "fit" and _run_callbacks(call, model):
            graph_cache.note_run(call, baked, signature, context.trace)


def _run_step_hooks(
    call: Invocation, model: Instance, batch: list[Value], outputs: Value, context: Context
) -> None:
    """What the step of Keras itself calls once the model has run."""
    is_training, registered = context.differentiated, call.unit.registered
    context = as_keras_calls(context, model.keras, converted_in_keras2=False).but(differentiated=False)
    predictions = as_tensors(
        outputs, Origin("the predictions that Keras passes as a symbolic tensor", call.site)
    )
    arguments = Arguments.of(*[*batch, UNKNOWN][:2], predictions, UNKNOWN)
    arguments.more_keywords = True
    for name in ("compute_loss", "compute_metrics"):
        if method := own_method(model, name):
            inner = context.onward(f"Keras calls `{name}`", call.site.callee)
            call.call(method, arguments, inner.but(differentiated=is_training and name == "compute_loss"))
    functions = [] if own_method(model, "compute_loss") else list(registered.weight_regularizers)
    functions += registered.weight_constraints if is_training else []
    held = list(xla.flattened(call, model)) if functions else []
    for layer, function in functions:
        if layer in held:
            inner = context.onward("Keras calls the function of a weight", layer.site.callee)
            call.call(function, Arguments.of(construction.variable(layer.site)), inner)


def _validate(call: Invocation, model: Instance) -> None:
    """Only a `test_step` shows anything that training has not."""
    data = definite(call.arguments.get(None, "validation_data") or NONE)
    parts = [data] if isinstance(data, Dataset) else items_of(data)
    if call.arguments.constant(None, "validation_split", 0) not in (0, None, UNKNOWN):
        parts = [part for part in (call.arguments.get(0, "x"), call.arguments.get(1, "y")) if part]
    if parts and len(parts) < 3 and own_method(model, "test_step"):
        _run_loop(call.passing(Arguments.of(*parts, batch_size=UNKNOWN)), model, "evaluate")


def _hook_of(callback: Instance, name: str) -> Value | None:
    if callback.library_class == "keras.callbacks.LambdaCallback" and callback.made_with:
        return callback.made_with.get(None, name)
    return own_method(callback, name)


def _run_callbacks(call: Invocation, model: Instance) -> bool:
    callbacks = [
        leaf for leaf in leaves(call.arguments.get(None, "callbacks") or NONE) if isinstance(leaf, Instance)
    ]
    hooks = [hook for callback in callbacks for name in _CALLBACK_HOOKS if (hook := _hook_of(callback, name))]
    for callback in callbacks:
        callback.keras_state.model = model
    for hook in hooks:
        call.call(hook, Arguments.of(INT, UNKNOWN))
    return bool(hooks)


@FUNCTIONS.on("keras.utils.unpack_x_y_sample_weight", "keras.layers.data_adapter.unpack_x_y_sample_weight")
def _unpack_batch(call: Invocation) -> Value:
    data = definite(call.arguments.first)
    if isinstance(data, Tensor):
        rest = NONE if data.single else Union(frozenset({NONE, data}))
        return tuple_of(data, rest, rest)
    parts = items_of(data) if isinstance(data, Sequence) and data.kind == "tuple" else None
    return tuple_of(*[*parts, NONE, NONE][:3]) if parts else UNKNOWN


@METHODS.on("callback")
def _callback_method(call: Invocation, callback: Instance, name: str) -> Value:
    if name == "__init__":
        callback.made_with = call.arguments
    return UNKNOWN

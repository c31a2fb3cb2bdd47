"""Making Keras objects, and their attributes."""

from __future__ import annotations

from typing import get_args

from tf_graphlint.analysis.core.dispatch import ATTRIBUTES, FUNCTIONS
from tf_graphlint.analysis.core.frame import Frame, Invocation
from tf_graphlint.analysis.facts import Creation
from tf_graphlint.analysis.python import classes
from tf_graphlint.analysis.shapes.algebra import declared_shape
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.immutable import (
    FALSE,
    UNKNOWN,
    Const,
    DynamicDim,
    External,
    Method,
    Origin,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.objects import Class, Instance, Sequence, function_in
from tf_graphlint.analysis.values.partial_shapes import batch_of
from tf_graphlint.analysis.values.queries import dtype_named, integer, items_of, leaves
from tf_graphlint.knowledge import keras_api


def construct(call: Invocation, made_from: External, role: keras_api.KerasRole) -> Value:
    instance = Instance(made_from, call.site, role, made_from.keras)
    call.passing(call.arguments).run(Method(instance, "__init__"))
    if role == "metric":
        call.frame.record_if_every_call(Creation(call.at, "a metric's variables"))
    return instance


def variable(site: Site, dtype: str | None = None, scalar: bool = False) -> Tensor:
    return Tensor(False, dtype, () if scalar else None, "variable", origin=Origin("a Keras variable", site))


def note_model_in_trace(call: Invocation) -> None:
    if call.context.trace:
        call.context.trace.builds_model = True
        call.unit.calls.note_trace_change()


@FUNCTIONS.on("keras.Input")
def keras_input(call: Invocation) -> Value:
    given = call.arguments
    note_model_in_trace(call)
    whole = given.get(None, "batch_shape", "batch_input_shape")
    shape = declared_shape(whole or given.get(0, "shape", "input_shape") or UNKNOWN, call.site)
    shape = shape if isinstance(shape, tuple) else None
    if not whole:
        size = given.get(1, "batch_size")
        batch = DynamicDim(call.site) if size in (None, Const(None)) else integer(size)
        shape = batch_of(batch) if shape is None else (batch, *shape)
    asked = given.get(None, "dtype")
    dtype = dtype_named(asked) if asked else None if call.unit.platform.sets_floats else "float32"
    origin = Origin("this `keras.Input`, a placeholder with no values", call.site)
    return Tensor(True, dtype, shape, "keras", keras=call.keras, floating=not (dtype or asked), origin=origin)


@FUNCTIONS.on(*keras_api.GETTERS)
def _get(call: Invocation) -> Value:
    given = call.arguments.first
    if call.name == "keras.activations.get" and isinstance(given, Const):
        return External(f"keras.activations.{given.value or 'linear'}", call.keras)
    if call.name == "keras.activations.get" and isinstance(given, External):
        return given
    return given if function_in(given) or isinstance(given, Instance) else UNKNOWN


@FUNCTIONS.on(*keras_api.MERGING_FUNCTIONS)
def _merge(call: Invocation) -> Value:
    made_from = External(keras_api.MERGING_FUNCTIONS[call.name], call.keras)
    options = Arguments(call.arguments.positional[1:], dict(call.arguments.keywords))
    inputs = options.keywords.pop("inputs", None) or call.arguments.operand(0, "inputs")
    layer = construct(call.passing(options), made_from, "layer")
    return call.call(layer, Arguments([inputs])) if inputs else UNKNOWN


def from_unknown_layer(call: Invocation) -> Value:
    """What an unknown callee makes of a Keras tensor. Only a layer that gets it next relies on that."""
    given = call.arguments.positional[0].value if call.arguments.positional else UNKNOWN
    if isinstance(given, Tensor) and (given.kind == "keras" or is_from_unknown_layer(given)):
        return Tensor(False, kind="assumed_nest", maybe_traced=True, keras=given.keras)
    return UNKNOWN


def is_from_unknown_layer(value: Value) -> bool:
    return isinstance(value, Tensor) and value.kind == "assumed_nest" and value.keras is not None


@ATTRIBUTES.on(*get_args(keras_api.KerasRole))
def _attribute(frame: Frame, instance: Instance, name: str, site: Site) -> Value:
    state = instance.keras_state
    if name in keras_api.WEIGHT_LISTS:
        return Sequence("list", None, variable(site).but(keras=instance.keras))
    if name in ("kernel", "embeddings") and instance.library_class in keras_api.LAYERS_WITH_WEIGHTS:
        return variable(site).but(keras=instance.keras)
    if name == "optimizer" and instance.role == "model":
        made = Instance(
            External("keras.optimizers.Optimizer"), site, "optimizer", instance.keras, created_at=0
        )
        state.optimizer = state.optimizer or made
        return state.optimizer
    if name == "loss" and state.compiled_with:
        state.loss_is_read = True
        return state.compiled_with.get(1, "loss") or UNKNOWN
    if name == "iterations" and instance.role == "optimizer":
        return variable(site, "int64", scalar=True).but(keras=instance.keras)
    base = (
        classes.keras_base(instance.type) if name == "backend" and isinstance(instance.type, Class) else None
    )
    if base and keras_api.has_backend(base.name):
        return External("keras.ops", 3)
    if name == "run_eagerly" and frame.context.traced:
        return FALSE
    if name in ("inputs", "outputs") and (ends := state.input if name == "inputs" else state.output):
        return Sequence("list", leaves(ends)) if isinstance(ends, Tensor) or items_of(ends) else UNKNOWN
    if name in ("input", "output", "model"):
        return {"input": state.input, "output": state.output, "model": state.model}[name] or UNKNOWN
    return Method(instance, name) if name in keras_api.METHODS else UNKNOWN

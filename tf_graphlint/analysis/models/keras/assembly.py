"""Making layers and models, and adding a layer to a `Sequential`."""

from __future__ import annotations

from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.models.keras import construction
from tf_graphlint.analysis.python import classes
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.context import Mirroring
from tf_graphlint.analysis.values.immutable import (
    NONE,
    TRUE,
    UNKNOWN,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.objects import Class, Instance, Sequence
from tf_graphlint.analysis.values.queries import (
    items_of,
)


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

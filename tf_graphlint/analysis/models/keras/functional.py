"""Applying a layer to Keras tensors, which builds a functional model."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import as_tensor
from tf_graphlint.analysis.models.keras import construction
from tf_graphlint.analysis.models.keras.layers import build, mask_method, own_method, shapes_of
from tf_graphlint.analysis.models.tensorflow import tracing
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.captures import captures_of
from tf_graphlint.analysis.values.immutable import (
    NONE,
    UNKNOWN,
    Method,
    Origin,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.objects import Class, Instance, function_in
from tf_graphlint.analysis.values.partial_shapes import batch_of
from tf_graphlint.analysis.values.queries import (
    copied,
    dynamic_batch,
    first_leaf,
    map_leaves,
    tensor_kind,
)
from tf_graphlint.knowledge import keras_api
from tf_graphlint.knowledge.premises import Basis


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
            call.call(method, Arguments.of(shapes_of(call, inputs, as_tuples=True)))
    if method := mask_method(layer):
        call.call(method, Arguments.of(inputs, NONE))


def _with_inferred_value(made: Value, source: Value) -> Value:
    """A tensor of Keras 2 carries constant sizes from one layer to the next."""
    if not (isinstance(made, Tensor) and isinstance(source, Tensor)) or 3 in (made.keras, source.keras):
        return made
    return made.but(static_from_shapes=True) if source.static_value or source.static_from_shapes else made


def apply_to_keras_tensors(call: Invocation, layer: Instance) -> Value:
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
    captures = captures_of((value for value, _ in call.arguments), call.site)

    def outside(leaf: Value) -> Value:
        if not isinstance(leaf, Tensor):
            return leaf
        made = Origin("a layer that is applied to a Keras tensor", call.site)
        if not (leaf.single or (is_told_shape and not _may_give_several(layer))):
            return UNKNOWN
        output = Tensor(True, leaf.dtype, leaf.shape, "keras", keras=layer.keras, origin=made)
        return _with_inferred_value(output.but(floating=leaf.floating, captures=captures), leaf)

    return map_leaves(result, outside)

"""The methods that a layer inherits from Keras, and the choice of what calling it does."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.core.dispatch import METHODS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import as_eager, as_tensor
from tf_graphlint.analysis.facts import Creation
from tf_graphlint.analysis.models.keras import construction
from tf_graphlint.analysis.models.keras.assembly import initialise
from tf_graphlint.analysis.models.keras.builtin_layers import some_result
from tf_graphlint.analysis.models.keras.functional import apply_to_keras_tensors
from tf_graphlint.analysis.models.keras.layers import (
    build,
    forward,
    has_variables,
    is_symbolic_input,
    nest_leaves,
    own_method,
    runs_own_code,
)
from tf_graphlint.analysis.models.tensorflow import graph_cache
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import (
    NONE,
    TRUE,
    UNKNOWN,
    Array,
    Const,
    Origin,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.objects import Instance, Sequence, is_own_code
from tf_graphlint.analysis.values.queries import (
    definite,
    items_of,
    map_leaves,
    tensor_kind,
)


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
            and has_variables(layer)
            and not any(each.role in ("layer", "model") and own_method(each, "call") for each in owners)
        ):
            graph_cache.note_first_use(call, layer, "a layer's variables")
        # The `build` of a model has run it once, on other inputs.
        is_built = any(each.role == "model" and each.keras_state.first_input is UNKNOWN for each in owners)
        layer.keras_state.first_input = UNKNOWN if is_built else first
    if call.context.trace and is_symbolic_input(first):
        construction.note_model_in_trace(call)
        return apply_to_keras_tensors(call, layer)
    if not call.context.traced:
        given = [leaf for operand in call.arguments for leaf in nest_leaves(operand.value)]
        is_symbolic = any(tensor_kind(leaf) == "keras" for leaf in given)
        may_be_symbolic = any(map(construction.is_from_unknown_layer, given))
        if is_symbolic or may_be_symbolic or not isinstance(definite(first), (Tensor, Array)):
            call.unit.keras.applied.append(layer)
        if is_symbolic or (may_be_symbolic and not runs_own_code(layer)):
            return apply_to_keras_tensors(call, layer)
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

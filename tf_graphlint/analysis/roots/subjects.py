"""Which functions `ready` speaks of, and what kind of thing each is."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.facts import Entered
from tf_graphlint.analysis.python import classes
from tf_graphlint.analysis.roots import helpers, keras_contracts
from tf_graphlint.analysis.values.immutable import Tensor
from tf_graphlint.analysis.values.objects import Descriptor, Function, Wrapper, function_in
from tf_graphlint.analysis.values.queries import definite, leaves, tensor_kind
from tf_graphlint.findings import FunctionKind
from tf_graphlint.knowledge import keras_api, tf_ops
from tf_graphlint.knowledge.names import words

_SET_UP = words("__init__ __post_init__ build get_config from_config compute_output_shape compile fit adapt")
_PROGRAM_METHODS = words("fit compile save save_weights load_weights restore evaluate summary backward")
_PROGRAM_CALLS = ("tf.data.", "tfds.", "tf.train.", "tf.config.", "tf.saved_model.", "tf.lite.", "argparse.")


def _own_calls(unit: Unit, function: Function) -> Iterator[tuple[ast.Call, str]]:
    resolve = helpers.resolver(unit, function)
    calls = (node for node in syntax.own_nodes(function.node) if isinstance(node, ast.Call))
    return ((call, resolve(call.func)) for call in calls)


def wrapper_of(function: Function) -> Wrapper | None:
    """The library's decorator that it has."""
    named = (function.owner if function.is_method and function.owner else function.scope).names.get(
        function.name
    )
    named = named.function if isinstance(named, Descriptor) else named
    return named if isinstance(named, Wrapper) and function_in(named) is function else None


def _tensors_of(seen: Sequence[Entered]) -> list[Tensor]:
    values = (value for entry in seen for value in (*entry.parameters.values(), entry.result))
    return [tensor for value in values for leaf in leaves(value) if type(tensor := definite(leaf)) is Tensor]


def _builds_a_model(unit: Unit, function: Function, seen: Sequence[Entered]) -> bool:
    if any(tensor_kind(tensor) == "keras" for tensor in _tensors_of(seen)):
        return True
    names = [name for _, name in _own_calls(unit, function)]
    return any(name == "keras.Input" or keras_api.role_of(name) in ("layer", "model") for name in names)


def _is_a_program(unit: Unit, function: Function) -> bool:
    return any(
        name.startswith(_PROGRAM_CALLS)
        or keras_api.role_of(name) in ("optimizer", "callback")
        or (not name and isinstance(call.func, ast.Attribute) and call.func.attr in _PROGRAM_METHODS)
        for call, name in _own_calls(unit, function)
    )


def kind_of(unit: Unit, function: Function, seen: Sequence[Entered]) -> FunctionKind | None:
    """None for one that does not compute with tensors, or that is nothing to trace."""
    wrapper = wrapper_of(function)
    is_callback = bool(seen) and all(entry.context.bridge for entry in seen)
    if is_callback or syntax.is_generator(function.node):
        return None
    if function.is_method and function.name in _SET_UP:
        return None
    names = [name for _, name in _own_calls(unit, function)]
    is_step = "tf.GradientTape" in names
    if keras_contracts.is_contract(function):
        base = function.owner and classes.keras_base(function.owner)
        is_layer = function.name == "call" and base and keras_api.role_of(base.name) != "loss"
        return "step" if function.name.endswith("_step") else "model" if is_layer else "function"
    if wrapper and wrapper.kind == "function":
        return "step" if is_step else "function"
    if _is_a_program(unit, function):
        return "program"
    if _builds_a_model(unit, function, seen) and not is_step:
        return "builder"
    if is_step:
        return "step"
    if any(map(tf_ops.op_named, filter(None, names))) or _tensors_of(seen):
        return "model" if function.name in ("call", "__call__") else "function"
    return None

"""Which functions `ready` speaks of, and what kind of thing each is."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.facts import Entered
from tf_graphlint.analysis.python import classes
from tf_graphlint.analysis.roots import helpers, keras_contracts
from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.analysis.values.objects import Descriptor, Function, Instance, Wrapper, function_in
from tf_graphlint.analysis.values.queries import definite, leaves, tensor_kind
from tf_graphlint.findings import FunctionKind
from tf_graphlint.knowledge import keras_api, tf_ops
from tf_graphlint.knowledge.names import words

_SET_UP = words("__init__ __post_init__ build get_config from_config compute_output_shape compile fit adapt")


def wrapper_of(function: Function) -> Wrapper | None:
    """The library's decorator that it has."""
    named = (function.owner if function.is_method and function.owner else function.scope).names.get(
        function.name
    )
    named = named.function if isinstance(named, Descriptor) else named
    return named if isinstance(named, Wrapper) and function_in(named) is function else None


def _tensors_of(seen: Sequence[Entered]) -> list[Tensor]:
    return _tensors_in(value for entry in seen for value in (*entry.parameters.values(), entry.result))


def _tensors_in(values: Iterable[Value]) -> list[Tensor]:
    return [tensor for value in values for leaf in leaves(value) if type(tensor := definite(leaf)) is Tensor]


def _has_keras_tensor(seen: Sequence[Entered]) -> bool:
    return any(tensor_kind(tensor) == "keras" for tensor in _tensors_of(seen))


def may_build(seen: Sequence[Entered]) -> bool:
    """A function that makes layers and is given real tensors is meant to compute."""
    given = _tensors_in(value for entry in seen for value in entry.parameters.values())
    return _has_keras_tensor(seen) or all(each.keras or each.kind == "variable" for each in given)


def makes_input(unit: Unit, function: Function) -> bool:
    return any(name == "keras.Input" for _, name in helpers.own_calls(unit, function))


def model_inputs(unit: Unit, function: Function) -> list[str]:
    """The parameters that it applies a layer or an op to."""
    if makes_input(unit, function):
        return []
    resolve = helpers.resolver(unit, function)
    applied = {
        syntax.dotted(call.args[0])
        for call, _ in helpers.own_calls(unit, function)
        if call.args and isinstance(call.func, ast.Call) and keras_api.role_of(resolve(call.func.func))
    }
    applied |= set(helpers.tensor_parameters(unit, function))
    return [
        name for name in syntax.parameter_names(function.node) if name in applied - set(function.defaults)
    ]


def is_entry_point(function: Function) -> bool:
    """Whether it is traced, whoever calls it."""
    wrapper = wrapper_of(function)
    return keras_contracts.is_contract(function) or (wrapper is not None and wrapper.kind == "function")


def is_a_loss(function: Function) -> bool:
    """Or a metric, by the parameters that Keras passes to both."""
    return {"y_true", "y_pred"} <= set(syntax.parameter_names(function.node))


def _returns_functional_model(entry: Entered) -> bool:
    return isinstance(entry.result, Instance) and entry.result.keras_state.graph is not None


def _builds_a_model(names: list[str], seen: Sequence[Entered], *, moves_keras: bool) -> bool:
    roles = set(map(keras_api.role_of, names))
    if moves_keras and (_has_keras_tensor(seen) or any(map(_returns_functional_model, seen))):
        return True
    is_called = any(entry.has_caller for entry in seen)
    makes_layers = "layer" in roles and (is_called or moves_keras)
    return (makes_layers or "keras.Input" in names or "model" in roles) and may_build(seen)


def kind_of(
    unit: Unit, function: Function, seen: Sequence[Entered], *, moves_keras: bool
) -> FunctionKind | None:
    """None for one that is not seen to compute with tensors."""
    if bool(seen) and all(entry.context.bridge for entry in seen):
        return "program"
    if syntax.is_generator(function.node) or (function.is_method and function.name in _SET_UP):
        return None
    names = [name for _, name in helpers.own_calls(unit, function)]
    is_step = "tf.GradientTape" in names
    if keras_contracts.is_contract(function):
        base = function.owner and classes.keras_base(function.owner)
        is_layer = function.name == "call" and base and keras_api.role_of(base.name) != "loss"
        return "step" if function.name.endswith("_step") else "model" if is_layer else "function"
    if is_entry_point(function):
        return "step" if is_step else "function"
    is_builder = _builds_a_model(names, seen, moves_keras=moves_keras)
    if helpers.is_a_program(unit, function) and not any(entry.context.traced for entry in seen):
        if moves_keras:
            return "builder" if is_builder else "step" if is_step else "program"
        return "loop" if is_step else "program"
    if is_step:
        return "step"
    if is_builder:
        return "builder"
    if any(map(tf_ops.op_named, filter(None, names))) or _tensors_of(seen):
        return "model" if function.name in ("call", "__call__") else "function"
    return None

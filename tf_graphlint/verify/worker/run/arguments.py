"""Turn watched calls into something to call and the arguments for it."""

from __future__ import annotations

import inspect
import types
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from ..inputs import ArgumentSlots, Given, Random, unconverted
from ..protocol import CannotRun
from ..resolving import is_layer
from .calls import Call, is_array, is_data, is_keras_tensor, leaves_of
from .versions import owner_of

_Parameter = inspect.Parameter
_Arguments = tuple[list[Any], dict[str, Any]]


def function_of(call: Call, functions: list[Any]) -> Any:
    """`functions` are the live ones. One that has been freed is made again, and joins them."""
    if call.function is None:
        alive = (f for f in functions if f.__code__ is call.code and f.__globals__ is call.namespace)
        call.function = next(alive, None)
    if call.function is None:
        cells = tuple(types.CellType(call.cells.get(name)) for name in call.code.co_freevars)
        call.function = types.FunctionType(call.code, call.namespace, closure=cells)
        functions.append(call.function)
    return call.function


def split(call: Call, function: Any, most_positional: int | None = None) -> _Arguments:
    """Arguments that are the default are left out, as the caller most likely left them."""
    args: list[Any] = []
    kwargs: dict[str, Any] = {}
    parameters = inspect.signature(function, follow_wrapped=False).parameters
    has_rest = any(p.kind is p.VAR_POSITIONAL and call.arguments.get(p.name) for p in parameters.values())
    for index, (name, parameter) in enumerate(parameters.items()):
        if name not in call.arguments:
            continue
        value = call.arguments[name]
        if parameter.kind is _Parameter.VAR_POSITIONAL:
            args += value
        elif parameter.kind is _Parameter.VAR_KEYWORD:
            kwargs.update(value)
        elif parameter.kind is _Parameter.POSITIONAL_ONLY or (
            has_rest and parameter.kind is not _Parameter.KEYWORD_ONLY
        ):
            args.append(value)
        elif value is not parameter.default:
            is_next = parameter.kind is not _Parameter.KEYWORD_ONLY and len(args) == index
            if is_next and (most_positional is None or index < most_positional):
                args.append(value)
            else:
                kwargs[name] = value
    return args, kwargs


def is_layers_call(function: Any, receiver: Any) -> bool:
    """Only `__call__` builds a layer, and decides about AutoGraph as Keras does."""
    return is_layer(receiver) and inspect.unwrap(inspect.getattr_static(type(receiver), "call")) is function


def with_decorators(function: Any, name: str, tf_functions: Sequence[Any]) -> Any:
    """With those of TensorFlow. Any other may have changed the arguments that were seen."""
    owner = owner_of(function.__globals__, name)
    if owner is None:
        return next((each for each in tf_functions if each.python_function is function), function)
    layers: list[Any] = [(owner if isinstance(owner, dict) else vars(owner)).get(name.rpartition(".")[2])]
    while layers[-1] is not function:
        if not hasattr(layers[-1], "__wrapped__"):
            return function
        layers.append(layers[-1].__wrapped__)
    found = function
    for wrapper in reversed(layers[:-1]):
        home = (
            wrapper.__globals__.get("__name__", "")
            if inspect.isfunction(wrapper)
            else type(wrapper).__module__
        )
        if not home.startswith("tensorflow."):
            break
        found = wrapper
    return found


class _Opaque:
    """Keeps `tf.nest` from taking apart a configuration, a long list or a table."""

    def __init__(self, value: Any) -> None:
        self.value = value


class WatchedSlots(ArgumentSlots):
    @unconverted
    def fill(self, tensors: Sequence[Any]) -> Any:
        filled = super().fill(tensors)
        return tf.nest.map_structure(lambda leaf: leaf.value if type(leaf) is _Opaque else leaf, filled)

    @property
    def constants(self) -> list[Any]:
        return [leaf.value if type(leaf) is _Opaque else leaf for leaf in super().constants]


def slots_for(calls: Sequence[tuple[_Arguments, bool]], names: Sequence[str], values: bool) -> WatchedSlots:
    """Each call comes with whether it was traced. Without `values`, only their shapes are used."""
    nests = [(_shielded(arguments, traced), traced) for arguments, traced in calls]
    nests.sort(key=lambda pair: not pair[1])
    first = nests[0][0]
    flat = [(tf.nest.flatten(nest), traced) for nest, traced in nests if _is_alike(nest, first)]
    leaves = []
    for index, leaf in enumerate(flat[0][0]):
        eager = [each[index] for each, traced in flat if not traced]
        leaves.append(_slot(leaf, eager, values) if is_data(leaf) else leaf)
    args, kwargs = tf.nest.pack_sequence_as(first, leaves)
    return WatchedSlots(args, kwargs, names)


def _is_alike(first: Any, second: Any) -> bool:
    return len(tf.nest.flatten(first)) == len(tf.nest.flatten(second))


def _shielded(arguments: _Arguments, traced: bool) -> Any:
    def shield(value: Any) -> Any:
        # While a graph is traced, an array is a constant of the code, and no input.
        if not any(is_data(leaf) and not (traced and is_array(leaf)) for leaf in leaves_of(value)):
            return _Opaque(value) if tf.nest.is_nested(value) or is_array(value) else value
        if type(value) is dict:
            return {key: shield(item) for key, item in value.items()}
        return type(value)(map(shield, value)) if type(value) in (list, tuple) else value

    args, kwargs = arguments
    return [shield(value) for value in args], {name: shield(value) for name, value in kwargs.items()}


def _slot(leaf: Any, eager: Sequence[Any], values: bool) -> Any:
    tensors = [tf.convert_to_tensor(each) if is_array(each) else each for each in eager if is_data(each)]
    if is_keras_tensor(leaf):
        spec = tf.TensorSpec(leaf.shape, leaf.dtype)
    else:
        spec = tf.type_spec_from_value(tf.convert_to_tensor(leaf) if is_array(leaf) else leaf)
        if not tensors and isinstance(leaf, tf.Tensor) and (known := tf.get_static_value(leaf)) is not None:
            return Given(tf.constant(known, leaf.dtype), spec)
    if tensors and spec.shape.rank is None:
        spec = tf.TensorSpec([None] * tensors[0].shape.rank, spec.dtype)
    if spec.dtype in (tf.resource, tf.variant):
        raise CannotRun(f"it was given a tensor of type `{spec.dtype.name}`, whose values cannot be compared")
    if not tensors:
        return spec
    if values or not isinstance(tensors[0], tf.Tensor) or spec.dtype == tf.string:
        fitting = [t for t in tensors if spec.shape.is_fully_defined() or spec.is_compatible_with(t)]
        return Given((fitting or tensors)[0], spec, fitting or tensors)
    return Random(spec.dtype, tensors[0].shape.as_list())

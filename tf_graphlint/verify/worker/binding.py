"""Give each parameter an argument: from the user's specs, else an `input_signature`, else the analysis."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from types import MethodType
from typing import Any

import numpy as np
import tensorflow as tf

from .inputs import ArgumentSlots, Random
from .program import SlicedModule
from .protocol import CannotRun, InputSpec, Job
from .resolving import evaluate, is_layer

_Parameter = inspect.Parameter


def bind(
    function: Any, script: SlicedModule, job: Job, input_signature: Sequence[Any] | None
) -> ArgumentSlots:
    layer = is_layer(function)
    signature = _signature(function)
    if layer and input_signature is None:
        input_signature = getattr(function.call, "input_signature", None)
    args = [_value(spec, script) for spec in job.inputs if spec.name is None]
    kwargs = {spec.name: _value(spec, script) for spec in job.inputs if spec.name is not None}
    inferred = {spec.name: spec for spec in job.inferred}
    given = len(args)

    missing = []
    for index, (name, parameter) in enumerate(signature.parameters.items()):
        if parameter.kind in (_Parameter.VAR_POSITIONAL, _Parameter.VAR_KEYWORD):
            if parameter.kind is _Parameter.VAR_POSITIONAL and not given:
                args += (input_signature or ())[index:]
            continue
        positional = parameter.kind is not _Parameter.KEYWORD_ONLY
        if name in kwargs or (positional and index < given):
            continue
        if positional and index < len(input_signature or ()):
            value = (input_signature or ())[index]
        elif name in inferred and (parameter.default is parameter.empty or not job.inputs):
            value = _value(inferred[name], script)
        else:
            missing += [name] if parameter.default is parameter.empty else []
            continue
        if positional and index == len(args):
            args.append(value)
        else:
            kwargs[name] = value
    if missing:
        names = ", ".join(f"`{name}`" for name in missing)
        raise CannotRun(f"no input is known for {names}: pass, say, `--input '{missing[0]}=float32[?,3]'`")
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        raise CannotRun(f"the inputs do not fit `({', '.join(signature.parameters)})`: {error}") from None
    if layer and len(args) <= len(signature.parameters):
        # Keras 3 takes only tensors by position.
        while len(args) > 1 and not ArgumentSlots(args[-1:], {}).slots:
            name = list(signature.parameters)[len(args) - 1]
            kwargs[name] = args.pop()
    return ArgumentSlots(args, kwargs, positional_names(function))


def positional_names(function: Any) -> list[str]:
    kinds = (_Parameter.POSITIONAL_ONLY, _Parameter.POSITIONAL_OR_KEYWORD)
    return [name for name, parameter in _signature(function).parameters.items() if parameter.kind in kinds]


def _signature(function: Any) -> inspect.Signature:
    function = function.call if is_layer(function) else function
    try:
        signature = inspect.signature(getattr(function, "python_function", function))
    except (TypeError, ValueError):  # Functions written in C may have none.
        return inspect.signature(lambda *args, **kwargs: None)
    kinds = [parameter.kind for parameter in signature.parameters.values()]
    if kinds == [_Parameter.VAR_POSITIONAL, _Parameter.VAR_KEYWORD] and (method := _shadowed(function)):
        return inspect.signature(method)
    return signature


def _shadowed(wrapper: Any) -> Any:
    """The class's method that an instance has wrapped, as a Keras 2 metric wraps `update_state`."""
    owner = getattr(wrapper, "__self__", None)
    for name, value in getattr(owner, "__dict__", {}).items():
        if value is wrapper and inspect.isfunction(method := inspect.getattr_static(type(owner), name, None)):
            return MethodType(method, owner)
    return None


def _value(spec: InputSpec, script: SlicedModule) -> Any:
    if spec.kind == "random":
        return Random(tf.as_dtype(spec.value), spec.shape, spec.bounds, may_be_empty=spec.may_be_empty)
    if spec.kind == "text":
        return tf.constant(spec.value.encode("utf-8", "surrogateescape"))
    if spec.kind == "python":
        return evaluate(script, spec.value)
    try:
        with open(spec.value, "rb") as file:
            if spec.kind == "file":
                return tf.constant(file.read())
            array = np.lib.format.read_array(file, allow_pickle=False)
        return tf.constant(array.astype(array.dtype.newbyteorder("=")))
    except (OSError, ValueError, TypeError, EOFError) as error:
        raise CannotRun(f"cannot read the input {spec.value}: {error}") from error

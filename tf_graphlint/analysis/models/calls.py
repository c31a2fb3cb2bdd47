"""Every call that is not of the project's own code: finds its model, and records it."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import cache

from tf_graphlint.analysis.core.declared_entry_points import as_declared
from tf_graphlint.analysis.core.dispatch import CALLEES, FUNCTIONS, METHODS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import is_notable, pending_tensor
from tf_graphlint.analysis.facts import Call, NotFollowed, Obstacle
from tf_graphlint.analysis.models import unseen_results
from tf_graphlint.analysis.models.host import libraries, numpy_arrays, results
from tf_graphlint.analysis.models.keras import construction
from tf_graphlint.analysis.models.tensorflow import duck_typing, ops
from tf_graphlint.analysis.python import frozen_state, mutation
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.captures import captures_of
from tf_graphlint.analysis.values.immutable import (
    SKIPPED,
    UNKNOWN,
    Array,
    Bound,
    External,
    Method,
    Shape,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.objects import Dataset, Descriptor, Instance, Mapping, Sequence, Wrapper
from tf_graphlint.analysis.values.queries import is_from_call, leaves, pending_of, python_type
from tf_graphlint.knowledge import host_functions, host_libraries, keras_api, random_and_clocks, tf_ops

_RECEIVER_KINDS = {
    Tensor: "tensor",
    Array: "array",
    Shape: "shape",
    Sequence: "list",
    Mapping: "dict",
    Dataset: "dataset",
    Descriptor: "property",
    Wrapper: "function",
    Bound: "function",
}
# Their results are followed by name, because `with` statements and later calls on them matter.
_KEPT_BY_NAME = (
    "tf.init_scope",
    "tf.GradientTape",
    "tf.autodiff.",
    "tf.summary.create_",
    "keras.preprocessing.",
    "tfds.",
)


def _has_notable_operand(call: Invocation, receiver: Value | None) -> bool:
    for value, _ in call.arguments:
        if is_notable(value, call.context):
            return True
    return receiver is not None and is_notable(receiver, call.context)


@cache
def _is_host_code(name: str) -> bool:
    return name.startswith("np.") or name in keras_api.ARRAY_UTILITIES or host_libraries.reads_arguments(name)


def _record(
    call: Invocation, callee: str, result: Value, receiver: Value | None = None, always: bool = False
) -> None:
    if always or (call.context.traced and callee) or _has_notable_operand(call, receiver):
        function = call.site.callee.node
        written = (
            call.site.at(function.value) if call.direct and isinstance(function, ast.Attribute) else None
        )
        operand = Operand(receiver, written) if receiver else None
        call.frame.record(Call(call.at, callee, call.arguments, result, operand, call.keras, call.direct))


@CALLEES.on(External)
def _call_library(call: Invocation, function: External) -> Value:
    name = call.name = function.name
    call.keras = function.keras
    if call.context.trace and name != "builtins.isinstance":
        frozen_state.read_contents(call.frame, call.arguments.positional)
    if not call.arguments.positional and len(call.arguments.keywords) > 1 and name.startswith("tf."):
        # As in `tf.concat(axis=0, values=parts)`, the operand need not be written first.
        keywords = sorted(call.arguments.keywords.items(), key=lambda pair: pair[0] in tf_ops.OPTIONS)
        call.arguments = replace(call.arguments, keywords=dict(keywords))
    is_host = _is_host_code(name)
    if declared := as_declared(call, name):
        return declared
    if name in host_libraries.DECODERS and pending_of(call.arguments.first):
        result: Value = pending_tensor(call.at, "str", [call.arguments.first])
    elif model := FUNCTIONS.get(name):
        result = model(call)
    elif op := tf_ops.op_named(name):
        result = ops.apply(call, op)
    elif random_and_clocks.draw_named(name):
        result = libraries.draw(call, name)
    elif name.startswith("np."):
        result = numpy_arrays.apply(call, name, call.arguments)
    elif is_host:
        result = libraries.apply(call, function)
    elif role := keras_api.role_of(name):
        result = construction.construct(call, function, role)
    elif (row := host_functions.FUNCTIONS.get(name)) and row.kind != "array" and not call.context.traced:
        result = results.on_host(call, name, row, call.arguments)
    else:
        _escape(call)
        result = External(f"{name}()", function.keras) if name.startswith(_KEPT_BY_NAME) else UNKNOWN
    if type(result) is Tensor and result.kind == "keras" and keras_api.keeps_variables(name):
        result = result.but(captures=captures_of((value for value, _ in call.arguments), call.site))
    # A fix of host code has to suit its eager callers too, so those calls are kept as well.
    _record(call, name, result, always=is_host or name.startswith("tfa."))
    return result


@CALLEES.on(Method)
def _call_method(call: Invocation, method: Method) -> Value:
    receiver = method.receiver
    if receiver is UNKNOWN and method.name == "numpy":
        receiver = unseen_results.fetched(call)
    if receiver is UNKNOWN:
        result = duck_typing.method(call, method.name)
        if result is None and call.context.bridge and not call.context.traced:
            result = numpy_arrays.of_unknown_owner(call, method.name)
        return _call_unknown(call, receiver) if result is None else result
    kind = receiver.role if isinstance(receiver, Instance) else _RECEIVER_KINDS.get(type(receiver))
    kind = kind or ("str" if python_type(receiver) in ("str", "bytes") else "")
    call.keras = receiver.keras if isinstance(receiver, (Instance, Tensor, External)) else None
    result = METHODS[kind](call, receiver, method.name) if kind in METHODS else UNKNOWN
    _record(
        call,
        f"{kind}.{method.name}",
        result,
        receiver,
        always=kind in ("dataset", "model") or is_from_call(receiver),
    )
    return result


def _escape(call: Invocation) -> None:
    for value, _ in call.arguments:
        if type(value) is Mapping:
            call.unit.log.lose_track(value)
        if type(value) is Mapping or type(value) is Sequence:
            mutation.escape(call.unit, value)


@CALLEES.on(Value)
def _call_unknown(call: Invocation, callee: Value) -> Value:
    _escape(call)
    if call.context.traced and callee is not SKIPPED:
        call.frame.record(NotFollowed(call.at, Obstacle.UNKNOWN_CALLEE))
    result: Value = UNKNOWN
    if call.context.traced:
        result = unseen_results.of_call(call, is_known=callee is SKIPPED)
    elif call.direct and type(call.site.callee.node) is not ast.Attribute:
        result = construction.from_unknown_layer(call)
    if pending_of(callee):
        # As in PyTorch's `x.size(0)`: no tensor can be called, so nothing fixes what gave this one.
        _record(call, "", result, callee)
    elif any(pending_of(leaf) for operand in call.arguments for leaf in leaves(operand.value)):
        _record(call, "", result)
    return result

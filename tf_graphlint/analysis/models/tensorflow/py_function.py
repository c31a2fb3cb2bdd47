"""`tf.py_function` and `tf.numpy_function`: the ways back from a graph to eager Python."""

from __future__ import annotations

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.declared_entry_points import wrap
from tf_graphlint.analysis.core.dispatch import FUNCTIONS, WRAPPERS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import as_eager, data_as_tensors, pending_tensor
from tf_graphlint.analysis.facts import Bridge
from tf_graphlint.analysis.models.tensorflow import tracing
from tf_graphlint.analysis.shapes.algebra import declared_shape
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.immutable import (
    NONE,
    UNKNOWN,
    Array,
    DType,
    External,
    Host,
    Origin,
    Spec,
    Tensor,
    Unranked,
    Value,
)
from tf_graphlint.analysis.values.objects import Sequence, Wrapper, WrapperKind
from tf_graphlint.analysis.values.queries import definite, dtype_named, items_of, tuple_of
from tf_graphlint.knowledge.dtypes import HostKind


@FUNCTIONS.on("tf.py_function", "tf.numpy_function")
def _bridge(call: Invocation) -> Value:
    given = call.arguments
    function, listed = given.get(0, "func"), given.operand(1, "inp")
    if listed is None and not given.more and not given.more_keywords:
        kind: WrapperKind = "tf.py_function" if call.name == "tf.py_function" else "tf.numpy_function"
        return wrap(call, kind, function, given, call.site)
    items = items_of(listed and listed.value)
    nodes = syntax.elements(listed.site.node if listed and listed.site else None) or []
    sites = [call.site.at(node) for node in nodes] if items and len(nodes) == len(items) else None
    inputs = (
        None
        if items is None
        else [Operand(item, sites[n] if sites else None) for n, item in enumerate(items)]
    )
    return _cross(call, call.name, function, inputs, given.operand(2, "Tout"))


@WRAPPERS.on("tf.py_function", "tf.numpy_function")
def _decorated(call: Invocation, wrapper: Wrapper) -> Value:
    receiver, inputs = call.arguments.positional[: call.bound], call.arguments.positional[call.bound :]
    declared = wrapper.options.operand(2, "Tout")
    return _cross(
        call, wrapper.kind, wrapper.function, None if call.arguments.more else inputs, declared, receiver
    )


@FUNCTIONS.on("helper._run_in_python")
def _inserted_bridge(call: Invocation) -> Value:
    """The helper that a fix leaves in the file. Its own code hides the shapes that it restores."""
    given, origin = call.arguments, Origin("the result of this bridge", call.site)
    function, inputs = given.get(0, "function"), items_of(given.get(1, "inputs"))
    arguments = Arguments.unknown() if inputs is None else Arguments.of(*(UNKNOWN for _ in inputs))
    call.call(function, arguments, call.context.eager("tf.py_function"))
    call.frame.record(Bridge(call.at, "tf.py_function", [], None, UNKNOWN))

    def output(dtype: Value, shape: Value | None) -> Tensor:
        static = Unranked(call.site) if shape in (None, NONE) else declared_shape(shape, call.site)
        return Tensor(True, dtype_named(dtype), static, origin=origin)

    dtype, shape = given.get(2, "dtype") or UNKNOWN, given.get(3, "shape")
    dtypes = items_of(dtype)
    if dtypes is None:
        return output(dtype, shape)
    return tuple_of(*map(output, dtypes, items_of(shape) or [shape or NONE] * len(dtypes)))


def _received(api: str, value: Value, origin: Origin) -> Value:
    tensor = as_eager(data_as_tensors(value, origin))
    if not isinstance(tensor, Tensor) or (not tensor.single and not isinstance(definite(value), Tensor)):
        return UNKNOWN
    if api == "tf.py_function":
        return tensor.but(kind=tensor.kind if tensor.single else "nest", origin=origin)
    return (
        Host("bytes") if (tensor.dtype, tensor.shape) == ("string", ()) else Array(tensor.dtype, tensor.shape)
    )


def _trace_callback(call: Invocation, api: str, function: Value | None, inputs: list[Operand]) -> Value:
    """What was an array is a pending tensor, so that the code which takes it is fixed along."""

    def received(value: Value) -> Value:
        tensor = data_as_tensors(value, Origin(f"an argument of `{api}`", call.site))
        if not isinstance(tensor, Tensor):
            return UNKNOWN
        if api == "tf.py_function":
            return tensor if tensor.single else tensor.but(kind="dense")
        kind: HostKind = "bytes" if (tensor.dtype, tensor.shape) == ("string", ()) else "array"
        return pending_tensor(call.at, kind, [tensor], tensor.dtype, tensor.shape, silenced=True)

    arguments = Arguments([Operand(received(value), site) for value, site in inputs])
    # The rows of a library's function apply to a call that is written out.
    is_direct = isinstance(function, External)
    return Invocation(call.frame, call.site, arguments, call.context, direct=is_direct).run(
        function or UNKNOWN
    )


def _cross(
    call: Invocation,
    api: str,
    function: Value | None,
    inputs: list[Operand] | None,
    declared: Operand | None,
    receiver: list[Operand] | None = None,
) -> Value:
    if call.context.traced and call.site.span in call.unit.unbridged:
        returned = _trace_callback(call, api, function, inputs or [])
    else:
        origin = Origin(f"an argument that `{api}` passes as an eager tensor", call.site)
        received = [Operand(_received(api, operand.value, origin)) for operand in inputs or ()]
        arguments = Arguments([*(receiver or ()), *received], more=UNKNOWN if inputs is None else None)
        context = call.context.eager(api).through(
            f"`{api}` runs {tracing.name_of(function)} eagerly", call.site.callee
        )
        returned = call.call(function, arguments, context)
    call.frame.record(Bridge(call.at, api, inputs or [], declared, returned))

    def output(description: Value) -> Value:
        result = Origin(f"the result of `{api}`", call.site)
        if isinstance(description, Spec) and description.tensor.kind != "dense":
            return description.tensor.but(origin=result)
        dtype = description.tensor.dtype if isinstance(description, Spec) else dtype_named(description)
        if not (dtype or isinstance(description, (DType, Spec))):
            return Tensor(kind="nest", origin=result)
        return Tensor(True, dtype, Unranked(call.site), origin=result)

    descriptions = items_of(declared and declared.value)
    outputs = (
        output(declared.value if declared else UNKNOWN)
        if descriptions is None
        else Sequence("list", [*map(output, descriptions)])
    )
    return outputs if call.context.traced else as_eager(outputs)

"""TensorFlow's objects that have state: variables, tensor arrays, lookup tables and generators."""

from __future__ import annotations

from tf_graphlint.analysis.core.dispatch import ATTRIBUTES, FUNCTIONS, METHODS
from tf_graphlint.analysis.core.frame import Frame, Invocation
from tf_graphlint.analysis.facts import Creation
from tf_graphlint.analysis.models.tensorflow import gradients
from tf_graphlint.analysis.models.tensorflow.ops import result, result_dtype
from tf_graphlint.analysis.shapes.algebra import declared_shape
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.immutable import (
    NONE,
    UNKNOWN,
    DynamicDim,
    External,
    Method,
    Origin,
    Tensor,
    Unranked,
    Value,
)
from tf_graphlint.analysis.values.objects import Instance
from tf_graphlint.analysis.values.partial_shapes import partial_shape
from tf_graphlint.analysis.values.queries import dtype_named, integer, shape_of, tensor_kind


@FUNCTIONS.on("tf.Variable", "keras.Variable", "keras.backend.variable")
def _variable(call: Invocation) -> Value:
    call.frame.record_if_every_call(Creation(call.at, "a variable"))
    gradients.note_constraint(call)
    initial = call.arguments.get(0, "initial_value", "value") or UNKNOWN
    dtype = result_dtype("dtype@9=same", Arguments([*call.arguments.positional[:1]], call.arguments.keywords))
    declared = call.arguments.get(None, "shape")
    shape = shape_of(initial) if declared in (None, NONE) else declared_shape(declared, call.site)
    return Tensor(
        False,
        dtype if call.name == "tf.Variable" else None,
        shape,
        "variable",
        keras=call.keras,
        origin=Origin("this variable", call.site),
    )


@FUNCTIONS.on("tf.TensorArray")
def _tensor_array(call: Invocation) -> Value:
    return Instance(External(call.name), call.site, "tensor_array", made_with=call.arguments)


@METHODS.on("tensor_array")
def _tensor_array_method(call: Invocation, array: Instance, name: str) -> Value:
    if name == "write":
        array.written |= {integer(call.arguments.get(0, "index"))}
    if name in ("write", "unstack", "scatter", "split", "identity"):
        return array
    dtype = dtype_named(array.made_with.get(0, "dtype") if array.made_with else None)
    if name == "size":
        return result(call, "int32", ())
    options = array.made_with or Arguments()
    if options.constant(None, "infer_shape", True) is False and not options.get(None, "element_shape"):
        return result(call, dtype, Unranked(call.site))
    may_grow = array.made_with is not None and array.made_with.constant(2, "dynamic_size", False) is True
    is_open = name == "concat" or (name == "stack" and may_grow)
    return result(call, dtype, partial_shape((DynamicDim(call.site),)) if is_open else None)


@FUNCTIONS.on(
    "tf.lookup.StaticHashTable",
    "tf.lookup.StaticVocabularyTable",
    "tf.lookup.experimental.MutableHashTable",
    "tf.random.Generator.from_seed",
    "tf.random.Generator.from_non_deterministic_state",
    "tf.random.get_global_generator",
)
def _resource(call: Invocation) -> Value:
    if ".Generator." in call.name:
        call.frame.record_if_every_call(Creation(call.at, "a generator's variable"))
    return Instance(External(call.name), call.site, "table" if ".lookup." in call.name else "op_generator")


@METHODS.on("table", "op_generator")
def _resource_method(call: Invocation, resource: Instance, name: str) -> Value:
    if name in ("lookup", "__getitem__"):
        return result(call, None, None, "nest" if tensor_kind(call.arguments.first) != "dense" else "dense")
    return (
        result(call, None, None)
        if name in ("normal", "uniform", "truncated_normal", "make_seeds")
        else UNKNOWN
    )


@ATTRIBUTES.on("tensor_array")
def _tensor_array_attribute(frame: Frame, array: Instance, name: str, site: Site) -> Value:
    return (
        UNKNOWN
        if name in ("dtype", "element_shape", "dynamic_size", "flow", "handle")
        else Method(array, name)
    )

"""Making tensors: from Python values, across the edge of a graph, and in place of host results."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import replace

from tf_graphlint.analysis.facts import Occurrence
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.captures import captures_of
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import (
    NONE,
    Array,
    NoneDimValue,
    Origin,
    Shape,
    Spec,
    StaticOrDynamicShape,
    StaticShape,
    Tensor,
    Union,
    Unranked,
    Value,
)
from tf_graphlint.analysis.values.lattice import join_pending
from tf_graphlint.analysis.values.objects import Dataset, Instance, Mapping, Sequence
from tf_graphlint.analysis.values.partial_shapes import at_any_rank
from tf_graphlint.analysis.values.pending import Pending
from tf_graphlint.analysis.values.promotion import Element
from tf_graphlint.analysis.values.queries import (
    DEEPEST_NEST,
    concrete,
    definite,
    dtype_of,
    leaves,
    map_leaves,
    may_be_traced,
    pending_of,
    python_type,
    shape_of,
    symbolic,
    was_pending,
)
from tf_graphlint.knowledge import dtypes
from tf_graphlint.knowledge.dtypes import HostKind
from tf_graphlint.knowledge.premises import Basis
from tf_graphlint.knowledge.tf_ops import TensorKind

_LISTED = ("string", "int32", "int64")
_KINDS_IN_GRAPH: dict[TensorKind, TensorKind] = {
    "variable": "dense",
    "keras": "dense",
    "assumed_nest": "nest",
}
_MAY_BE_NOTABLE = frozenset({Tensor, StaticOrDynamicShape, NoneDimValue, Shape, Sequence, Union})


def is_notable(value: Value, context: Context) -> bool:
    """Whether an operation on it is worth recording."""
    if type(value) not in _MAY_BE_NOTABLE:
        return False
    for leaf in leaves(value):
        leaf = definite(leaf)
        if type(leaf) is Tensor:
            if leaf.symbolic or leaf.leaked or leaf.in_graph or context.traced or context.bridge:
                return True
        elif isinstance(leaf, (StaticOrDynamicShape, NoneDimValue, Shape)):
            return True
    return False


def computed(
    at: Occurrence, inputs: Iterable[Value], dtype: str | None, shape: StaticShape, kind: TensorKind = "dense"
) -> Tensor:
    """The result of a TensorFlow op."""
    inputs = list(inputs)
    tensors = [tensor for value in inputs for leaf in leaves(value) if (tensor := symbolic(leaf, at.context))]
    if not (tensors or at.context.traced or at.context.graph_mode):
        maybe_traced = any(map(may_be_traced, inputs[:1]))
        return Tensor(False, dtype, concrete(shape), kind, maybe_traced=maybe_traced)
    origin = tensors[0].origin if tensors and tensors[0].origin else Origin("this TensorFlow op", at.site)
    keras = next((tensor for tensor in tensors if tensor.kind == "keras"), None)
    if keras:
        kind = "keras" if kind == "dense" else kind
        return Tensor(
            True, dtype, shape, kind, keras=keras.keras, captures=captures_of(tensors), origin=origin
        )
    if at.context.graph_mode:
        # Shapes are not followed there, so any integer may be a static size.
        is_static = dtype in dtypes.INTEGERS or all(tensor.static_value for tensor in tensors)
        return Tensor(False, dtype, concrete(shape), kind, is_static, in_graph=True, origin=origin)
    made = Tensor(True, dtype, shape, kind, origin=origin)
    if tensors and tensors[0].doubt:
        made.doubt = _shared_doubt(tensors)
    if at.context.may_be_compiled and kind == "dense":
        made.not_constant = next((tensor.not_constant for tensor in tensors if tensor.not_constant), None)
    return made


def _shared_doubt(tensors: list[Tensor]) -> Basis | None:
    """One operand that is certainly a tensor makes the result one."""
    return tensors[0].doubt if tensors and all(tensor.doubt for tensor in tensors) else None


def pending_tensor(
    at: Occurrence,
    kind: HostKind,
    inputs: Iterable[Value],
    dtype: str | None = None,
    shape: StaticShape = None,
    *,
    silenced: bool = False,
) -> Tensor:
    """What a faulty host operation gives once it is fixed. It keeps one fault from hiding the next."""
    tensors = [tensor for value in inputs for leaf in leaves(value) if (tensor := symbolic(leaf, at.context))]
    inherited = join_pending(*(pending_of(leaf) for value in inputs for leaf in leaves(value)))
    source_sites = frozenset({at.site, *(inherited.source_sites if inherited else ())})
    hidden = all(tensor.pending and tensor.pending.silenced for tensor in tensors)
    hidden |= any(isinstance(leaf, StaticOrDynamicShape) for value in inputs for leaf in leaves(value))
    silenced = silenced or hidden or kind == "object" or bool(at.context.caught or at.context.graph_mode)
    if kind in dtypes.IN_NUMPY:
        dtype, shape = dtype or dtypes.IN_NUMPY[kind], ()
    keras = next((tensor for tensor in tensors if tensor.kind == "keras"), None)
    # An integer counts something, unless `python_number` made it.
    is_data = kind != "int" and any(map(_is_data, tensors))
    return Tensor(
        True,
        dtype,
        shape,
        "assumed_nest" if kind == "object" else "keras" if keras else "dense",
        keras=keras.keras if keras else None,
        pending=Pending(kind, source_sites, silenced, is_data),
        doubt=_shared_doubt(tensors),
        origin=Origin("this operation, which gives a tensor once it is fixed", at.site),
    )


def host_array(guesses: bool, element: Element, shape: StaticShape, made_at: Site | None) -> Array:
    """With `guesses`, floats of unknown width are taken for float32."""
    dtype = element.dtype or ("float32" if guesses and element.floating else None)
    return Array(dtype, concrete(shape), made_at=made_at)


def _is_data(tensor: Tensor) -> bool:
    return tensor.pending.is_data if tensor.pending else not (tensor.from_len or tensor.static_from_shapes)


def python_number(at: Occurrence, kind: HostKind, source: Value, dtype: str | None = None) -> Tensor:
    """The `int` or `float` that Python makes of a tensor or a size, in a dtype that is wide enough."""
    is_data = isinstance(source, Tensor) and _is_data(source)
    dtype = dtype or dtypes.number_dtype(kind, dtype_of(source), is_data=is_data)
    # Arithmetic widens it anyway, and a name has to keep one dtype through branches and loops.
    if kind == "int" and is_data and isinstance(at.statement, ast.Assign | ast.AnnAssign):
        dtype = "int64"
    number = pending_tensor(at, kind, [source], dtype)
    assert number.pending
    return number.but(pending=replace(number.pending, is_data=is_data))


def set_silenced(value: Value, silenced: bool) -> Value:
    if isinstance(value, Tensor) and value.pending and value.pending.silenced != silenced:
        return value.but(pending=replace(value.pending, silenced=silenced))
    return value


def silence(value: Value) -> Value:
    """A pending tensor as another function sees it. The fault that made it is already reported."""
    if type(value) is Sequence and value.items and any(map(pending_of, value.items)):
        return Sequence(value.kind, [_handed_over(item) for item in value.items], fields=value.fields)
    return _handed_over(value)


def _handed_over(value: Value) -> Value:
    if type(value) is not Tensor:
        return value
    # Calls with equal arguments share one result, though the dtypes that are not known may differ.
    return set_silenced(value.but(same_dtype_as=None) if value.same_dtype_as else value, True)


def as_tensor(value: Value, origin: Origin) -> Value:
    """One leaf as TensorFlow converts it while tracing. What is not known is at least a nest of tensors."""
    value = value.tensor if isinstance(value, (Spec, StaticOrDynamicShape)) else value
    if isinstance(value, Tensor):
        kind = _KINDS_IN_GRAPH.get(value.kind, value.kind)
        floating = value.floating and value.kind == "keras"
        origin = origin._replace(was_pending=True) if value.pending or was_pending(value) else origin
        return Tensor(
            True, value.dtype, value.shape, kind, floating=floating, doubt=value.doubt, origin=origin
        )
    if isinstance(value, Array) or python_type(value) in dtypes.IN_TENSORFLOW:
        return Tensor(True, dtype_of(value), shape_of(value), origin=origin)
    is_composite = isinstance(value, Dataset) or (
        isinstance(value, Instance) and value.role == "tensor_array"
    )
    return value if value == NONE or is_composite else Tensor(kind="nest", origin=origin)


def as_tensors(value: Value, origin: Origin) -> Value:
    return map_leaves(value, lambda leaf: as_tensor(leaf, origin))


def data_as_tensors(value: Value, origin: Origin, depth: int = DEEPEST_NEST) -> Value:
    """Likewise by the rules of `tf.data`, to which a list is one tensor and not a structure."""
    if depth < 0:
        return Tensor(kind="nest", origin=origin)
    if isinstance(value, Sequence) and value.kind == "tuple" and value.items is not None:
        return Sequence(
            "tuple", [data_as_tensors(item, origin, depth - 1) for item in value.items], fields=value.fields
        )
    if isinstance(value, Mapping):
        entries = {key: data_as_tensors(item, origin, depth - 1) for key, item in value.entries.items()}
        return Mapping(entries, value.rest and Tensor(kind="nest", origin=origin))
    if isinstance(value, Sequence) and value.kind != "tuple":
        return Tensor(True, dtype_of(value), shape_of(value), origin=origin)
    return as_tensor(definite(value), origin)


def as_eager(value: Value) -> Value:
    """A nest as the code outside the graph gets it."""

    def convert(leaf: Value) -> Value:
        leaf = leaf.tensor if isinstance(leaf, StaticOrDynamicShape) else leaf
        if isinstance(leaf, Tensor) and leaf.symbolic:
            kind = "dense" if leaf.kind == "keras" else leaf.kind
            origin = leaf.origin if was_pending(leaf) else None
            return Tensor(False, leaf.dtype, concrete(leaf.shape), kind, origin=origin)
        return Tensor(False, "int32", ()) if isinstance(leaf, NoneDimValue) else leaf

    return map_leaves(value, convert)


def as_arrays(value: Value) -> Value:
    return map_leaves(
        value, lambda leaf: Array(leaf.dtype, concrete(leaf.shape)) if isinstance(leaf, Tensor) else leaf
    )


def row_of(tensor: Tensor) -> Tensor:
    """One slice along the first axis."""
    if tensor.kind == "ragged":
        return Tensor(tensor.symbolic, tensor.dtype, kind="nest", origin=tensor.origin)
    shape = tensor.shape
    if not isinstance(shape, Unranked):
        shape = at_any_rank(shape, lambda dims: dims[1:]) if tensor.single or tensor.rank else None
    pending = tensor.pending
    if pending and pending.kind == "list" and shape == () and tensor.dtype in _LISTED:
        pending = replace(pending, kind=pending.text_kind if tensor.dtype == "string" else "int")
    return tensor.but(
        pending=pending,
        shape=shape,
        shape_values=None,
        varies=None,
        kind="dense" if tensor.kind == "variable" else member_kind(tensor),
    )


def member_kind(tensor: Tensor) -> TensorKind:
    """The several results of an op on Keras tensors are Keras tensors too."""
    return "keras" if tensor.kind == "nest" and tensor.keras else tensor.kind


def with_concrete_shapes(value: Value) -> Value:
    """A nest in which no dimension is dynamic any more."""
    return map_leaves(
        value,
        lambda leaf: leaf.but(shape=concrete(leaf.shape)) if isinstance(leaf, Tensor) else leaf,
    )


def unshaped(value: Value) -> Value:
    """A nest of whose shapes nothing is known any more."""
    return map_leaves(value, lambda leaf: leaf.but(shape=None) if isinstance(leaf, Tensor) else leaf)

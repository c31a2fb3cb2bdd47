"""Making tensors: from Python values, across the edge of a graph, and in place of host results."""

from __future__ import annotations

from collections.abc import Iterable

from tf_graphlint.analysis.facts import Occurrence
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import (
    NONE,
    UNKNOWN,
    Array,
    Fork,
    OpenDim,
    Origin,
    Shape,
    Spec,
    StaticShape,
    Tensor,
    Union,
    Value,
)
from tf_graphlint.analysis.values.lattice import join_standins
from tf_graphlint.analysis.values.objects import Dataset, Mapping, Sequence
from tf_graphlint.analysis.values.pending import StandIn
from tf_graphlint.analysis.values.queries import (
    concrete,
    definite,
    dtype_of,
    leaves,
    map_leaves,
    python_type,
    shape_of,
    standin_of,
    symbolic,
)
from tf_graphlint.knowledge import dtypes

_PYTHON_TYPES = {"string": "str", "int32": "int", "int64": "int"}
_MAY_BE_NOTABLE = frozenset({Tensor, Fork, OpenDim, Shape, Sequence, Union})


def is_notable(value: Value, context: Context) -> bool:
    """Whether an operation on it is worth recording."""
    if type(value) not in _MAY_BE_NOTABLE:
        return False
    for leaf in leaves(value):
        leaf = definite(leaf)
        if type(leaf) is Tensor:
            if leaf.symbolic or leaf.leaked or context.traced or context.bridge:
                return True
        elif isinstance(leaf, (Fork, OpenDim, Shape)):
            return True
    return False


def computed(
    at: Occurrence, inputs: Iterable[Value], dtype: str | None, shape: StaticShape, kind: str = "dense"
) -> Tensor:
    """The result of a TensorFlow op."""
    inputs = list(inputs)
    tensors = [tensor for value in inputs for leaf in leaves(value) if (tensor := symbolic(leaf, at.context))]
    if not (tensors or at.context.traced):
        unsure = any(value is UNKNOWN or getattr(value, "unsure", False) for value in inputs[:1])
        return Tensor(False, dtype, concrete(shape), kind, unsure=unsure)
    origin = tensors[0].origin if tensors and tensors[0].origin else Origin("this TensorFlow op", at.site)
    keras = next((tensor for tensor in tensors if tensor.kind == "keras"), None)
    if keras:
        return Tensor(
            True, dtype, shape, "keras" if kind == "dense" else kind, keras=keras.keras, origin=origin
        )
    return Tensor(True, dtype, shape, kind, origin=origin)


def stand_in(
    at: Occurrence,
    kind: str,
    inputs: Iterable[Value],
    dtype: str | None = None,
    shape: StaticShape = None,
    *,
    latent: bool = False,
) -> Tensor:
    """What a faulty host operation gives once it is mended. It keeps one fault from hiding the next."""
    tensors = [tensor for value in inputs for leaf in leaves(value) if (tensor := symbolic(leaf, at.context))]
    inherited = join_standins(*(standin_of(leaf) for value in inputs for leaf in leaves(value)))
    makers = frozenset({at.site, *(inherited.makers if inherited else ())})
    hidden = all(tensor.standin and tensor.standin.latent for tensor in tensors)
    hidden |= any(isinstance(leaf, Fork) for value in inputs for leaf in leaves(value))
    latent = latent or hidden or kind == "object" or bool(at.context.caught)
    if kind in dtypes.IN_NUMPY:
        dtype, shape = dtype or dtypes.IN_NUMPY[kind], ()
    keras = next((tensor for tensor in tensors if tensor.kind == "keras"), None)
    return Tensor(
        True,
        dtype,
        shape,
        "guess" if kind == "object" else "keras" if keras else "dense",
        keras=keras.keras if keras else None,
        standin=StandIn(kind, makers, latent),
        origin=Origin("this operation, which gives a tensor once it is mended", at.site),
    )


def with_latency(value: Value, latent: bool) -> Value:
    if isinstance(value, Tensor) and value.standin and value.standin.latent != latent:
        return value.but(standin=StandIn(value.standin.kind, value.standin.makers, latent))
    return value


def quietened(value: Value) -> Value:
    """A stand-in as another function sees it: the fault is the one that made it, and is already reported."""
    if type(value) is Sequence and value.items and any(map(standin_of, value.items)):
        return Sequence(value.kind, [_handed_over(item) for item in value.items], fields=value.fields)
    return _handed_over(value)


def _handed_over(value: Value) -> Value:
    if type(value) is not Tensor:
        return value
    # Calls with equal arguments share one result, though the dtypes that are not known may differ.
    return with_latency(value.but(like=None) if value.like else value, True)


def as_tensor(value: Value, origin: Origin) -> Value:
    """One leaf as TensorFlow converts it while tracing. What is not known is at least a nest of tensors."""
    value = value.tensor if isinstance(value, (Spec, Fork)) else value
    if isinstance(value, Tensor):
        kind = {"variable": "dense", "keras": "dense", "guess": "nest"}.get(value.kind, value.kind)
        return Tensor(True, value.dtype, value.shape, kind, batch=value.batch, origin=origin)
    if isinstance(value, Array) or python_type(value) in dtypes.IN_TENSORFLOW:
        return Tensor(True, dtype_of(value), shape_of(value), origin=origin)
    is_composite = isinstance(value, Dataset) or getattr(value, "role", None) == "tensor_array"
    return value if value == NONE or is_composite else Tensor(kind="nest", origin=origin)


def as_tensors(value: Value, origin: Origin) -> Value:
    return map_leaves(value, lambda leaf: as_tensor(leaf, origin))


def data_as_tensors(value: Value, origin: Origin) -> Value:
    """Likewise by the rules of `tf.data`, to which a list is one tensor and not a structure."""
    if isinstance(value, Sequence) and value.kind == "tuple" and value.items is not None:
        return Sequence("tuple", [data_as_tensors(item, origin) for item in value.items], fields=value.fields)
    if isinstance(value, Mapping):
        entries = {key: data_as_tensors(item, origin) for key, item in value.entries.items()}
        return Mapping(entries, value.rest and Tensor(kind="nest", origin=origin))
    if isinstance(value, Sequence) and value.kind != "tuple":
        return Tensor(True, dtype_of(value), shape_of(value), origin=origin)
    return as_tensor(definite(value), origin)


def as_eager(value: Value) -> Value:
    """A nest as the code outside the graph gets it."""

    def convert(leaf: Value) -> Value:
        leaf = leaf.tensor if isinstance(leaf, Fork) else leaf
        if isinstance(leaf, Tensor) and leaf.symbolic:
            return Tensor(
                False, leaf.dtype, concrete(leaf.shape), "dense" if leaf.kind == "keras" else leaf.kind
            )
        return Tensor(False, "int32", ()) if isinstance(leaf, OpenDim) else leaf

    return map_leaves(value, convert)


def as_arrays(value: Value) -> Value:
    return map_leaves(
        value, lambda leaf: Array(leaf.dtype, concrete(leaf.shape)) if isinstance(leaf, Tensor) else leaf
    )


def row_of(tensor: Tensor) -> Tensor:
    """One slice along the first axis."""
    if tensor.kind == "ragged":
        return Tensor(tensor.symbolic, tensor.dtype, kind="nest", origin=tensor.origin)
    shape = tensor.shape[1:] if isinstance(tensor.shape, tuple) else tensor.shape
    standin = tensor.standin
    if standin and standin.kind == "list" and shape == () and tensor.dtype in _PYTHON_TYPES:
        standin = StandIn(_PYTHON_TYPES[tensor.dtype], standin.makers, standin.latent)
    return tensor.but(
        standin=standin,
        shape=shape,
        holds=None,
        batch=None,
        varies=None,
        kind="dense" if tensor.kind == "variable" else tensor.kind,
    )


def unshaped(value: Value) -> Value:
    """A nest of whose shapes nothing is known any more."""
    return map_leaves(
        value, lambda leaf: leaf.but(shape=None, batch=None) if isinstance(leaf, Tensor) else leaf
    )

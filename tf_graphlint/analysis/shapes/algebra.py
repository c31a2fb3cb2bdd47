"""Computing with static shapes. A dimension is dynamic only where TensorFlow certainly leaves it so."""

from __future__ import annotations

from math import prod

from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import (
    NONE,
    Const,
    Dim,
    DynamicDim,
    NoneDimValue,
    Shape,
    Slice,
    StaticShape,
    Tensor,
    Unranked,
    Value,
)
from tf_graphlint.analysis.values.queries import (
    dynamic_batch,
    integer,
    items_of,
    leaves,
    python_type,
    shape_of,
)

Dims = tuple[Dim, ...]


def is_runtime(value: Value) -> bool:
    """Whether it holds a tensor whose value is certainly unknown while tracing."""
    parts = (value.lower, value.upper, value.step) if isinstance(value, Slice) else leaves(value)
    return any(
        isinstance(part, Tensor)
        and part.symbolic
        and part.single
        and not part.static_value
        and not part.pending
        for part in parts
    )


def is_dynamic_size(value: Value) -> bool:
    """Whether even shape inference, which evaluates arithmetic on constants, cannot know the value."""
    parts = (value.lower, value.upper, value.step) if isinstance(value, Slice) else leaves(value)
    return any(
        isinstance(part, Tensor) and not part.static_from_shapes and is_runtime(part) for part in parts
    )


def is_static_from_shapes(operands: list[Value]) -> bool:
    """Whether shape inference may know what an op without randomness makes of these."""
    if any(map(is_dynamic_size, operands)):
        return False
    tensors = [leaf for operand in operands for leaf in leaves(operand) if isinstance(leaf, Tensor)]
    return all(
        t.kind == "dense" and not any(isinstance(dim, DynamicDim) for dim in t.shape_values or ())
        for t in tensors
    )


def size_of(value: Value, site: Site) -> Dim:
    """The dimension that a size argument gives."""
    number = integer(value)
    return (
        number if number is not None and number >= 0 else DynamicDim(site) if is_dynamic_size(value) else None
    )


def sizes_of(value: Value | None, site: Site) -> Dims | None:
    if isinstance(value, Tensor) and value.shape_values is not None:
        return value.shape_values
    items = [value] if value and python_type(value) == "int" else items_of(value)
    return None if items is None else tuple(size_of(item, site) for item in items)


def declared_shape(value: Value | None, site: Site) -> StaticShape:
    """A shape as `TensorSpec` and `set_shape` take it, where None is a dynamic dimension."""
    if isinstance(value, Shape) or value == NONE:
        return value.dims if isinstance(value, Shape) else Unranked(site)
    items = [value] if value and python_type(value) == "int" else items_of(value)
    if items is None:
        return None
    return tuple(
        DynamicDim(site) if item == NONE or isinstance(item, NoneDimValue) else integer(item)
        for item in items
    )


def merged(known: StaticShape, declared: StaticShape) -> StaticShape:
    if isinstance(known, Unranked) or isinstance(declared, Unranked):
        return declared if isinstance(known, Unranked) else known
    if declared is None:
        return None if known is None else tuple(dim if isinstance(dim, int) else None for dim in known)
    have = known if known is not None and len(known) == len(declared) else (None,) * len(declared)
    return tuple(
        a if isinstance(a, int) else b if isinstance(b, int) or a == b else None
        for a, b in zip(have, declared, strict=True)
    )


def broadcast(shapes: list[StaticShape]) -> StaticShape:
    if unranked := next((shape for shape in shapes if isinstance(shape, Unranked)), None):
        return unranked
    ranked = [shape for shape in shapes if isinstance(shape, tuple)]
    if len(ranked) < len(shapes) or not ranked:
        return None
    result: list[Dim] = []
    for axis in range(-max(map(len, ranked)), 0):
        dims = [shape[axis] for shape in ranked if len(shape) >= -axis and shape[axis] != 1]
        fixed = [dim for dim in dims if isinstance(dim, int)]
        result.append(fixed[0] if fixed else 1 if not dims else None if None in dims else dims[0])
    return tuple(result)


def common_batch(operands: list[Value]) -> DynamicDim | None:
    """A dynamic first dimension survives broadcasting with scalars and with others like it."""
    batches = [dynamic_batch(operand) for operand in operands if shape_of(operand) != ()]
    return batches[0] if batches and all(batches) else None


def _sliced(dim: Dim, piece: Slice, site: Site) -> Dim:
    ends = (piece.lower, piece.upper, piece.step)
    if is_dynamic_size(piece):
        return DynamicDim(site)
    if not isinstance(dim, int):
        return dim
    if all(end == NONE or integer(end) is not None for end in ends) and integer(piece.step) != 0:
        return len(range(dim)[slice(*map(integer, ends))])
    return None


def indexed(shape: StaticShape, axes: list[Value], site: Site) -> StaticShape:
    if not isinstance(shape, tuple):
        return shape
    dims, result = list(shape), list[Dim]()
    for position, axis in enumerate(axes):
        if axis == NONE:
            result.append(1)
        elif axis == Const(...):
            skipped = max(len(dims) - sum(later != NONE for later in axes[position + 1 :]), 0)
            result, dims = result + dims[:skipped], dims[skipped:]
        elif not dims:
            return None
        elif isinstance(axis, Slice):
            result.append(_sliced(dims.pop(0), axis, site))
        elif isinstance(axis, Tensor) and axis.dtype == "bool" and axis.rank and len(axes) == 1:
            return (DynamicDim(site) if axis.symbolic else None, *dims[axis.rank :])
        elif shape_of(axis) == ():
            dims.pop(0)
        else:
            return None
    return (*result, *dims)


def element_count(shape: StaticShape) -> int | None:
    sizes = [dim for dim in shape if isinstance(dim, int)] if isinstance(shape, tuple) else []
    return prod(sizes) if isinstance(shape, tuple) and len(sizes) == len(shape) else None

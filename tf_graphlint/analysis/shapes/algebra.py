"""Computing with static shapes. A dimension is dynamic only where TensorFlow certainly leaves it so."""

from __future__ import annotations

from math import prod
from operator import attrgetter

from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import (
    NONE,
    Const,
    Dim,
    Dims,
    DynamicDim,
    NoneDimValue,
    PartialShape,
    Shape,
    Slice,
    StaticShape,
    Tensor,
    Unranked,
    Value,
)
from tf_graphlint.analysis.values.partial_shapes import (
    WrongRank,
    at_any_rank,
    dim_at,
    dynamic_dims,
    partial_shape,
    with_rank,
)
from tf_graphlint.analysis.values.queries import (
    concrete,
    integer,
    items_of,
    leaves,
    members_of,
    python_type,
    shape_of,
)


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
        t.kind == "dense" and all(dim.is_assumed for dim in dynamic_dims(t.shape_values).values())
        for t in tensors
    )


def holding_size(scalar: Tensor, dim: Dim) -> Tensor:
    """One item of `tf.shape`. A size that is only assumed to be dynamic may still be known while tracing."""
    if isinstance(dim, DynamicDim):
        return scalar.but(static_value=dim.is_assumed, shape_values=(dim,))
    return scalar.but(static_value=True)


def size_of(value: Value, site: Site) -> Dim:
    """The dimension that a size argument gives."""
    if isinstance(value, NoneDimValue):
        # The op fails, and the dimension is still open once it is given the size at run time.
        return DynamicDim(value.origin, value.from_decode)
    for member in members_of(value):
        held = member.shape_values if isinstance(member, Tensor) and member.shape == () else None
        dim = dim_at(held, 0)
        # `keras.ops.shape` gives an `int` or a tensor, by whether what is assumed of the dimension is true.
        if isinstance(dim, DynamicDim) and (member is value or dim.is_assumed):
            return dim
    number = integer(value)
    return (
        number if number is not None and number >= 0 else DynamicDim(site) if is_dynamic_size(value) else None
    )


def sizes_of(value: Value | None, site: Site) -> Dims | None:
    if isinstance(value, Tensor) and isinstance(value.shape_values, tuple):
        return value.shape_values
    items = [value] if value and python_type(value) == "int" else items_of(value)
    return None if items is None else tuple(size_of(item, site) for item in items)


def shape_from(value: Value | None, site: Site) -> StaticShape:
    """The shape that an argument such as `[n, 3]` or `tf.shape(x)` asks for."""
    if isinstance(value, Tensor) and isinstance(value.shape_values, PartialShape):
        return value.shape_values
    return sizes_of(value, site)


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
    if not isinstance(declared, tuple):
        return concrete(known)
    have = with_rank(known, len(declared))
    return tuple(
        a if isinstance(a, int) else b if isinstance(b, int) else agreed([a, b])
        for a, b in zip(have, declared, strict=True)
    )


def agreed(dims: list[Dim]) -> Dim:
    """The dimension of a result, where those of the inputs have to be equal. One static size settles it."""
    fixed = next((dim for dim in dims if isinstance(dim, int)), None)
    if fixed is not None or None in dims:
        return fixed
    return next((dim for dim in dims if isinstance(dim, DynamicDim) and dim.is_assumed), dims[0])


def agreed_batch(dims: list[Dim]) -> Dim:
    """Likewise for the first axis. See `assumed_batch`."""
    size = agreed(dims)
    return size if size is not None else next(filter(None, (assumed_batch((dim,)) for dim in dims)), None)


def summed(dims: list[Dim]) -> Dim:
    """One open size leaves a total open. The one that assumes least stands for it."""
    if dynamic := [dim for dim in dims if isinstance(dim, DynamicDim)]:
        return min(dynamic, key=lambda dim: dim.is_assumed)
    return None if None in dims else sum(dim for dim in dims if isinstance(dim, int))


def multiplied(left: Dim, right: Dim) -> Dim:
    if isinstance(left, int) and isinstance(right, int):
        return left * right
    return None if 0 in (left, right) else summed([left, right, None])


def position(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise WrongRank
    return axis % rank


def replaced(dims: Dims, axis: int, dim: Dim) -> Dims:
    at = position(axis, len(dims))
    return (*dims[:at], dim, *dims[at + 1 :])


def followed(front: StaticShape, back: StaticShape) -> StaticShape:
    """The axes of one shape, and then those of another."""
    if isinstance(front, Unranked) or isinstance(back, Unranked):
        return front if isinstance(front, Unranked) else back
    if isinstance(front, tuple) and isinstance(back, tuple):
        return front + back
    if () in (front, back):
        return back if front == () else front
    starts, ends = (
        [side if isinstance(side, tuple) else end_of(side) if side else () for side in (front, back)]
        for end_of in (attrgetter("leading"), attrgetter("trailing"))
    )
    leading = starts[0] + starts[1] if isinstance(front, tuple) else starts[0]
    return partial_shape(leading, ends[0] + ends[1] if isinstance(back, tuple) else ends[1])


def assumed_batch(shape: StaticShape) -> DynamicDim | None:
    """A first dimension that is assumed to be dynamic.

    That takes the code to work on batches of any size, so the dimension outlasts what is not known: a weight
    or a sublayer. One that is known to be dynamic does not, since a fault of it would be called certain.
    """
    first = dim_at(shape, 0)
    return first if isinstance(first, DynamicDim) and first.is_assumed else None


def broadcast(shapes: list[StaticShape]) -> StaticShape:
    if unranked := next((shape for shape in shapes if isinstance(shape, Unranked)), None):
        return unranked
    others = [shape for shape in shapes if shape != ()]
    if len(others) <= 1:
        return others[0] if others else () if shapes else None
    ranked = [shape for shape in others if isinstance(shape, tuple)]
    ends = ranked + [shape.trailing for shape in others if isinstance(shape, PartialShape)]
    rank = max(map(len, ends), default=0)
    last = tuple(
        _stretched(
            [dim_at(shape, axis) for shape in others if not isinstance(shape, tuple) or len(shape) >= -axis]
        )
        for axis in range(-rank, 0)
    )
    if len(ranked) == len(others):
        return last
    # Each shape that may have the highest rank may be the one that gives the first dimension.
    firsts = [dim_at(shape, 0) for shape in others if not isinstance(shape, tuple) or len(shape) == rank]
    batch = next((dim for dim in firsts if isinstance(dim, DynamicDim) and dim.is_assumed), None)
    if all(isinstance(dim, DynamicDim) for dim in firsts):
        return partial_shape((agreed(firsts),), last)
    if batch and not any(isinstance(dim, int) and dim != 1 for dim in firsts):
        return partial_shape((batch,), last)
    return None if None in others else partial_shape((), last)


def _stretched(dims: list[Dim]) -> Dim:
    others = [dim for dim in dims if dim != 1]
    return agreed(others) if others else 1


def matrix_product(
    left: StaticShape, right: StaticShape, flips: tuple[bool, bool] = (False, False)
) -> StaticShape:
    """`flips` says which of the two are transposed first. NumPy also takes a vector."""
    if isinstance(right, Unranked) or (isinstance(right, tuple) and len(right) < 2):
        return None
    columns = dim_at(right, -2 if flips[1] else -1)

    def product(dims: Dims) -> StaticShape:
        if len(dims) < 2:
            raise WrongRank
        matrix = (dims[-1] if flips[0] else dims[-2], columns)
        return (*dims[:-2], *matrix)

    result = at_any_rank(left, product)
    if isinstance(right, tuple) and len(right) == 2:
        return result
    # The axes in front are broadcast, which matrices of size 1 in the other leave to happen by themselves.
    if isinstance(right, tuple):
        return None if result is None else broadcast([result, (*right[:-2], 1, 1)])
    firsts = [dim_at(left, 0), dim_at(right, 0)]
    batch = agreed(firsts) if all(isinstance(dim, DynamicDim) for dim in firsts) else assumed_batch(left)
    return partial_shape((None if flips[0] else batch,), (dim_at(result, -2), columns) if right else ())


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
    if isinstance(shape, Unranked):
        return shape
    return at_any_rank(shape, lambda dims: _indexed(dims, axes, site))


def _indexed(shape: Dims, axes: list[Value], site: Site) -> StaticShape:
    dims, result = list(shape), list[Dim]()
    for at, axis in enumerate(axes):
        if axis == NONE:
            result.append(1)
        elif axis == Const(...):
            skipped = max(len(dims) - sum(later != NONE for later in axes[at + 1 :]), 0)
            result, dims = result + dims[:skipped], dims[skipped:]
        elif not dims:
            raise WrongRank
        elif isinstance(axis, Slice):
            result.append(_sliced(dims.pop(0), axis, site))
        elif isinstance(axis, Tensor) and axis.dtype == "bool" and axis.shape and len(axes) == 1:
            rest = tuple(dims[axis.rank :]) if axis.rank else None
            return followed((DynamicDim(site) if axis.symbolic else None,), rest)
        elif shape_of(axis) == ():
            dims.pop(0)
        else:
            return None
    return (*result, *dims)


def element_count(shape: StaticShape) -> int | None:
    sizes = [dim for dim in shape if isinstance(dim, int)] if isinstance(shape, tuple) else []
    return prod(sizes) if isinstance(shape, tuple) and len(sizes) == len(shape) else None

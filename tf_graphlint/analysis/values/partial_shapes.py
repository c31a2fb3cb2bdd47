"""Shapes of which the analysis knows some dimensions and not the rank."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress

from tf_graphlint.analysis.values.immutable import Dim, Dims, DynamicDim, PartialShape, StaticShape

_HIGHEST_RANK = 7


class WrongRank(Exception):
    """An op does not take a tensor of this rank."""


def partial_shape(leading: Dims, trailing: Dims = (), between: DynamicDim | None = None) -> StaticShape:
    """A shape that starts and ends like this. None if that says nothing."""
    if all(dim is None for dim in (*leading, *trailing)):
        return None
    missing = len(leading) - len(trailing)
    return PartialShape(leading + (None,) * -missing, (None,) * missing + trailing, between)


def batch_of(size: Dim) -> StaticShape:
    """A batch of items that are not known. They are taken to have an axis, which `axis=-1` then names."""
    return partial_shape((size, None))


def dim_at(shape: StaticShape, axis: int) -> Dim:
    if isinstance(shape, PartialShape):
        dims = shape.leading if axis >= 0 else shape.trailing
        if -len(dims) <= axis < len(dims):
            return dims[axis]
        # It lies in the run, or at the other end.
        others = shape.trailing if axis >= 0 else shape.leading
        return shape.between if all(isinstance(dim, DynamicDim) for dim in others) else None
    return shape[axis] if isinstance(shape, tuple) and -len(shape) <= axis < len(shape) else None


def dynamic_dims(shape: StaticShape) -> dict[int, DynamicDim]:
    """The dimensions that are certainly there and dynamic, by axis."""
    if isinstance(shape, PartialShape):
        axes = [*enumerate(shape.leading), *enumerate(shape.trailing, -len(shape.trailing))]
    else:
        axes = list(enumerate(shape)) if isinstance(shape, tuple) else []
    return {axis: dim for axis, dim in axes if isinstance(dim, DynamicDim)}


def with_rank(shape: StaticShape, rank: int) -> Dims:
    """The dimensions, once something has shown how many there are."""
    if isinstance(shape, tuple) and len(shape) == rank:
        return shape
    if not isinstance(shape, PartialShape) or rank < len(shape.leading):
        return (None,) * rank
    run = rank - 2 * len(shape.leading)
    if run >= 0:
        return (*shape.leading, *(shape.between,) * run, *shape.trailing)
    shared = zip(shape.leading[run:], shape.trailing, strict=False)
    return (*shape.leading[:run], *(b if a is None else a for a, b in shared), *shape.trailing[-run:])


def at_any_rank(shape: StaticShape, rule: Callable[[Dims], StaticShape]) -> StaticShape:
    """What a rule for known ranks gives, whichever rank that it accepts the shape has."""
    if isinstance(shape, tuple):
        candidates = [shape]
    elif isinstance(shape, PartialShape):
        least = len(shape.leading)
        candidates = [with_rank(shape, rank) for rank in range(least, max(least + 2, _HIGHEST_RANK) + 1)]
    else:
        return None
    results = []
    for dims in candidates:
        with suppress(WrongRank):
            results.append(rule(dims))
            if results[-1] is None:
                return None
    return common_ends(results) if results else None


def _common(dims: Iterable[Dim]) -> Dim:
    first, *others = dims
    for dim in others:
        if dim != first:
            return None
        if isinstance(dim, DynamicDim) and dim.is_assumed:
            first = dim
    return first


def common_ends(shapes: list[StaticShape]) -> StaticShape:
    """What holds for all these shapes."""
    known = [shape for shape in shapes if isinstance(shape, (tuple, PartialShape))]
    if len(shapes) == 1 or len(known) < len(shapes):
        return shapes[0] if len(set(shapes)) == 1 else None
    starts = [shape if isinstance(shape, tuple) else shape.leading for shape in known]
    leading = tuple(map(_common, zip(*starts, strict=False)))
    least = len(leading)
    if all(isinstance(shape, tuple) and len(shape) == least for shape in known):
        return leading
    if not least:
        return None
    ends = [(shape if isinstance(shape, tuple) else shape.trailing)[-least:] for shape in known]
    run: list[Dim] = []
    for shape in known:
        if isinstance(shape, tuple):
            run += shape[least:-least]
        else:
            run += (*shape.leading[least:], shape.between, *shape.trailing[:-least])
    between = _common(run) if run else None
    trailing = tuple(map(_common, zip(*ends, strict=True)))
    return partial_shape(leading, trailing, between if isinstance(between, DynamicDim) else None)

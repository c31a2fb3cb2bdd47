"""The static shapes of the results of ops, by the rules that the tables in `knowledge` name."""

from __future__ import annotations

from collections.abc import Callable
from math import prod

from tf_graphlint.analysis.core.dispatch import Table
from tf_graphlint.analysis.shapes.algebra import (
    broadcast,
    declared_shape,
    element_count,
    is_dynamic_size,
    merged,
    size_of,
    sizes_of,
)
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.immutable import (
    NONE,
    UNKNOWN,
    Const,
    Dim,
    Dims,
    DynamicDim,
    StaticShape,
    Unranked,
)
from tf_graphlint.analysis.values.partial_shapes import at_any_rank
from tf_graphlint.analysis.values.queries import integer, integers, items_of, shape_of

Rule = Callable[[Arguments, StaticShape, Site], StaticShape]
"""Gets the arguments, the shape of the first, and the site of the call."""
RankedRule = Callable[[Arguments, Dims, Site], StaticShape]

RULES: Table[Rule] = Table()


def result_shape(rule: str | None, arguments: Arguments, site: Site) -> StaticShape:
    return RULES[rule](arguments, shape_of(arguments.first), site) if rule else None


def _ranked(*names: str) -> Callable[[RankedRule], RankedRule]:
    """Registers a rule that needs the rank of the first argument."""

    def register(rule: RankedRule) -> RankedRule:
        RULES.on(*names)(lambda given, shape, site: at_any_rank(shape, lambda dims: rule(given, dims, site)))
        return rule

    return register


RULES.on("same")(lambda given, shape, site: shape)
RULES.on("scalar")(lambda given, shape, site: ())
RULES.on("lost")(lambda given, shape, site: Unranked(site))
RULES.on("decode_gif")(lambda given, shape, site: (DynamicDim(site), DynamicDim(site), DynamicDim(site), 3))
RULES.on("broadcast")(lambda given, shape, site: broadcast([shape_of(o.value) for o in given.positional]))
RULES.on("given")(lambda given, shape, site: sizes_of(given.get(0, "shape", "dims"), site))
RULES.on("sparse")(lambda given, shape, site: sizes_of(given.get(2, "dense_shape"), site))
RULES.on("constant")(lambda given, shape, site: shape if given.get(2, "shape") is None else None)
RULES.on("ensure")(lambda given, shape, site: merged(shape, declared_shape(given.get(1, "shape"), site)))
RULES.on("linspace")(lambda given, shape, site: (integer(given.get(2, "num") or Const(50)),))


@RULES.on("same_rank")
def _same_rank(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return (
        (None,) * len(shape) if isinstance(shape, tuple) else shape if isinstance(shape, Unranked) else None
    )


@RULES.on("flat")
def _flat(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return (element_count(shape),)


@RULES.on("reshape")
def _reshape(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    target = given.get(1, "shape", "newshape", "size")
    sizes, total = sizes_of(target, site), element_count(shape)
    if sizes is None:
        return None
    written = integers(target)
    if written and written.count(-1) == 1 and total and prod(written):
        return tuple(-total // prod(written) if size == -1 else size for size in written)
    if total is None and any(isinstance(dim, DynamicDim) for dim in sizes):
        # Beside a size that is not static, TensorFlow cannot work out what -1 stands for.
        numbers = [integer(item) for item in items_of(target) or ()]
        if -1 in numbers:
            return tuple(DynamicDim(site) if n == -1 else dim for n, dim in zip(numbers, sizes, strict=True))
    # TensorFlow may work a run-time size out from the others.
    return sizes if total is None else tuple(None if isinstance(dim, DynamicDim) else dim for dim in sizes)


@RULES.on("reduce")
def _reduce(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    axis, keep = given.get(1, "axis"), given.constant(None, "keepdims", False)
    if len(given.positional) > 2 or keep is UNKNOWN:
        return None
    if axis in (None, NONE):
        return () if not keep else (1,) * len(shape) if isinstance(shape, tuple) else None
    axes = integers(axis)
    if axes is None or not isinstance(shape, tuple) or not shape:
        return shape if isinstance(shape, Unranked) else None
    reduced = {axis % len(shape) for axis in axes}
    return tuple(1 if n in reduced else dim for n, dim in enumerate(shape) if keep or n not in reduced)


@RULES.on("argmax")
def _argmax(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    """TensorFlow's takes the first axis by default, where NumPy's takes them all."""
    return _reduce(Arguments.of(UNKNOWN, given.get(1, "axis") or Const(0)), shape, site)


@RULES.on("expand_dims")
def _expand_dims(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    axis = integer(given.get(1, "axis"))
    if not isinstance(shape, tuple) or axis is None:
        return shape if isinstance(shape, Unranked) else None
    axis %= len(shape) + 1
    return (*shape[:axis], 1, *shape[axis:])


@RULES.on("squeeze")
def _squeeze(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    if not isinstance(shape, tuple):
        return shape if isinstance(shape, Unranked) else None
    if given.get(1, "axis", "squeeze_dims") not in (None, NONE):
        return _reduce(given, shape, site) if given.get(1, "axis") else None
    if any(isinstance(dim, DynamicDim) for dim in shape):
        return Unranked(site)
    return None if None in shape else tuple(dim for dim in shape if dim != 1)


@_ranked("transpose")
def _transpose(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    order = given.get(1, "perm", "axes")
    if order is None:
        return dims[::-1]
    axes = integers(order)
    return tuple(dims[axis % len(dims)] for axis in axes) if axes and len(axes) == len(dims) else None


@_ranked("stack")
def _stack(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    axis = integer(given.get(1, "axis") or Const(0))
    if axis is None or not dims:
        return None
    axis %= len(dims)
    return (*dims[1 : axis + 1], dims[0], *dims[axis + 1 :])


@RULES.on("concat")
def _concat(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    parts, axis = items_of(given.first), integer(given.get(1, "axis") or Const(0))
    shapes = [part for part in map(shape_of, parts or ()) if isinstance(part, tuple)]
    if not parts or axis is None or len(shapes) < len(parts) or len({len(dims) for dims in shapes}) > 1:
        return None
    result: list[Dim] = []
    for position, dims in enumerate(zip(*shapes, strict=True)):
        fixed = [dim for dim in dims if isinstance(dim, int)]
        if position != axis % len(shapes[0]):
            result.append(fixed[0] if fixed else None if None in dims else dims[0])
        else:
            result.append(
                sum(fixed)
                if len(fixed) == len(dims)
                else next((d for d in dims if isinstance(d, DynamicDim)), None)
            )
    return tuple(result)


@RULES.on("range")
def _range(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    bounds = [operand.value for operand in given.positional[:3]]
    if any(map(is_dynamic_size, bounds)):
        return (DynamicDim(site),)
    numbers = [
        bound.value for bound in bounds if isinstance(bound, Const) and type(bound.value) in (int, float)
    ]
    if len(numbers) < len(bounds) or not given.keywords.keys() <= {"dtype"} or len(numbers) not in (1, 2):
        return (None,)
    length = numbers[-1] - (numbers[0] if len(numbers) == 2 else 0)
    return (max(int(length), 0) if length % 1 == 0 else None,)


@_ranked("mask")
def _mask(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    mask = shape_of(given.get(1, "mask") or UNKNOWN)
    return (
        (DynamicDim(site), *dims[len(mask) :])
        if isinstance(mask, tuple) and not given.get(2, "axis")
        else None
    )


@RULES.on("where")
def _where(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    operands = [operand.value for operand in given]
    if len(operands) == 1:
        return (DynamicDim(site), len(shape) if isinstance(shape, tuple) else None)
    return broadcast([shape_of(value) for value in operands[:3]])


@_ranked("matmul")
def _matmul(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    other = shape_of(given.get(1, "b") or UNKNOWN)
    is_plain = len(given.positional) == 2 and not given.keywords
    if is_plain and isinstance(other, tuple) and len(other) == 2 and len(dims) >= 2:
        return (*dims[:-1], other[1])
    return None


@_ranked("gather")
def _gather(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    indices = shape_of(given.get(1, "indices") or UNKNOWN)
    return (*indices, *dims[1:]) if isinstance(indices, tuple) and len(list(given)) == 2 else None


@_ranked("one_hot")
def _one_hot(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    return None if given.get(4, "axis") else (*dims, size_of(given.get(1, "depth") or UNKNOWN, site))


@_ranked("grown")
def _grown(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    return tuple(dim if isinstance(dim, DynamicDim) else None for dim in dims)


@_ranked("pooled")
def _pooled(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    inner = (dim if isinstance(dim, DynamicDim) else None for dim in dims[1:-1])
    return (dims[0], *inner, dims[-1]) if len(dims) > 2 and not given.get(4, "data_format") else None


def _resized(shape: StaticShape, size: Dims | None) -> StaticShape:
    size = size if size and len(size) == 2 else (None, None)
    return (*shape[:-3], *size, shape[-1]) if isinstance(shape, tuple) and len(shape) >= 3 else None


@RULES.on("resize")
def _resize(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    keeps_ratio = given.constant(3, "preserve_aspect_ratio", False) is not False
    return _resized(shape, None if keeps_ratio else sizes_of(given.get(1, "size"), site))


@RULES.on("resize_to")
def _resize_to(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return _resized(shape, (integer(given.get(1, "target_height")), integer(given.get(2, "target_width"))))


@RULES.on("rot90")
def _rot90(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return (
        (DynamicDim(site), DynamicDim(site), shape[2])
        if isinstance(shape, tuple) and len(shape) == 3
        else _same_rank(given, shape, site)
    )


@RULES.on("decode_png")
def _decode_png(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    channels = given.constant(1, "channels", 0)
    size = DynamicDim(site, from_decode=True)
    return (size, size, None if channels is UNKNOWN else channels or size)


@RULES.on("decode_image")
def _decode_image(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    animated = given.constant(4, "expand_animations", True)
    if animated is UNKNOWN:
        return None
    return Unranked(site, from_decode=True) if animated else _decode_png(given, shape, site)


@_ranked("new_dynamic_axis")
def _new_dynamic_axis(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    return (*dims, None if given.get(3, "fixed_length") else DynamicDim(site))


@RULES.on("stft")
def _stft(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    if not isinstance(shape, tuple) or not shape:
        return shape if isinstance(shape, Unranked) else None
    return (*shape[:-1], shape[-1] if isinstance(shape[-1], DynamicDim) else None, None)

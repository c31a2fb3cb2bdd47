"""The static shapes of results. A dimension is called open only where TensorFlow certainly leaves it so."""

from __future__ import annotations

from collections.abc import Callable
from math import prod

from tf_graphlint.analysis.arguments import Arguments
from tf_graphlint.analysis.frame import Table
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.structures import (
    integer,
    integers,
    items_of,
    leaves,
    open_batch,
    python_type,
    shape_of,
)
from tf_graphlint.analysis.values import (
    NONE,
    UNKNOWN,
    Const,
    Dim,
    Open,
    OpenDim,
    Shape,
    Slice,
    StaticShape,
    Tensor,
    Unranked,
    Value,
)

Dims = tuple[Dim, ...]
Rule = Callable[[Arguments, StaticShape, Site], StaticShape]
"""Gets the arguments, the shape of the first, and the site of the call."""
RankedRule = Callable[[Arguments, Dims, Site], StaticShape]

RULES: Table[Rule] = Table()
_KEEP_FIRST_AXIS = ("same", "grown", "pooled")


def result_shape(rule: str | None, arguments: Arguments, site: Site) -> StaticShape:
    return RULES[rule](arguments, shape_of(arguments.first), site) if rule else None


def _ranked(*names: str) -> Callable[[RankedRule], RankedRule]:
    """Registers a rule that needs the rank of the first argument."""

    def register(rule: RankedRule) -> RankedRule:
        RULES.on(*names)(
            lambda given, shape, site: rule(given, shape, site) if isinstance(shape, tuple) else None
        )
        return rule

    return register


def is_runtime(value: Value) -> bool:
    """Whether it holds a tensor whose value is certainly unknown while tracing."""
    parts = (value.lower, value.upper, value.step) if isinstance(value, Slice) else leaves(value)
    return any(
        isinstance(part, Tensor) and part.symbolic and part.single and not part.folds and not part.standin
        for part in parts
    )


def _leaves_open(value: Value) -> bool:
    """Whether even shape inference, which evaluates arithmetic on constants, cannot know the value."""
    parts = (value.lower, value.upper, value.step) if isinstance(value, Slice) else leaves(value)
    return any(isinstance(part, Tensor) and not part.inferable and is_runtime(part) for part in parts)


def is_inferable(operands: list[Value]) -> bool:
    """Whether shape inference may know what an op without randomness makes of these."""
    if any(map(_leaves_open, operands)):
        return False
    tensors = [leaf for operand in operands for leaf in leaves(operand) if isinstance(leaf, Tensor)]
    return all(t.kind == "dense" and not any(isinstance(dim, Open) for dim in t.holds or ()) for t in tensors)


def size_of(value: Value, site: Site) -> Dim:
    """The dimension that a size argument gives."""
    number = integer(value)
    return number if number is not None and number >= 0 else Open(site) if _leaves_open(value) else None


def sizes_of(value: Value | None, site: Site) -> Dims | None:
    if isinstance(value, Tensor) and value.holds is not None:
        return value.holds
    items = [value] if value and python_type(value) == "int" else items_of(value)
    return None if items is None else tuple(size_of(item, site) for item in items)


def declared_shape(value: Value | None, site: Site) -> StaticShape:
    """A shape as `TensorSpec` and `set_shape` take it, where None is an open dimension."""
    if isinstance(value, Shape) or value == NONE:
        return value.dims if isinstance(value, Shape) else Unranked(site)
    items = [value] if value and python_type(value) == "int" else items_of(value)
    if items is None:
        return None
    return tuple(Open(site) if item == NONE or isinstance(item, OpenDim) else integer(item) for item in items)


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
    if lost := next((shape for shape in shapes if isinstance(shape, Unranked)), None):
        return lost
    ranked = [shape for shape in shapes if isinstance(shape, tuple)]
    if len(ranked) < len(shapes) or not ranked:
        return None
    result: list[Dim] = []
    for axis in range(-max(map(len, ranked)), 0):
        dims = [shape[axis] for shape in ranked if len(shape) >= -axis and shape[axis] != 1]
        fixed = [dim for dim in dims if isinstance(dim, int)]
        result.append(fixed[0] if fixed else 1 if not dims else None if None in dims else dims[0])
    return tuple(result)


def common_batch(operands: list[Value]) -> Open | None:
    """An open first dimension survives broadcasting with scalars and with others like it."""
    batches = [open_batch(operand) for operand in operands if shape_of(operand) != ()]
    return batches[0] if batches and all(batches) else None


def result_batch(rule: str | None, arguments: Arguments) -> Open | None:
    """What is left to say of a result whose rank is not known."""
    if rule == "broadcast":
        return common_batch([operand.value for operand in arguments.positional])
    return open_batch(arguments.first) if rule in _KEEP_FIRST_AXIS else None


def _sliced(dim: Dim, piece: Slice, site: Site) -> Dim:
    ends = (piece.lower, piece.upper, piece.step)
    if _leaves_open(piece):
        return Open(site)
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
            return (Open(site) if axis.symbolic else None, *dims[axis.rank :])
        elif shape_of(axis) == ():
            dims.pop(0)
        else:
            return None
    return (*result, *dims)


RULES.on("same")(lambda given, shape, site: shape)
RULES.on("scalar")(lambda given, shape, site: ())
RULES.on("lost")(lambda given, shape, site: Unranked(site))
RULES.on("animation")(lambda given, shape, site: (Open(site), Open(site), Open(site), 3))
RULES.on("broadcast")(lambda given, shape, site: broadcast([shape_of(o.value) for o in given.positional]))
RULES.on("given")(lambda given, shape, site: sizes_of(given.get(0, "shape", "dims"), site))
RULES.on("sparse")(lambda given, shape, site: sizes_of(given.get(2, "dense_shape"), site))
RULES.on("constant")(lambda given, shape, site: shape if given.get(2, "shape") is None else None)
RULES.on("ensure")(lambda given, shape, site: merged(shape, declared_shape(given.get(1, "shape"), site)))
RULES.on("linspace")(lambda given, shape, site: (integer(given.get(2, "num") or Const(50)),))


@RULES.on("same_rank")
def _same_rank(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return (None,) * len(shape) if isinstance(shape, tuple) else shape


@RULES.on("flat")
def _flat(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return (element_count(shape),)


def element_count(shape: StaticShape) -> int | None:
    sizes = [dim for dim in shape if isinstance(dim, int)] if isinstance(shape, tuple) else []
    return prod(sizes) if isinstance(shape, tuple) and len(sizes) == len(shape) else None


@RULES.on("reshape")
def _reshape(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    target = given.get(1, "shape", "newshape", "size")
    sizes, total = sizes_of(target, site), element_count(shape)
    if sizes is None:
        return None
    written = integers(target)
    if written and written.count(-1) == 1 and total and prod(written):
        return tuple(-total // prod(written) if size == -1 else size for size in written)
    # TensorFlow may work a run-time size out from the others.
    return sizes if total is None else tuple(None if isinstance(dim, Open) else dim for dim in sizes)


@RULES.on("reduce")
def _reduce(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    axis, keep = given.get(1, "axis"), given.constant(None, "keepdims", False)
    if len(given.positional) > 2 or keep is UNKNOWN:
        return None
    if axis in (None, NONE):
        return () if not keep else (1,) * len(shape) if isinstance(shape, tuple) else shape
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
        return shape
    if given.get(1, "axis", "squeeze_dims") not in (None, NONE):
        return _reduce(given, shape, site) if given.get(1, "axis") else None
    if any(isinstance(dim, Open) for dim in shape):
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
                else next((d for d in dims if isinstance(d, Open)), None)
            )
    return tuple(result)


@RULES.on("range")
def _range(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    bounds = [operand.value for operand in given.positional[:3]]
    if any(map(_leaves_open, bounds)):
        return (Open(site),)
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
    return (Open(site), *dims[len(mask) :]) if isinstance(mask, tuple) and not given.get(2, "axis") else None


@RULES.on("where")
def _where(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    operands = [operand.value for operand in given]
    if len(operands) == 1:
        return (Open(site), len(shape) if isinstance(shape, tuple) else None)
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
    return tuple(dim if isinstance(dim, Open) else None for dim in dims)


@_ranked("pooled")
def _pooled(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    inner = (dim if isinstance(dim, Open) else None for dim in dims[1:-1])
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
        (Open(site), Open(site), shape[2])
        if isinstance(shape, tuple) and len(shape) == 3
        else _same_rank(given, shape, site)
    )


@RULES.on("picture")
def _picture(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    channels = given.constant(1, "channels", 0)
    size = Open(site, of_picture=True)
    return (size, size, None if channels is UNKNOWN else channels or size)


@RULES.on("any_picture")
def _any_picture(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    animated = given.constant(4, "expand_animations", True)
    if animated is UNKNOWN:
        return None
    return Unranked(site, of_picture=True) if animated else _picture(given, shape, site)


@_ranked("new_open_axis")
def _new_open_axis(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    return (*dims, None if given.get(3, "fixed_length") else Open(site))


@RULES.on("stft")
def _stft(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    if not isinstance(shape, tuple) or not shape:
        return shape or None
    return (*shape[:-1], shape[-1] if isinstance(shape[-1], Open) else None, None)

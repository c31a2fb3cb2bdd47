"""The shapes of products, convolutions, losses, and ops on images and sounds."""

from __future__ import annotations

from tf_graphlint.analysis.shapes.algebra import (
    agreed,
    agreed_batch,
    assumed_batch,
    matrix_product,
    position,
    replaced,
    sizes_of,
)
from tf_graphlint.analysis.shapes.tf_rules import RULES, ranked
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.immutable import (
    UNKNOWN,
    Const,
    Dim,
    Dims,
    DynamicDim,
    StaticShape,
    Unranked,
)
from tf_graphlint.analysis.values.partial_shapes import (
    WrongRank,
    at_any_rank,
    dim_at,
    partial_shape,
    with_rank,
)
from tf_graphlint.analysis.values.queries import integer, integers, items_of, shape_of

_COMPARED = (("labels", "y_true", "target"), ("logits", "y_pred", "output"))

ranked("new_channels", keeps_lost_rank=True)(lambda given, dims, site: replaced(dims, -1, None))


@RULES.on("matmul")
def _matmul(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    flips = [
        {given.constant(at, f"transpose_{side}", False), given.constant(at + 2, f"adjoint_{side}", False)}
        for at, side in ((2, "a"), (3, "b"))
    ]
    if UNKNOWN in flips[0] | flips[1] or not given.positional:
        return None
    return matrix_product(shape, shape_of(given.get(1, "b") or UNKNOWN), (any(flips[0]), any(flips[1])))


@RULES.on("batched")
def _batched(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    """For ops that work on the last axes of each item, in ways that are not followed."""
    return partial_shape((assumed_batch(shape),))


@RULES.on("tensordot")
def _tensordot(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    axes = given.get(2, "axes") or UNKNOWN
    pair = items_of(axes)
    summed_over = integers(pair[0]) if pair else [-1] if integer(axes) == 1 else None
    return _batched(given, shape, site) if summed_over and 0 not in summed_over else None


RULES.on("patches")(lambda given, shape, site: scaled_inside(with_rank(shape, 4)))


@RULES.on("einsum")
def _einsum(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    equation, shapes = given.first, [shape_of(operand.value) for operand in given.positional[1:]]
    if not (isinstance(equation, Const) and isinstance(equation.value, str)):
        return None
    inputs, arrow, output = equation.value.replace(" ", "").partition("->")
    terms = inputs.split(",")
    is_readable = arrow and len(terms) == len(shapes) and "." not in "".join(terms[1:])
    if not is_readable or any(isinstance(each, Unranked) for each in shapes):
        return None

    def contracted(first: Dims) -> Dims:
        spare = len(first) - len(terms[0].replace("...", ""))
        if spare < 0:
            raise WrongRank
        run = "".join(map(chr, range(spare)))
        sizes: dict[str, list[Dim]] = {}
        for term, each in zip(terms, (first, *shapes[1:]), strict=True):
            labels = term.replace("...", run)
            for label, dim in zip(labels, with_rank(each, len(labels)), strict=True):
                sizes.setdefault(label, []).append(dim)
        found = [sizes.get(label, [None]) for label in output.replace("...", run)]
        return tuple((agreed if axis else agreed_batch)(dims) for axis, dims in enumerate(found))

    return at_any_rank(shapes[0] if "..." in terms[0] else with_rank(shapes[0], len(terms[0])), contracted)


def scaled_inside(dims: Dims, channels: Dim = None) -> Dims:
    """A batch whose inner axes change their size, so that an open one stays open."""
    if len(dims) < 3:
        raise WrongRank
    return (dims[0], *(dim if isinstance(dim, DynamicDim) else None for dim in dims[1:-1]), channels)


ranked("convolved")(lambda given, dims, site: scaled_inside(dims))


@ranked("pooled")
def _pooled(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    return scaled_inside(dims, None if given.get(4, "data_format") or not dims else dims[-1])


def _resized(dims: Dims, size: Dims | None) -> Dims:
    # What is taken for a batch holds several images, unless the height is taken to be open too.
    is_batch = assumed_batch(dims) and not isinstance(dim_at(dims, 1), DynamicDim)
    if len(dims) != 4 and (len(dims) != 3 or is_batch):
        raise WrongRank
    return (*dims[:-3], *(size if size and len(size) == 2 else (None, None)), dims[-1])


@ranked("resize")
def _resize(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    keeps_ratio = given.constant(3, "preserve_aspect_ratio", False) is not False
    return _resized(dims, None if keeps_ratio else sizes_of(given.get(1, "size"), site))


@ranked("resize_to")
def _resize_to(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    return _resized(dims, (integer(given.get(1, "target_height")), integer(given.get(2, "target_width"))))


@ranked("boxed")
def _boxed(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    return _resized(dims, (integer(given.get(3, "target_height")), integer(given.get(4, "target_width"))))


@ranked("rot90", keeps_lost_rank=True)
def _rot90(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    return (DynamicDim(site), DynamicDim(site), dims[2]) if len(dims) == 3 else (None,) * len(dims)


@ranked("stft", keeps_lost_rank=True)
def _stft(given: Arguments, dims: Dims, site: Site) -> StaticShape:
    samples = dims[position(-1, len(dims))]
    return (*dims[:-1], samples if isinstance(samples, DynamicDim) else None, None)


def _compared(given: Arguments, axes_lost: int) -> StaticShape:
    """The rank of the predictions. Their batch stays open only if the labels do not show its size."""
    labels, predicted = (shape_of(given.get(at, *names) or UNKNOWN) for at, names in enumerate(_COMPARED))
    batch = agreed_batch([dim_at(labels, 0), dim_at(predicted, 0)])

    def kept(dims: Dims) -> Dims:
        if len(dims) < axes_lost:
            raise WrongRank
        return (batch, *[None] * len(dims))[: len(dims) - axes_lost]

    is_broadcast = isinstance(labels, tuple) and isinstance(predicted, tuple) and len(labels) > len(predicted)
    if not isinstance(batch, DynamicDim) or is_broadcast or given.get(None, "axis"):
        return None
    return None if Unranked in (type(labels), type(predicted)) else at_any_rank(predicted, kept)


RULES.on("compared")(lambda given, shape, site: _compared(given, 0))
RULES.on("loss")(lambda given, shape, site: _compared(given, 1))

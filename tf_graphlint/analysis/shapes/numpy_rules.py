"""The static shapes that only NumPy and the image libraries give, as more rules of `tf_rules`."""

from __future__ import annotations

from tf_graphlint.analysis.shapes.algebra import broadcast, element_count, sizes_of
from tf_graphlint.analysis.shapes.tf_rules import RULES
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.immutable import NONE, UNKNOWN, Const, DynamicDim, External, StaticShape
from tf_graphlint.analysis.values.queries import integer, shape_of

RULES.on("bytes")(lambda given, shape, site: (DynamicDim(site),))
RULES.on("along")(lambda given, shape, site: None if given.get(1, "axis") == NONE else shape)


@RULES.on("clipped")
def _clipped(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return broadcast([shape_of(operand.value) for operand in given if operand.value != NONE])


@RULES.on("selection")
def _selection(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return None if "axis" in given.keywords else (DynamicDim(site),)


@RULES.on("positions")
def _positions(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return (DynamicDim(site), len(shape) if isinstance(shape, tuple) else None)


@RULES.on("running")
def _running(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    axis = given.get(1, "axis")
    return (element_count(shape),) if axis in (None, NONE) else shape if integer(axis) is not None else None


def _reduced_by(position: int, given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    keeps = given.get(None, "keepdims") or Const(False)
    reduction = Arguments.of(UNKNOWN, given.get(position, "axis") or NONE, keepdims=keeps)
    return RULES["reduce"](reduction, shape, site) if len(given.positional) <= position + 1 else None


@RULES.on("norm")
def _norm(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return _reduced_by(2, given, shape, site)


@RULES.on("quantile")
def _quantile(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    levels, rest = shape_of(given.get(1, "q") or UNKNOWN), _reduced_by(2, given, shape, site)
    return (*levels, *rest) if isinstance(levels, tuple) and isinstance(rest, tuple) else None


@RULES.on("product")
def _product(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    other = shape_of(given.get(1, "b") or UNKNOWN)
    if not (isinstance(shape, tuple) and shape and isinstance(other, tuple) and len(other) in (1, 2)):
        return None
    return (*shape[:-1], *other[1:])


@RULES.on("without_channels")
def _without_channels(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return shape[:-1] if isinstance(shape, tuple) else None


@RULES.on("leading_sizes")
def _leading_sizes(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    sizes = sizes_of(given.get(1, "output_shape"), site)
    return (*sizes, *shape[len(sizes) :]) if sizes and isinstance(shape, tuple) else None


@RULES.on("opencv_same")
def _opencv_same(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    """OpenCV drops a single channel."""
    if not isinstance(shape, tuple) or len(shape) != 3:
        return shape
    return shape[:2] if shape[2] == 1 else shape if isinstance(shape[2], int) else None


def _opencv_sized(position: int, given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    sizes, kept = sizes_of(given.get(position, "dsize"), site), _opencv_same(given, shape, site)
    if not isinstance(kept, tuple):
        return None
    return (*(sizes[::-1] if sizes and len(sizes) == 2 and 0 not in sizes else (None, None)), *kept[2:])


RULES.on("opencv_resized")(lambda given, shape, site: _opencv_sized(1, given, shape, site))
RULES.on("opencv_warped")(lambda given, shape, site: _opencv_sized(2, given, shape, site))


@RULES.on("opencv_colours")
def _opencv_colours(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    code = given.get(1, "code")
    target = code.name.rpartition("2")[2] if isinstance(code, External) else ""
    channels = {"GRAY": (), **dict.fromkeys(("RGB", "BGR", "HSV", "LAB", "YUV", "HLS"), (3,))}.get(target)
    return (*shape[:2], *channels) if isinstance(shape, tuple) and channels is not None else None


@RULES.on("categorical")
def _categorical(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    if not isinstance(shape, tuple) or (len(shape) > 1 and shape[-1] is None):
        return None
    labels = shape[:-1] if len(shape) > 1 and shape[-1] == 1 else shape
    return (*labels, integer(given.get(1, "num_classes")))


@RULES.on("with_channels")
def _with_channels(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    if not isinstance(shape, tuple) or given.get(1, "data_format"):
        return None
    return (*shape, 1) if len(shape) == 2 else shape

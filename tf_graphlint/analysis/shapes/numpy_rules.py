"""The static shapes that only NumPy and the image libraries give, as more rules of `tf_rules`."""

from __future__ import annotations

from functools import partial

from tf_graphlint.analysis.shapes.algebra import broadcast, element_count, sizes_of
from tf_graphlint.analysis.shapes.tf_rules import RULES
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.immutable import (
    NONE,
    UNKNOWN,
    Const,
    Dims,
    DynamicDim,
    External,
    PartialShape,
    StaticShape,
)
from tf_graphlint.analysis.values.queries import integer, shape_of

CHANNELS_OF_MODE: dict[str, Dims] = {"RGB": (3,), "HSV": (3,), "RGBA": (4,), "CMYK": (4,), "L": (), "P": ()}
_CHANNELS_OF_SPACE: dict[str, Dims] = {
    "GRAY": (),
    **dict.fromkeys(("RGB", "BGR", "HSV", "HLS", "LAB", "LUV", "XYZ", "YUV", "YCRCB"), (3,)),
    **dict.fromkeys(("RGBA", "BGRA"), (4,)),
}

RULES.on("bytes")(lambda given, shape, site: (DynamicDim(site),))
RULES.on("along")(lambda given, shape, site: None if given.get(1, "axis") == NONE else shape)
RULES.on("of rank 3")(lambda given, shape, site: shape if isinstance(shape, tuple) and shape[2:] else None)
RULES.on("triangle")(
    lambda given, shape, site: shape * 2 if isinstance(shape, tuple) and len(shape) == 1 else shape
)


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


@RULES.on("without_first")
def _without_first(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return shape[1:] if isinstance(shape, tuple) and "axis" not in given.keywords else None


@RULES.on("score")
def _score(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    """One number, unless scikit-learn is asked for one for each class or each output."""
    options = {given.constant(None, name, "") for name in ("average", "multioutput")}
    return () if options.isdisjoint({None, UNKNOWN, "raw_values"}) else None


@RULES.on("statistic")
def _statistic(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return None if isinstance(shape, tuple) and len(shape) > 1 else ()


@RULES.on("loaded_sound")
def _loaded_sound(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return (None,) if given.constant(None, "mono", True) is True else None


@RULES.on("spectrum")
def _spectrum(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    is_mono = isinstance(shape, tuple) and len(shape) == 1
    return (integer(given.get(None, "n_mels", "n_mfcc")), None) if is_mono else None


@RULES.on("ndimage_rotated")
def _ndimage_rotated(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    keeps_size = given.constant(3, "reshape", True) is False
    return shape if keeps_size else RULES["same_rank"](given, shape, site)


def _sized(shape: StaticShape, sizes: Dims | None = None) -> StaticShape:
    """An image with the same channels, in a size that is given as width and height."""
    is_given = sizes is not None and len(sizes) == 2 and 0 not in sizes
    size = sizes[::-1] if sizes and is_given else (None, None)
    return (*size, *shape[2:]) if isinstance(shape, tuple) else None


@RULES.on("skimage_rotated")
def _skimage_rotated(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return _sized(shape) if given.constant(2, "resize", False) else shape


@RULES.on("opencv_same")
def _opencv_same(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    """OpenCV drops a single channel."""
    if not isinstance(shape, tuple) or len(shape) != 3:
        return None if isinstance(shape, PartialShape) else shape
    return shape[:2] if shape[2] == 1 else shape if isinstance(shape[2], int) else None


def _opencv_sized(position: int | None, given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return _sized(_opencv_same(given, shape, site), sizes_of(given.get(position, "dsize"), site))


RULES.on("opencv_moved")(partial(_opencv_sized, None))
RULES.on("opencv_resized")(partial(_opencv_sized, 1))
RULES.on("opencv_warped")(partial(_opencv_sized, 2))


def _grey(given: Arguments, shape: StaticShape, site: Site) -> Dims:
    return shape[:2] if isinstance(shape, tuple) else (None, None)


RULES.on("opencv_grey")(_grey)


@RULES.on("opencv_colours")
def _opencv_colours(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    code = given.get(1, "code")
    name = code.name.removeprefix("cv2.COLOR_").upper() if isinstance(code, External) else ""
    source, _, target = name.partition("2")
    # The other formats pack their channels into more rows.
    if source not in _CHANNELS_OF_SPACE or target not in _CHANNELS_OF_SPACE:
        return None
    return (*_grey(given, shape, site), *_CHANNELS_OF_SPACE[target])


def decoded_channels(given: Arguments) -> Dims | None:
    """None where OpenCV's flags leave the channels, and the dtype, to the file."""
    flags = given.get(1, "flags")
    if flags in (None, External("cv2.IMREAD_COLOR"), Const(1)):
        return (3,)
    return () if flags in (External("cv2.IMREAD_GRAYSCALE"), Const(0)) else None


@RULES.on("opencv_decoded")
def _opencv_decoded(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    channels = decoded_channels(given)
    return None if channels is None else (DynamicDim(site), DynamicDim(site), *channels)


RULES.on("pillow_moved")(lambda given, shape, site: _sized(shape))
RULES.on("pillow_resized")(lambda given, shape, site: _sized(shape, sizes_of(given.get(1, "size"), site)))


@RULES.on("pillow_rotated")
def _pillow_rotated(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    return _sized(shape) if given.constant(3, "expand", False) else shape


@RULES.on("pillow_mode")
def _pillow_mode(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    channels = CHANNELS_OF_MODE.get(given.constant(1, "mode", None))
    return None if channels is None else (*_grey(given, shape, site), *channels)


@RULES.on("loaded_picture")
def _loaded_picture(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    mode = given.constant(None, "color_mode", "rgb")
    if len(given.positional) > 1 or mode not in ("rgb", "grayscale") or "grayscale" in given.keywords:
        return None
    return (*(sizes_of(given.get(None, "target_size"), site) or (None, None))[:2], *[3] * (mode == "rgb"))


@RULES.on("padded")
def _padded(given: Arguments, shape: StaticShape, site: Site) -> StaticShape:
    if not isinstance(shape, tuple) or len(shape) < 2:
        return None
    return (shape[0], integer(given.get(1, "maxlen")), *shape[2:])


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

"""The geometric transforms of scipy.ndimage."""

import tensorflow as tf

from tf_graphlint.fixes.snippets.borders import _ndimage_border
from tf_graphlint.fixes.snippets.casts import (
    _float_per_axis,
    _round_to_dtype,
    _to_float64,
)
from tf_graphlint.fixes.snippets.splines import _spline_interpolate, _spline_resample


def _ndimage_spline_border(mode: str) -> str:
    """What a mode of scipy.ndimage means when it interpolates."""
    if mode == "wrap":
        raise ValueError("Mode 'wrap' is not supported, but 'grid-wrap' is")
    return "cut" if mode == "constant" else _ndimage_border(mode)


def _ndimage_map_coordinates(
    array: tf.Tensor,
    coordinates: "tf.Tensor | list[tf.Tensor]",
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
) -> tf.Tensor:
    """scipy.ndimage.map_coordinates for orders 0, 1 and 3."""
    array, border = tf.convert_to_tensor(array), _ndimage_spline_border(mode)
    positions = _float_per_axis(coordinates, array.shape.rank)
    values = _spline_interpolate(array, positions, order, border, cval)
    return _round_to_dtype(values, array.dtype)


def _ndimage_affine_transform(
    array: tf.Tensor,
    matrix: tf.Tensor,
    offset: "tf.Tensor | float" = 0.0,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
) -> tf.Tensor:
    """scipy.ndimage.affine_transform for orders 0, 1 and 3, at the same size."""
    array, matrix = tf.convert_to_tensor(array), _to_float64(matrix)
    rank = array.shape.rank
    if matrix.shape.rank == 1:
        matrix = tf.linalg.diag(matrix)
    # A homogeneous matrix brings its own offset, in a further column.
    column = tf.stack(_float_per_axis(offset, rank))[:, None]
    matrix = tf.concat([matrix[:rank], column], 1)
    axes = [_to_float64(tf.range(size)) for size in tf.unstack(tf.shape(array))]
    grid = tf.meshgrid(*axes, indexing="ij")
    positions = [
        sum((matrix[i, j] * grid[j] for j in range(rank)), matrix[i, rank])
        for i in range(rank)
    ]
    result = _ndimage_map_coordinates(array, positions, order, mode, cval)
    return tf.ensure_shape(result, array.shape)


def _ndimage_rotate(
    array: tf.Tensor,
    degrees: "tf.Tensor | float",
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
) -> tf.Tensor:
    """scipy.ndimage.rotate(reshape=False) in the first two axes, orders 0, 1 and 3."""
    array, degrees = tf.convert_to_tensor(array), _to_float64(degrees)
    radians = degrees * 0.017453292519943295  # pi / 180
    turn = tf.stack([tf.cos(radians), tf.sin(radians)])
    # Quarter turns must be exact, or the outermost pixels fall outside.
    cos, sin = tf.unstack(tf.where(tf.equal(degrees % 90, 0), tf.round(turn), turn))
    height, width = tf.shape(array)[0], tf.shape(array)[1]
    cy, cx = _to_float64(height - 1) / 2, _to_float64(width - 1) / 2
    y, x = (
        _to_float64(tf.range(height))[:, None] - cy,
        _to_float64(tf.range(width)) - cx,
    )
    positions = [cy + cos * y + sin * x, cx - sin * y + cos * x]
    border = _ndimage_spline_border(mode)
    values = _spline_interpolate(array, positions, order, border, cval)
    return tf.ensure_shape(_round_to_dtype(values, array.dtype), array.shape)


def _ndimage_shift(
    array: tf.Tensor,
    shift: "tf.Tensor | float",
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
) -> tf.Tensor:
    """scipy.ndimage.shift for orders 0, 1 and 3."""
    array, border = tf.convert_to_tensor(array), _ndimage_spline_border(mode)
    positions = [
        _to_float64(tf.range(tf.shape(array)[axis])) - distance
        for axis, distance in enumerate(_float_per_axis(shift, array.shape.rank))
    ]
    values = _spline_resample(array, positions, order, border, cval)
    return tf.ensure_shape(_round_to_dtype(values, array.dtype), array.shape)


def _ndimage_zoom(
    array: tf.Tensor,
    zoom: "tf.Tensor | float",
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
) -> tf.Tensor:
    """scipy.ndimage.zoom for orders 0, 1 and 3."""
    array, border = tf.convert_to_tensor(array), _ndimage_spline_border(mode)
    positions = []
    for axis, factor in enumerate(_float_per_axis(zoom, array.shape.rank)):
        old = _to_float64(tf.shape(array)[axis])
        new = tf.round(old * factor)
        step = (old - 1) / tf.maximum(new - 1, 1)
        positions.append(_to_float64(tf.range(tf.cast(new, tf.int32))) * step)
    values = _spline_resample(array, positions, order, border, cval)
    return _round_to_dtype(values, array.dtype)

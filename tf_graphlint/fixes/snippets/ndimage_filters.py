"""The smoothing filters of scipy.ndimage."""

import tensorflow as tf

from tf_graphlint.fixes.snippets.borders import _ndimage_border
from tf_graphlint.fixes.snippets.casts import _float_per_axis
from tf_graphlint.fixes.snippets.correlation import _correlate_axis, _gaussian_weights


def _ndimage_gaussian_filter(
    array: tf.Tensor,
    sigma: "tf.Tensor | float",
    mode: str = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
) -> tf.Tensor:
    """scipy.ndimage.gaussian_filter. One sigma blurs every axis, channels too."""
    array, border = tf.convert_to_tensor(array), _ndimage_border(mode)
    for axis, width in enumerate(_float_per_axis(sigma, array.shape.rank)):
        if tf.get_static_value(width) != 0:
            radius = tf.cast(width * truncate + 0.5, tf.int32)
            weights = _gaussian_weights(width, radius)
            blurred = _correlate_axis(array, weights, axis, border, cval)
            array = tf.cast(blurred, array.dtype)
    return array


def _ndimage_uniform_filter(
    array: tf.Tensor,
    size: "tf.Tensor | int" = 3,
    mode: str = "reflect",
    cval: float = 0.0,
) -> tf.Tensor:
    """scipy.ndimage.uniform_filter. One size averages every axis, channels too."""
    array, border = tf.convert_to_tensor(array), _ndimage_border(mode)
    for axis, width in enumerate(_float_per_axis(size, array.shape.rank)):
        width = tf.maximum(tf.floor(width), 1)
        ones = tf.ones([tf.cast(width, tf.int32)], tf.float64)
        total = _correlate_axis(array, ones, axis, border, cval)
        array = tf.cast(total / width, array.dtype)
    return array

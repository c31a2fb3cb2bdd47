"""Sliding a one-dimensional kernel along an array."""

import tensorflow as tf

from tf_graphlint.fixes.snippets.borders import _pad_axis
from tf_graphlint.fixes.snippets.casts import (
    _promoted_dtype,
    _to_float64,
    _to_numpy_dtype,
)


def _correlate_axis(
    array: tf.Tensor, weights: tf.Tensor, axis: int, mode: str, cval: float = 0.0
) -> tf.Tensor:
    """scipy.ndimage.correlate1d in float64, for a mode of np.pad."""
    array, taps = _to_float64(array), tf.size(weights)
    order = list(range(array.shape.rank))
    order[0], order[axis] = axis, 0
    lines = tf.transpose(array, order)
    padded = _pad_axis(lines, 0, taps // 2, (taps - 1) // 2, mode, cval)
    # This op is quick along its channels, so it gets the lines side by side as those.
    # It crashes the process if there are none, so zeros fill up one block at least.
    length, count = tf.shape(padded)[0], tf.reduce_prod(tf.shape(padded)[1:])
    width = 32 if len(order) > 1 else 1
    blocks = tf.maximum((count + width - 1) // width, 1)
    filled = tf.pad(
        tf.reshape(padded, [length, count]), [[0, 0], [0, blocks * width - count]]
    )
    images = tf.reshape(filled, [1, length, blocks, width])
    kernel = tf.tile(tf.reshape(weights, [-1, 1, 1, 1]), [1, 1, width, 1])
    result = tf.nn.depthwise_conv2d(images, kernel, [1, 1, 1, 1], "VALID")
    result = tf.reshape(result, [-1, blocks * width])[:, :count]
    result = tf.transpose(tf.reshape(result, tf.shape(lines)), order)
    return tf.ensure_shape(result, array.shape)


def _gaussian_weights(sigma: tf.Tensor, radius: tf.Tensor) -> tf.Tensor:
    """A bell curve of 2 * radius + 1 weights that sum to one."""
    offsets = _to_float64(tf.range(-radius, radius + 1))
    return tf.nn.softmax(-0.5 * tf.square(offsets / tf.maximum(sigma, 1e-15)))


def _convolve_1d(a: tf.Tensor, v: tf.Tensor, mode: str = "full") -> tf.Tensor:
    """np.convolve for real numbers. Integer sums are exact up to 2**53."""
    a, v = _to_numpy_dtype(a), _to_numpy_dtype(v)
    dtype = _promoted_dtype(a.dtype, v.dtype)
    n, m = tf.size(a), tf.size(v)
    signal = tf.pad(_to_float64(a), [[m - 1, m - 1]])[None, :, None]
    full = tf.nn.conv1d(signal, _to_float64(v)[::-1, None, None], 1, "VALID")[0, :, 0]
    overlap = tf.minimum(n, m) - 1
    skip, drop = {
        "full": (0, 0),
        "same": (overlap // 2, (overlap + 1) // 2),
        "valid": (overlap, overlap),
    }[mode]
    result = tf.slice(full, [skip], [n + m - 1 - skip - drop])
    return tf.cast(tf.cast(result, tf.int64) if dtype.is_integer else result, dtype)

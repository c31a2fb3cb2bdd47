"""NumPy's weighted and corrected averages."""

import tensorflow as tf

from tf_graphlint.fixes.snippets.casts import _promoted_dtype, _to_numpy_dtype


def _variance_of(
    values: tf.Tensor,
    ddof: int,
    axis: "int | tuple[int, ...] | None" = None,
    keepdims: bool = False,
) -> tf.Tensor:
    """np.var of floats, which divides by their number less `ddof`."""
    variance = tf.math.reduce_variance(values, axis, keepdims)
    count = tf.cast(tf.size(values) // tf.size(variance), variance.dtype)
    return variance * count / tf.maximum(count - ddof, 0)


def _weighted_mean(
    values: tf.Tensor, weights: tf.Tensor, axis: "int | None" = None
) -> tf.Tensor:
    """np.average with weights of the same shape, or with a vector along the axis."""
    values, weights = _to_numpy_dtype(values), _to_numpy_dtype(weights)
    dtype = _promoted_dtype(values.dtype, weights.dtype)
    dtype = dtype if values.dtype.is_floating else tf.float64
    values, weights = tf.cast(values, dtype), tf.cast(weights, dtype)
    if axis is not None and weights.shape.rank == 1:
        later_axes = values.shape.rank - 1 - axis % values.shape.rank
        weights = tf.reshape(weights, [-1] + [1] * later_axes)
    weights = tf.broadcast_to(weights, tf.shape(values))
    return tf.reduce_sum(values * weights, axis) / tf.reduce_sum(weights, axis)

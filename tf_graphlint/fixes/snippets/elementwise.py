"""The functions of single elements that NumPy has and TensorFlow lacks."""

import tensorflow as tf

from tf_graphlint.fixes.snippets.casts import _to_float64


def _truncated(values: tf.Tensor) -> tf.Tensor:
    """np.trunc: round towards zero."""
    return tf.sign(values) * tf.floor(tf.abs(values))


def _rounded(values: tf.Tensor, decimals: int) -> tf.Tensor:
    """np.round to a number of decimals. Halves go to the even digit."""
    values = tf.convert_to_tensor(values)
    floats = values if values.dtype.is_floating else tf.cast(values, tf.float64)
    if decimals < 0:
        return tf.cast(tf.round(floats / 10**-decimals) * 10**-decimals, values.dtype)
    return tf.cast(tf.round(floats * 10**decimals) / 10**decimals, values.dtype)


def _without_nan(values: tf.Tensor, instead: float) -> tf.Tensor:
    """Replace each NaN."""
    values = tf.convert_to_tensor(values)
    if not values.dtype.is_floating:
        return values
    return tf.where(tf.math.is_nan(values), tf.constant(instead, values.dtype), values)


def _nan_to_num(
    values: tf.Tensor,
    nan: float = 0.0,
    posinf: "float | None" = None,
    neginf: "float | None" = None,
) -> tf.Tensor:
    """np.nan_to_num for real numbers."""
    values = tf.convert_to_tensor(values)
    if not values.dtype.is_floating:
        return values
    high = tf.constant(values.dtype.max if posinf is None else posinf, values.dtype)
    low = tf.constant(values.dtype.min if neginf is None else neginf, values.dtype)
    finite = tf.where(tf.math.is_inf(values), tf.where(values > 0, high, low), values)
    return _without_nan(finite, nan)


def _is_close(
    a: "tf.Tensor | float",
    b: "tf.Tensor | float",
    rtol: float = 1e-5,
    atol: float = 1e-8,
) -> tf.Tensor:
    """np.isclose for real numbers."""
    a, b = _to_float64(a), _to_float64(b)
    is_near = tf.abs(a - b) <= atol + rtol * tf.abs(b)
    return tf.equal(a, b) | (is_near & tf.math.is_finite(b))


def _is_in(values: tf.Tensor, options: tf.Tensor) -> tf.Tensor:
    """np.isin. Numbers are compared as float64."""
    if tf.convert_to_tensor(values).dtype != tf.string:
        values, options = _to_float64(values), _to_float64(options)
    matches = tf.equal(tf.expand_dims(values, -1), tf.reshape(options, [-1]))
    return tf.reduce_any(matches, -1)

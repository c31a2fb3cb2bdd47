"""The functions of single elements that NumPy has and TensorFlow lacks."""

import tensorflow as tf

from tf_graphlint.fixes.snippets.casts import _to_float, _to_float64


def _truncated(values: tf.Tensor) -> tf.Tensor:
    """np.trunc: round towards zero."""
    return tf.sign(values) * tf.floor(tf.abs(values))


def _rounded(values: tf.Tensor, decimals: int) -> tf.Tensor:
    """np.round to a number of decimals. Halves go to the even digit."""
    values = tf.convert_to_tensor(values)
    if decimals >= 0 and not values.dtype.is_floating:
        return values
    floats = values if values.dtype.is_floating else tf.cast(values, tf.float64)
    if decimals < 0:
        rounded = tf.round(floats / 10**-decimals) * 10**-decimals
        if values.dtype.is_integer and values.dtype.size < 4:
            # NumPy wraps what has outgrown the dtype, and a cast from floats need not.
            rounded = tf.cast(rounded, tf.int32)
        return tf.cast(rounded, values.dtype)
    return tf.cast(tf.round(floats * 10**decimals) / 10**decimals, values.dtype)


def _without_nan(values: tf.Tensor, instead: float) -> tf.Tensor:
    """Replace each NaN."""
    values = tf.convert_to_tensor(values)
    if not values.dtype.is_floating:
        return values
    # tf.where takes three times as long.
    missing = tf.cast(tf.math.is_nan(values), values.dtype)
    kept = tf.math.multiply_no_nan(values, 1 - missing)
    fill = tf.constant(instead, values.dtype)
    return kept + tf.math.multiply_no_nan(fill, missing) if instead else kept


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
    if posinf is None and neginf is None and nan == 0:
        return tf.clip_by_value(_without_nan(values, nan), low, high)
    finite = tf.where(tf.math.is_inf(values), tf.where(values > 0, high, low), values)
    return _without_nan(finite, nan)


def _is_close(
    a: "tf.Tensor | float",
    b: "tf.Tensor | float",
    rtol: float = 1e-5,
    atol: float = 1e-8,
) -> tf.Tensor:
    """np.isclose for real numbers."""
    size = tf.abs(_to_float(b) if hasattr(b, "dtype") else _to_float64(b))
    a, b = _to_float64(a), _to_float64(b)
    is_near = tf.abs(a - b) <= _to_float64(atol + rtol * size)
    return tf.equal(a, b) | (is_near & tf.math.is_finite(b))


def _is_in(values: tf.Tensor, options: tf.Tensor) -> tf.Tensor:
    """np.isin. Integers are compared as int64, and other numbers as float64."""
    dtypes = [tf.convert_to_tensor(each).dtype for each in (values, options)]
    if all(dtype.is_integer for dtype in dtypes):
        values, options = tf.cast(values, tf.int64), tf.cast(options, tf.int64)
    elif dtypes[0] != tf.string:
        values, options = _to_float64(values), _to_float64(options)
    matches = tf.equal(tf.reshape(options, [-1, 1]), tf.reshape(values, [-1]))
    return tf.reshape(tf.reduce_any(matches, 0), tf.shape(values))

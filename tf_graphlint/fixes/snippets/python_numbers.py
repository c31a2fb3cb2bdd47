"""Python's own rules for numbers."""

import tensorflow as tf


def _to_int(number: tf.Tensor, dtype: tf.DType) -> tf.Tensor:
    """int(number). A cast alone turns NaN, or too large a number, into a wrong one."""
    number = tf.cast(tf.convert_to_tensor(number, dtype_hint=tf.float64), tf.float64)
    tf.debugging.Assert(tf.abs(number) < dtype.max + 1.0, ["not an integer:", number])
    return tf.cast(number, dtype)


def _integer_log(integers: tf.Tensor, base: int) -> tf.Tensor:
    """The logarithm in float64. That of a power of the base is a whole number."""
    log = tf.math.log(tf.cast(integers, tf.float64))
    log /= tf.math.log(tf.constant(base, tf.float64))
    return tf.where(tf.abs(log - tf.round(log)) < 1e-13, tf.round(log), log)

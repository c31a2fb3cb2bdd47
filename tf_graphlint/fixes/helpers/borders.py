"""What lies beyond the edge of an array."""

import tensorflow as tf


def _fold_index(index: tf.Tensor, size: tf.Tensor, mode: str) -> tf.Tensor:
    """The index in [0, size) that np.pad copies to `index` in the given mode."""
    if mode == "edge":
        return tf.maximum(tf.minimum(index, size - 1), 0)
    if mode == "wrap":
        return index % size
    if mode == "reflect":  # c b | a b c
        period = tf.maximum(2 * size - 2, 1)
        index = index % period
        return tf.minimum(index, period - index)
    if mode == "symmetric":  # b a | a b c
        index = index % (2 * size)
        return tf.minimum(index, 2 * size - 1 - index)
    raise ValueError(f"Unknown border mode {mode!r}")

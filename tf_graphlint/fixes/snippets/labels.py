"""Keras's to_categorical."""

import tensorflow as tf


def _to_categorical(
    labels: tf.Tensor,
    num_classes: "tf.Tensor | int | None" = None,
    dtype: str = "float32",
) -> tf.Tensor:
    """keras.utils.to_categorical. Too large a label gives zeros, not an error."""
    labels = tf.cast(labels, tf.int32)
    if labels.shape.rank > 1 and labels.shape[-1] == 1:
        labels = tf.squeeze(labels, -1)
    depth = tf.reduce_max(labels) + 1 if num_classes is None else num_classes
    depth = tf.cast(depth, tf.int32)
    return tf.cast(
        tf.one_hot(tf.where(labels < 0, labels + depth, labels), depth), dtype
    )

"""Models of TensorFlow: its ops, `tf.function`, `tf.data` and its objects."""
